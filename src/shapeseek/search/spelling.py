"""Finding a typed term in many names at once: as whole words, as a fragment, or with one slip.

The names lie end to end in one array, without their spaces. So ``xcarriage`` and ``x-carriage`` are one
spelling, and each step of a search is one comparison of arrays.
"""

from typing import Self

import numpy as np

from shapeseek.arrays import Array
from shapeseek.rank.base import Learned

# How well a term matches. A short one is often inside a name, or one slip from it, by chance.
WORDS, BEGINNING, LONG_INSIDE, LONG_SLIP = map(np.float32, (0.9, 0.7, 0.68, 0.65))
SLIP, INSIDE, SLIPPED_BEGINNING = map(np.float32, (0.55, 0.5, 0.4))
NO_CHANCE = 0.6
_NEW_LINE, _SPACE = 10, 32
_SHORTEST_INSIDE, _SHORTEST_SLIP, _LONG = 3, 4, 6


def letters_of(text: str) -> Array:
    return np.frombuffer(text.encode("utf-16-le"), np.uint16)


class Lines(Learned):
    """The distinct ones among some lines of words."""

    def fit(self, lines: list[str]) -> Self:
        distinct = {line: number for number, line in enumerate(sorted(set(lines)))}
        self.line_of_ = np.fromiter(map(distinct.__getitem__, lines), np.intp, len(lines))
        letters = letters_of("\n" + "\n".join(distinct) + "\n")
        # Chinese, Japanese and Thai put no spaces between words, so each sign may begin or end one.
        stands_alone = ((letters >= 0x2E80) & (letters < 0xF900)) | (letters >> 7 == 0x0E00 >> 7)
        stands_alone |= letters <= _SPACE
        is_kept = letters != _SPACE
        self.letters_, self.is_edge_ = letters[is_kept], (stands_alone | np.roll(stands_alone, 1))[is_kept]
        self.ends_ = np.flatnonzero(self.letters_ == _NEW_LINE)[1:]
        self.starts_ = np.flatnonzero(self.is_edge_ & (self.letters_ != _NEW_LINE)).astype(np.int32)
        self.initials_ = np.array([self._at(self.starts_), self._at(self.starts_ + 1)])
        self.counts_ = np.bincount(self.letters_)
        return self

    @property
    def lengths(self) -> Array:
        return np.diff(self.ends_, prepend=0) - 1

    def equal_to(self, term: Array) -> Array:
        """For each distinct line, whether it is just this term."""
        lines = np.flatnonzero(self.lengths == len(term))
        ends = self._followed_by(self.ends_[lines] - len(term), term)
        return self._best(ends - 1, np.ones(len(ends), np.float32)) > 0

    def matches(self, term: Array) -> Array:
        """For each distinct line, how well it holds the term as it is spelled. A plural is its singular."""
        starts = self._occurrences(term)
        ends, begins_a_word = starts + len(term), self.is_edge_[starts]
        is_whole = self.is_edge_[ends]
        for plural in letters_of("s"), letters_of("es"):
            is_whole |= np.isin(ends, self._word_ends(self._followed_by(ends, plural)) - len(plural))
        inside = LONG_INSIDE if len(term) >= _LONG else INSIDE
        qualities = np.where(begins_a_word, np.where(is_whole, WORDS, BEGINNING), inside)
        best = self._best(starts, qualities)
        for singular in _singulars(term):
            found = self._word_ends(self._beginning_with(singular))
            best = np.maximum(best, self._best(found - 1, np.full(len(found), WORDS)))
        return best

    def slips(self, term: Array) -> Array:
        """As `matches`, with one letter wrong, added or missing, or two swapped."""
        if len(term) < _SHORTEST_SLIP:
            return np.zeros(len(self.ends_), np.float32)
        first, second = self.initials_
        found = [
            self._followed_by(self.starts_.compress(second == term[1]) + 2, term[2:]),
            self._followed_by(self.starts_.compress(second == term[0]) + 2, term[1:]),
            self._beginning_with(term[1:]),
            self._beginning_with(term[[1, 0, *range(2, len(term))]]),
        ]
        right = self.starts_.compress(first == term[0]) + 1
        for at in range(1, len(term)):
            skipped, rest = right[self._at(right) != _NEW_LINE] + 1, term[at + 1 :]
            swapped = np.concatenate([rest[:1], term[at : at + 1], rest[1:]])
            tries = (skipped, rest), (skipped, term[at:]), (right, rest), (right, swapped)
            found += [self._followed_by(*each) for each in tries]
            right = self._followed_by(right, term[at : at + 1])
            if not len(right):
                break
        ends = np.concatenate(found)
        beginning = SLIPPED_BEGINNING if len(term) >= _LONG else 0
        whole = LONG_SLIP if len(term) > _LONG else SLIP
        return self._best(ends - 1, np.where(self.is_edge_[ends], whole, beginning))

    def _occurrences(self, term: Array) -> Array:
        """Where it begins. The scan is for its rarest letter and one beside that."""
        if term.max() >= len(self.counts_) or len(term) >= len(self.letters_):
            return np.empty(0, np.int64)
        if len(term) < _SHORTEST_INSIDE:
            return self._beginning_with(term) - len(term)
        rarest = int(self.counts_[term].argmin())
        neighbour = rarest - 1 if rarest else 1
        count = len(self.letters_) - len(term)
        agrees = self.letters_[rarest:][:count] == term[rarest]
        agrees &= self.letters_[neighbour:][:count] == term[neighbour]
        return self._followed_by(np.flatnonzero(agrees), term) - len(term)

    def _beginning_with(self, term: Array) -> Array:
        """The ends of its occurrences at the start of a word."""
        agrees = self.initials_[0] == term[0]
        if len(term) > 1:
            agrees &= self.initials_[1] == term[1]
        return self._followed_by(self.starts_.compress(agrees) + len(term[:2]), term[2:])

    def _followed_by(self, places: Array, letters: Array) -> Array:
        """For those of some places at which these letters follow, the places after them."""
        for letter in letters:
            if not len(places):
                break
            places = places.compress(self._at(places) == letter) + 1
        return places

    def _word_ends(self, places: Array) -> Array:
        return np.asarray(places[self.is_edge_[places]])

    def _at(self, places: Array) -> Array:
        return np.take(self.letters_, places, mode="clip")

    def _best(self, places: Array, qualities: Array) -> Array:
        best = np.zeros(len(self.ends_), np.float32)
        np.maximum.at(best, np.searchsorted(self.ends_, places), qualities.astype(np.float32))
        return best


def _singulars(term: Array) -> list[Array]:
    endings = [ending for ending in map(letters_of, ("s", "es")) if len(term) >= len(ending) + 3]
    return [term[: -len(ending)] for ending in endings if np.array_equal(term[-len(ending) :], ending)]
