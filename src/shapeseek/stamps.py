"""What one ``stat`` tells of a file: whether it changed, which file it is, and where it came from."""

import hashlib
import os
import sys
from collections.abc import Mapping

ABSENT = "absent"


def stamp_of(status: os.stat_result) -> str:
    """Changes when the file does. The change time catches an edit that puts the old date back."""
    return f"{status.st_size}:{status.st_mtime_ns}:{_change_time(status)}"


def _change_time(status: os.stat_result) -> int:
    """Windows tells none, so there it is when the file was made or last written.

    Its ``st_ctime`` is the time of making, but not for an open file.
    """
    if sys.platform == "win32":
        return max(status.st_birthtime_ns, status.st_mtime_ns)
    return status.st_ctime_ns


def stamp_at(path: str | os.PathLike[str]) -> str:
    try:
        return stamp_of(os.stat(path))
    except OSError, ValueError:
        return ABSENT


def joint_stamp(stamps: Mapping[str, str]) -> str:
    """One stamp for several files, from each one's path and stamp."""
    text = "".join(f"{path}\0{stamp}\0" for path, stamp in stamps.items())
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]


def changed_at(stamp: str) -> int:
    """A stamp's change time. 0 for a joint stamp."""
    return int(stamp.rpartition(":")[2]) if ":" in stamp else 0


def without_change_time(stamp: str) -> str:
    """The part of a stamp that a new owner, mode or link leaves alone."""
    return stamp.rpartition(":")[0] or stamp


def identity_of(status: os.stat_result) -> str:
    """The same for every name of one file, at one moment.

    The device is left out, as a share that is mounted twice has two. The times stand in for it.
    """
    return f"{status.st_ino}:{stamp_of(status)}"


def origin_of(status: os.stat_result) -> str:
    """What a rename keeps, and a copy or an edit does not. Only a hint, as inodes are used again."""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"


def is_same_inode(origin: str, other: str) -> bool:
    return origin.partition(":")[0] == other.partition(":")[0]
