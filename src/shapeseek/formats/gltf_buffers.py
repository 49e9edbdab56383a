"""The layers of glTF below its meshes: the container, buffers, buffer views and accessors."""

import base64
import json
import struct
from typing import Any

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import ReadError
from shapeseek.formats.companions import Companions
from shapeseek.formats.damage import GARBLED, was_sent_as_text
from shapeseek.formats.shape import check_size

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5124: "<i4", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Document:
    """A glTF file. Buffers are fetched only when something reads them."""

    def __init__(self, data: bytes, companions: Companions) -> None:
        self._companions, self._embedded = companions, b""
        self._buffers: dict[int, bytes] = {}
        self._decoded: dict[int, bytes] = {}
        if data.startswith(b"glTF"):
            version, size, length = struct.unpack_from("<III", data, 4)
            if size < len(data) and was_sent_as_text(data[20 + length :]):
                raise ReadError(GARBLED)
            if version != 2:
                raise ReadError(f"GLB version {version} is not supported; only version 2 is")
            data, self._embedded = data[20 : 20 + length], data[28 + length :]
        self.json: dict[str, Any] = json.loads(data.rstrip(b"\0"))
        if str(self.json.get("asset", {}).get("version", "2")).startswith("1"):
            raise ReadError("glTF 1 is not supported; only version 2 is")

    def fetch(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2] + "==")
        return self._companions[uri]

    def view(self, number: int) -> bytes | memoryview:
        view = self.json["bufferViews"][number]
        extensions = view.get("extensions", {})
        packed = extensions.get("EXT_meshopt_compression") or extensions.get("KHR_meshopt_compression")
        if not packed:
            return self._slice(view)
        if number not in self._decoded:
            from shapeseek.formats.meshopt import decode

            layout = (
                int(packed["count"]),
                int(packed["byteStride"]),
                packed["mode"],
                packed.get("filter", "NONE"),
            )
            self._decoded[number] = decode(bytes(self._slice(packed)), *layout)
        return self._decoded[number]

    def accessor(self, number: int, decoded: Array | None = None) -> Array:
        """(count, width) values. ``decoded`` stands in for the stored ones, as Draco's do."""
        accessor = self.json["accessors"][number]
        count, width, kind = accessor["count"], _WIDTHS[accessor["type"]], accessor["componentType"]
        check_size(count // 3)
        if decoded is not None:
            values = decoded
        elif "bufferView" in accessor:
            values = self._array(accessor, count, width, kind)
        else:
            values = np.zeros((count, width), _COMPONENTS[kind])
        if sparse := accessor.get("sparse"):
            rows = self._array(sparse["indices"], sparse["count"], 1, sparse["indices"]["componentType"])
            values = values.copy()
            values[rows[:, 0]] = self._array(sparse["values"], sparse["count"], width, kind)
        if accessor.get("normalized") and values.dtype.kind != "f":
            return np.asarray(np.maximum(values / np.iinfo(values.dtype).max, -1))
        return values

    def _array(self, place: dict[str, Any], count: int, width: int, kind: int) -> Array:
        component, data = np.dtype(_COMPONENTS[kind]), self.view(place["bufferView"])
        row = width * component.itemsize
        stride, start = (
            self.json["bufferViews"][place["bufferView"]].get("byteStride") or row,
            place.get("byteOffset", 0),
        )
        if stride < row or start < 0 or start + (count - 1) * stride + row > len(data):
            raise ReadError("an accessor reaches past the end of its buffer")
        return np.ndarray((count, width), component, data, start, (stride, component.itemsize))

    def _slice(self, view: dict[str, Any]) -> memoryview:
        number, start = view["buffer"], view.get("byteOffset", 0)
        if number not in self._buffers:
            uri = self.json["buffers"][number].get("uri")
            self._buffers[number] = self.fetch(uri) if uri else self._embedded
        if start + view["byteLength"] > len(self._buffers[number]):
            raise ReadError("truncated: a buffer is shorter than the file says")
        return memoryview(self._buffers[number])[start : start + view["byteLength"]]
