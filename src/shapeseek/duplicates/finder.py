"""Find the groups of duplicates in an index."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from shapeseek.arrays import Array
from shapeseek.describe.location import Location
from shapeseek.describe.workers import Workers, usable_cores
from shapeseek.duplicates.groups import KINDS, Duplicate, Duplicates, Group, unit_mix_up
from shapeseek.errors import ReadError
from shapeseek.geometry.match import SAME, Match
from shapeseek.progress import Progress
from shapeseek.store.filter import Filter
from shapeseek.store.reader import SIGNATURE_TOLERANCE, Reader
from shapeseek.store.records import Item

# Signatures this close are worth aligning. Only the moments count: noise changes the area a lot.
_MOMENTS, _RADIUS = 8, 0.03
_MISSES_BEFORE_GIVING_UP = 4


class Finder:
    """Each group has a reference, and every other member was aligned to it: likeness is not chained."""

    def __init__(self, reader: Reader, collections: Sequence[str | None]) -> None:
        self._reader, self._collections = reader, collections
        self._unchecked: dict[str, str] = {}
        self._verified: list[int] = []

    def find(self, progress: Progress) -> Duplicates:
        reader = self._reader
        wheres = [Filter(name) for name in self._collections]
        contents = np.unique(np.concatenate([reader.contents(where) for where in wheres]))
        keys, signatures = reader.signatures()
        keys, signatures = keys[chosen := np.isin(keys, contents)], signatures[chosen, :_MOMENTS]
        families = _families(signatures)

        items: dict[int, list[Item]] = defaultdict(list)
        wanted = [*reader.shared_contents(), *(key for family in families for key in keys[family])]
        for content, item in (entry for where in wheres for entry in reader.items(where, wanted)):
            if item.path:
                items[content].append(item)
        places = {int(key): Location.of(items[key][0], reader) for family in families for key in keys[family]}

        clusters: list[dict[int, Match | None]] = []
        workers, pool = Workers(usable_cores()), ThreadPoolExecutor(usable_cores())
        try:
            jobs = [
                pool.submit(self._cluster, workers, places, keys[family], signatures[family])
                for family in families
            ]
            for done, job in enumerate(jobs, start=1):
                clusters += job.result()
                progress(done, len(jobs))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            workers.close()
        # Files with the same bytes need no check. Their parts are not listed a second time.
        clustered = {content for cluster in clusters for content in cluster}
        clusters += [
            {c: None}
            for c, same in items.items()
            if c not in clustered and len(same) > 1 and not same[0].part
        ]
        groups = [_group(cluster, items) for cluster in clusters]
        if len(self._collections) > 1:
            groups = [group for group in groups if len({item.collection for item in group.items}) > 1]
        groups = [group for group in groups if len({(item.location, item.part) for item in group.items}) > 1]
        groups.sort(key=lambda group: (KINDS.index(group.kind), group.items[0].location))
        return Duplicates(groups, len(self._verified), self._unchecked)

    def _cluster(
        self, workers: Workers, places: dict[int, Location], keys: Array, signatures: Array
    ) -> list[dict[int, Match | None]]:
        clusters, free, tree = [], np.ones(len(keys), bool), KDTree(signatures)
        for leader in sorted(
            range(len(keys)), key=lambda i: (places[int(keys[i])].part > 0, places[int(keys[i])].name)
        ):
            if not free[leader]:
                continue
            free[leader], misses = False, 0
            cluster: dict[int, Match | None] = {keys[leader]: None}
            others = np.array([i for i in tree.query_ball_point(signatures[leader], _RADIUS) if free[i]], int)
            gaps = np.linalg.norm(signatures[others] - signatures[leader], axis=1)
            for gap, other in sorted(zip(gaps, others, strict=True)):
                if misses >= _MISSES_BEFORE_GIVING_UP * (10 if gap < SIGNATURE_TOLERANCE else 1):
                    break
                first, second = places[keys[leader]], places[keys[other]]
                try:
                    found = workers.call(_compare, first, second)
                    self._verified.append(other)
                except ReadError as error:
                    found, self._unchecked[f"{first.name} and {second.name}"] = None, str(error)
                if found:
                    cluster[keys[other]], free[other] = found, False
                misses += not found
            if len(cluster) > 1:
                clusters.append(cluster)
        return clusters


def _compare(first: Location, second: Location) -> Match | None:
    from shapeseek.duplicates.verify import compare  # only the workers need Numba

    return compare(first, second)


def _families(signatures: Array) -> list[Array]:
    """The sets of two or more rows that are linked by close signatures, each a job of its own."""
    pairs = KDTree(signatures).query_pairs(_RADIUS, output_type="ndarray")
    if not len(pairs):
        return []
    _, family = connected_components(
        sparse.coo_array((np.ones(len(pairs), bool), pairs.T), (len(signatures),) * 2)
    )
    linked = np.unique(pairs)
    linked = linked[np.argsort(family[linked], kind="stable")]
    return np.split(linked, np.flatnonzero(np.diff(family[linked])) + 1)


def _group(cluster: dict[int, Match | None], items: dict[int, list[Item]]) -> Group:
    members: list[Duplicate] = []
    for content, found in cluster.items():
        for item in items[content]:
            if found is None:
                members.append(Duplicate(**vars(item), kind="same bytes" if members else "reference"))
                continue
            near = found.deviation > SAME
            scale = found.scale if abs(found.scale - 1) > (0.01 if near else 5e-4) else 1.0
            kind = (
                "near" if near else "mirrored" if found.mirrored else "scaled" if scale != 1 else "same shape"
            )
            facts = {"scale": float(scale), "mirrored": found.mirrored, "deviation": found.deviation}
            members.append(Duplicate(**vars(item), **facts, kind=kind, unit_mix_up=unit_mix_up(scale)))  # type: ignore[arg-type]
    return Group(max((member.kind for member in members[1:]), key=KINDS.index), members)
