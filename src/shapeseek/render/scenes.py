"""Shapes as the web app's viewer shows them: upright, about the origin, and light enough for a browser."""

from dataclasses import replace
from typing import Any

import numpy as np

from shapeseek.arrays import Array
from shapeseek.formats import Paint, Shape
from shapeseek.geometry.changes import INSIDE, ON, OUTSIDE, Side, largest_changes
from shapeseek.geometry.comparison import CONTAINS, PART_OF, Comparison
from shapeseek.geometry.fitting import posed
from shapeseek.geometry.framing import without_strays
from shapeseek.geometry.mesh import Mesh
from shapeseek.geometry.simplify import simplified
from shapeseek.geometry.solid import Solid
from shapeseek.geometry.splitting import Splitter, longest_sides
from shapeseek.render.changes import ADDED, REMOVED
from shapeseek.render.cloud import as_surface
from shapeseek.render.glb import Body, Patch, glb
from shapeseek.render.views import colours_at

MOST_TRIANGLES = 250_000
_TEXTURED_TRIANGLES = 60_000
_PLAIN, _FITS, _WHITE = (205, 208, 214), (70, 125, 240), (255, 255, 255)
_MATERIALS = {ON: "on", OUTSIDE: "outside", INSIDE: "inside"}
_MOST_SPOTS, _SPOTS_APART = 4, 0.25


def scene_of(shape: Shape, upright: Array, is_closed: bool, is_rough: bool = False) -> bytes:
    """``shape`` is in millimetres. A rough one stands in for another, so its measures are not quite true."""
    bulk = without_strays(shape)
    to_stage = _to_stage(bulk.vertices, upright)
    surface = as_surface(bulk)
    patch = _painted(surface, surface.paint) if _has_colour(surface) else _light(surface, "on", _PLAIN)
    extras = _measures(posed(bulk.vertices, to_stage), len(shape.faces), is_closed)
    extras |= {
        "rough": is_rough,
        "simplified": len(surface.faces) > MOST_TRIANGLES,
        "staging": to_stage.tolist(),
    }
    return glb([Body([patch._replace(vertices=posed(patch.vertices, to_stage))], extras)], {})


def scene_of_changes(first: Solid, second: Solid, found: Comparison, upright: Array) -> bytes:
    """Both, aligned, in the second's millimetres. Each has up to three materials: ``on`` the other shape,
    ``outside`` it and ``inside`` it."""
    sides, pose = Side.both(first, second, found), np.array(found.transform)
    to_stage = _to_stage(np.vstack([posed(first.bulk.vertices, pose), second.bulk.vertices]), upright)
    bodies, stages = [], (to_stage @ pose, to_stage)
    for side, counterpart, stage, colours in zip(sides, sides[::-1], stages, _colours(found), strict=True):
        solid, surface = side.solid, as_surface(side.solid.bulk)
        corners, kinds = side.pieces(surface, counterpart)
        patches = []
        for kind in np.unique(kinds).tolist():
            own = posed(corners[kinds == kind].reshape(-1, 3), stage)
            soup = Shape(own, np.arange(len(own), dtype=np.int32).reshape(-1, 3))
            patches.append(_light(soup, _MATERIALS[kind], colours[kind]))
        extras = _measures(
            posed(solid.bulk.vertices, stage), len(solid.shape.faces), solid.volume is not None
        )
        extras |= {"simplified": bool(np.bincount(kinds).max() > MOST_TRIANGLES), "colours": colours}
        bodies.append(Body(patches, extras))
    bodies[0].extras["scale"] = found.scale
    is_a_piece = found.relation in {PART_OF, CONTAINS}
    return glb(bodies, {"spots": [] if is_a_piece else _spots(sides, stages, found.scale)})


def _colours(found: Comparison) -> tuple[tuple[tuple[int, int, int], ...], ...]:
    """For each shape, a colour for each kind. What a model has beyond a piece of it was not added."""
    piece, model = (_FITS, REMOVED, _FITS), (_FITS, _PLAIN, _PLAIN)
    if found.relation == PART_OF:
        return piece, model
    if found.relation == CONTAINS:
        return model, piece
    return (_PLAIN, REMOVED, ADDED), (_PLAIN, ADDED, REMOVED)


