"""The items whose names match some typed text."""

import re
import threading
from dataclasses import dataclass
from typing import Self

import numpy as np

from shapeseek.arrays import Array
from shapeseek.rank.base import Learned
from shapeseek.search.spelling import BEGINNING, NO_CHANCE, WORDS, Lines, letters_of
from shapeseek.store.database import Database
from shapeseek.store.derived import Derived, Saved
from shapeseek.store.names import AllNames, all_names
from shapeseek.store.words import without_extension, words_in

_MOST_TERMS, _MOST_SLIPS = 16, 3
_FILLER = frozenset("a an the of for with and or in on to my 3d model".split())
_OF_A_COPY = re.compile(r"( ?\(\d+\)| (- )?copy( \d+)?)$", re.I)
_FULL_WEIGHT = 4
_IN_A_FOLDER = np.float32(0.7)
_SAVED_FROM = 20_000


@dataclass(frozen=True)
class NameMatches:
    """An entry for each item that has any of the text."""

    numbers: Array
    contents: Array
    qualities: Array
    """Up to 1, which means that the text is its whole name."""
    by_terms: Array
    """The quality that its terms alone give. It orders the items of one whole name by their folders."""
    shares: Array
    """The share of the terms that it has as whole words."""
    has_all: Array
    """Whether it has each term in some form."""
    names: Array
    """Equal for equal names."""
    lengths: Array
    """Of its own name."""

    def select(self, chosen: Array) -> NameMatches:
        return NameMatches(*(column[chosen] for column in vars(self).values()))

    @property
    def are_no_chance(self) -> Array:
        return np.asarray(self.has_all & (self.qualities >= NO_CHANCE))

    @property
    def are_beginnings(self) -> Array:
        return np.asarray(self.has_all & (self.qualities >= BEGINNING))


def names_in(text: str) -> list[str]:
    """The folders and the file of a pasted path, without the quotes that a file manager adds."""
    return re.split(r"[/\\]", text.strip().strip("\"'").rstrip("/\\"))


def is_a_file_name(text: str) -> bool:
    name = names_in(text)[-1]
    return without_extension(name) != name


class _Names(Learned):
    def __init__(self) -> None:
        self.own, self.folders = Lines(), Lines()

    def fit(self, names: AllNames) -> Self:
        self.numbers_, self.contents_ = names.numbers, names.contents
        for lines, text in (self.own, names.own), (self.folders, names.folders):
            lines.fit(text.split("\n")[: len(names.numbers)])
        return self

    def state(self) -> dict[str, Array]:
        parts = {"own": self.own.state(), "folders": self.folders.state()}
        return super().state() | {f"{a}.{b}": array for a in parts for b, array in parts[a].items()}

    def matches(self, text: str) -> NameMatches:
        *folders, name = names_in(text)
        stem = without_extension(without_extension(name))
        stems = dict.fromkeys([stem, without_extension(name), name, _OF_A_COPY.sub("", stem)])
        typed = " ".join([*folders[-3:], stem]).split()
        qualities, shares, has_all = self._by_terms([each for each in typed if each.lower() not in _FILLER])
        if len(typed) > 1 and (joined := "".join(words_in(" ".join(typed)))):
            together, is_whole = self._by_term(joined, False)
            qualities, has_all = np.maximum(qualities, together), has_all | (together > 0)
            shares[is_whole] = 1
        by_terms = qualities.copy()
        for whole in filter(None, ("".join(words_in(each)) for each in stems)):
            is_it = self.own.equal_to(letters_of(whole))[self.own.line_of_]
            qualities[is_it], shares[is_it], has_all[is_it] = 1, 1, True
        found = np.flatnonzero(qualities)
        lines = self.own.line_of_[found]
        scores = qualities[found], by_terms[found], shares[found], has_all[found]
        return NameMatches(
            self.numbers_[found], self.contents_[found], *scores, lines, self.own.lengths[lines]
        )

    def _by_terms(self, typed: list[str]) -> tuple[Array, Array, Array]:
        """For each item: the terms' mean quality, the share that are whole words, and if none is missing."""
        waiting = [words for words in map(words_in, dict.fromkeys(typed)) if any(map(str.isalnum, words))]
        waiting = waiting or list(filter(None, map(words_in, typed)))
        total, wholes = np.zeros((2, len(self.numbers_)), np.float32)
        has_all, weights, slips = np.ones(len(total), bool), 0, 0
        for _ in range(_MOST_TERMS):
            if not waiting:
                break
            words = waiting.pop(0)
            qualities, is_whole = self._by_term("".join(words), slips < _MOST_SLIPS)
            slips += not is_whole.any()
            if len(words) > 1 and not qualities.any():  # as in another order
                waiting += [[word] for word in words]
                continue
            weight = min(len("".join(words).encode()), _FULL_WEIGHT)  # a lone digit says little
            total += weight * qualities
            wholes += weight * is_whole
            weights += weight
            has_all &= qualities > 0
        return total / max(weights, 1), wholes / max(weights, 1), has_all & (weights > 0)

    def _by_term(self, term: str, may_slip: bool) -> tuple[Array, Array]:
        """For each item, its quality, and whether it is whole words. A term that some name has is no slip."""
        letters = letters_of(term)
        own, folders = self.own.matches(letters), self.folders.matches(letters)
        if may_slip and not ((own == WORDS).any() or (folders == WORDS).any()):
            own, folders = (
                np.maximum(own, self.own.slips(letters)),
                np.maximum(folders, self.folders.slips(letters)),
            )
        own, folders = own.take(self.own.line_of_), folders.take(self.folders.line_of_)
        return np.maximum(own, _IN_A_FOLDER * folders), (own == WORDS) | (folders == WORDS)


class NameIndex:
    """All names, made ready once for each state of the index. Call it inside a transaction."""

    def __init__(self, database: Database) -> None:
        self._database, self._derived = database, Derived(database)
        self._held: tuple[str, _Names, Saved | None] | None = None
        self._lock = threading.Lock()

    def matches(self, text: str) -> NameMatches:
        return self._current(False).matches(text)

    def settle(self) -> None:
        """Save a large index's names, so that a new process need not prepare them. For the writer."""
        if self._database.value("SELECT 1 FROM names LIMIT 1 OFFSET ?", _SAVED_FROM):
            self._current(True)

    def close(self) -> None:
        self._held = None

    def _current(self, is_the_writer: bool) -> _Names:
        label = f"{self._database.identity}/{self._database.listing}"
        with self._lock:
            held = self._held
            if held and held[0] == label and (held[2].is_unchanged() if held[2] else not is_the_writer):
                return held[1]
            saved = self._derived.load("names")
            if saved and saved.label == label:
                self._held = label, _Names().restore(saved.arrays), saved
                return self._held[1]
            names = (
                held[1]
                if held and held[0] == label and not held[2]
                else _Names().fit(all_names(self._database))
            )
            if len(names.numbers_) > _SAVED_FROM and (is_the_writer or not self._database.is_being_written()):
                self._derived.save("names", label, names.state())
            self._held = label, names, None
            return names
