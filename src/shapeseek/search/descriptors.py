"""What some baselines rank in place of view vectors. Each is made on first use and kept as a file."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from shapeseek.arrays import Array
from shapeseek.atomic import write_whole
from shapeseek.errors import ReadError, UsageError
from shapeseek.rank.base import Ranker
from shapeseek.search.query import Query
from shapeseek.store.catalogue import Catalogue

if TYPE_CHECKING:
    from shapeseek.pipeline.describer import Describer


class Descriptors:
    def __init__(self, catalogue: Catalogue, folder: Path, describer: Callable[[], "Describer"]) -> None:
        self._catalogue, self._folder, self._describer = catalogue, folder, describer

    def of_contents(self, ranker: Ranker, contents: Array) -> Sequence[Array]:
        from shapeseek.pipeline.location import Location

        files = {
            content: self._folder / f"{ranker.needs}/{self._catalogue.digest_of(content)}.npy"
            for content in contents
        }
        missing = dict(
            self._catalogue.items(contents=[content for content, file in files.items() if not file.exists()])
        )
        jobs = [
            (files[content], Location.of(item, self._catalogue), item.pose)
            for content, item in missing.items()
        ]

        def make(file: Path, location: Location, pose: tuple[float, ...]) -> None:
            np.save(buffer := BytesIO(), self._computed(ranker, location, pose))
            file.parent.mkdir(parents=True, exist_ok=True)
            write_whole(file, buffer.getvalue())

        if jobs:
            with ThreadPoolExecutor(self._describer().threads) as pool:
                list(pool.map(make, *zip(*jobs, strict=True)))
        return [
            self._joined(ranker, np.load(files[content]), self._catalogue.views(content))
            for content in contents
        ]

    def of_query(self, ranker: Ranker, query: Query) -> Array:
        if query.content is not None:
            return self.of_contents(ranker, np.array([query.content]))[0]
        if query.subject is None:
            raise UsageError(
                f"The method {ranker.needs} needs a model or pictures as the query, not a vector."
            )
        return self._joined(ranker, self._computed(ranker, query.subject, query.pose), query.views)

    def _computed(self, ranker: Ranker, subject: Any, pose: tuple[float, ...]) -> Array:
        try:
            return self._describer().workers.call(_describe, ranker.needs, subject, pose)
        except ReadError as error:
            raise UsageError(
                f"The method {ranker.needs} cannot use {getattr(subject, 'name', 'the query')}: {error}"
            ) from None

    @staticmethod
    def _joined(ranker: Ranker, descriptor: Array, views: Array) -> Array:
        return (
            np.hstack([views, descriptor.repeat(len(views), axis=0)]) if ranker.beside_views else descriptor
        )


def _describe(module: str, subject: Any, pose: tuple[float, ...]) -> Array:
    """In a worker. The subject is a `Location`, a `Shape` or a list of pictures."""
    from shapeseek.formats.picture import read_picture
    from shapeseek.pipeline.location import Location, load_shape
    from shapeseek.pipeline.viewing import visible_surface
    from shapeseek.render.framing import Frame

    if isinstance(subject, Location):
        subject = [read_picture(file, 448) for file in subject.pictures] or load_shape(
            subject, colour=module == "lmdf"
        )
    if not isinstance(subject, list):
        surface = visible_surface(Frame.of(subject))
        subject = replace(
            surface, vertices=(surface.vertices @ np.reshape(pose, (3, 3)).T).astype(np.float32)
        )
    return import_module(f"shapeseek.baselines.{module}").describe(subject)  # type: ignore[no-any-return]
