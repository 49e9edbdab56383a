"""Paths as users give them."""

import contextlib
import os
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import takewhile

PathLike = str | os.PathLike[str]


def absolute(path: PathLike) -> str:
    return os.path.abspath(os.path.expanduser(path))


def is_under(path: str, folder: str) -> bool:
    """Whether an absolute path is the folder or lies below it."""
    return path == folder or path.startswith(os.path.join(folder, ""))


def upwards(path: str) -> Iterator[str]:
    """An absolute path, and then each folder above it."""
    yield path
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)


def is_missing(path: str) -> bool:
    """What cannot be looked at is not missing."""
    try:
        os.stat(path)
    except (OSError, ValueError) as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError | ValueError)
    return False


def passes_a_link(path: str, folder: str) -> bool:
    """Whether the way from a folder down to a path in it leads through a link to a folder."""
    below = (place for place in upwards(path) if len(place) > len(folder))
    return any(os.path.islink(place) and os.path.isdir(place) for place in below)


def shared_length(paths: Sequence[Sequence[str]]) -> int:
    """How many names some paths begin with alike."""
    return len(list(takewhile(lambda names: len(set(names)) == 1, zip(*paths, strict=False))))


def folded(text: str) -> str:
    """The same for all spellings that differ in letter case, or in how accents are composed."""
    return unicodedata.normalize("NFC", text).casefold()


class Speller:
    """Spells paths as their folders list them, where the disk also takes other spellings.

    It looks at each folder once, so make a new one for each job.
    """

    def __init__(self) -> None:
        self._folders: dict[str, str] = {}
        self._listings: dict[str, dict[str, list[str]]] = {}

    def __call__(self, path: str) -> str:
        folder, name = os.path.split(path)
        if not name:
            return path[0].upper() + path[1:]  # a drive letter
        if folder not in self._folders:
            self._folders[folder] = self(folder)
        folder = self._folders[folder]
        has_other_spellings = not name.isascii() or os.path.lexists(os.path.join(folder, name.swapcase()))
        if has_other_spellings and os.path.lexists(path):
            listed = self._listing(folder).get(folded(name), [name])
            if name not in listed:
                name = listed[0]
        return os.path.join(folder, name)

    def _listing(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing: dict[str, list[str]] = {}
            with contextlib.suppress(OSError):
                for name in os.listdir(folder):
                    listing.setdefault(folded(name), []).append(name)
            self._listings[folder] = listing
        return self._listings[folder]


def spellings(path: str, speller: Speller | None = None) -> list[str]:
    """A path as its folders list it, and then as it was typed, if that differs."""
    return list(dict.fromkeys([(speller or Speller())(path), path]))


def is_one_file(first: str | None, second: str | None) -> bool:
    """Under any of its names."""
    try:
        return bool(first and second and os.path.samefile(first, second))
    except OSError:
        return False
