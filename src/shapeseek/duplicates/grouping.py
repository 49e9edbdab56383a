"""From matched contents to groups, in which no member is another's own file."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from shapeseek.duplicates.copies import Copy
from shapeseek.duplicates.groups import KINDS, Duplicate, Group
from shapeseek.geometry.comparison import MIRRORED, NEAR, SAME_BYTES, SCALED, Comparison, unit_mix_up
from shapeseek.store.records import Item

Cluster = dict[int, Comparison | None]
"""A reference's content, with None, and then the contents that match it."""
_Member = tuple[Copy, Comparison | None]
_KEPT_AS = {SCALED: "another size", MIRRORED: "a mirror image", NEAR: "a variant"}


class Advice(NamedTuple):
    is_spare: bool
    reason: str
    keeper: Copy | None = None
    """The file that makes it spare."""


class Grouping:
    """With ``must_span``, it makes only the groups that have items of two collections."""

    def __init__(
        self, copies: Mapping[int, list[Copy]], advice: Mapping[Copy, Advice], must_span: bool
    ) -> None:
        self._copies, self._advice, self._must_span = copies, advice, must_span

    def groups(self, clusters: list[Cluster], kinds: Collection[str]) -> list[Group]:
        """A later cluster may hold some of an earlier one's members. It gives a group only if they are
        not shown yet, as when two mirror images are the same shape and only that kind is wanted."""
        groups, shown = [], set[Copy]()
        for cluster in clusters:
            members = _separate(
                [(copy, found) for content, found in cluster.items() for copy in self._copies[content]]
            )
            if not members or members[0][1] is not None:
                continue
            members[1:] = [each for each in members[1:] if _kind(each[1]) in kinds and each[0] not in shown]
            # The parts of files with the same bytes are not listed a second time.
            if len(members) < 2 or (
                members[0][0].location.part and all(found is None for _, found in members)
            ):
                continue
            if items := _names([copy for copy, _ in members], self._must_span):
                shown.update(copy for copy, _ in members[1:])
                groups.append(self._group(items, members))
        return _without_echoes(groups)

    def _group(self, items: list[Item], members: list[_Member]) -> Group:
        ids = {copy: item.id for item, (copy, _) in zip(items, members, strict=True)}
        duplicates = []
        for item, (copy, found) in zip(items, members, strict=True):
            is_spare, reason, keeper = self._advice[copy]
            found = found or Comparison(SAME_BYTES)
            duplicates.append(
                Duplicate(
                    **vars(item),
                    kind=found.relation,
                    scale=found.scale,
                    mirrored=found.mirrored,
                    deviation=found.deviation,
                    deviation_mm=found.deviation_mm,
                    unit_mix_up=unit_mix_up(found.scale),
                    unread=found.unread,
                    spare=is_spare,
                    reason=reason if is_spare else _KEPT_AS.get(found.relation, reason),
                    keeper=ids.get(keeper, keeper.names[0].id) if keeper else None,
                    size_bytes=copy.size,
                )
            )
        duplicates[0] = replace(duplicates[0], kind="reference")
        saved = sum(each.size_bytes or 0 for each in duplicates if each.spare)
        return Group(max((each.kind for each in duplicates[1:]), key=KINDS.index), duplicates, saved)


def _kind(found: Comparison | None) -> str:
    return SAME_BYTES if found is None else found.relation


def _without_echoes(groups: list[Group]) -> list[Group]:
    """Of course the parts of two plates match, if the plates are one shape. That is no group of its own."""
    group_of = {
        item.id: number for number, group in enumerate(groups) for item in group.items if item.kind != NEAR
    }

    def is_echo(group: Group) -> bool:
        parents = {item.parent for item in group.items}
        homes = {group_of.get(parent or "") for parent in parents}
        return len(parents) > 1 and len(homes) == 1 and None not in homes

    return [group for group in groups if not is_echo(group)]


def _separate(members: list[_Member]) -> list[_Member]:
    """Leave out what shares a file with another member, or shows its geometry through a link."""
    files = {identity for copy, _ in members for identity in copy.fingerprint.identities}
    kept, linked_from, listed = [], dict[str, frozenset[str]](), set[tuple[str, int]]()
    for copy, found in members:
        own, linked = copy.fingerprint.identities, copy.fingerprint.linked
        places = {(identity, copy.location.part) for identity in own}
        if (linked - own) & files or places & listed:
            continue
        if copy.location.part:  # two assemblies may have it from one file that is not in the index
            if any(linked_from.get(identity, own) != own for identity in linked):
                continue
            linked_from |= dict.fromkeys(linked, own)
        kept.append((copy, found))
        listed |= places
    return kept


def _names(copies: list[Copy], must_span: bool) -> list[Item] | None:
    """One name for each copy; None if they must span two collections and cannot."""
    if not must_span:
        return [copy.names[0] for copy in copies]
    # A file that is in both collections stands for the one that some other file is not in.
    sides = [{item.collection for item in copy.names} for copy in copies]
    side = next((side for side in sides if len(side) == 1), None)
    if side is None or all(other == side for other in sides):
        return None
    return [min(copy.names, key=lambda item: item.collection in side) for copy in copies]
