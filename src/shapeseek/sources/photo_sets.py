"""Which of a folder's pictures show one object."""

import os
import re
from collections import defaultdict

_VIEW_NUMBER = re.compile(r"(.+?)[-_. ](?:v|view|r)?_?(\d+)", re.IGNORECASE)
_TEXTURE_FOLDERS = frozenset("textures texture tex maps materials".split())
_PREVIEW_FOLDERS = frozenset("images image img pics pictures previews preview renders thumbnails".split())


def is_for_models(folder: str) -> bool:
    """Whether a path within a source is named like a place for the textures or previews of models."""
    names = folder.lower().split(os.sep)
    return names[-1] in _PREVIEW_FOLDERS or not _TEXTURE_FOLDERS.isdisjoint(names)


def natural_key(name: str) -> list[tuple[int, str]]:
    """A sort key that puts ``view2`` before ``view10``."""
    return [(int(digits or 0), text.lower()) for digits, text in re.findall(r"(\d*)(\D*)", name)]


def photo_sets(folder: str, pictures: list[str]) -> dict[str, tuple[str, ...]]:
    """Each object's path, and its pictures in natural order.

    A folder is one object. The exception is a folder of renders such as ``chair_7_v01.png``, in
    which several stems each count through the same views from 0 or 1: there each stem is an object.
    """
    pictures = sorted(pictures, key=natural_key)
    stems: dict[str, dict[int, str]] = defaultdict(dict)
    for picture in pictures:
        if match := _VIEW_NUMBER.fullmatch(os.path.splitext(os.path.basename(picture))[0]):
            stems[match[1]][int(match[2])] = picture
    views = len(pictures) // max(len(stems), 1)
    counts = [set(range(views)), set(range(1, views + 1))]
    even = len(stems) > 1 and views > 2 and views * len(stems) == len(pictures)
    if even and all(set(numbered) in counts for numbered in stems.values()):
        return {os.path.join(folder, stem): tuple(each.values()) for stem, each in stems.items()}
    return {folder: tuple(pictures)}
