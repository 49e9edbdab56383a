"""From a shape to its geometry channel, and from that channel's mesh back to a shape."""

import zlib

import DracoPy
import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import ReadError, StoreError
from shapeseek.formats import Shape
from shapeseek.geometry.boxes import boxes
from shapeseek.geometry.channel import Geometry, SmallMesh
from shapeseek.geometry.pairs import pairs_of
from shapeseek.geometry.simplify import simplified
from shapeseek.geometry.solid import Solid

# These make about 14 kB.
_MOST_VERTICES, _MOST_POINTS, _BITS = 3500, 3500, 14
_MOST_HOLE_SIZES = 100


def measure(solid: Solid, form: Array | None = None) -> Geometry:
    """The ``form`` comes with the pose, as both start from the same axes."""
    small, step = (solid.bulk, 0.0) if solid.is_cloud else simplified(solid.bulk_mesh, _MOST_VERTICES)
    if not 0 < len(small.faces) <= 3 * _MOST_VERTICES:  # a soup may not simplify to a surface
        small, step = Shape(solid.probes(_MOST_POINTS)[:, :3]), 0.0
    data = DracoPy.encode(
        small.vertices - solid.centre, None if small.is_cloud else small.faces, _BITS, compression_level=7
    )
    blur = solid.noise / 2 + 0.08 * step + solid.diameter / 2**_BITS
    natural = boxes(solid, small.vertices)
    saved = tuple(sorted(np.ptp(solid.bulk.vertices, axis=0).tolist(), reverse=True))
    diameters, counts = _holes(solid)
    facts = {
        "box_mm": natural[0],
        "holes_mm": diameters,
        "hole_counts": counts,
        "volume_mm3": solid.volume and float(f"{solid.volume:.6g}"),
    }
    return Geometry(
        solid.radius,
        len(solid.shape.faces),
        solid.flaws,
        pairs_of(solid),
        SmallMesh(zlib.compress(data, 1), tuple(solid.centre.tolist()), blur),
        facts,
        natural if np.allclose(saved, natural[0], rtol=1e-4) else [*natural, saved],
        b"" if form is None else form.astype("<f2").tobytes(),
    )


def unpacked(mesh: SmallMesh) -> Solid:
    try:
        decoded = DracoPy.decode(zlib.decompress(mesh.data))
    except zlib.error as error:
        raise StoreError("The index is damaged. Index your files again in a new folder.") from error
    faces = np.reshape(getattr(decoded, "faces", ()), (-1, 3)).astype(np.int32)
    points = np.add(decoded.points, mesh.centre, dtype=np.float64)
    try:
        return Solid(Shape(points, faces), mesh.blur)
    except ReadError:  # rounding has left a needle with no area
        return Solid(Shape(points), mesh.blur)


def _holes(solid: Solid) -> tuple[list[float], list[int]]:
    """The diameters, ascending, and how many holes have each. Those within 0.3% are one size."""
    found = np.sort(2 * solid.cylinders.radii[solid.cylinders.are_holes])
    sizes = np.split(found, np.flatnonzero(np.diff(found) > 3e-3 * found[1:]) + 1) if len(found) else []
    sizes = sorted(sorted(sizes, key=len)[-_MOST_HOLE_SIZES:], key=min)
    return [float(f"{np.median(size):.5g}") for size in sizes], list(map(len, sizes))
