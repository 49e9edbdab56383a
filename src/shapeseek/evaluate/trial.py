"""Evaluation of an index: labelled items query each other through the code that serves searches."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import UsageError
from shapeseek.evaluate.criteria import Judgement, convention_named
from shapeseek.evaluate.evaluation import Evaluation
from shapeseek.evaluate.run_files import read_matrix
from shapeseek.evaluate.scores import Scores, score
from shapeseek.labels.matching import AnyLabels, Labels, read_labels
from shapeseek.search.query import QueryReader
from shapeseek.search.rankers import Fitted
from shapeseek.search.searcher import Searcher
from shapeseek.store.records import Item

Entry = tuple[int, Item]
"""An item and its content."""


class Trial:
    """Labelled queries and a labelled gallery, each in the order of the label file."""

    def __init__(
        self,
        searcher: Searcher,
        query_reader: QueryReader,
        given: AnyLabels,
        queries: list[Entry],
        gallery: list[Entry],
        taught: Collection[int] = (),
    ) -> None:
        """``taught`` are contents whose labels a method knows. They neither ask nor are found."""
        labels = read_labels(given, {item.id: item for _, item in queries + gallery}.values())
        self.searcher, self.query_reader, self.labels = searcher, query_reader, labels
        self.queries, self.gallery = labelled(queries, labels), labelled(gallery, labels)
        if not self.queries or not self.gallery:
            raise UsageError(f"The labels match none of the {'gallery' if self.queries else 'queries'}.")
        self.queries = [each for each in self.queries if each[0] not in taught]
        self.gallery = [each for each in self.gallery if each[0] not in taught]
        if taught and (not self.queries or len({labels.of[item.id] for _, item in self.gallery}) < 2):
            raise UsageError(
                "Too few classes have items that were not taught, so no fair test is left. Move some of each"
                " into a folder CLASS/test, then run index and teach again."
            )
        self.query_ids = [item.id for _, item in self.queries]
        self.gallery_ids = [item.id for _, item in self.gallery]
        self.query_labels = [labels.of[item_id] for item_id in self.query_ids]

    def run(self, methods: Sequence[str], convention: str) -> Evaluation:
        convention_named(convention)
        scores = {method: self.scores(method, convention) for method in methods}
        return Evaluation(scores, self.query_ids, self.query_labels, self.labels.absent)

    def scores(self, method: str, convention: str) -> Scores:
        gallery_labels = [self.labels.of[item_id] for item_id in self.gallery_ids]
        classes = np.unique(gallery_labels + self.query_labels, return_inverse=True)[1]
        gallery_classes, query_classes = np.split(classes, [len(gallery_labels)])
        judgements = (
            Judgement.of(gallery_classes[order] == own, len(order) < len(self.gallery))
            for order, own in zip(self.rankings(method), query_classes, strict=True)
        )
        return score(judgements, self.query_labels, convention)

    def rankings(self, method: str) -> Iterator[Array]:
        """For each query, the gallery's indices from best to worst, less the query itself.

        A method whose name ends in ``.matrix`` is a file of someone else's distances.
        """
        index_of = {item_id: index for index, item_id in enumerate(self.gallery_ids)}
        orders = self._from_matrix(Path(method)) if method.endswith(".matrix") else self._searched(method)
        for item_id, order in zip(self.query_ids, orders, strict=True):
            yield order[order != index_of.get(item_id, -1)]

    def places(self, ids: Sequence[str]) -> Array:
        """Each item's row in a matrix, which has a row for absent models too."""
        return np.array([self.labels.rows[item_id] for item_id in ids])

    def _from_matrix(self, file: Path) -> Iterator[Array]:
        matrix, columns = read_matrix(file, self.labels.listed), self.places(self.gallery_ids)
        return (np.argsort(matrix[row, columns], kind="stable") for row in self.places(self.query_ids))

    def _searched(self, method: str) -> Iterator[Array]:
        contents = np.array([content for content, _ in self.gallery])
        place = np.empty(contents.max() + 1, np.int64)
        # Items with the same bytes tie. Their ids order them, since the label file's order would leak.
        by_id = np.argsort(self.gallery_ids)
        collections = {item.collection for _, item in self.gallery}
        gallery = collections.pop() if len(collections) == 1 else None
        galleries: dict[str, tuple[Fitted, Array]] = {}
        for content, item in self.queries:
            query = self.query_reader.stored(content, item)
            route = self.searcher.route(query, method, gallery)
            if route not in galleries:
                fitted = self.searcher.rankers.get(route, exact=True)
                galleries[route] = fitted, np.unique(fitted.positions(contents))
            ranking = self.searcher.rank(query, *galleries[route], len(contents))
            place[ranking.contents] = np.arange(len(ranking.contents))
            yield by_id[np.argsort(place[contents[by_id]], kind="stable")]


def labelled(entries: Sequence[Entry], labels: Labels) -> list[Entry]:
    """The entries that have a label, in the order of the label file."""
    by_id = {item.id: (content, item) for content, item in entries}
    return [by_id[item_id] for item_id in labels.of if item_id in by_id]
