"""What some baselines rank in place of view vectors. Each is made on first use and kept as a file."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from shapeseek.arrays import Array
from shapeseek.atomic import write_whole
from shapeseek.describe.channels import describe_upright
from shapeseek.describe.describer import Describer
from shapeseek.describe.location import Location
from shapeseek.errors import ReadError, UsageError
from shapeseek.rank.base import Features
from shapeseek.search.query import Query
from shapeseek.store.reader import Reader


class FeatureStore:
    def __init__(self, reader: Reader, folder: Path, describer: Callable[[], "Describer"]) -> None:
        self._reader, self._folder, self._describer = reader, folder, describer

    def of_contents(self, features: Features, contents: Array) -> Sequence[Array]:
        files = {
            content: self._folder / f"{features.name}/{self._reader.digest_of(content)}.npy"
            for content in contents
        }
        missing = dict(
            self._reader.items(contents=[content for content, file in files.items() if not file.exists()])
        )
        jobs = [
            (files[content], Location.of(item, self._reader), item.pose) for content, item in missing.items()
        ]

        def make(file: Path, location: Location, pose: tuple[float, ...]) -> None:
            np.save(buffer := BytesIO(), self._computed(features, location, pose))
            file.parent.mkdir(parents=True, exist_ok=True)
            write_whole(file, buffer.getvalue())

        if jobs:
            with ThreadPoolExecutor(self._describer().threads) as pool:
                list(pool.map(make, *zip(*jobs, strict=True)))
        return [
            self._joined(features, np.load(files[content]), self._reader.views(content))
            for content in contents
        ]

    def of_query(self, features: Features, query: Query) -> Array:
        if query.content is not None:
            return self.of_contents(features, np.array([query.content]))[0]
        if query.subject is None:
            raise UsageError(
                f"The method {features.name} needs a model or pictures as the query, not a vector."
            )
        return self._joined(features, self._computed(features, query.subject, query.pose), query.views)

    def _computed(self, features: Features, subject: Any, pose: tuple[float, ...]) -> Array:
        try:
            return self._describer().workers.call(
                describe_upright, subject, pose, features.describe, features.colour
            )
        except ReadError as error:
            raise UsageError(
                f"The method {features.name} cannot use {getattr(subject, 'name', 'the query')}: {error}"
            ) from None

    @staticmethod
    def _joined(features: Features, descriptor: Array, views: Array) -> Array:
        return (
            np.hstack([views, descriptor.repeat(len(views), axis=0)]) if features.beside_views else descriptor
        )
