"""From a query to hits: what geometry verifies comes first, and then what looks alike."""

import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from shapeseek.describe import relating
from shapeseek.describe.describer import Describer
from shapeseek.errors import UsageError
from shapeseek.geometry.comparison import COPIES
from shapeseek.paths import is_one_file
from shapeseek.rank.base import within
from shapeseek.relations.judge import Judge
from shapeseek.relations.presence import Presence
from shapeseek.search.by_geometry import rank_by_geometry
from shapeseek.search.by_words import ByWords
from shapeseek.search.distinctions import distinctions
from shapeseek.search.found import Found
from shapeseek.search.hits import ABOUT_THE_QUERY, Hit, Hits
from shapeseek.search.names import is_a_file_name
from shapeseek.search.pieces import Holders, holds
from shapeseek.search.query import Query
from shapeseek.search.readiness import NAMES_ONLY, readiness, unmeasured_note
from shapeseek.search.relatives import BY_LOOKS, Relatives, Verdict
from shapeseek.search.searcher import Ranking, Searcher
from shapeseek.sizes import size_in
from shapeseek.sources.location import Location
from shapeseek.store.filter import Filter
from shapeseek.store.reader import Reader
from shapeseek.store.records import Item

_TRIED_A_STACK = 5


class HitFinder:
    """Call it inside a transaction."""

    def __init__(
        self, reader: Reader, searcher: Searcher, judge: Judge, describer: Callable[[], Describer]
    ) -> None:
        self._reader, self._searcher, self._judge, self._describer = reader, searcher, judge, describer

    def with_typed_size(self, query: Any, text: str | None, where: Filter) -> tuple[Any, str | None, Filter]:
        """Three sides among the words become the filter. If nothing has them, they may be a name's."""
        if isinstance(query, str) and not (text or os.path.lexists(query) or self._reader.find(query)):
            size, rest = size_in(query)
            query, text = (None, query) if size and not rest else (query, text)
        size, rest = size_in(text or "")
        if size is None or where.size is not None or is_a_file_name(text or ""):
            return query, text, where
        sized = replace(where, size=size)
        if rest and not self._reader.closest_in_size(sized, 1):
            return query, text, where
        return query, rest, sized

    def hits(self, query: Query, k: int, where: Filter, method: str, partial: bool, stacked: bool) -> Hits:
        unwanted = {each.item.id for each in (query, *query.disliked) if each.item}
        presence, count = Presence(self._reader, self._describer), k + len(unwanted)
        unencoded = self._reader.looks.count_lacking()
        if partial:
            found, weak = self._holders(query, count + 1, where, presence), True
        elif query.is_only_text:
            found, weak = ByWords(self._reader, self._searcher, query, where, count, stacked).find(
                self._describer, method
            )
        elif not query.is_empty:
            found, weak = self._alike(query, count, where, method, presence, unencoded)
        elif where.size or where.holes:
            misfits = self._reader.closest_in_size(where, count)
            found, weak = [Found(content, 1 - misfit) for content, misfit in misfits.items()], False
        else:
            raise UsageError("Give a model, a picture, an id, some words or a size to search for.")

        shown = self._items_for(found, query, _TRIED_A_STACK if stacked else k, where, unwanted, partial)
        if stacked:
            lost = [each._replace(item=None) for each in found if each.item and _is_lost(each.item)]
            shown += self._items_for(lost, query, _TRIED_A_STACK, where, unwanted, partial)
        shown = _stacked(shown, query, k, presence) if stacked else shown[:k]
        weak &= not any(each.is_related for each, _ in shown)
        hits = [self._hit(query, each, item, weak, presence) for each, item in shown]
        unmeasured = self._reader.geometry.unmeasured() if partial or where.holes else 0
        notes = [f"{ABOUT_THE_QUERY}{note}." for note in query.notes]
        if unencoded and not partial and not query.is_empty:
            notes.append(readiness(self._reader, unencoded))
        if query.text and weak and not self._describer().recipe.reads_words:
            notes.append(NAMES_ONLY)
        if unmeasured:
            notes.append(unmeasured_note(unmeasured))
        if not hits and (note := self._reader.folder_note(where)):
            notes.append(note)
        return Hits(
            (
                replace(hit, distinction=text) if text else hit
                for hit, text in zip(hits, distinctions(hits), strict=True)
            ),
            self._reader.thumbnail_of,
            query.thumbnail,
            unmeasured,
            unencoded,
            notes,
        )

    def _items_for(
        self, found: list[Found], query: Query, k: int, where: Filter, unwanted: set[str], partial: bool
    ) -> list[tuple[Found, Item]]:
        """At least k of each content. Of a content's items, the query's own file comes first."""
        contents = [each.content for each in found if not each.item]
        items = defaultdict(list)
        for content, item in self._reader.some_items(where, contents, k + len(unwanted) + 1, query.path):
            if item.id not in unwanted and not (partial and _is_the_query(item, query)):
                items[content].append(item)
        by_id: dict[str, tuple[Found, Item]] = {}
        for each in found:
            for item in [each.item] if each.item else items[each.content]:
                by_id.setdefault(item.id, (each, item))
        return list(by_id.values())

    def _ranking(
        self, query: Query, k: int, where: Filter, method: str, unencoded: int
    ) -> tuple[Ranking, bool, Callable[[list[int]], list[int]]]:
        """With whether copies go before it, and what keeps those of some contents that may be hits.

        While most items lack their looks, a model is better served by geometry, which all have.
        """
        reader, has_shape = self._reader, query.signature is not None

        def passing(contents: list[int]) -> list[int]:
            passed = set(reader.passing("content", contents, where).tolist()) if contents else set()
            return [each for each in dict.fromkeys(contents) if each in passed]

        lacking, count = reader.readiness(where) if unencoded and not query.is_refined else (0, 0)
        if has_shape and (lacking > count / 2 or not len(query.views)):
            return rank_by_geometry(reader, query, where, k), True, passing
        if not reader.has_looks():
            return Ranking(np.empty(0, np.int64), np.empty(0), 1), True, passing
        if not (len(query.views) or query.liked or query.text):
            raise UsageError("This query has no looks to search by yet. Give its file again.")
        fitted = self._searcher.rankers.get(self._searcher.route(query, method, where.collection))
        among = self._searcher.allowed(fitted, where)
        ranking = self._searcher.rank(query, fitted, among, k, for_search=True)
        if has_shape and unencoded and len(ranking.contents) < k:
            ranking = ranking.followed_by(rank_by_geometry(reader, query, where, k))

        def allowed(contents: list[int]) -> list[int]:
            """The ranker does not know what has no looks yet."""
            positions = fitted.positions(contents)
            kept = set(fitted.contents[within(positions, among)].tolist())
            kept.update(passing([each for each, at in zip(contents, positions, strict=True) if at < 0]))
            return [each for each in dict.fromkeys(contents) if each in kept]

        return ranking, fitted.ranker.copies_first, allowed

    def _alike(
        self, query: Query, k: int, where: Filter, method: str, presence: Presence, unencoded: int
    ) -> tuple[list[Found], bool]:
        ranking, copies_first, allowed = self._ranking(query, max(k, BY_LOOKS), where, method, unencoded)
        by_looks = dict(zip(ranking.contents.tolist(), ranking.scores.tolist(), strict=True))
        if query.is_refined or not by_looks:
            return [Found(*each) for each in by_looks.items()][:k], ranking.weak

        verdicts = Relatives(self._reader, self._judge, presence, query, allowed).find(list(by_looks), k)
        known = {each.content: each for each in verdicts}
        if not copies_first:
            verdicts = [known.get(content, Verdict(content)) for content in by_looks]
            return [
                Found(each.content, by_looks[each.content], each.comparison, each.unverified)
                for each in verdicts
            ][:k], ranking.weak

        risen = [Found(each.content, each.closeness, each.comparison, each.unverified) for each in verdicts]
        if query.geometry and not query.geometry.triangles:
            fits = self._fits(
                query, k, lambda contents: [each for each in allowed(contents) if each not in known], False
            )
            risen += [
                Found(content, 0.4 * max(fit.score, 0), fit.comparison)
                for content, fit in fits.items()
                if holds(fit)
            ]
        own = [by_looks.pop(each.content, -np.inf) for each in risen]
        # What geometry raises is scored between the best of the rest and a perfect match, and never lower.
        floor = max(by_looks.values(), default=0)
        scores = np.maximum(own, [floor + each.score * (ranking.best - floor) for each in risen])
        scores = np.maximum.accumulate(scores[::-1])[::-1]
        risen = [each._replace(score=score) for each, score in zip(risen, scores.tolist(), strict=True)]
        return [*risen, *(Found(*each) for each in by_looks.items())][:k], ranking.weak

    def _holders(self, query: Query, k: int, where: Filter, presence: Presence) -> list[Found]:
        if query.geometry is None and query.signature is not None:
            raise UsageError("This item has no geometry yet. Index its source again, or search by its file.")
        if query.geometry is None:
            raise UsageError("A search for a piece needs a model or a point cloud as its query.")
        passing = None if where == Filter() else set(self._reader.contents_unordered(where).tolist())

        def allowed(contents: list[int]) -> list[int]:
            return [each for each in contents if passing is None or each in passing]

        fits = self._fits(query, k, allowed, True)
        relatives = Relatives(self._reader, self._judge, presence, query, allowed)
        exact = relatives.verified({content: fit.comparison for content, fit in fits.items()})
        found = []
        for content, fit in fits.items():
            verdict = exact.get(content, Verdict(content, fit.comparison))
            score = (1 + fit.score) / 2 if holds(fit) else max(fit.score, 0) / 2
            found.append(Found(content, score, verdict.comparison, verdict.unverified))
        return found

    def _fits(
        self, query: Query, k: int, allowed: Callable[[list[int]], list[int]], clouds: bool
    ) -> dict[int, relating.Fit]:
        assert query.geometry
        piece = query.exact or query.geometry.mesh
        return Holders(self._reader, self._judge).find(piece, query.geometry, k, allowed, clouds)

    def _hit(self, query: Query, found: Found, item: Item, weak: bool, presence: Presence) -> Hit:
        """A relation is of the indexed bytes. It holds for an item only while its file has them."""
        comparison, unverified = found.comparison, found.unverified
        if not item.path:
            comparison = unverified = None
        was_just_hashed = item.location == query.path and not item.part
        if comparison and not unverified and not (was_just_hashed and isinstance(query.exact, Location)):
            unverified = presence.trouble(found.content, item)
        hit = Hit.of(item, found.score, weak, comparison, unverified)
        if hit.relation in COPIES and _is_the_query(item, query):
            return replace(hit, verdict="the query itself")
        return hit


def _stacked(
    shown: list[tuple[Found, Item]], query: Query, k: int, presence: Presence
) -> list[tuple[Found, Item]]:
    """One of each content. A dislike is of them all, and a lost copy must not hide one that is there."""
    stacks, disliked = defaultdict(list), {each.content for each in query.disliked}
    for found, item in shown:
        if found.content not in disliked:
            stacks[found.content].append((found, item))

    def best_of(stack: list[tuple[Found, Item]]) -> tuple[Found, Item]:
        for found, item in stack if len(stack) > 1 else ():
            has_changed = item.path and found.comparison and presence.trouble(found.content, item)
            if not (_is_lost(item) or has_changed):
                return found, item
        return stack[0]

    return list(map(best_of, islice(stacks.values(), k)))


def _is_lost(item: Item) -> bool:
    return bool(item.path and not os.path.exists(item.path))


def _is_the_query(item: Item, query: Query) -> bool:
    """Under any of its names. No one should take it for a second copy."""
    if query.item:
        is_in_place = (item.member, item.part) == (query.item.member, query.item.part)
        return is_in_place and is_one_file(item.path, query.item.path)
    return not (item.member or item.part) and is_one_file(item.path, query.path)
