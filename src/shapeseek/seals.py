"""Checksums beside the files that shapeseek can make again, so that damage is noticed."""

import contextlib
import zlib
from pathlib import Path

from shapeseek.atomic import write_whole
from shapeseek.stamps import stamp_at

LARGE = 2**24
"""Above this many bytes, a file is summed again only if its stamp changed: a search must start quickly."""


def seal(path: Path) -> None:
    _seal_of(path).write_text(f"{_checksum(path)} {stamp_at(path)}", "utf-8")


def is_intact(path: Path) -> bool:
    """Whether a file is as it was sealed. False if it or its seal is missing."""
    try:
        checksum, sealed_stamp = _seal_of(path).read_text("utf-8").split()
        stamp, is_large = stamp_at(path), path.stat().st_size > LARGE
        if is_large and stamp == sealed_stamp:
            return True
        if _checksum(path) != checksum:
            return False
    except OSError, ValueError:
        return False
    if is_large:  # it was only copied or touched
        with contextlib.suppress(OSError):
            write_whole(_seal_of(path), f"{checksum} {stamp}".encode())
    return True


def _seal_of(path: Path) -> Path:
    return path.with_name(path.name + ".seal")


def _checksum(path: Path) -> str:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(2**20):
            checksum = zlib.crc32(chunk, checksum)
    return f"{checksum:08x}"
