"""Which file extensions mean what."""

import os
from functools import cache

from shapeseek.extras import is_installed

STEP_SUFFIXES = frozenset({".step", ".stp"})
CAD_SUFFIXES = STEP_SUFFIXES | {".iges", ".igs"}
SHAPE_SUFFIXES = CAD_SUFFIXES | set(
    ".stl .obj .off .ply .xyz .gltf .glb .drc .3mf .fbx .3ds .dae .3dxml .xaml".split()
)
PLATE_SUFFIXES = frozenset({".stl", ".obj", ".ply"})
"""Formats in which people save several bodies without naming them."""
COARSE = "meshed coarsely, after a finer mesh failed"
"""The note on a CAD model that must be read that way."""
LINKING_SUFFIXES = STEP_SUFFIXES | {".gltf", ".glb"}
"""Formats whose geometry may lie in companion files."""
TEXTURED_SUFFIXES = frozenset(".obj .ply .gltf .glb .dae .fbx .3ds".split())
"""Formats whose colour may."""
PICTURE_SUFFIXES = frozenset(".jpg .jpeg .png .webp .bmp .tif .tiff .heic .heif".split())
ARCHIVE_SUFFIXES = frozenset(".zip .zae .7z .tar .tgz .tbz2 .txz .gz .bz2 .xz".split())
_OTHER_MODEL_SUFFIXES = frozenset(
    ".rar .blend .max .c4d .skp .3dm .f3d .sldprt .sldasm .ipt .iam .catpart .prt .x_t .sat .dwg .dxf .ifc"
    " .scad .fcstd .usd .usda .usdc .usdz .amf .x3d .wrl .vrml .ctm .lwo .las .laz .e57 .pcd .vtk .msh"
    " .binvox .vox".split()
)


def suffix_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()


@cache
def readable_suffixes() -> frozenset[str]:
    """The model formats that this installation reads."""
    return SHAPE_SUFFIXES if is_installed("OCP") else SHAPE_SUFFIXES - CAD_SUFFIXES


def is_unsupported(suffix: str) -> bool:
    """Whether such files hold models that cannot be read. They are counted, never lost in silence."""
    return suffix in _OTHER_MODEL_SUFFIXES or (suffix in SHAPE_SUFFIXES and suffix not in readable_suffixes())
