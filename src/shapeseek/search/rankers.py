"""Rankers fitted to an index, saved beside it and refreshed when it changes."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import numpy as np

from shapeseek.arrays import Array
from shapeseek.describe.setup import Setup
from shapeseek.encode.recipes import Recipe
from shapeseek.errors import UsageError
from shapeseek.rank.adapter import AdaptedGallery, Adapter, Side
from shapeseek.rank.base import Ranker, ViewSets
from shapeseek.rank.cosine import Cosine
from shapeseek.rank.local_diffusion import LocalDiffusion
from shapeseek.rank.taught import Taught
from shapeseek.search.features import FeatureStore
from shapeseek.search.methods import TAUGHT, adapting_space, default_settings, index_ranker
from shapeseek.search.query import Query
from shapeseek.store.adaptations import Adaptations
from shapeseek.store.derived import Derived, Saved
from shapeseek.store.filter import Filter
from shapeseek.store.lessons import Lessons
from shapeseek.store.reader import Reader, StoredViews, ViewsAndForms, beside_form

# Up to this size every change means a fresh fit, so results do not depend on the index's history.
_ALWAYS_REFIT_UP_TO = 5000
_REFIT_AFTER_DRIFT = 0.2
_ADAPTED, _TAUGHT = "adapted-", "taught-"


@dataclass
class Fitted:
    """A ranker and the contents at its gallery's positions."""

    method: str
    ranker: Ranker
    identity: str
    generation: str
    contents: Array
    drift: int = 0
    """Contents added or removed since the last fresh fit."""
    provisional: bool = False
    """Patched while a writer was at work; to be settled once it stops."""
    good_until: float = 0
    """While a writer is at work, the time until which this may serve although items have changed."""
    saved: Saved | None = None
    """What it was loaded from, if it was."""
    allowed: dict[Filter, Array] = field(default_factory=dict)

    def is_settled_at(self, generation: str) -> bool:
        return self.generation == generation and not self.provisional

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

    def __init__(self, reader: Reader, setup: Setup) -> None:
        self._reader, self._database, self._setup = reader, reader.database, setup
        self._derived, self._adaptations = Derived(self._database), Adaptations(self._database)
        self.lessons = Lessons(reader)
        self.features = FeatureStore(reader, self._derived.folder / "descriptors", setup.describer)
        self._loaded: dict[str, Fitted] = {}
        self._locks: dict[str, threading.Lock] = {}

    def get(self, method: str, exact: bool = False) -> Fitted:
        """Unless ``exact``, a large index that is being written may be served a little late."""
        if method == TAUGHT:
            if not (names := self._taught()):
                raise UsageError("This index has no examples. Run: shapeseek teach --labels folders")
            method = names[0]
        generation, fitted = self._database.generation, self._held(method)
        if fitted and fitted.is_settled_at(generation):
            return fitted
        with self._locks.setdefault(method, threading.Lock()):
            fitted = self._newest(method, generation)
            if not fitted or not fitted.is_settled_at(generation):
                in_flux = self._database.is_being_written()
                recent = fitted and (
                    fitted.generation == generation or (not exact and time.monotonic() < fitted.good_until)
                )
                if not (fitted and in_flux and recent):
                    fitted = self._fit(method, generation, fitted, in_flux)
            self._loaded[method] = fitted
            return fitted

    def settle(self, methods: Sequence[str]) -> None:
        """Bring these methods and the adaptations up to date, and save them. For the writer."""
        adapted, generation = list(self.adapted().values()), self._database.generation
        self._derived.keep_only(_ADAPTED, adapted)
        self._derived.keep_only(_TAUGHT, taught := self._taught())
        for method in [*methods, *adapted, *taught]:
            with self._locks.setdefault(method, threading.Lock()):
                fitted = self._newest(method, generation)
                if not fitted or not fitted.is_settled_at(generation):
                    self._loaded[method] = self._fit(method, generation, fitted, False)

    def recipe(self) -> Recipe:
        """What made the stored vectors."""
        return self._setup.recorded() or self._setup.recipe()

    def close(self) -> None:
        """Windows cannot delete a file that is mapped."""
        self._loaded.clear()

    def adapted(self) -> dict[tuple[str, str], str]:
        """The ranker's name for each (query's collection, gallery) that has an adaptation."""
        names = {}
        for (source, target), token in self._adaptations.pairs().items():
            names[target, source], names[source, target] = (
                f"{_ADAPTED}{token}-source",
                f"{_ADAPTED}{token}-target",
            )
        return names

    def inputs(self, ranker: Ranker, contents: Array) -> Sequence[Array]:
        """What a ranker ranks, for each content."""
        if ranker.features:
            return self.features.of_contents(ranker.features, contents)
        return (ViewsAndForms if ranker.form_columns else StoredViews)(self._reader, contents)

    def input_of(self, ranker: Ranker, query: Query) -> Array:
        if ranker.features:
            return self.features.of_query(ranker.features, query)
        if ranker.form_columns:
            return beside_form(query.views, query.geometry.form if query.geometry else b"")
        return query.views

    def mean_vectors(self, exact: bool = False) -> tuple[Fitted, Array]:
        """The plain cosine ranker, and the unit-length mean vector at each of its positions."""
        fitted = self.get("cosine", exact)
        return fitted, cast(Cosine, fitted.ranker).means_

    def points(self, contents: Array | list[int]) -> Array:
        """(contents, components): where the default ranking has them. Zeros for any that it lacks as yet."""
        fitted = self.get("default")
        positions = fitted.positions(contents)
        return np.asarray(cast(LocalDiffusion, fitted.ranker).points[positions] * (positions >= 0)[:, None])

    def _taught(self) -> list[str]:
        """The name of the ranker for the present examples, if any are left."""
        mark = self.lessons.mark()
        names = [] if mark is None else [_TAUGHT + mark]
        for name in list(self._loaded):
            if name.startswith(_TAUGHT) and name not in names:
                self._loaded.pop(name, None)
        return names

    def _examples(self) -> tuple[ViewSets, Array]:
        contents, classes = self.lessons.examples()
        return list(ViewsAndForms(self._reader, contents)), classes

    def _new(self, method: str) -> Ranker:
        if method.startswith(_TAUGHT):
            return Taught(self._examples, *default_settings(self.recipe()))
        if not method.startswith(_ADAPTED):
            return index_ranker(method, self.recipe())
        _, token, gallery = method.split("-")
        state = self._adaptations.state(token)
        space = adapting_space(self.recipe()) if "space.centre_" in state else None
        return AdaptedGallery(Adapter(space=space).restore(state), cast(Side, gallery))

    def _held(self, method: str) -> Fitted | None:
        held = self._loaded.get(method)
        if held is None or held.identity != self._database.identity:
            return None
        return held if held.saved is None or held.saved.is_unchanged() else None

    def _newest(self, method: str, generation: str) -> Fitted | None:
        """The saved ranker if it is current or the only one; else the one in memory."""
        held = self._held(method)
        if held and held.is_settled_at(generation):
            return held
        saved = self._load(method)
        return saved if saved and (saved.generation == generation or not held) else held

    def _load(self, method: str) -> Fitted | None:
        ranker = self._new(method)
        if not (saved := self._derived.load(method)):
            return None
        identity, _, generation = saved.label.partition("/")
        if identity != self._database.identity:
            return None
        state = dict(saved.arrays)
        contents, drift = state.pop("contents"), int(state.pop("drift"))
        return Fitted(method, ranker.restore(state), identity, generation, contents, drift, saved=saved)

    def _fit(self, method: str, generation: str, old: Fitted | None, provisional: bool) -> Fitted:
        started, contents, ranker = time.monotonic(), self._reader.contents(), self._new(method)
        large, drift = len(contents) > _ALWAYS_REFIT_UP_TO, None
        if old and ranker.can_update:
            positions = old.positions(contents)
            kept, added = np.sort(positions[positions >= 0]), contents[positions < 0]
            changes = old.drift + len(added) + len(old.contents) - len(kept)
            # While files pour in, refit only each time that the index doubles.
            bearable = 0.5 if provisional else _REFIT_AFTER_DRIFT if large else 0
            if len(kept) and (changes <= bearable * len(contents) or (large and not ranker.learns)):
                ranker.restore(old.ranker.state()).update(kept, self.inputs(ranker, added))
                contents, drift = np.append(old.contents[kept], added), changes
        if drift is None:
            first = ranker.initial
            seeds = [self.inputs(first, contents)] if first and (first.features or first.form_columns) else []
            ranker.fit(self.inputs(ranker, contents), *seeds)
        good_until = started + 10 * (time.monotonic() - started) if large else 0
        identity = self._database.identity
        fitted = Fitted(method, ranker, identity, generation, contents, drift or 0, provisional, good_until)
        if not provisional:
            self._derived.save(
                method,
                f"{identity}/{generation}",
                ranker.state() | {"contents": contents, "drift": np.array(fitted.drift)},
            )
        return fitted
