"""Classes that a user names in words."""

import re
from collections.abc import Iterable

from shapeseek.errors import UsageError
from shapeseek.paths import folded

_BETWEEN_WORDS = re.compile(r"[_-]|(?<=[a-z]{2})(?=[A-Z])")


def read_classes(classes: str | Iterable[str]) -> dict[str, str]:
    """Each class as it was first spelled, with its plain words: "desk lamp" for ``DeskLamp``.

    One string is split at its commas. Repeated and empty names are dropped.
    """
    spellings: dict[str, str] = {}
    for name in classes.split(",") if isinstance(classes, str) else classes:
        words = " ".join(folded(_BETWEEN_WORDS.sub(" ", name)).split())
        if any(letter.isalnum() for letter in words):
            spellings.setdefault(words, name.strip())
    if not spellings:
        raise UsageError("Name at least one class, as in --classes 'chair,table,desk lamp'.")
    return {name: words for words, name in spellings.items()}
