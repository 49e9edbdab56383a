"""From matched contents to groups, in which no member is another's own file."""

from collections.abc import Mapping
from dataclasses import replace

from shapeseek.duplicates.copies import Copy
from shapeseek.duplicates.groups import KINDS, Duplicate, Group, unit_mix_up
from shapeseek.geometry.match import SAME, Match
from shapeseek.store.records import Item

Cluster = dict[int, Match | None]
"""A reference's content, with None, and then the contents that match it."""
_Member = tuple[Copy, Match | None]


def groups_of(clusters: list[Cluster], copies: Mapping[int, list[Copy]], must_span: bool) -> list[Group]:
    """With ``must_span``, only those that have items of two collections."""
    clusters = [cluster for cluster in clusters if copies[next(iter(cluster))]]
    clustered = {content for cluster in clusters for content in cluster}
    clusters += [{content: None} for content in copies if content not in clustered]
    groups = []
    for cluster in clusters:
        members = _separate([(copy, found) for content, found in cluster.items() for copy in copies[content]])
        if len(members) < 2 or members[0][1] is not None:
            continue
        # The parts of files with the same bytes are not listed a second time.
        if members[0][0].location.part and all(found is None for _, found in members):
            continue
        items = _names([copy for copy, _ in members], must_span)
        if items:
            duplicates = [_duplicate(item, found) for item, (_, found) in zip(items, members, strict=True)]
            duplicates[0] = replace(duplicates[0], kind="reference")
            groups.append(Group(max((each.kind for each in duplicates[1:]), key=KINDS.index), duplicates))
    return groups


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


def _duplicate(item: Item, found: Match | None) -> Duplicate:
    if found is None:
        return Duplicate(**vars(item), kind="same bytes")
    is_near = found.deviation > SAME
    scale = float(found.scale) if abs(found.scale - 1) > (0.01 if is_near else 5e-4) else 1.0
    if is_near or found.unread:
        kind = "near"
    elif found.mirrored:
        kind = "mirrored"
    else:
        kind = "same shape" if scale == 1 else "scaled"
    return Duplicate(
        **vars(item),
        kind=kind,
        scale=scale,
        mirrored=found.mirrored,
        deviation=found.deviation,
        unit_mix_up=unit_mix_up(scale),
        unread=found.unread,
    )
