"""The protocol that every ranking method follows."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from shapeseek.arrays import Array, unit

ViewSets = Sequence[Array] | Array
"""One (views, dimensions) array an item, with any number of views; or an (items, dimensions) array."""

Among = Array | slice
EVERY = slice(None)


@dataclass(frozen=True)
class Features:
    """What a ranker takes in place of view vectors. A search makes them from the files on first use."""

    name: str
    describe: Callable[[Any], Array]
    """From an upright `Shape`, or a list of one object's pictures. It runs in a worker process."""
    beside_views: bool = False
    """Whether they come as more columns of the view vectors, and not in their place."""
    colour: bool = False
    """Whether ``describe`` needs a shape's paint."""


class Learned:
    """Settings go to the constructor. What is learned is arrays, in attributes that end in ``_``."""

    def state(self) -> dict[str, Array]:
        """Everything learned, by name."""
        state = {name: np.asarray(value) for name, value in vars(self).items() if name.endswith("_")}
        for name, part in vars(self).items():
            if isinstance(part, Ranker):
                state |= {f"{name}.{inner}": value for inner, value in part.state().items()}
        return state

    def restore(self, state: dict[str, Array]) -> Self:
        """Take on a saved `state`, in place of `fit`."""
        for name, array in state.items():
            part, _, inner = name.partition(".")
            if inner:
                getattr(self, part).restore({inner: array})
            else:
                setattr(self, name, array if array.ndim else array.item())
        return self


class Ranker(Learned, ABC):
    """Learns from a gallery without labels, then scores queries against it."""

    best_score: ClassVar[float | None] = None
    """The score of a perfect match, if there is one."""
    features: ClassVar[Features | None] = None
    """What it ranks, if that is not the view vectors."""
    copies_first: ClassVar[bool] = True
    """Whether a search puts copies of the query's shape before what this ranks highest."""
    can_update: ClassVar[bool] = False
    """Whether items can come and go through `update`, without a fresh fit."""
    learns: ClassVar[bool] = True
    """False if a fresh fit would give the same as `update`."""
    form_columns: int = 0
    """If not 0, each view comes with so many more columns: its shape's form, or zeros if it has none."""
    initial: Ranker | None = None
    """Another ranker that this one starts from. If that takes other inputs, `fit` gets them as well."""

    @abstractmethod
    def fit(self, sets: ViewSets) -> Self:
        """Learn from the gallery."""

    @abstractmethod
    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        """Scores of the gallery items ``among`` for a (views, dimensions) query; larger is closer.

        ``member`` is the query's own position, when it is one of the gallery.
        """

    def similarity_matrix(self, sets: ViewSets) -> Array:
        """(items, items) scores of the fitted gallery against itself."""
        return np.array([self.similarity(views_of(sets, i), member=i) for i in range(len(sets))])

    def photo_similarity(self, query: Array, among: Among, views_at: Callable[[Array], ViewSets]) -> Array:
        """As `similarity`, for a few photos. ``views_at`` fetches the views at places within ``among``."""
        return self.similarity(query, among)

    def is_weak(self, query: Array, best: Array, evidence: float = 0) -> bool:
        """Whether even the gallery positions ``best`` are no good match. False if it cannot tell.

        ``evidence`` from elsewhere adds to a model's likeness to them.
        """
        return False

    def embedding(self, sets: ViewSets) -> Array | None:
        """(items, components) points in the space that it learned, if it learns one."""
        return None

    def update(self, kept: Array, added: ViewSets) -> Self:
        """Keep the gallery positions ``kept``, then append new items. Only if it `can_update`."""
        raise NotImplementedError


class InductiveRanker(Ranker):
    """A ranker that describes each item on its own, so that items can come and go without a refit."""

    per_item: ClassVar[tuple[str, ...]]
    """The learned attributes that have a row an item. The first are the `points`."""
    short_list: ClassVar[int] = 1
    """How many of the nearest points it needs to rank its best, where a graph spares it the rest."""
    can_update = True

    @property
    def points(self) -> Array:
        return np.asarray(getattr(self, self.per_item[0]))

    def space_mark(self) -> str:
        """A hash of what places the points. An `update` leaves it as it is."""
        learned = sorted(each for each in self.state().items() if each[0] not in self.per_item)
        return hashlib.sha256(b"".join(array.tobytes() for _, array in learned)).hexdigest()[:16]

    @abstractmethod
    def rows(self, sets: ViewSets) -> tuple[Array, ...]:
        """The rows of the `per_item` attributes for these items."""

    def update(self, kept: Array, added: ViewSets) -> Self:
        new = self.rows(added) if len(added) else [getattr(self, name)[:0] for name in self.per_item]
        for name, rows in zip(self.per_item, new, strict=True):
            setattr(self, name, np.concatenate([getattr(self, name)[kept], rows]))
        return self

    def _hold(self, sets: ViewSets) -> Self:
        """Describe the whole gallery, a batch at a time."""
        start = 0
        for batch in batches(sets):
            for name, rows in zip(self.per_item, self.rows(batch), strict=True):
                if start == 0:
                    setattr(self, name, np.empty((len(sets), *rows.shape[1:]), rows.dtype))
                getattr(self, name)[start : start + len(batch)] = rows
            start += len(batch)
        return self


