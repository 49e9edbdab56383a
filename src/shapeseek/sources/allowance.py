"""The limits on what an archive may hold, and which of its members are of any use."""

from collections import Counter

from shapeseek.errors import ReadError
from shapeseek.formats.kinds import ARCHIVE_SUFFIXES, PICTURE_SUFFIXES, readable_suffixes, suffix_of
from shapeseek.sources.passing_over import reason_for_kind, reason_for_member

MAX_MEMBERS = 1_000_000
MAX_EXPANSION = 200
"""What an archive may unpack to in all, as a multiple of its size, once past `FREE_EXPANSION` bytes."""
FREE_EXPANSION = 2**30

_COMPANION_SUFFIXES = PICTURE_SUFFIXES | {".bin", ".mtl", ".tga"}


class OverLimit(ReadError):
    """Refuses the whole archive, wherever in it the limit was passed."""


class Allowance:
    """For one archive on disk, with all that nests in it."""

    def __init__(self, size: int) -> None:
        self._bytes_left, self._members = max(FREE_EXPANSION, MAX_EXPANSION * size), 0
        self._indexed = readable_suffixes() | ARCHIVE_SUFFIXES
        self.left_out = Counter[str]()

    def admit(self, name: str, size: int) -> bool:
        """Count a member toward the limits. Returns whether it is of any use."""
        self._members += 1
        if self._members > MAX_MEMBERS:
            raise OverLimit(f"holds more than the limit of {MAX_MEMBERS:,} files")
        suffix = suffix_of(name)
        if reason := reason_for_member(name):
            self.left_out[reason] += 1
            return False
        if suffix not in self._indexed:
            self.left_out[reason_for_kind(name)] += 1
            if suffix not in _COMPANION_SUFFIXES:
                return False
        self.spend(size)
        return True

    def spend(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise OverLimit(f"unpacks to more than the limit of {MAX_EXPANSION} times its size")
