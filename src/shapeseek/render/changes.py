"""A picture of what changed: two aligned shapes under the same cameras, with material in colour."""

from functools import cached_property

import numpy as np
from PIL import Image, ImageDraw

from shapeseek.arrays import Array
from shapeseek.formats import Shape
from shapeseek.geometry.axes import Cues, own_axes
from shapeseek.geometry.changes import Side
from shapeseek.geometry.comparison import Comparison
from shapeseek.geometry.fitting import posed
from shapeseek.geometry.framing import Frame
from shapeseek.geometry.solid import Solid
from shapeseek.render import figures, raster
from shapeseek.render.cameras import at_angles
from shapeseek.render.cloud import as_surface
from shapeseek.render.pose import likely_poses
from shapeseek.render.views import lit

# Green and red that people who confuse the two can still tell apart.
ADDED, REMOVED, MARKED = (0, 170, 135), (235, 80, 30), (60, 60, 230)
_RING = 14
_SIZE, _VIEWS, _LINE, _MARGIN, _FILL = 400, 3, 26, 16, 0.98
_CAMERAS = at_angles((azimuth, height) for height in (30, -30) for azimuth in (-55, 125, 35, 215))


def picture_of_changes(first: Solid, second: Solid, found: Comparison, names: tuple[str, str]) -> Image.Image:
    """A row for each shape, from the sides that show the most change."""
    pose = np.array(found.transform)
    sides = Side.both(first, second, found)
    shapes = [as_surface(solid.bulk) for solid in (first, second)]
    cues = Cues(Frame.of_all(shapes[1]).shape)
    upright = likely_poses(cues, own_axes(cues)).rotations[0]
    together = np.vstack([posed(shapes[0].vertices, pose), shapes[1].vertices])
    centre = (together.min(axis=0) + together.max(axis=0)) / 2
    to_stage = np.diag([0, 0, 0, 1.0])
    to_stage[:3] = (
        upright @ np.column_stack([np.eye(3), -centre]) / np.linalg.norm(together - centre, axis=1).max()
    )
    rows = [
        _Row(sides[0], shapes[0], to_stage @ pose, (REMOVED, ADDED)),
        _Row(sides[1], shapes[1], to_stage, (ADDED, REMOVED)),
    ]
    cameras = _CAMERAS[_most_telling(np.hstack([row.changes_seen() for row in rows]))]

    changed = np.vstack([row.changed for row in rows])

    width, row_height = _VIEWS * _SIZE + 2 * _MARGIN, _SIZE + _LINE
    sheet = Image.new("RGB", (width, 2 * (row_height + _LINE + _MARGIN)), "white")
    draw, font = ImageDraw.Draw(sheet), figures.font(15)
    draw.text((_MARGIN, _MARGIN), figures.fitted(found.text, font, width - 2 * _MARGIN), "black", font)
    for number, (row, name) in enumerate(zip(rows, names, strict=True)):
        top = _MARGIN + _LINE + number * row_height
        draw.line((_MARGIN, top, width - _MARGIN, top), "#d0d0d0")
        draw.text(
            (_MARGIN, top + 6),
            figures.fitted(f"{'AB'[number]}: {name}", font, width - 2 * _MARGIN),
            "#404040",
            font,
        )
        for column, camera in enumerate(cameras):
            sheet.paste(row.picture(camera, changed), (_MARGIN + column * _SIZE, top + _LINE))
    top = sheet.height - _MARGIN - _LINE + 6
    for left, colour, text in (
        (_MARGIN, REMOVED, "removed: only in A"),
        (_MARGIN + 210, ADDED, "added: only in B"),
    ):
        draw.rectangle((left, top + 1, left + 16, top + 17), colour)
        draw.text((left + 24, top), text, "black", font)
    _ring(sheet, _MARGIN + 408, top + 9, 8)
    draw.text((_MARGIN + 424, top), "a change that is tiny, or out of sight", "black", font)
    return sheet


class _Row:
    """One shape. Its surface has one colour outside the other shape, and the second inside it."""

    def __init__(
        self, side: Side, shape: Shape, to_stage: Array, colours: tuple[tuple[int, ...], ...]
    ) -> None:
        self._side, self._shape, self._to_stage = side, shape, to_stage
        self._palette = np.array([(205, 205, 205), *colours]) / 205
        self._vertices = posed(shape.vertices, to_stage).astype(np.float32)
        self._faces = np.ascontiguousarray(shape.faces, np.int32)

    @cached_property
    def changed(self) -> Array:
        """Some of its points that the other shape lacks, on the stage."""
        changed = self._side.changed(2000)
        if len(changed) < 50:
            changed = self._side.all_changed
        return posed(changed[:500], self._to_stage).astype(np.float32)

    def changes_seen(self) -> Array:
        """(cameras, some changed points): whether each is in view."""
        points, seen = self.changed, []
        for camera in _CAMERAS:
            nearness = raster.rasterise(
                raster.project(self._vertices, camera, _SIZE, _FILL, True), self._faces, _SIZE
            )[1]
            screen = raster.project(points, camera, _SIZE, _FILL, True)
            columns, rows = np.clip(screen[:, :2], 0, _SIZE - 1).astype(int).T
            seen.append(screen[:, 2] > nearness[rows, columns] - 1e-3)
        return np.array(seen)

    def picture(self, camera: Array, changed: Array) -> Image.Image:
        """If next to nothing has colour, rings mark the ``changed`` points: they are tiny, or hidden."""
        screen = raster.project(self._vertices, camera, 2 * _SIZE, _FILL, True)
        brightness, face_at, _ = lit(screen, self._vertices, self._faces, camera, 2 * _SIZE)
        coarse, covered = face_at[::2, ::2], face_at[::2, ::2] >= 0
        faces, weights = (
            coarse[covered],
            raster.pixel_weights(screen, self._faces, face_at)[::2, ::2][covered],
        )
        points = np.einsum("pc,pcx->px", weights, self._shape.vertices[self._faces[faces]])
        kinds = np.zeros(coarse.shape, int)
        kinds[covered] = self._side.kinds(points, self._side.errors(faces))
        grey = brightness.reshape(_SIZE, 2, _SIZE, 2).mean(axis=(1, 3))[..., None]
        levels = np.where(kinds[..., None] > 0, 0.3 + 0.75 * grey, grey / 0.805) * self._palette[kinds] * 205
        picture = Image.fromarray(np.clip(levels + 0.5, 0, 255).astype(np.uint8))
        places = raster.project(changed, camera, _SIZE, _FILL, True)[:, :2]
        for _ in range(8 if np.count_nonzero(kinds) < 60 else 0):
            if len(places):
                is_close = np.linalg.norm(places - places[0], axis=1) < 1.5 * _RING
                x, y = places[is_close].mean(axis=0)
                _ring(picture, x, y, _RING)
                places = places[~is_close]
        return picture


def _ring(picture: Image.Image, x: float, y: float, radius: float) -> None:
    ImageDraw.Draw(picture).ellipse((x - radius, y - radius, x + radius, y + radius), None, MARKED, 2)


def _most_telling(seen: Array) -> list[int]:
    """Cameras, each of which shows the most that the earlier ones do not."""
    chosen, weights = list[int](), np.ones(seen.shape[1])
    for _ in range(_VIEWS):
        gains = seen @ weights
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        weights[seen[chosen[-1]]] *= 0.2
    return chosen
