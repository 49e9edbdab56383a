"""Items whose bytes may turn up at another place, because they have left their own."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator

from shapeseek.ingest.changes import Changes
from shapeseek.paths import upwards
from shapeseek.sources.disk import Disk
from shapeseek.store.id_register import Holder, IdRegister, Place


class Departures:
    """For one run in one collection. Each digest is looked up once: a model with many copies would
    otherwise cost a stat for each pair of them."""

    def __init__(
        self,
        register: IdRegister,
        collection: str,
        disk: Disk,
        changes: Changes,
        members_of: Callable[[str], Collection[str] | None] = lambda path: None,
    ) -> None:
        """``members_of`` says what an archive holds now, if it has changed and can be listed."""
        self._register, self._collection, self._disk = register, collection, disk
        self._found, self._out_of_reach, self._members_of = changes.found, changes.out_of_reach, members_of
        self.arrivals = changes.arrivals
        self._departed: dict[str, dict[Hashable, list[Holder]]] = {}

    def renamed(self, digest: str, place: Place) -> Iterator[Holder]:
        """Those that were read from this very file, under another path. It must be on this machine."""
        for holder in self._take(digest, ("origin", place.origin, place.member)):
            if place.path in self._found or self._disk.origin_at(place.path) == place.origin:
                yield holder

    def with_id(self, digest: str, item_id: str) -> Iterator[Holder]:
        return self._take(digest, ("id", item_id))

    def vanished(self, digest: str, name: str) -> Iterator[Holder]:
        """Those that were not seen to go anywhere; first those of this name."""
        yield from self._take(digest, ("name", name))
        yield from self._take(digest, "any")

    def _take(self, digest: str, key: Hashable) -> Iterator[Holder]:
        """A holder is given out once for each key, and may have been dealt with since it was listed."""
        holders = self._departed_with(digest).get(key, [])
        while holders:
            yield holders.pop()

    def _departed_with(self, digest: str) -> dict[Hashable, list[Holder]]:
        if digest in self._departed:
            return self._departed[digest]
        departed: dict[Hashable, list[Holder]] = defaultdict(list)
        holders = self._register.holders(self._collection, digest)
        for holder in reversed(holders):
            was_renamed = holder.origin in self.arrivals
            if self._is_gone(holder) or (was_renamed and self._is_replaced(holder)):
                departed["id", holder.id].append(holder)
                departed["origin", holder.origin, holder.member].append(holder)
                if not was_renamed and self._out_of_reach.isdisjoint(upwards(holder.path)):
                    departed["name", os.path.basename(holder.member or holder.path)].append(holder)
                    departed["any"].append(holder)
        if holders:  # most digests are new, and then need no memory
            self._departed[digest] = departed
        return departed

    def _is_gone(self, holder: Holder) -> bool:
        if holder.member and (members := self._members_of(holder.path)) is not None:
            return holder.member not in members
        # What the scan met is not gone, even if its folder has dropped out since.
        return holder.path not in self._found and self._disk.is_gone(holder.path, holder.root, holder.mount)

    def _is_replaced(self, holder: Holder) -> bool:
        found = self._found.get(holder.path)
        return (found.origin if found else self._disk.origin_at(holder.path)) not in {holder.origin, None}
