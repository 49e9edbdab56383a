"""What a file carries besides its bare surface. In doubt it carries something."""

import contextlib
import re
from pathlib import Path

import numpy as np

from shapeseek.errors import ReadError
from shapeseek.formats import Shape, parse_model
from shapeseek.formats.companions import FolderCompanions
from shapeseek.formats.contents import content_of
from shapeseek.formats.kinds import CAD_SUFFIXES

CAD = "CAD surfaces"
BARE_SUFFIXES = frozenset({".stl", ".obj", ".ply", ".off", ".xyz", ".pts"})
"""The formats whose files may carry nothing. Only for these are the bytes looked at."""

_WORD = rb"[ \t]+[^\s#]+"
_LINE = rb"(?:\A|[\r\n])[ \t]*"
_SIGNS = {
    ".obj": {
        rb"(?:usemtl|mtllib|vt)[ \t]|v(?:%s){6}" % _WORD: "colour or texture",
        rb"(?:l|p|curv|surf)[ \t]": "lines or curves",
        rb"f(?:%s){4}" % _WORD: "polygons",
    },
    ".off": {rb"\w+OFF": "colour or normals", rb"[-+.\d]+(?:%s){4}" % _WORD: "colour or polygons"},
    ".xyz": {rb"[^\s#]+(?:[ \t,;]+[^\s,;]+){3}": "colour or normals"},
}
_SIGNS[".pts"] = _SIGNS[".xyz"]
_PLAIN_IN_PLY = {b"x", b"y", b"z", b"vertex_indices", b"vertex_index"}


def cargo_of(suffix: str, data: bytes) -> str:
    """Such as ``colour``; empty for a bare surface."""
    with contextlib.suppress(ReadError):
        data, suffix = content_of(data, suffix)
    if suffix in CAD_SUFFIXES:
        return CAD
    if suffix not in BARE_SUFFIXES:
        return "slicer settings, colour or names" if suffix == ".3mf" else "materials or a scene"
    if suffix == ".stl":
        return _in_stl(data)
    if suffix == ".ply":
        return _in_ply(data)
    for sign, cargo in _SIGNS[suffix].items():
        if re.search(_LINE + b"(?:%s)" % sign, data):
            return cargo
    return (
        "named bodies"
        if suffix == ".obj" and len(set(re.findall(_LINE + rb"[og][ \t]+(\S+)", data))) > 1
        else ""
    )


def _in_stl(data: bytes) -> str:
    """Two bytes after each binary triangle may hold its colour. Some programs fill them with blanks."""
    if b"endfacet" in data[:2000].lower():
        return "named bodies" if data.lower().count(b"endsolid") > 1 else ""
    spare = np.frombuffer(data[84:], np.uint8)[: max(len(data) - 84, 0) // 50 * 50].reshape(-1, 50)[:, 48:]
    return "colour" if b"COLOR=" in data[:80] or (spare.any() and (spare != ord(" ")).any()) else ""


def _in_ply(data: bytes) -> str:
    header = data[: data.find(b"end_header")]
    names = {line.split()[-1] for line in header.splitlines() if line.startswith(b"property")}
    # A mesh's normals follow from its faces, but a cloud's were measured.
    faces = re.search(rb"element face 0*([1-9]\d{0,17})", header)
    derived = {b"nx", b"ny", b"nz"} if faces else set()
    if names - _PLAIN_IN_PLY - derived:
        return "colour or other values"
    return "polygons" if faces and len(_shape_of_ply(data).faces) > int(faces[1]) else ""


def _shape_of_ply(data: bytes) -> Shape:
    return parse_model(data, ".ply", FolderCompanions(Path())).shape  # without colour it opens no file
