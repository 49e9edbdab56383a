"""The words of a name, in the one spelling in which they are stored and looked for."""

import os
import re
import unicodedata
from functools import lru_cache

from shapeseek.formats.kinds import ARCHIVE_SUFFIXES, PICTURE_SUFFIXES, SHAPE_SUFFIXES

_ACCENTS = re.compile("[\u0300-\u036f\ufe0f]")
_BOUNDARY = re.compile(
    r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[^\W\d_])(?=\d)|(?<=\d)(?=[^\W\d_])"
)
_EXTENSIONS = SHAPE_SUFFIXES | ARCHIVE_SUFFIXES | PICTURE_SUFFIXES
_ASCII_WORD = re.compile("[a-z0-9]+")


def words_in(text: str) -> list[str]:
    """``DeskLämp_v2`` has desk, lamp, v and 2. A name of signs alone, such as ``++``, is one word."""
    if text.isascii():
        words = _ASCII_WORD.findall(_BOUNDARY.sub(" ", text).lower())
    else:
        bare = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
        words = "".join(map(_letter_or_space, _BOUNDARY.sub(" ", bare).casefold())).split()
    return words or "".join(filter(str.isprintable, text)).split()


def _letter_or_space(sign: str) -> str:
    """The vowels of Indian scripts are marks, and an emoji is a symbol."""
    category = unicodedata.category(sign)
    return sign if category[0] in "LNM" or category == "So" else " "


def without_extension(name: str) -> str:
    """What follows the dot in ``clip_v1.2`` is no extension."""
    stem, suffix = os.path.splitext(name)
    return stem if suffix.lower() in _EXTENSIONS else name


def own_words(path: bytes, member: str, part: int, part_name: str | None) -> str:
    """Of a part's name, or else of the file's without its extension."""
    if part:
        return " ".join(words_in(part_name or ""))
    return _joined_words(_folder_and_stem(os.fsdecode(path), member)[1])


def folder_words(path: bytes, root: bytes, member: str, part: int) -> str:
    """Of all that an item lies in. The folders above the source are the same for all, and say nothing."""
    below = path[len(root) :] if path != root else os.path.basename(path)
    folder, stem = _folder_and_stem(os.fsdecode(below), member)
    return _joined_words(f"{folder} {stem}" if part else folder.strip("/\\"))


def _folder_and_stem(path: str, member: str) -> tuple[str, str]:
    folder, name = os.path.split(f"{path}/{member}" if member else path)
    return folder, without_extension(name)


@lru_cache(maxsize=256)
def _joined_words(text: str) -> str:
    return " ".join(words_in(text))