def views_of(sets: ViewSets, position: int) -> Array:
    """One item's (views, dimensions) float32 array."""
    return np.atleast_2d(np.asarray(sets[position], np.float32))


def batches(sets: ViewSets, views: int = 8192) -> Iterator[list[Array]]:
    """The items in order, in lists of about this many views."""
    batch, held = [], 0
    for position in range(len(sets)):
        batch.append(views_of(sets, position))
        held += len(batch[-1])
        if held >= views or position == len(sets) - 1:
            yield batch
            batch, held = [], 0


def packed(sets: ViewSets) -> tuple[Array, Array]:
    """All views in one array, and the (items + 1,) bounds of each item's rows."""
    every = [views_of(sets, position) for position in range(len(sets))]
    return np.concatenate(every), np.cumsum([0, *map(len, every)])


def set_means(views: Array, bounds: Array) -> Array:
    """(items, dimensions): the mean of each item's rows in a `packed` array."""
    counts = np.diff(bounds)
    if (counts == counts[0]).all():
        return np.asarray(views.reshape(len(counts), counts[0], -1).mean(axis=1))
    return np.asarray(np.add.reduceat(views, bounds[:-1]) / counts[:, None].astype(views.dtype))


def mean_views(sets: ViewSets, weigh: Callable[[Array], Array] | None = None) -> Array:
    """(items, dimensions): the mean of each item's unit-length views. ``weigh`` gives views their weights."""

    def means(views: Array, bounds: Array) -> Array:
        if weigh is None:
            return set_means(views, bounds)
        weights = weigh(views)[:, None]
        return np.asarray(set_means(weights * views, bounds) / set_means(weights, bounds))

    return np.concatenate([means(unit(views), bounds) for views, bounds in map(packed, batches(sets))])


def top(scores: Array, k: int) -> Array:
    """The positions of the k largest scores, best first. Ties go to the lower position."""
    if k >= len(scores):
        return np.argsort(-scores, kind="stable")
    contenders = np.flatnonzero(scores >= np.partition(scores, -k)[-k])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:k]]


def within(positions: Array, among: Among) -> Array:
    """Those of some gallery positions that are ``among``, in their order."""
    places = places_among(positions, among)
    return places if isinstance(among, slice) else among[places]


def places_among(positions: Array, among: Among) -> Array:
    """Where gallery positions stand within the ascending ``among``, less -1 and those that it lacks."""
    positions = positions[positions >= 0]
    if isinstance(among, slice):
        return positions
    if not len(among):
        return positions[:0]
    places = np.minimum(np.searchsorted(among, positions), len(among) - 1)
    return np.asarray(places[among[places] == positions])


def dot_among(rows: Array, vector: Array, among: Among) -> Array:
    """``rows[among] @ vector``, without copying most of a large array."""
    if isinstance(among, slice) or len(among) > len(rows) // 8:
        return np.asarray((rows @ vector)[among])
    return np.asarray(rows[among] @ vector)


def fingerprints(sets: ViewSets, columns: int | None = None) -> Array:
    """(items,) uint64 hashes of each item's vectors, up to that column."""
    views = (np.ascontiguousarray(views_of(sets, position)[:, :columns]) for position in range(len(sets)))
    return np.frombuffer(b"".join(hashlib.sha256(each.data).digest()[:8] for each in views), "<u8")


def sample_positions(sets: ViewSets, most: int) -> Array:
    """Up to ``most`` distinct items, chosen and ordered by a hash of their vectors.

    What is learned from them is then the same, to the bit, in whatever order the items come.
    """
    return np.unique(fingerprints(sets), return_index=True)[1][:most]


def squared_distances(rows: Array, others: Array) -> Array:
    """(rows, others) squared Euclidean distances."""
    distances = rows @ (-2 * others).T
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    return np.asarray(np.maximum(distances, 0, out=distances))


def principal_axes(rows: Array, most: int) -> Array:
    """(dimensions, at most ``most``) axes that hold the rows' energy, the strongest first."""
    rows = rows.astype(np.float64)
    wide = len(rows) < rows.shape[1]
    energy, axes = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    kept = np.flatnonzero(energy > 1e-10 * energy[-1])[::-1][:most]
    if not len(kept):
        return np.eye(rows.shape[1], 1)
    return np.asarray(rows.T @ axes[:, kept] / np.sqrt(energy[kept]) if wide else axes[:, kept])


def nearest_rows(rows: Array, others: Array) -> Array:
    """For each row, the position of the nearest of the others."""
    step, halves = max(2**22 // len(others), 1), np.einsum("ij,ij->i", others, others) / 2
    return np.concatenate(
        [(rows[i : i + step] @ others.T - halves).argmax(axis=1) for i in range(0, len(rows), step)]
    )


def reranked(scores: Array, near: Array, better: Array) -> Array:
    """Give a short list its better scores, and keep everything else below it."""
    scores = scores - max(scores[near].min() - better.min(), 0)
    scores[near] = better
    return np.asarray(scores)


def place_in_class(classes: Array) -> Array:
    """For each entry, how many earlier entries have its class."""
    order = np.argsort(classes, kind="stable")
    places = np.empty(len(classes), int)
    places[order] = np.arange(len(classes)) - np.searchsorted(classes[order], classes[order])
    return places
