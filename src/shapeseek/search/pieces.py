"""The models that hold a piece. Tables of point pairs make a short list, and placing the piece orders it."""

from collections.abc import Callable
from dataclasses import asdict

import numpy as np

from shapeseek.arrays import Array
from shapeseek.describe import relating
from shapeseek.describe.relating import Fit, Subject, key_of
from shapeseek.geometry.channel import Geometry
from shapeseek.geometry.comparison import NEAR, PART_OF
from shapeseek.geometry.pair_tables import Pairs, holding_scores
from shapeseek.relations.judge import RULES, Judge, comparison_from, on_every_core
from shapeseek.store.reader import Reader

# Of these many, the best few are placed again with more care.
_SHORT_LIST, _CAREFUL, _MOST = 72, 10, 200
_BATCH, _EFFORT = 6, 3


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
        careful = min(max(_CAREFUL, k), _MOST)
        contents = self._short_list(geometry.pairs, max(_SHORT_LIST, careful), allowed, clouds)
        meshes = [self._reader.geometry.mesh(content) for content in contents]
        question = RULES, "holders", key_of(piece), careful, relating.key_of_all(meshes)
        if (known := self._judge.answers.get(*question)) is not None:
            return {contents[place]: Fit(score, comparison_from(found)) for place, score, found in known}

        batches = [meshes[start : start + _BATCH] for start in range(0, len(meshes), _BATCH)]
        placed = on_every_core(lambda batch: self._judge.call(relating.place, piece, batch), batches)
        quick = [each for batch in placed for each in batch]
        # The very first of the short list are often right, even where a quick placing found nothing.
        best = sorted(range(len(quick)), key=lambda place: -quick[place][0])[:careful]
        places = list(dict.fromkeys([*best, *range(min(len(quick), 4))]))
        fits = on_every_core(
            lambda place: self._judge.call(relating.fit, piece, meshes[place], _EFFORT, quick[place][1]),
            places,
        )
        found = sorted(zip(places, fits, strict=True), key=lambda each: (not holds(each[1]), -each[1].score))
        self._judge.answers.put(
            *question, answer=[(place, each.score, asdict(each.comparison)) for place, each in found]
        )
        return {contents[place]: each for place, each in found}

    def _short_list(
        self, piece: Pairs, count: int, allowed: Callable[[list[int]], list[int]], clouds: bool
    ) -> list[int]:
        contents, scores, excesses = list[int](), list[Array](), list[float]()
        for batch in self._reader.geometry.pairs_from(0.7 * piece.diameter, 0.5 * piece.area, clouds):
            if kept := allowed(list(batch)):
                contents += kept
                scores.append(holding_scores(piece, [batch[content] for content in kept]))
                excesses += [batch[content].diameter / piece.diameter for content in kept]
        if not contents:
            return []
        # A scan reaches across its whole model, and a broken piece does not. Both orders have their say.
        as_piece = np.concatenate(scores)
        as_scan = as_piece - np.log(np.maximum(excesses, 1))
        in_turn = np.column_stack([np.argsort(-each, kind="stable")[:count] for each in (as_piece, as_scan)])
        return [contents[place] for place in dict.fromkeys(in_turn.ravel().tolist())][:count]


def holds(fit: Fit) -> bool:
    """A scan from all round is no mere part of its model, but near it."""
    found = fit.comparison
    return found.relation == PART_OF or (found.relation == NEAR and found.shared[0] > 0.9)
