"""Decoders for glTF's EXT_meshopt_compression and KHR_meshopt_compression.

The meshoptimizer package has no wheels, so it would make every install need a C++ compiler.
"""

import numpy as np

from shapeseek.arrays import Array
from shapeseek.compiled import kernel
from shapeseek.errors import ReadError
from shapeseek.formats.files import MAX_FILE_BYTES

# The kernels check their position once a group or triangle; the padding covers what lies between.
_PADDING = 512
_GROUP_BITS = np.array([[0, 2, 4, 8], [0, 1, 2, 4], [1, 2, 4, 8]])


def decode(data: bytes, count: int, stride: int, mode: str, filter_name: str = "NONE") -> bytes:
    """A buffer view's plain bytes. The filters of normals and colours are not undone."""
    if not 0 < stride <= 256 or not 0 <= count * stride <= min(MAX_FILE_BYTES, 2048 * len(data)) or not data:
        raise ReadError("a meshopt buffer has an impossible size")
    padded, version = np.frombuffer(data + bytes(_PADDING), np.uint8), data[0] & 15
    result, whole = np.empty(0), False
    if (
        mode == "ATTRIBUTES"
        and data[0] in {0xA0, 0xA1}
        and stride % 4 == 0
        and len(data) > 1.25 * stride * version + stride * (not version)
    ):
        deltas, whole = _attribute_deltas(padded, len(data), count, stride, version)
        tail = np.frombuffer(data[-(stride + version * stride // 4) :], np.uint8)
        result = _undo_deltas(
            deltas, tail[:stride], tail[stride:] if version else np.zeros(stride // 4, np.uint8)
        )
        if filter_name == "EXPONENTIAL":
            words = result.view("<i4")
            result = np.ldexp((words << 8) >> 8, words >> 24).astype("<f4")
        elif filter_name == "QUATERNION" and stride == 8:
            result = _quaternions(result.view("<i2"))
    elif mode == "TRIANGLES" and data[0] in {0xE0, 0xE1} and count % 3 == 0 and len(data) > count // 3 + 16:
        result, whole = _triangles(padded, len(data), count // 3, version)
    elif mode == "INDICES" and data[0] in {0xD0, 0xD1}:
        result, whole = _indices(padded, len(data), count)
    if not whole or (mode != "ATTRIBUTES" and stride not in {2, 4}):
        raise ReadError("a meshopt buffer is damaged")
    return (result if mode == "ATTRIBUTES" else result.astype(f"<u{stride}")).tobytes()


def _quaternions(packed: Array) -> Array:
    """Each has its three smallest components, and a word with their scale and the largest one's place."""
    small = packed[:, :3] / (np.sqrt(2) * (packed[:, 3:] | 3))
    largest = np.sqrt(np.maximum(1 - (small**2).sum(axis=1), 0))
    order = (np.arange(4) - (packed[:, 3:] & 3)) % 4
    return np.asarray(np.rint(32767 * np.take_along_axis(np.c_[largest, small], order, axis=1)), "<i2")


def _undo_deltas(deltas: Array, first: Array, channels: Array) -> Array:
    """Each four bytes of a vertex hold zigzag differences of bytes or of pairs, or a rotated XOR."""
    for number, channel in enumerate(channels.tolist()):
        columns, kind = slice(4 * number, 4 * number + 4), ("u1", "<u2", "<u4", "<u4")[channel & 3]
        steps, start = np.ascontiguousarray(deltas[:, columns]).view(kind), first[columns].copy().view(kind)
        if channel & 3 < 2:
            values = np.cumsum((steps >> 1) ^ -(steps & 1), axis=0, dtype=kind) + start
        else:
            turn = channel >> 4
            values = np.bitwise_xor.accumulate((steps >> turn) | (steps << (32 - turn) % 32)) ^ start
        deltas[:, columns] = values.view(np.uint8)
    return deltas


@kernel
def _attribute_deltas(data: Array, size: int, count: int, stride: int, version: int) -> tuple[Array, bool]:
    deltas = np.zeros((count + 16, stride), np.uint8)
    block, at = min(8192 // stride & ~15, 256), 1
    for first in range(0, count, block):
        vertices, controls = min(block, count - first), at
        groups = (vertices + 15) // 16
        at += version * stride // 4
        for byte in range(stride):
            if at > size:
                return deltas[:count], False
            control = data[controls + byte // 4] >> 2 * (byte % 4) & 3 if version else 0
            if control == 3:
                for vertex in range(vertices):
                    deltas[first + vertex, byte] = data[at + vertex]
                at += vertices
            if control >= 2:
                continue
            headers, at = at, at + (groups + 3) // 4
            for group in range(groups):
                bits = _GROUP_BITS[version + control, data[headers + group // 4] >> 2 * (group % 4) & 3]
                packed, at = at, at + 2 * bits
                for i in range(16 if bits else 0):
                    shift = i % 8 if bits == 1 else 8 - bits - i * bits % 8
                    value = data[packed + i * bits // 8] >> shift & (1 << bits) - 1
                    if bits < 8 and value == (1 << bits) - 1:  # the largest code says that a byte follows
                        value, at = data[at], at + 1
                    deltas[first + 16 * group + i, byte] = value
    return deltas[:count], at <= size


@kernel
def _varint(data: Array, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 35, 7):
        value, at = value | (int(data[at]) & 127) << shift, at + 1
        if data[at - 1] < 128:
            break
    return value, at


@kernel
def _indices(data: Array, size: int, count: int) -> tuple[Array, bool]:
    indices, last, at = np.zeros(count, np.int64), np.zeros(2, np.int64), 1
    for i in range(count):
        if at > size:
            break
        code, at = _varint(data, at)
        last[code & 1] += (code >> 2) ^ -(code >> 1 & 1)
        indices[i] = last[code & 1]
    return indices, at <= size


@kernel
def _triangles(data: Array, size: int, count: int, version: int) -> tuple[Array, bool]:
    """Each triangle reuses a recent edge or starts afresh; each corner is new, recent or written out."""
    triangles, edges, recent = (
        np.zeros((count, 3), np.int64),
        np.zeros((16, 2), np.int64),
        np.zeros(16, np.int64),
    )
    edge_count, recent_count, unseen, last, at = 0, 0, 0, 0, 1 + count
    sources = np.zeros(3, np.int64)
    for number in range(count):
        if at > size - 16:
            return triangles, False
        code, corners = int(data[1 + number]), triangles[number]
        on_edge = code < 0xF0
        if on_edge:
            edge = (edge_count - 1 - (code >> 4)) & 15
            corners[0], corners[1], sources[2] = edges[edge, 0], edges[edge, 1], code & 15
        else:
            extra = int(data[size - 16 + (code & 15)] if code < 0xFE else data[at])
            at += code >= 0xFE
            unseen = 0 if code >= 0xFE and extra == 0 else unseen
            sources[0], sources[1], sources[2] = 15 if code == 0xFF else 0, extra >> 4, extra & 15
        first, written_from = 2 if on_edge else 0, 13 if on_edge and version else 15
        for corner in range(first, 3):
            source = sources[corner]
            if source == 0:
                corners[corner], unseen = unseen, unseen + 1
            elif source < written_from:
                corners[corner] = recent[(recent_count - on_edge - source) & 15]
            else:
                step = 2 * source - 27
                if source == 15:
                    zigzag, at = _varint(data, at)
                    step = (zigzag >> 1) ^ -(zigzag & 1)
                last += step
                corners[corner] = last
        for corner in range(first, 3):
            if sources[corner] == 0 or sources[corner] >= written_from:
                recent[recent_count & 15], recent_count = corners[corner], recent_count + 1
        for corner in range(int(on_edge), 3):
            edges[edge_count & 15, 0], edges[edge_count & 15, 1] = corners[(corner + 1) % 3], corners[corner]
            edge_count += 1
    return triangles, True
