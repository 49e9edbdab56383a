"""Draco, bare or inside glTF. Its decoder trusts every count, and may report no error for half a file."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from shapeseek.errors import ReadError
from shapeseek.formats.damage import ZERO_TAIL, ends_in_zeros
from shapeseek.formats.shape import Shape, check_size

_DAMAGED = "the Draco data is truncated or damaged"
_HEADER = 11
_CLOUD, _EDGEBREAKER, _HAS_METADATA = 0, 1, 0x80
# A flat, regular grid packs best, to some hundreds of faces a byte.
_MOST_A_BYTE = 4096


def read_draco(data: bytes) -> Shape:
    """A bare ``.drc`` file."""
    return decode_draco(data)[0]


def decode_draco(data: bytes) -> tuple[Shape, Any]:
    """The shape, and DracoPy's object with the other attributes."""
    import DracoPy

    claimed = _largest_count(data)
    if claimed > _MOST_A_BYTE * len(data):
        raise ReadError(f"{_DAMAGED}: it counts {claimed:,} points or faces in {len(data):,} bytes")
    check_size(claimed // 3)
    cause = ZERO_TAIL if ends_in_zeros(data) else _DAMAGED
    try:
        mesh = DracoPy.decode(data)
        shape = Shape(
            np.asarray(mesh.points), np.asarray(getattr(mesh, "faces", ()), np.int32).reshape(-1, 3)
        )
    except MemoryError:
        raise
    except Exception as error:  # DracoPy's errors share no base class
        raise ReadError(cause) from error
    if shape.vertices.ndim != 2 or (shape.faces.astype(np.uint32) >= len(shape.vertices)).any():
        raise ReadError(cause)
    # Values that are stored unpacked decode from zeros too. Colours and texture coordinates may well be zero.
    if ends_in_zeros(data) and any(map(_has_zero_rows, (mesh.points, getattr(mesh, "normals", None)))):
        raise ReadError(ZERO_TAIL)
    return shape, mesh


def _has_zero_rows(values: Any) -> bool:
    return np.ndim(values) == 2 and bool(np.sum(~np.any(values, axis=1)) > 1)


def _largest_count(data: bytes) -> int:
    """Of the points and faces that the header claims. 0 for old versions, or if metadata comes first."""
    if len(data) <= _HEADER or not data.startswith(b"DRACO") or data[10] & _HAS_METADATA:
        return 0
    if data[7] == _CLOUD:
        return int.from_bytes(data[_HEADER : _HEADER + 4], "little")
    if (data[5], data[6]) < (2, 2):
        return 0
    start = _HEADER + (data[8] == _EDGEBREAKER)  # after the byte that names its kind
    return max(islice(_varints(data[start : start + 10]), 2), default=0)


def _varints(data: bytes) -> Iterator[int]:
    value = shift = 0
    for byte in data:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            yield value
            value = shift = 0
