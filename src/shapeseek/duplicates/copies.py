"""The files behind some items, as they are now: each once, and only if it still has the indexed bytes."""

import contextlib
import logging
import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, replace

from shapeseek.describe.loading import OTHER_BYTES, Fingerprint
from shapeseek.describe.locator import Locator
from shapeseek.describe.unpacker import NOT_IN_ARCHIVE, Member, Unpacker
from shapeseek.duplicates.inspections import Inspection, Inspections
from shapeseek.errors import JobFault, ReadError, Unreachable
from shapeseek.formats.kinds import LINKING_SUFFIXES
from shapeseek.sources.location import Location
from shapeseek.stamps import stamp_at
from shapeseek.store.reader import Reader
from shapeseek.store.records import Item

_log = logging.getLogger(__name__)


@dataclass(eq=False)
class Copy:
    """One file, or one part of it."""

    names: list[Item]
    """An item for each hard link and each collection. Symbolic links count only if it has no other name."""
    content: int
    location: Location
    fingerprint: Fingerprint
    cargo: str
    """What its file carries besides its surface."""
    size: int | None
    """Of a whole, loose file."""
    hard_links: int

    def is_in_same_file(self, other: Copy) -> bool:
        return bool(self.fingerprint.identities & other.fingerprint.identities)


class Copies:
    """For one search for duplicates. What it unpacks is kept until it is closed."""

    def __init__(
        self, reader: Reader, inspections: Inspections, unpacker: Unpacker, pool: Executor, rehash: bool
    ) -> None:
        self._locator, self._inspections, self._unpacker = Locator(reader), inspections, unpacker
        self._pool, self._rehash = pool, rehash
        self._members: dict[str, dict[str, Member] | ReadError | JobFault] = {}
        self.unchecked: dict[str, str] = {}
        self.stamps: dict[str, str] = {}
        """Of every file that was looked at, from before it was read."""

    def of(self, entries: Iterable[tuple[int, Item]], step: Callable[[int], None]) -> dict[int, list[Copy]]:
        """By content. ``step`` is called for each file that is hashed, with their number."""
        located = self._located(entries)
        links = {path: _links_in(path) for path in {location.path for _, _, location in located}}
        located.sort(key=lambda each: links[each[2].path])  # a file's own names come first
        wholes = list(dict.fromkeys(replace(location, part=0) for _, _, location in located))
        checked = {
            location: (location, known) for location in wholes if (known := self._remembered(location))
        }
        unread, wanted = [location for location in wholes if location not in checked], defaultdict(set)
        for location in unread:
            if location.member:
                wanted[location.path].add(location.member)
        self._members = dict(
            zip(wanted, self._pool.map(self._unpacked, wanted, wanted.values()), strict=True)
        )
        for location, result in zip(unread, self._pool.map(self._checked, unread), strict=True):
            if result:
                checked[location] = result
            step(len(unread))

        copies: dict[int, list[Copy]] = defaultdict(list)
        by_files: dict[Hashable, Copy] = {}
        for content, item, location in located:
            if result := checked.get(replace(location, part=0)):
                ready, (found, cargo) = replace(result[0], part=item.part), result[1]
                for path, stamp in found.companions.items():
                    self.stamps.setdefault(path, stamp)
                key = found.identities, found.linked, item.part
                if key not in by_files:
                    by_files[key] = Copy([], content, ready, found, cargo, *_size_and_links(ready))
                    copies[content].append(by_files[key])
                if links[location.path] == links[by_files[key].location.path]:
                    by_files[key].names.append(item)
        return copies

    def names_materials(self, copy: Copy) -> bool:
        """Whether it takes its look from files that its digest does not count. In doubt it does."""
        location = copy.location
        try:
            known = None if self._rehash else self._inspections.remembered(location, True)
            companions = (known or self._inspections.made(location, True)).fingerprint.companions
        except ReadError, JobFault:
            return True
        counted = copy.fingerprint.companions if location.suffix in LINKING_SUFFIXES else {}
        return bool(companions.keys() - counted.keys())

    def is_current(self, copy: Copy) -> bool:
        """Whether it is still as it was hashed. Comparing many shapes takes a while."""
        names = [item.path or "" for item in copy.names]
        paths = [*names, *copy.location.pictures, *copy.fingerprint.companions]
        if all(stamp_at(path) == self.stamps[path] for path in paths):
            return True
        self.unchecked[copy.location.name] = OTHER_BYTES
        return False

    def close(self) -> None:
        self._members = {}
        self._unpacker.close()

    def note(self, name: str, error: ReadError | JobFault) -> None:
        if isinstance(error, JobFault):
            _log.error("shapeseek went wrong at %s: %s", name, error, exc_info=error)
        self.unchecked[name] = str(error)

    def _located(self, entries: Iterable[tuple[int, Item]]) -> list[tuple[int, Item, Location]]:
        located = []
        for content, item in entries:
            self.stamps.setdefault(item.path or "", stamp_at(item.path or ""))
            try:
                location = self._locator.of_content(content, item)
            except ReadError as error:
                self.note(item.location, error)
                continue
            for picture in location.pictures:
                self.stamps.setdefault(picture, stamp_at(picture))
            located.append((content, item, location))
        return located

    def _unpacked(self, path: str, names: set[str]) -> dict[str, Member] | ReadError | JobFault:
        try:
            return self._unpacker.members(path, names)
        except (ReadError, JobFault) as error:
            return error

    def _remembered(self, location: Location) -> Inspection | None:
        assert location.expected
        if self._rehash and not location.member:
            return None
        known = self._inspections.remembered(location, location.expected.colour)
        return known if known and known.fingerprint.digest == location.expected.digest else None

    def _checked(self, location: Location) -> tuple[Location, Inspection] | None:
        assert location.expected
        try:
            ready = self._with_entry(location)
            found = self._inspections.made(ready, location.expected.colour)
            if found.fingerprint.digest != location.expected.digest:
                raise Unreachable(OTHER_BYTES)
        except (ReadError, JobFault) as error:
            self.note(location.name, error)
            return None
        return ready, found

    def _with_entry(self, location: Location) -> Location:
        if not location.member:
            return location
        members = self._members[location.path]
        if isinstance(members, Exception):
            raise type(members)(str(members)) from members
        if location.member not in members:
            raise Unreachable(NOT_IN_ARCHIVE)
        return replace(location, entry=members[location.member].entry)


def _size_and_links(location: Location) -> tuple[int | None, int]:
    if not (location.member or location.part or location.pictures):
        with contextlib.suppress(OSError):  # if it has gone, `is_current` says so
            status = os.stat(location.path)
            return status.st_size, status.st_nlink
    return None, 1


def _links_in(path: str) -> tuple[bool, bool]:
    """Whether it is a link, and whether it leads through one."""
    return os.path.islink(path), os.path.realpath(path) != path
