"""Getting at members of archives outside an indexing run, without unpacking an archive for each."""

import contextlib
import os
import posixpath
import shutil
import tempfile
import threading
import weakref
from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from shapeseek.describe.workers import Workers
from shapeseek.errors import StoreError, Unreachable
from shapeseek.formats.kinds import LINKING_SUFFIXES, TEXTURED_SUFFIXES, suffix_of
from shapeseek.formats.zips import as_utf8
from shapeseek.sources.archives import Level, open_level, steps_to
from shapeseek.sources.location import Location
from shapeseek.sources.members import Entry
from shapeseek.stamps import stamp_at

NOT_IN_ARCHIVE = "no longer in its archive"
_KEPT = 4


class _Unpacked:
    """One opened archive. Its temporary files last as long as anything refers to it."""

    def __init__(self, only: set[str] | None) -> None:
        self.only, self.level = only, Level()
        # A name that cannot be guessed, made only if something needs unpacking.
        self.folder = os.path.join(tempfile.gettempdir(), f"shapeseek-{os.urandom(12).hex()}")
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)

    def serves(self, names: set[str]) -> bool:
        """Systems clear their temporary folder, also under a server that has run for days."""
        entry = next(chain(self.level.models.values(), self.level.archives.values()), None)
        is_there = entry is None or os.path.exists(entry.container.path)
        return is_there and (self.only is None or names <= self.only)


class Member(NamedTuple):
    """An entry that can be read for as long as this is held."""

    entry: Entry
    unpacked: _Unpacked


class Unpacker:
    """Of an archive it first unpacks just what is asked for. Asked for more, it unpacks all of it, and
    keeps the last few. Threads may share it."""

    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self._kept: OrderedDict[tuple[str, str, str], _Unpacked] = OrderedDict()
        self._locks: dict[str, threading.Lock] = {}
        self._keeping = threading.Lock()

    @contextlib.contextmanager
    def opened(self, location: Location) -> Iterator[Location]:
        """The location, ready to be read."""
        if not location.member or location.entry:
            yield location
            return
        member = self.members(location.path, [location.member]).get(location.member)
        if member is None:
            raise Unreachable(NOT_IN_ARCHIVE)
        yield replace(location, entry=member.entry)

    def members(self, path: str, names: Collection[str]) -> dict[str, Member]:
        """Those of the named members that the archive holds now."""
        with self._locks.setdefault(path, threading.Lock()):
            return self._within(path, stamp_at(path), "", None, set(names))

    def close(self) -> None:
        with self._keeping:
            self._kept.clear()

    def _within(
        self, path: str, stamp: str, prefix: str, nested: Entry | None, names: set[str]
    ) -> dict[str, Member]:
        unpacked = self._open(path, stamp, prefix, nested, names)
        level, found, deeper = unpacked.level, {}, defaultdict(set)
        for name in names:
            if entry := _named(level.models, name):
                found[prefix + name] = Member(entry, unpacked)
                continue
            for step in steps_to(name):
                if archive := _named(level.archives, step):
                    deeper[step, archive].add(name[len(step) + 1 :])
                    break
        for (step, archive), rest in deeper.items():
            found |= self._within(path, stamp, f"{prefix}{step}/", archive, rest)
        return found

    def _open(self, path: str, stamp: str, prefix: str, nested: Entry | None, names: set[str]) -> _Unpacked:
        key = path, stamp, prefix
        unpacked = self._kept.get(key)
        if unpacked is None or not unpacked.serves(names):
            needs_companions = any(suffix_of(name) in LINKING_SUFFIXES | TEXTURED_SUFFIXES for name in names)
            unpacked = _Unpacked(None if unpacked or needs_companions else names)
            name = posixpath.basename(prefix.rstrip("/")) or os.path.basename(path)
            try:
                unpacked.level = self.workers.call(
                    open_level, path, nested, name, unpacked.folder, unpacked.only, patient=True
                )
            except StoreError as error:
                raise Unreachable(
                    f"no room to unpack it in {tempfile.gettempdir()}; TMPDIR names another folder"
                ) from error
        with self._keeping:
            self._kept[key] = unpacked
            self._kept.move_to_end(key)
            if len(self._kept) > _KEPT:
                self._kept.popitem(last=False)
        return unpacked


def _named(entries: dict[str, Entry], name: str) -> Entry | None:
    """Released indexes hold a zip's unflagged UTF-8 names as code page 437."""
    return entries.get(name) or entries.get(as_utf8(name))
