"""Bytes to a shape or a picture. Readers load on first use, to keep start-up quick."""

from pathlib import Path

from shapeseek.errors import ReadError
from shapeseek.formats.companions import Companions, read_bytes
from shapeseek.formats.shape import Paint, Shape, checked

__all__ = [
    "PICTURE_SUFFIXES",
    "SHAPE_SUFFIXES",
    "UNREAD_SUFFIXES",
    "Companions",
    "Paint",
    "Shape",
    "checked",
    "read_shape",
]

SHAPE_SUFFIXES = frozenset({".stl", ".obj", ".off", ".ply", ".gltf", ".glb", ".xyz"})
PICTURE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff"})
UNREAD_SUFFIXES = frozenset(
    ".3mf .step .stp .iges .igs .fbx .3ds .dae .zae .drc .zip .7z .tar .tgz .gz .bz2 .xz .rar .blend .max"
    " .c4d .skp .3dm .f3d .sldprt .sldasm .ipt .iam .catpart .prt .x_t .sat .dwg .dxf .ifc .scad .fcstd"
    " .usd .usda .usdc .usdz .amf .x3d .wrl .vrml .3dxml .ctm .lwo .las .laz .e57 .pcd .vtk .msh".split()
)
"""Files that hold models but cannot be read. They are counted, so that none is lost in silence."""


def read_shape(path: Path, companions: Companions | None = None, colour: bool = False) -> Shape:
    """Read a model file. Colour and texture are read only on request.

    Raises `ReadError` unless the result has finite coordinates and some extent.
    """
    suffix = path.suffix.lower()
    if suffix not in SHAPE_SUFFIXES:
        known = ", ".join(sorted(SHAPE_SUFFIXES))
        raise ReadError(f"{suffix or 'a file with no extension'} is not a model format ({known})")
    data = read_bytes(path)
    if not data:
        raise ReadError("no geometry: the file is empty")
    return checked(_parse(data, suffix, companions or Companions(path.parent), colour))


def _parse(data: bytes, suffix: str, companions: Companions, colour: bool) -> Shape:
    match suffix:
        case ".stl":
            from shapeseek.formats.stl import read_stl

            return read_stl(data)
        case ".off":
            from shapeseek.formats.off import read_off

            return read_off(data, colour)
        case ".obj":
            from shapeseek.formats.obj import read_obj

            return read_obj(data, companions, colour)
        case ".xyz":
            from shapeseek.formats.xyz import read_xyz

            return read_xyz(data)
        case _:
            from shapeseek.formats.scenes import read_scene

            return read_scene(data, suffix[1:], companions, colour)
