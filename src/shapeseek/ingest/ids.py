"""Ids follow objects. An object is edited in its place, or moves with its bytes unchanged.

Bytes that were just read take the id of the first of these that applies:

1. the item at their place, if it has these bytes;
2. an item with these bytes whose file was renamed to here;
3. an item that had these bytes in this file or at this path, and was removed;
4. an item with these bytes that has vanished, unless the file here was edited in place;
5. the item at their place, unless its file was renamed away;
6. an item that had these bytes anywhere, and was removed.

Otherwise they get an id that has never been used. No id passes to other bytes at another place.
"""

import hashlib
import os
from collections.abc import Iterable, Mapping

from shapeseek.ingest.departures import Departures
from shapeseek.ingest.part_ids import Mark, match_parts
from shapeseek.ingest.report import Report
from shapeseek.sources.disk import Disk
from shapeseek.stamps import is_same_inode
from shapeseek.store.id_register import Held, Holder, Place
from shapeseek.store.reader import Reader
from shapeseek.store.writer import Writer


class Ids:
    """For one run in one collection. Call it inside a write transaction."""

    def __init__(
        self, reader: Reader, collection: str, departures: Departures, report: Report, restores: bool = False
    ) -> None:
        """If it ``restores``, what the user removed comes back wherever it is met."""
        self._restores = restores
        self._reader, self._writer, self._collection = reader, Writer(reader.database), collection
        self._register, self._departures, self._report = self._writer.ids, departures, report
        self._on_their_way: set[str] = set()
        self._left_roots: set[str] = set()
        self._merged: set[str] = set()

    def put(self, place: Place, kind: str, digest: str, wanted: Mapping[int, str] | None = None) -> None:
        """Make a place show a stored digest, and count the change.

        ``wanted`` holds the parts' ids in an index that is being merged. They are kept where they are
        free. Rules 4 and 6 do not apply then, as that index's files may be on another machine.
        """
        contents = self._reader.contents_with(digest)
        ids, change = self._inherited(place, digest, contents, wanted)
        lacking = [part for part in wanted or contents if part not in ids]
        ids |= {part: old for part in lacking if (old := self._revived(place, digest, part, wanted))}
        taken = set(ids.values())
        ids |= {part: self._new_id(place, part, taken) for part in lacking if part not in ids}
        if self._restores:
            self._report.restored += self._register.mark_removed(list(ids.values()), False)
        if not self._writer.put_items(self._collection, place, kind, digest, ids):
            return
        self._merged.update(ids.values() if wanted else ())
        change = "moved" if change == "added" and ids.get(0) in self._on_their_way else change
        setattr(self._report, change, getattr(self._report, change) + 1)

    def forget_emptied_files(self, disk: Disk) -> None:
        """What is left of a library that moved: the files whose items went along, and its failures."""
        files = self._writer.files
        left = {file.path: file for root in self._left_roots for file in files.under(root, self._collection)}
        gone = [
            file
            for file in left.values()
            if not file.models and disk.is_gone(file.path, file.root, file.mount)
        ]
        self._writer.remove(filter(None, (files.key(file.path, self._collection) for file in gone)))

    def _inherited(
        self, place: Place, digest: str, contents: Mapping[int, int], wanted: Mapping[int, str] | None
    ) -> tuple[dict[int, str], str]:
        """Rules 1 to 5. Returns ids by part, and the name of the change."""
        held = self._register.held_at(place.file, place.member)
        here = held[0] if held else None
        if here and here.digest == digest:
            return _ids_with(held, digest), "unchanged" if here.has_item else "added"

        has_left = (
            here is not None and here.origin != place.origin and here.origin in self._departures.arrivals
        )
        was_edited = here is not None and not has_left and is_same_inode(here.origin, place.origin)
        moved: dict[int, str] = {}
        if wanted:
            moved = self._take_over(self._departures.with_id(digest, wanted[min(wanted)]), digest)
        moved = moved or self._take_over(self._departures.renamed(digest, place), digest)
        has_returned = not moved and self._register.former(self._collection, digest, 0, place)
        if not (moved or has_returned or was_edited or wanted):
            name = os.path.basename(place.member or place.path)
            moved = self._take_over(self._departures.vanished(digest, name), digest)
        if here and not (moved or has_returned or has_left):
            return self._after_edit(held, digest, contents), "updated" if here.has_item else "added"

        if here:
            removed = self._writer.vacate(place.file, place.member)
            if has_left:
                self._on_their_way.add(here.id)
            else:
                self._report.removed += removed
        return moved, "moved" if moved else "added"

    def _take_over(self, holders: Iterable[Holder], digest: str) -> dict[int, str]:
        """Free the ids of the first of these that is still where it was, and was not found there since."""
        for holder in (holder for holder in holders if holder.id not in self._merged):
            file = self._writer.files.key(holder.path, self._collection)
            held = self._register.held_at(file, holder.member) if file else []
            unmoved = holder.id, digest, holder.origin
            if file and any((each.id, each.digest, each.origin) == unmoved for each in held):
                self._writer.vacate(file, holder.member)
                self._left_roots.add(holder.root)
                return _ids_with(held, digest)
        return {}

    def _after_edit(self, held: list[Held], digest: str, contents: Mapping[int, int]) -> dict[int, str]:
        stored = {old: self._reader.contents_with(old) for old in {each.digest for each in held} - {digest}}
        parts = [each for each in held if each.part and each.part in stored.get(each.digest, ())]
        old = {each.id: self._mark(stored[each.digest][each.part]) for each in parts}
        new = {part: self._mark(content) for part, content in contents.items() if part and old}
        long_gone = {each.id for each in parts if each.digest != held[0].digest}
        whole = {0: held[0].id} if held[0].part == 0 else {}
        return _ids_with(held, digest) | match_parts(old, new, long_gone) | whole

    def _mark(self, content: int) -> Mark:
        return Mark.of(self._reader.description(content))

    def _revived(self, place: Place, digest: str, part: int, wanted: Mapping[int, str] | None) -> str | None:
        if own := self._register.former(self._collection, digest, part, place):
            return own
        if wanted is not None:
            return wanted[part] if self._register.is_free(wanted[part], digest, part) else None
        homeless = self._register.homeless(self._collection, digest, part)
        return next(
            (item_id for item_id, origin in homeless if origin not in self._departures.arrivals), None
        )

    def _new_id(self, place: Place, part: int, taken: set[str]) -> str:
        """Twelve hex digits that depend on the item's first place, and on nothing else unless taken."""
        seed = repr((self._collection, os.fsencode(place.path), place.member, part))
        while True:
            seed = hashlib.sha256(seed.encode()).hexdigest()[:12]
            if seed not in taken and self._register.is_free(seed):
                return seed


def _ids_with(held: list[Held], digest: str) -> dict[int, str]:
    """Of two ids for one part, that of the present item."""
    return {each.part: each.id for each in reversed(held) if each.digest == digest}
