"""What differs between the scans of some sources and what the index knows of them."""

import os
import zlib
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from shapeseek.formats.kinds import ARCHIVE_SUFFIXES, readable_suffixes, suffix_of
from shapeseek.ingest.report import Report
from shapeseek.paths import upwards
from shapeseek.sources import Found, Scan
from shapeseek.sources.disk import NOT_MOUNTED, Disk, is_mounted
from shapeseek.sources.walk import has_entries
from shapeseek.stamps import joint_stamp, stamp_at
from shapeseek.store.files import FileState, KnownFile

# Raise this when archives are listed otherwise.
_LISTING_RULES = 2


class Survey(NamedTuple):
    scan: Scan
    known: list[KnownFile]
    """The files that the scan should have met."""


@dataclass
class Changes:
    found: dict[str, Found] = field(default_factory=dict)
    """Everything that the scans met, by path."""
    to_read: dict[str, Found] = field(default_factory=dict)
    arrivals: set[str] = field(default_factory=set)
    """The origins of files that are new at their paths. Some were renamed from others."""
    new_origins: list[Found] = field(default_factory=list)
    """Unchanged files whose origin was not known, or which their drive now numbers otherwise."""
    deleted: list[KnownFile] = field(default_factory=list)
    unwanted: list[KnownFile] = field(default_factory=list)
    """Files that their source now passes over."""
    out_of_reach: set[str] = field(default_factory=set)
    """Files and folders that the scans could not look at."""


def state_of(found: Found, up: str, companions: dict[str, str]) -> FileState:
    readers = _listed_by(found.ignore) if suffix_of(found.path) in ARCHIVE_SUFFIXES else ""
    return FileState(found.stamp, up, readers, joint_stamp(companions) if companions else "")


def _listed_by(ignore: tuple[str, ...]) -> str:
    return f"{_LISTING_RULES}-{len(readable_suffixes())}-{_checksum(ignore)}"


@cache
def _checksum(patterns: tuple[str, ...]) -> int:
    return zlib.crc32(ascii(sorted(patterns)).encode())


def find_changes(surveys: list[Survey], disk: Disk, up: str, again: set[str], report: Report) -> Changes:
    """``again`` holds paths to read even if they are unchanged. It counts what needs no work."""
    changes = Changes({found.path: found for scan, _ in surveys for found in scan.found})
    known = {file.path: file for _, files in surveys for file in files}
    origins = {file.origin for file in known.values()}
    for path, found in changes.found.items():
        file = known.get(path)
        is_new_here = not file or file.origin != found.origin
        # Renaming a folder changes no stamp in it, and files that were unpacked together can share one.
        was_elsewhere = is_new_here and found.origin in origins
        if file and not was_elsewhere and path not in again and _is_unchanged(file, found, up):
            report.unchanged += file.models
            report.count_left_out(file.left_out)
            if is_new_here and file.origin is not None:
                changes.new_origins.append(found)
        else:
            changes.to_read[path] = found
            if is_new_here:
                changes.arrivals.add(found.origin)
    for scan, files in surveys:
        report.count_left_out(scan.left_out)
        report.unreachable |= scan.unreachable
        changes.out_of_reach.update(scan.unreachable)
        missing: list[KnownFile] = []
        for file in files:
            if file.path not in changes.found:
                (changes.unwanted if scan.rules.keeps_out(file.path) else missing).append(file)
        changes.deleted += _deleted(scan, missing, disk, report)
    return changes


def _is_unchanged(file: KnownFile, found: Found, up: str) -> bool:
    return file.state == state_of(found, up, {path: stamp_at(path) for path in file.companions})


def _deleted(scan: Scan, missing: list[KnownFile], disk: Disk, report: Report) -> list[KnownFile]:
    """Those of the missing files whose absence cannot be a drive's."""
    if not missing:
        return []
    seems_empty = not scan.found if scan.is_whole else not has_entries(scan.rules.source)
    if seems_empty and not any(os.path.exists(file.path) for file in missing):
        report.unreachable.setdefault(scan.rules.source, NOT_MOUNTED)
        return []
    deleted = []
    for file in missing:
        if any(place in scan.unreachable for place in upwards(file.path)):
            continue
        if disk.is_gone(file.path, file.root, file.mount):
            deleted.append(file)
        elif not is_mounted(file.mount):
            report.unreachable[file.mount] = "the drive is not mounted"
    return deleted
