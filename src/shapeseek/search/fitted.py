"""Rankers fitted to an index, saved beside it and refreshed when it changes."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import numpy as np

from shapeseek.arrays import Array
from shapeseek.rank.adapter import AdaptedGallery, Adapter, Side
from shapeseek.rank.base import InductiveRanker, Ranker
from shapeseek.search.methods import new_ranker
from shapeseek.store.adaptations import Adaptations
from shapeseek.store.catalogue import Catalogue, StoredViews
from shapeseek.store.derived import Derived
from shapeseek.store.records import Filter

# Up to this size every change means a fresh fit, so results do not depend on the index's history.
_ALWAYS_REFIT_UP_TO = 5000
_REFIT_AFTER_DRIFT = 0.2
_ADAPTED = "adapted-"


@dataclass
class Fitted:
    """A ranker and the contents at its gallery's positions."""

    ranker: Ranker
    generation: str
    contents: Array
    drift: int = 0
    """Contents added or removed since the last fresh fit."""
    provisional: bool = False
    """Patched while another process was writing; to be settled once it stops."""
    allowed: dict[Filter, Array] = field(default_factory=dict)

    @cached_property
    def _by_content(self) -> Array:
        positions = np.full(self.contents.max(initial=0) + 2, -1, np.int32)
        positions[self.contents] = np.arange(len(self.contents))
        return positions

    def positions(self, contents: Array | list[int]) -> Array:
        """Each content's position in the gallery, or -1."""
        return np.take(self._by_content, np.asarray(contents, np.int64), mode="clip")


class Rankers:
    """Hands out each method's ranker for the index as it stands. Call it inside a transaction."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._database = catalogue, catalogue.database
        self._derived = Derived(catalogue.database.folder)
        self._adaptations = Adaptations(catalogue.database)
        self._loaded: dict[str, Fitted] = {}
        self._lock = threading.RLock()

    def get(self, method: str) -> Fitted:
        generation, fitted = self._database.generation, self._loaded.get(method)
        if fitted and fitted.generation == generation and not fitted.provisional:
            return fitted
        with self._lock:
            return self._refreshed(method, generation, self._database.is_being_written)

    def settle(self, method: str) -> None:
        """Bring a method up to date and save it. For the writer, at the end of its run."""
        with self._lock:
            self._refreshed(method, self._database.generation, lambda: False)

    def adapted(self) -> dict[tuple[str, str], str]:
        """The ranker's name for each (query's collection, gallery) that has an adaptation."""
        names = {}
        for (source, target), token in self._adaptations.pairs().items():
            names[target, source], names[source, target] = (
                f"{_ADAPTED}{token}-source",
                f"{_ADAPTED}{token}-target",
            )
        return names

    def settle_usual(self) -> None:
        """Settle what a search with no options can need."""
        adapted = list(self.adapted().values())
        self._derived.keep_only(_ADAPTED, adapted)
        for method in ["default", *adapted]:
            self.settle(method)

    def inputs(self, method: str, contents: Array) -> Sequence[Array]:
        """What a method ranks, for each content."""
        return StoredViews(self._catalogue, contents)

    def _new(self, method: str) -> Ranker:
        if not method.startswith(_ADAPTED):
            return new_ranker(method)
        _, token, gallery = method.split("-")
        return AdaptedGallery(Adapter().restore(self._adaptations.state(token)), cast(Side, gallery))

    def _refreshed(self, method: str, generation: str, in_flux: Callable[[], bool]) -> Fitted:
        fitted = self._loaded.get(method)
        if not fitted or fitted.generation != generation or fitted.provisional:
            saved = self._load(method)
            if saved and saved.generation == generation:
                fitted = saved
            else:
                provisional = in_flux()
                if not (provisional and fitted and fitted.generation == generation):
                    fitted = self._fit(method, generation, fitted or saved, provisional)
        assert fitted
        self._loaded[method] = fitted
        return fitted

    def _load(self, method: str) -> Fitted | None:
        ranker = self._new(method)
        if not (saved := self._derived.load(method)):
            return None
        generation, state = saved
        contents, drift = state.pop("contents"), int(state.pop("drift"))
        return Fitted(ranker.restore(state), generation, contents, drift)

    def _fit(self, method: str, generation: str, old: Fitted | None, provisional: bool) -> Fitted:
        contents, ranker = self._catalogue.contents(), self._new(method)
        fitted = None
        if old and isinstance(ranker, InductiveRanker):
            kept = np.flatnonzero(np.isin(old.contents, contents))
            added = contents[old.positions(contents) < 0]
            drift = old.drift + len(added) + len(old.contents) - len(kept)
            large = len(contents) > _ALWAYS_REFIT_UP_TO
            # While files pour in, refit only each time that the index doubles.
            bearable = 0.5 if provisional else _REFIT_AFTER_DRIFT if large else 0
            if len(kept) and drift <= bearable * len(contents):
                ranker.restore(old.ranker.state()).update(kept, self.inputs(method, added))
                fitted = Fitted(ranker, generation, np.append(old.contents[kept], added), drift, provisional)
        if fitted is None:
            ranker.fit(self.inputs(method, contents))
            fitted = Fitted(ranker, generation, contents, 0, provisional)
        if not provisional:
            state = ranker.state() | {"contents": fitted.contents, "drift": np.array(fitted.drift)}
            self._derived.save(method, generation, state)
        return fitted
