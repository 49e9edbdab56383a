"""Which file of several to keep, and which of the others can go at no cost."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from shapeseek.duplicates.copies import Copy
from shapeseek.duplicates.grouping import Advice, Cluster
from shapeseek.formats.cargo import CAD
from shapeseek.formats.kinds import TEXTURED_SUFFIXES
from shapeseek.geometry.comparison import Comparison

_COPY_WORDS = "copy|kopie|kopia|copie|copia|cópia|копия|old|backup|bak|dup|duplicate|conflicted"
_NAME_OF_A_COPY = re.compile(rf"(?<![^\W_])(?:{_COPY_WORDS})(?![^\W\d_])|副本|コピー|사본|\(\d+\)$|~$", re.I)
_PASSING_FOLDER = re.compile(
    rf"(?<![^\W_])(?:{_COPY_WORDS}|copies|backups|downloads?|temp|tmp|trash)(?![^\W\d_])", re.I
)
# Two meshes this close are one mesh. A coarser one may go if it is still closer than a printer can tell.
_ONE_MESH, _ONE_MESH_MM, _COARSER, _COARSER_MM = 2e-5, 0.01, 5e-3, 0.05


@dataclass
class Keepers:
    needed: set[str]
    """The real paths of the files that others link to."""
    qualities: Mapping[int, tuple[bool, int]]
    """Whether a content is free of flaws, and its triangles, where that is known."""
    protected: str | None
    """A collection whose files are all kept."""
    names_materials: Callable[[Copy], bool]
    """Whether a file takes its look from others beside it."""

    def precedence(self, copy: Copy) -> tuple[object, ...]:
        """The best to keep comes first. A file comes before those that link to it."""
        location = copy.location
        folder, name = os.path.split(location.name)
        is_sound, triangles = self.qualities.get(copy.content, (False, 0))
        return (
            bool(self.protected) and not self._is_protected(copy),
            len(copy.fingerprint.linked),
            location.part > 0,
            bool(location.member),
            os.path.islink(location.path),
            not self._is_needed(copy),
            any(item.notes for item in copy.names),
            bool(_NAME_OF_A_COPY.search(os.path.splitext(name)[0])),
            copy.cargo != CAD,
            not copy.cargo,
            not is_sound,
            len(_PASSING_FOLDER.findall(folder)),
            -triangles,
            location.name,
            location.part,
        )

    def advise(self, alike: list[Cluster], copies: Mapping[int, list[Copy]]) -> dict[Copy, Advice]:
        """For every copy of the contents, each cluster of which is of one shape."""
        advice: dict[Copy, Advice] = {}
        for cluster in alike:
            keeper = next(iter(copies[next(iter(cluster))]), None)
            for content, found in cluster.items():
                for copy in copies[content]:
                    twin = copies[content][0]
                    if copy is not twin and not advice[twin].is_spare:
                        advice[copy] = self._beside(copy, twin, None)
                    elif keeper and copy is not keeper:
                        advice[copy] = self._beside(copy, keeper, found)
                    else:
                        advice[copy] = Advice(False, self._hindrance(copy) or "the best of its shape")
        # A file may have two contents, if two collections read it in different ways.
        relied_on = {
            name for each in advice.values() if each.keeper for name in each.keeper.fingerprint.identities
        }
        for copy, each in advice.items():
            if each.is_spare and copy.fingerprint.identities & relied_on:
                advice[copy] = Advice(False, "it is the keeper of another file")
        return advice

    def _beside(self, copy: Copy, keeper: Copy, found: Comparison | None) -> Advice:
        """``found`` is None for the same bytes."""
        cause = self._hindrance(copy) or self._loss(copy, keeper, found)
        if cause:
            return Advice(False, cause)
        return Advice(True, f"the same {'bytes' if found is None else 'shape'} as its keeper", keeper)

    def _hindrance(self, copy: Copy) -> str | None:
        """Why it cannot go, whatever else is kept."""
        location = copy.location
        causes = {
            "a part of a larger file": location.part,
            "in an archive": location.member,
            "a set of photos": location.pictures,
            "another file needs it": self._is_needed(copy),
            "a link, which takes no room": os.path.islink(location.path),
            "it has other names, so deleting it frees nothing": copy.hard_links > 1,
            f"in the collection {self.protected}": self._is_protected(copy),
        }
        return next((cause for cause, applies in causes.items() if applies), None)

    def _loss(self, copy: Copy, keeper: Copy, found: Comparison | None) -> str | None:
        """What would be lost with it."""
        if keeper.location.part or keeper.is_in_same_file(copy):
            return "no other whole file has its shape"
        if found is None:
            is_elsewhere = os.path.dirname(copy.location.name) != os.path.dirname(keeper.location.name)
            is_painted = copy.cargo and copy.location.suffix in TEXTURED_SUFFIXES
            if is_elsewhere and is_painted and self.names_materials(copy):
                return "it has materials of its own"
            return None
        if copy.cargo:
            return f"it carries {copy.cargo}"
        if found.bodies[1] > found.bodies[0]:
            return "it has more separate bodies"
        if found.flaws[1] < found.flaws[0] and keeper.cargo != CAD:
            return "it has fewer flaws"
        if found.deviation <= _ONE_MESH and found.deviation_mm <= _ONE_MESH_MM:
            return None
        # Two files that are meshed alike and still differ are variants.
        is_coarser = keeper.cargo == CAD or found.triangles[0] > 1.3 * found.triangles[1]
        if is_coarser and found.deviation <= _COARSER and found.deviation_mm <= _COARSER_MM:
            return None
        return "its surface differs a little"

    def _is_needed(self, copy: Copy) -> bool:
        return not copy.location.member and os.path.realpath(copy.location.path) in self.needed

    def _is_protected(self, copy: Copy) -> bool:
        return any(item.collection == self.protected for item in copy.names)