def _spots(sides: tuple[Side, Side], stages: tuple[Array, Array], scale: float) -> list[dict[str, Any]]:
    """The largest changes: where each is, on which shape, and its gap in the second's millimetres."""
    changed = [side.all_changed[:20_000] for side in sides]
    gaps = np.concatenate(
        [
            factor * side.other.skin.gaps(posed(points, side.to_other))
            for side, points, factor in zip(sides, changed, (1, scale), strict=True)
        ]
    )
    places = np.vstack(list(map(posed, changed, stages, strict=True)))
    # The surface that a change covers tells only its width. It counts just where it sets the deviation.
    is_telling = np.concatenate(list(map(Side.kinds, sides, changed, (0, 0), strict=True))) == OUTSIDE
    is_telling |= gaps == gaps.max(initial=0)
    chosen = largest_changes(places, gaps * is_telling, _SPOTS_APART * sides[1].solid.diameter, _MOST_SPOTS)
    return [
        {"at": places[each].tolist(), "body": int(each >= len(changed[0])), "mm": float(f"{gaps[each]:.3g}")}
        for each in chosen
    ]


def _to_stage(points: Array, upright: Array) -> Array:
    turned, matrix = points @ upright.T, np.eye(4)
    matrix[:3] = np.column_stack([upright, -sum(_corners_of_box(turned)) / 2])
    return matrix


def _measures(points: Array, triangles: int, is_closed: bool) -> dict[str, Any]:
    low, high = _corners_of_box(points)
    return {"low": low.tolist(), "high": high.tolist(), "triangles": triangles, "closed": is_closed}


def _corners_of_box(points: Array) -> tuple[Array, Array]:
    """Column by column, which NumPy does several times as fast."""
    return np.array([each.min() for each in points.T]), np.array([each.max() for each in points.T])


def _light(surface: Shape, material: str, colour: tuple[int, int, int]) -> Patch:
    if len(surface.faces) > MOST_TRIANGLES:
        surface = _simpler(surface)
    return Patch(surface.vertices, surface.faces, material, colour)


def _simpler(surface: Shape) -> Shape:
    simple = simplified(Mesh.welded(surface), MOST_TRIANGLES // 2)[0]
    if not len(simple.faces):  # loose specks, each smaller than a cell
        simple = surface
    return simple.select(np.arange(len(simple.faces)) % -(-len(simple.faces) // (2 * MOST_TRIANGLES)) == 0)


def _has_colour(surface: Shape) -> bool:
    """Readers paint what has no material in one grey."""
    paint = surface.paint
    return bool(paint and (paint.textures or paint.colours.min() != paint.colours.max()))


def _painted(surface: Shape, paint: Paint | None) -> Patch:
    """Textures become colours at the corners, of faces that are first cut small enough to show them."""
    from scipy.spatial import KDTree

    assert paint
    if len(surface.faces) > MOST_TRIANGLES:
        simple = _simpler(replace(surface, paint=None))
        some = np.arange(0, len(surface.faces), len(surface.faces) // MOST_TRIANGLES)
        nearest = KDTree(surface.vertices[surface.faces[some, 0]]).query(simple.vertices)[1]
        colours = colours_at(paint, some[nearest], np.tile([0.98, 0.01, 0.01], (len(nearest), 1)))
        return Patch(simple.vertices, simple.faces, "on", _WHITE, colours)
    # Beside its place, each corner has the weights of its face's corners, and that face's number.
    count = len(surface.faces)
    weights = np.broadcast_to(0.97 * np.eye(3) + 0.01, (count, 3, 3))
    numbers = np.broadcast_to(np.arange(count)[:, None, None], (count, 3, 1))
    corners = np.concatenate([surface.vertices[surface.faces], weights, numbers], axis=2)
    splitter = Splitter()
    while paint.textures and len(corners) < _TEXTURED_TRIANGLES:
        sides = longest_sides(corners)
        is_large = sides >= np.median(sides)
        corners = np.concatenate([corners[~is_large], splitter.halved(corners[is_large])])
    corners = splitter.mended(corners)[0].reshape(-1, 7)
    colours = colours_at(paint, corners[:, 6].astype(int), corners[:, 3:6])
    return Patch(corners[:, :3], np.arange(len(corners)).reshape(-1, 3), "on", _WHITE, colours)
