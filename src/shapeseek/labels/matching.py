"""Matching labels to items, from folder names, label files or a dictionary."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from shapeseek.errors import UsageError
from shapeseek.labels.files import read_cla, read_csv
from shapeseek.labels.folders import Sorted, class_folders
from shapeseek.paths import absolute, folded
from shapeseek.store.records import Item

FOLDERS = "folders"

LabelSource = str | os.PathLike[str] | Mapping[str, str]
"""``"folders"``, a ``.cla`` or CSV file, or labels by item id or path."""
AnyLabels = LabelSource | Sequence[LabelSource]


@dataclass
class Labels:
    """Labels matched to items."""

    of: dict[str, str] = field(default_factory=dict)
    """By item id, in the order of the label file."""
    absent: list[str] = field(default_factory=list)
    """Labelled models that are not in the index."""
    rows: dict[str, int] = field(default_factory=dict)
    """Each item's place among all the labelled models, absent ones included."""
    _spellings: dict[str, str] = field(default_factory=dict)

    @property
    def listed(self) -> int:
        return len(self.of) + len(self.absent)

    def assign(self, item: Item, label: str) -> None:
        """Labels that differ only in letter case or spacing are one class."""
        label = self._spellings.setdefault(folded(" ".join(label.split())), label.strip())
        self.rows.setdefault(item.id, self.listed)
        if self.of.setdefault(item.id, label) != label:
            raise UsageError(f"{item.location} has two labels: {self.of[item.id]!r} and {label!r}.")


def read_labels(
    sources: AnyLabels,
    items: Iterable[Item],
    *,
    parts: bool = False,
    folders: Callable[[list[Item]], Sorted] = class_folders,
) -> Labels:
    """Label the items. Beside label files, ``folders`` serves the collections that no file covers.

    A path or a folder labels a whole file only. With ``parts``, a part may be labelled by its id.
    """
    if isinstance(sources, str | os.PathLike | Mapping):
        sources = [sources]
    eligible, labels = [item for item in items if parts or item.part == 0], Labels()
    wholes = [item for item in eligible if item.part == 0]
    for source in sources:
        if isinstance(source, Mapping):
            _match_paths(source.items(), Path.cwd(), eligible, labels)
        elif source != FOLDERS:
            file = Path(absolute(source))
            if file.suffix.lower() == ".cla":
                _match_model_numbers(read_cla(file), file.parent, wholes, labels)
            else:
                _match_paths(read_csv(file), file.parent, eligible, labels)
    if FOLDERS in sources:
        covered = {item.collection for item in wholes if item.id in labels.of}
        for item, name in folders([i for i in wholes if i.collection not in covered and i.path]):
            labels.assign(item, name)
    if not labels.of:
        example = (
            f" The first that is missing: {labels.absent[0]}" if labels.absent else " No file has a label."
        )
        raise UsageError(f"The labels match no item of the index.{example}")
    return labels


def _match_paths(pairs: Iterable[tuple[str, str]], base: Path, items: list[Item], labels: Labels) -> None:
    exact: dict[str, list[Item]] = defaultdict(list)
    loose: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        exact[item.id].append(item)
        if item.path and item.part == 0:
            exact[os.path.normpath(item.location)].append(item)
            loose[folded(os.path.realpath(item.location))].append(item)
    for written, label in pairs:
        path = os.path.normpath(base / str(written).replace("\\", "/"))
        matches = exact.get(str(written)) or exact.get(path) or loose.get(folded(os.path.realpath(path)), [])
        if len({item.location for item in matches}) > 1:
            raise UsageError(f"{written} could be {matches[0].location} or {matches[-1].location}.")
        for item in matches:
            labels.assign(item, str(label))
        if not matches:
            labels.absent.append(str(written))


def _match_model_numbers(pairs: list[tuple[str, str]], base: Path, items: list[Item], labels: Labels) -> None:
    """Model 12 is the file ``m12`` or ``12``; of several, the one under the label file's folder."""
    numbered: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        if (digits := Path(item.name).stem.lower().removeprefix("m")).isdecimal():
            numbered[str(int(digits))].append(item)
    for number, label in pairs:
        matches = numbered[number]
        matches = [item for item in matches if Path(item.location).is_relative_to(base)] or matches
        if len({item.location for item in matches}) > 1:
            raise UsageError(f"Model {number} could be {matches[0].location} or {matches[-1].location}.")
        for item in matches:
            labels.assign(item, label)
        if not matches:
            labels.absent.append(f"m{number}")
