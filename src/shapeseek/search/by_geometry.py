"""A ranking that needs no looks, for the time until they are there: by proportions, and by point pairs."""

import numpy as np

from shapeseek.geometry.channel import SIGNATURE_MOMENTS
from shapeseek.geometry.pair_tables import likeness
from shapeseek.rank.base import top
from shapeseek.search.query import Query
from shapeseek.search.searcher import Ranking
from shapeseek.store.filter import Filter
from shapeseek.store.reader import Reader

_SHORT_LIST = 200


def rank_by_geometry(reader: Reader, query: Query, where: Filter, k: int) -> Ranking:
    assert query.signature is not None
    contents, signatures = reader.signatures()
    is_allowed = np.isin(contents, reader.contents_unordered(where))
    gaps = np.linalg.norm((signatures[is_allowed] - query.signature)[:, :SIGNATURE_MOMENTS], axis=1)
    nearest = top(-gaps, max(k, _SHORT_LIST))
    contents, scores = contents[is_allowed][nearest], np.exp(-gaps[nearest])
    if query.geometry and (pairs := reader.geometry.pairs(contents)):
        alike = dict(zip(pairs, likeness(query.geometry.pairs, list(pairs.values())), strict=True))
        scores = (scores + 2 * np.array([alike.get(content, 0) for content in contents])) / 3
    best = top(scores, k)
    return Ranking(contents[best], np.minimum(scores[best], 1), 1)
