"""Evaluation of an index: labelled items query each other through the code that serves searches."""

from collections.abc import Iterator, Sequence

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import UsageError
from shapeseek.evaluate.criteria import Judgement
from shapeseek.evaluate.labels import Labels
from shapeseek.evaluate.scores import Scores, score
from shapeseek.search.query import QueryReader
from shapeseek.search.searcher import Searcher
from shapeseek.store.records import Item

Entry = tuple[int, Item]
"""An item and its content."""


class Trial:
    """Labelled queries and a labelled gallery, each in the order of the label file."""

    def __init__(
        self,
        searcher: Searcher,
        reader: QueryReader,
        labels: Labels,
        queries: Sequence[Entry],
        gallery: Sequence[Entry],
    ) -> None:
        self._searcher, self._reader, self.labels = searcher, reader, labels
        self.queries, self.gallery = labelled(queries, labels), labelled(gallery, labels)
        if not self.queries or not self.gallery:
            raise UsageError(f"The labels match none of the {'gallery' if self.queries else 'queries'}.")

    def rankings(self, method: str) -> Iterator[Array]:
        """For each query, the gallery's indices from best to worst, less the query itself."""
        fitted = self._searcher.rankers.get(method)
        positions = fitted.positions([content for content, _ in self.gallery])
        among, place = np.unique(positions), np.empty(len(fitted.contents), np.int64)
        # Items with the same bytes tie. Their ids order them, since the label file's order would leak.
        by_id = np.argsort([item.id for _, item in self.gallery])
        index_of = {item.id: index for index, (_, item) in enumerate(self.gallery)}
        for content, item in self.queries:
            ranking = self._searcher.rank(self._reader.stored(content, item), method, among, len(among))
            place[fitted.positions(ranking.contents)] = np.arange(len(among))
            order = by_id[np.argsort(place[positions[by_id]], kind="stable")]
            yield order[order != index_of.get(item.id, -1)]

    def scores(self, method: str, convention: str) -> Scores:
        gallery_labels = [self.labels.of[item.id] for _, item in self.gallery]
        query_labels = [self.labels.of[item.id] for _, item in self.queries]
        classes = np.unique(gallery_labels + query_labels, return_inverse=True)[1]
        gallery_classes, query_classes = np.split(classes, [len(gallery_labels)])
        judgements = (
            Judgement.of(gallery_classes[order] == own, len(order) < len(self.gallery))
            for order, own in zip(self.rankings(method), query_classes, strict=True)
        )
        return score(judgements, query_labels, convention)


def labelled(entries: Sequence[Entry], labels: Labels) -> list[Entry]:
    """The entries that have a label, in the order of the label file."""
    by_id = {item.id: (content, item) for content, item in entries}
    return [by_id[item_id] for item_id in labels.of if item_id in by_id]
