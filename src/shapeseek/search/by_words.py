"""A search by words alone: the items that are named so come first, and then those that look so."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from shapeseek.arrays import Array
from shapeseek.describe.describer import Describer
from shapeseek.paths import folded, shared_length
from shapeseek.rank.base import dot_among, place_in_class, top
from shapeseek.search.found import Found
from shapeseek.search.names import NameMatches, is_a_file_name, names_in
from shapeseek.search.query import Query
from shapeseek.search.searcher import Ranking, Searcher
from shapeseek.store.filter import Filter
from shapeseek.store.reader import Reader
from shapeseek.store.records import Item

_MOST_ORDERED = 2000
_FIRST_BY_LOOKS, _DOUBTFUL_SHOWN = 3, 2
_LONG_TEXT = 7


class ByWords:
    """For one search, in its transaction."""

    def __init__(
        self, reader: Reader, searcher: Searcher, query: Query, where: Filter, k: int, stacked: bool
    ) -> None:
        assert query.names
        self._reader, self._searcher, self._query, self._where, self._k = reader, searcher, query, where, k
        self._matches, self._stacked = query.names, stacked
        if where != Filter():
            passing = reader.passing("number", self._matches.numbers, where)
            self._matches = self._matches.select(np.isin(self._matches.numbers, passing))

    def find(self, describer: Callable[[], Describer], method: str) -> tuple[list[Found], bool]:
        """With whether the matches are weak. The encoder is not asked where names say it all."""
        text, matches, searcher = self._query.text, self._matches, self._searcher
        is_a_file = is_a_file_name(text) and matches.has_all.any()
        if is_a_file or not (describer().recipe.reads_words and self._reader.has_looks()):
            return self._by_names()
        are_common_words = describer().knows_words(text)
        if not are_common_words and self._names_suffice():
            return self._by_names()
        self._query = replace(self._query, words=describer().encode_words(text))
        fitted = searcher.rankers.get(method)
        among = searcher.allowed(fitted, self._where)
        return self._with_looks(searcher.rank(self._query, fitted, among, self._k, True), are_common_words)

    def _names_suffice(self) -> bool:
        """They fill the list, or a long text is only a fragment of them or a slip, and so no word."""
        sure, is_long = self._matches.are_no_chance.sum(), len(self._query.text) >= _LONG_TEXT
        return bool(sure >= self._k or (sure and is_long and not (self._matches.shares == 1).any()))

    def _by_names(self) -> tuple[list[Found], bool]:
        named = self._best(self._matches)
        return [Found(*each[:2], item=each[2]) for each in named], not self._matches.has_all.any()

    def _with_looks(self, ranking: Ranking, are_common_words: bool) -> tuple[list[Found], bool]:
        """A word that pictures answer well is not taken for a slip: ``chair`` is no ``chain``."""
        matches = self._matches
        if ranking.weak:
            is_named = may_be_named = matches.has_all
        elif are_common_words:
            is_named, may_be_named = matches.shares == 1, matches.are_beginnings
        else:
            is_named, may_be_named = matches.are_no_chance, matches.has_all
        named = self._best(matches.select(is_named))
        by_looks = list(map(Found, ranking.contents.tolist(), ranking.scores.tolist(), strict=True))
        floor = by_looks[0].score if by_looks else 0
        found = [Found(content, floor + 0.1 * quality, item=item) for content, quality, item in named]
        found += by_looks
        place = min(max(len(named), _FIRST_BY_LOOKS), len(found))
        doubtful = self._best(matches.select(may_be_named & ~is_named))[:_DOUBTFUL_SHOWN]
        found[place:place] = [Found(content, np.inf, item=item) for content, _, item in doubtful]
        scores = np.minimum.accumulate([min(each.score, floor + 0.1) for each in found]).tolist()
        is_surely_named = (matches.shares == 1) | matches.are_beginnings if are_common_words else is_named
        found = [each._replace(score=score) for each, score in zip(found, scores, strict=True)]
        return found, ranking.weak and not is_surely_named.any()

    def _best(self, matches: NameMatches) -> list[tuple[int, float, Item]]:
        """(content, quality, item). Of equal matches, each name comes once before any comes again."""
        briefness = 1 / (2 + matches.lengths)
        merits = matches.qualities + 0.1 * matches.by_terms + 1e-3 * briefness
        most = max(_MOST_ORDERED, self._k)
        if self._stacked:  # each content once, but for whole names, among which a pasted path decides
            order = top(merits, len(merits))
            is_wanted = (place_in_class(matches.contents[order]) == 0) | (matches.qualities[order] == 1)
            matches = matches.select(order[is_wanted][:most])
        else:
            matches = matches.select(top(merits, most))
        likeness = self._likeness(matches)
        matches = matches.select(np.lexsort((matches.names, matches.lengths, -likeness, -matches.qualities)))
        repeats = place_in_class(matches.names) * (matches.qualities < 1)
        matches = matches.select(np.lexsort((repeats, -matches.qualities.round(4))))
        wholes = int((matches.qualities == 1).sum())
        count = self._k + wholes if self._stacked else max(self._k, wholes)
        items = self._reader.numbered(matches.numbers[:count])
        best = [
            (items[number][0], quality, items[number][1])
            for number, quality in zip(
                matches.numbers[:count].tolist(), matches.qualities.tolist(), strict=False
            )
        ]
        whole = sorted(
            (each for each in best if each[1] == 1), key=lambda each: self._unlike_the_text(each[2])
        )
        return [*whole, *best[len(whole) :]][: count if self._stacked else self._k]

    def _likeness(self, matches: NameMatches) -> Array:
        """How much each looks like the words, where its name has them all. Looks order such names."""
        likeness = np.zeros(len(matches.contents))
        if self._query.words is not None:
            plain, means = self._searcher.rankers.mean_vectors()
            positions = plain.positions(matches.contents)
            known = (positions >= 0) & (matches.shares == 1)
            likeness[known] = 1 + dot_among(means, self._query.words, positions[known])
        return likeness

    def _unlike_the_text(self, item: Item) -> tuple[int, bool, bool, str, int]:
        """Names are matched without their folders, extensions, signs and letter case. Here those count."""
        typed, name = names_in(self._query.text)[-1], item.part_name or item.name
        pasted, own = (names_in(folded(text))[::-1] for text in (self._query.text, item.location))
        is_the_stem = folded(name).startswith(folded(typed))
        return -shared_length([pasted, own]), name != typed, not is_the_stem, item.location, item.part
