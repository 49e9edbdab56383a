"""What some baselines rank in place of view vectors. Each is made on first use and kept as a file."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shapeseek.arrays import Array
from shapeseek.atomic import whole_file
from shapeseek.describe.channels import describe_upright
from shapeseek.describe.describer import Describer
from shapeseek.describe.locator import Locator
from shapeseek.errors import ReadError, UsageError
from shapeseek.rank.base import Features
from shapeseek.seals import is_intact, seal
from shapeseek.search.query import Query
from shapeseek.sources.location import Location
from shapeseek.store.reader import Reader


class FeatureStore:
    def __init__(self, reader: Reader, folder: Path, describer: Callable[[], Describer]) -> None:
        self._reader, self._folder, self._describer = reader, folder, describer

    def of_contents(self, features: Features, contents: Array) -> Sequence[Array]:
        files = {
            content: self._folder / features.name / "{}-{}.npy".format(*self._reader.digest_of(content))
            for content in contents
        }
        made = {content: array for content, file in files.items() if (array := _load(file)) is not None}
        if missing := dict(self._reader.items(contents=files.keys() - made.keys())):
            locator, may_save = Locator(self._reader), not self._reader.database.is_read_only
            with _naming(features, "an item"):
                locations = {content: locator.of_content(content, item) for content, item in missing.items()}

            def make(content: int) -> Array:
                location = locations[content]
                if location.pictures:  # it may have been indexed without some that its folder has
                    location = replace(location, expected=None)
                with _naming(features, location.name), self._describer().unpacker.opened(location) as ready:
                    array = self._computed(features, ready, missing[content].pose)
                if may_save:
                    _save(files[content], array)
                return array

            with ThreadPoolExecutor(self._describer().threads) as pool:
                made.update(zip(missing, pool.map(make, missing), strict=True))
        return [_joined(features, made[content], self._reader.views(content)) for content in contents]

    def of_query(self, features: Features, query: Query) -> Array:
        if query.content is not None:
            return self.of_contents(features, np.array([query.content]))[0]
        if query.subject is None:
            raise UsageError(
                f"The method {features.name} needs a model or pictures as the query, not a vector."
            )
        with _naming(features, query.path or "the query"):
            return _joined(features, self._computed(features, query.subject, query.pose), query.views)

    def _computed(self, features: Features, subject: Location | Any, pose: tuple[float, ...]) -> Array:
        return self._describer().workers.call(
            describe_upright, subject, pose, features.describe, features.colour
        )


@contextlib.contextmanager
def _naming(features: Features, subject: str) -> Iterator[None]:
    try:
        yield
    except ReadError as error:
        raise UsageError(f"The method {features.name} cannot use {subject}: {error}") from None


def _joined(features: Features, own: Array, views: Array) -> Array:
    return np.hstack([views, own.repeat(len(views), axis=0)]) if features.beside_views else own


def _save(file: Path, array: Array) -> None:
    with contextlib.suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        with whole_file(file) as opened:
            np.save(opened, array)
        seal(file)


def _load(file: Path) -> Array | None:
    return np.load(file) if is_intact(file) else None
