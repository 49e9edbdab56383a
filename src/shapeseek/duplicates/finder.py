"""Find the groups of duplicates in an index."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np

from shapeseek.arrays import Array
from shapeseek.describe.unpacker import Unpacker
from shapeseek.describe.workers import Workers, usable_cores
from shapeseek.duplicates.copies import Copies, Copy
from shapeseek.duplicates.grouping import Cluster, Grouping
from shapeseek.duplicates.groups import KINDS, Duplicates
from shapeseek.duplicates.inspections import Inspections
from shapeseek.duplicates.keepers import Keepers
from shapeseek.duplicates.neighbours import Neighbours, families
from shapeseek.errors import JobFault, ReadError
from shapeseek.geometry.channel import SIGNATURE_MOMENTS
from shapeseek.geometry.comparison import DIFFERENT, SAME_SHAPE, Comparison
from shapeseek.progress import Progress
from shapeseek.relations.judge import Judge
from shapeseek.store.answers import Answers
from shapeseek.store.filter import Filter
from shapeseek.store.reader import Reader
from shapeseek.store.records import Item

# A shape is compared with its look-alikes, the nearest first, until this many have failed to match.
_MOST_MISSES, _MOST_MISSES_OF_EQUAL_SIGNATURE = 8, 40
_EQUAL = 5e-5  # copies agree to about 1e-5


class Finder:
    """For one search. Each group has a reference, and every other member was aligned to it: likeness
    is not chained. With ``rehash``, no loose file is taken to be unchanged for its dates alone."""

    def __init__(
        self, reader: Reader, answers: Answers, collections: Sequence[str | None], rehash: bool
    ) -> None:
        self._reader, self._collections = reader, collections
        self._workers, self._pool = Workers(usable_cores()), ThreadPoolExecutor(usable_cores())
        self._unpacker = Unpacker(self._workers)
        self._judge = Judge(answers, lambda: self._unpacker)
        self._files = Copies(reader, Inspections(answers, self._workers), self._unpacker, self._pool, rehash)
        self._copies: dict[int, list[Copy]] = {}
        # Lists, as threads may add to one at once.
        self._verified: list[Copy] = []
        self._given_up: list[int] = []

    def find(self, kinds: Collection[str], progress: Progress) -> Duplicates:
        keys, signatures = self._signatures()
        related, steps, files = families(signatures), count(1), 0

        def hashed(total: int) -> None:
            nonlocal files
            files = total
            progress(next(steps), files + len(related))

        def clustered(rows: Array) -> list[tuple[Cluster, list[Cluster]]]:
            clusters = self._clusters(keys[rows], signatures[rows], keepers)
            return [(cluster, self._by_shape(cluster, keepers)) for cluster in clusters]

        clusters, shapes = list[Cluster](), list[Cluster]()
        try:
            self._copies = self._files.of(
                self._candidates({key for rows in related for key in keys[rows]}), hashed
            )
            keepers = self._keepers()
            for same in self._copies.values():
                same.sort(key=keepers.precedence)
            for found in self._pool.map(clustered, related):
                clusters += [cluster for cluster, _ in found]
                shapes += [shape for _, each in found for shape in each]
                progress(next(steps), files + len(related))
            current = {
                content: list(filter(self._files.is_current, same)) for content, same in self._copies.items()
            }
            placed = {content for shape in shapes for content in shape}
            shapes += [{content: None} for content in current if content not in placed]
            # Whoever asks only for the same bytes is not advised on the strength of a shape.
            alone: list[Cluster] = [{content: None} for content in current]
            advice = keepers.advise(shapes if SAME_SHAPE in kinds else alone, current)
        finally:
            self._pool.shutdown(wait=False, cancel_futures=True)
            self._workers.close()
            self._files.close()
        groups = Grouping(current, advice, len(self._collections) > 1).groups(
            [*clusters, *shapes, *alone], kinds
        )
        groups.sort(key=lambda group: (KINDS.index(group.kind), group.items[0].location, group.items[0].part))
        return Duplicates(
            groups, len(self._verified), self._files.unchecked, len(self._given_up), self._files.stamps
        )

    def _signatures(self) -> tuple[Array, Array]:
        contents = np.concatenate(
            [self._reader.contents_unordered(Filter(name)) for name in self._collections]
        )
        keys, signatures = self._reader.signatures()
        chosen = np.isin(keys, contents)
        return keys[chosen], signatures[chosen, :SIGNATURE_MOMENTS]

    def _candidates(self, with_relatives: set[int]) -> list[tuple[int, Item]]:
        """The items that have a look-alike, and the files that share their bytes with another."""
        wanted = with_relatives.union(self._reader.shared_contents())
        entries = [entry for name in self._collections for entry in self._reader.items(Filter(name), wanted)]
        files = {(content, item.location) for content, item in entries if item.path and not item.part}
        places = Counter(content for content, _ in files)
        return [
            (key, item) for key, item in entries if item.path and (key in with_relatives or places[key] > 1)
        ]

    def _keepers(self) -> Keepers:
        """A link in any collection needs its file, whichever collections are searched."""
        paths = self._reader.paths() if self._copies else []
        needed = set(map(os.path.realpath, [*self._reader.companions(), *filter(os.path.islink, paths)]))
        against = self._collections[1] if len(self._collections) > 1 else None
        return Keepers(
            needed, self._reader.geometry.qualities(self._copies), against, self._files.names_materials
        )

    def _clusters(self, keys: Array, signatures: Array, keepers: Keepers) -> list[Cluster]:
        present = [row for row, key in enumerate(keys) if self._copies.get(key)]
        present.sort(key=lambda row: keepers.precedence(self._copies[int(keys[row])][0]))
        contents: list[int] = keys[present].tolist()
        clusters, neighbours = [], Neighbours(signatures[present])
        for row, reference in enumerate(contents):
            if not neighbours.is_free[row]:
                continue
            neighbours.is_free[row], misses = False, 0
            cluster: Cluster = {reference: None}
            for gap, other in neighbours.of(row):
                if misses >= (_MOST_MISSES_OF_EQUAL_SIGNATURE if gap < _EQUAL else _MOST_MISSES):
                    self._given_up.append(reference)
                    break
                if found := self._match(reference, contents[other]):
                    cluster[contents[other]], neighbours.is_free[other] = found, False
                else:
                    misses += 1
            if len(cluster) > 1:
                clusters.append(cluster)
        return clusters

    def _by_shape(self, cluster: Cluster, keepers: Keepers) -> list[Cluster]:
        """Its members, in clusters of exactly one shape. Two mirror images of the reference may be one."""
        reference, *others = cluster
        shapes: dict[int, Cluster] = {reference: {reference: None}}
        for content in sorted(others, key=lambda each: keepers.precedence(self._copies[each][0])):
            found = cluster[content]
            assert found
            if found.relation == SAME_SHAPE:
                shapes[reference][content] = found
                continue
            gaps = {first: _unlikeness(found, cluster[first]) for first in list(shapes)[-500:]}
            for first in sorted((each for each in gaps if gaps[each] < 0.01), key=gaps.__getitem__)[:2]:
                if (twin := self._match(first, content)) and twin.relation == SAME_SHAPE:
                    shapes[first][content] = twin
                    break
            else:
                shapes[content] = {content: None}
        return list(shapes.values())

    def _match(self, reference: int, content: int) -> Comparison | None:
        first, second = self._copies[reference][0], self._copies[content][0]
        if first.is_in_same_file(second) and not (first.location.part and second.location.part):
            return None  # an assembly is no copy of its own main part
        try:
            found = self._judge.compare(first.location, second.location, in_part=False)
        except (ReadError, JobFault) as error:
            self._files.note(f"{first.location.name} and {second.location.name}", error)
            return None
        self._verified.append(second)
        return None if found.relation == DIFFERENT else found


def _unlikeness(one: Comparison, other: Comparison | None) -> float:
    """Two meshes of one shape relate to a third in nearly the same way."""
    if other is None or one.mirrored != other.mirrored:
        return np.inf
    return abs(one.scale / other.scale - 1) + abs(one.deviation - other.deviation)
