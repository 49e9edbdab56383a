"""Find the groups of duplicates in an index."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np

from shapeseek.arrays import Array
from shapeseek.describe.workers import Workers, usable_cores
from shapeseek.duplicates.copies import Copies, Copy
from shapeseek.duplicates.grouping import Cluster, groups_of
from shapeseek.duplicates.groups import KINDS, Duplicates
from shapeseek.duplicates.neighbours import MOMENTS, Neighbours, families
from shapeseek.errors import JobFault, ReadError
from shapeseek.geometry.match import Match
from shapeseek.progress import Progress
from shapeseek.sources.location import Location
from shapeseek.store.filter import Filter
from shapeseek.store.reader import Reader
from shapeseek.store.records import Item

# A shape is compared with its look-alikes, the nearest first, until this many have failed to match.
_MOST_MISSES, _MOST_MISSES_OF_EQUAL_SIGNATURE = 8, 40
_EQUAL = 5e-5  # copies agree to about 1e-5


class Finder:
    """For one search. Each group has a reference, and every other member was aligned to it: likeness
    is not chained."""

    def __init__(self, reader: Reader, collections: Sequence[str | None]) -> None:
        self._reader, self._collections = reader, collections
        self._workers, self._pool = Workers(usable_cores()), ThreadPoolExecutor(usable_cores())
        self._files = Copies(reader, self._workers, self._pool)
        self._copies: dict[int, list[Copy]] = {}
        # Lists, as threads may add to one at once.
        self._verified: list[Location] = []
        self._given_up: list[int] = []

    def find(self, progress: Progress) -> Duplicates:
        keys, signatures = self._signatures()
        related, steps, files = families(signatures), count(1), 0

        def hashed(total: int) -> None:
            nonlocal files
            files = total
            progress(next(steps), files + len(related))

        clusters: list[Cluster] = []
        try:
            self._copies = self._files.of(
                self._candidates({key for rows in related for key in keys[rows]}), hashed
            )
            for found in self._pool.map(lambda rows: self._clusters(keys[rows], signatures[rows]), related):
                clusters += found
                progress(next(steps), files + len(related))
        finally:
            self._pool.shutdown(wait=False, cancel_futures=True)
            self._workers.close()
            self._files.close()
        current = {
            content: list(filter(self._files.is_current, same)) for content, same in self._copies.items()
        }
        groups = groups_of(clusters, current, must_span=len(self._collections) > 1)
        groups.sort(key=lambda group: (KINDS.index(group.kind), group.items[0].location))
        return Duplicates(
            groups, len(self._verified), self._files.unchecked, len(self._given_up), self._files.stamps
        )

    def _signatures(self) -> tuple[Array, Array]:
        contents = np.concatenate(
            [self._reader.contents_unordered(Filter(name)) for name in self._collections]
        )
        keys, signatures = self._reader.signatures()
        chosen = np.isin(keys, contents)
        return keys[chosen], signatures[chosen, :MOMENTS]

    def _candidates(self, with_relatives: set[int]) -> list[tuple[int, Item]]:
        """The items that have a look-alike, and the files that share their bytes with another."""
        wanted = with_relatives.union(self._reader.shared_contents())
        entries = [entry for name in self._collections for entry in self._reader.items(Filter(name), wanted)]
        files = {(content, item.location) for content, item in entries if item.path and not item.part}
        places = Counter(content for content, _ in files)
        return [
            (key, item) for key, item in entries if item.path and (key in with_relatives or places[key] > 1)
        ]

    def _clusters(self, keys: Array, signatures: Array) -> list[Cluster]:
        present = [row for row, key in enumerate(keys) if self._copies.get(key)]
        present.sort(key=lambda row: _precedence(self._copies[int(keys[row])][0]))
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
                if found := self._match(self._copies[reference][0], self._copies[contents[other]][0]):
                    cluster[contents[other]], neighbours.is_free[other] = found, False
                else:
                    misses += 1
            if len(cluster) > 1:
                clusters.append(cluster)
        return clusters

    def _match(self, first: Copy, second: Copy) -> Match | None:
        if first.is_in_same_file(second) and not (first.location.part and second.location.part):
            return None  # an assembly is no copy of its own main part
        try:
            found = self._workers.call(_compare, first.location, second.location)
        except (ReadError, JobFault) as error:
            self._files.note(f"{first.location.name} and {second.location.name}", error)
            return None
        self._verified.append(second.location)
        return found


def _precedence(copy: Copy) -> tuple[int, bool, str, int]:
    """A file comes before those that link to it, as they link to all that it does and more."""
    return len(copy.fingerprint.linked), copy.location.part > 0, copy.location.name, copy.location.part


def _compare(first: Location, second: Location) -> Match | None:
    from shapeseek.duplicates.verify import compare  # only the workers need Numba

    return compare(first, second)
