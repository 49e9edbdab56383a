"""The models that hold a piece. Tables of point pairs make a short list, and placing the piece orders it."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from itertools import batched, compress

import numpy as np

from shapeseek.arrays import Array
from shapeseek.describe import relating
from shapeseek.describe.relating import Fit, Subject, key_of
from shapeseek.geometry.channel import Geometry, SmallMesh
from shapeseek.geometry.comparison import DIFFERENT, NEAR, PART_OF, Comparison
from shapeseek.geometry.pair_tables import Pairs, Piece
from shapeseek.relations.judge import RULES, Judge, comparison_from, on_every_core
from shapeseek.store.reader import Reader

# The short list is tried in two rounds, and in each the best few are placed again with more care.
_FIRST_ROUND, _SECOND_ROUND, _CAREFUL, _MOST = 28, 48, 6, 200
# In a larger index, rough scores choose the tables that are worth scoring in full.
_ALL_SCORED_UP_TO, _KEPT_BY_ROUGH, _TABLES_AT_ONCE = 20_000, 5000, 500
_BATCH, _EFFORT = 4, 3
_CONVINCING, _BEHIND = 0.95, 0.08


class Holders:
    """Call it inside a transaction."""

    def __init__(self, reader: Reader, judge: Judge) -> None:
        self._reader, self._judge = reader, judge

    def find(
        self,
        piece: Subject,
        geometry: Geometry,
        k: int,
        allowed: Callable[[list[int]], list[int]],
        clouds: bool,
    ) -> dict[int, Fit]:
        """By content, the best first. ``clouds`` lets point clouds be models too."""
        k = min(k, _MOST)
        first_round = max(_FIRST_ROUND, k)
        contents = self._short_list(geometry.pairs, first_round + _SECOND_ROUND, allowed, clouds)
        meshes = [self._reader.geometry.mesh(content) for content in contents]
        question = RULES, "holders", key_of(piece), k, relating.key_of_all(meshes)
        if (known := self._judge.answers.get(*question)) is not None:
            return {contents[place]: Fit(score, comparison_from(found)) for place, score, found in known}

        places = range(len(meshes))
        fits = self._round(piece, meshes, places[:first_round], k)
        if not any(_lies_on(each.comparison) and each.score > _CONVINCING for each in fits.values()):
            fits |= self._round(piece, meshes, places[first_round:], 0)
        fits = _judged_together(fits)
        found = sorted(fits.items(), key=lambda each: (not holds(each[1]), -each[1].score, each[0]))
        answer = [(place, each.score, asdict(each.comparison)) for place, each in found]
        self._judge.answers.put(*question, answer=answer)
        return {contents[place]: each for place, each in found}

    def _round(self, piece: Subject, meshes: list[SmallMesh], places: range, least: int) -> dict[int, Fit]:
        """The fits on the best of these places of the short list, and on no fewer than ``least``."""
        batches = [
            [meshes[place] for place in places[at : at + _BATCH]] for at in range(0, len(places), _BATCH)
        ]
        placed = on_every_core(lambda batch: self._judge.call(relating.place, piece, batch), batches)
        quick = dict(zip(places, (each for batch in placed for each in batch), strict=True))
        best = sorted(quick, key=lambda place: -quick[place][0])
        # The very first of the short list are often right, even where a quick placing found nothing.
        careful = [*best[:_CAREFUL], *(place for place in places if place < 2)]
        efforts = dict.fromkeys(careful, _EFFORT) | {
            place: 0 for place in best[:least] if place not in careful
        }
        fits = on_every_core(
            lambda place: self._judge.call(
                relating.fit, piece, meshes[place], efforts[place], quick[place][1]
            ),
            efforts,
        )
        return dict(zip(efforts, fits, strict=True))

    def _short_list(
        self, piece: Pairs, count: int, allowed: Callable[[list[int]], list[int]], clouds: bool
    ) -> list[int]:
        store = self._reader.geometry
        batches = store.pairs_from(0.7 * piece.diameter, 0.5 * piece.area, clouds)
        tables: Iterable[dict[int, Pairs]]
        tables = ({content: batch[content] for content in allowed(list(batch))} for batch in batches)
        if store.count() > _ALL_SCORED_UP_TO:
            contents, orders = _scored(piece, tables, rough=True)
            is_kept = np.any([each >= np.sort(each)[-_KEPT_BY_ROUGH:][:1] for each in orders], axis=0)
            tables = map(store.pairs, batched(compress(contents, is_kept), _TABLES_AT_ONCE, strict=False))
        contents, orders = _scored(piece, tables, rough=False)
        if not contents:
            return []
        best = (self._best(contents, each, count) for each in orders)
        return list(dict.fromkeys(content for pair in zip(*best, strict=True) for content in pair))[:count]

    def _best(self, contents: list[int], scores: Array, count: int) -> list[int]:
        """Equal scores go by their bytes, and not by the order in which they were indexed."""
        scores = scores.round(4)
        bar = np.sort(scores)[-count:][0]
        best = {contents[place]: scores[place] for place in np.flatnonzero(scores >= bar)}
        return sorted(best, key=lambda content: (-best[content], self._reader.digest_of(content)))[:count]


def _scored(piece: Pairs, tables: Iterable[dict[int, Pairs]], rough: bool) -> tuple[list[int], Array]:
    """The contents, and two rows of scores: a broken piece may be any share of its model, while a scan
    reaches across the whole."""
    scorer, contents, scores, diameters = Piece(piece, rough), list[int](), [np.empty(0)], list[float]()
    for batch in filter(None, tables):
        contents += batch
        scores.append(scorer.scores(list(batch.values())))
        diameters += [each.diameter for each in batch.values()]
    as_piece, excesses = np.concatenate(scores), np.array(diameters) / piece.diameter
    return contents, np.array([as_piece, as_piece - np.log(np.maximum(excesses, 1))])


def _judged_together(fits: dict[int, Fit]) -> dict[int, Fit]:
    """Only holders keep their relation. What one model shows to be true surface, another cannot take for
    the face where the piece broke."""
    best = max((fit.comparison.shared[0] for fit in fits.values() if _lies_on(fit.comparison)), default=0)
    return {
        place: fit
        if _lies_on(fit.comparison) and fit.comparison.shared[0] > best - _BEHIND
        else fit._replace(comparison=replace(fit.comparison, relation=DIFFERENT))
        for place, fit in fits.items()
    }


def holds(fit: Fit) -> bool:
    return fit.comparison.relation != DIFFERENT


def _lies_on(found: Comparison) -> bool:
    """A scan from all round is no mere part of its model, but near it."""
    return found.relation == PART_OF or (found.relation == NEAR and found.shared[0] > 0.9)
