"""Which file extensions mean what."""

import os
import re
from functools import cache

from shapeseek.extras import is_installed

STEP_SUFFIXES = frozenset({".step", ".stp", ".stpz"})
CAD_SUFFIXES = STEP_SUFFIXES | {".iges", ".igs"}
SHAPE_SUFFIXES = CAD_SUFFIXES | set(
    ".stl .obj .off .ply .xyz .pts .gltf .glb .drc .3mf .fbx .3ds .dae .3dxml .xaml".split()
)
COARSE = "meshed coarsely, after a finer mesh failed"
"""The note on a CAD model that must be read that way."""
LINKING_SUFFIXES = STEP_SUFFIXES | {".gltf", ".glb"}
"""Formats whose geometry may lie in companion files."""
TEXTURED_SUFFIXES = frozenset(".obj .ply .gltf .glb .dae .fbx .3ds".split())
"""Formats whose colour may."""
PICTURE_SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .pjpeg .pjp .png .gif .webp .avif .bmp .tif .tiff .heic .heif .hif".split()
)
PACKED_SCENE_SUFFIXES = frozenset({".zae", ".kmz"})
"""Archives that are made to hold one model, and so can be a query."""
ARCHIVE_SUFFIXES = PACKED_SCENE_SUFFIXES | set(
    ".zip .7z .tar .tgz .tbz .tbz2 .txz .tzst .gz .bz2 .xz .zst".split()
)
_UNREAD = {
    "archives": (".rar .zipx .lz4 .lzh .arj .sit .sitx .unitypackage"),
    "modellers": (
        ".blend .max .c4d .skp .3dm .ma .mb .lwo .lws .lxo .ztl .zpr .zbr .spp .hip .hiplc .hipnc .nom"
        " .wings .mqo .bbmodel .mix .3b .duf .pmx .pmd .vox .qb"
    ),
    "scenes": (
        ".usd .usda .usdc .usdz .abc .amf .x3d .x3db .x3dv .x3dz .wrl .wrz .vrml .vrm .u3d .prc .ctm .md2"
        " .md3 .md5mesh .ms3d .b3d .smd .iqm .b3dm .i3dm .osgb .uasset .reality"
    ),
    "CAD": (
        ".f3d .f3z .sldprt .sldasm .slddrw .ipt .iam .catpart .catproduct .cgr .prt .asm .par .psm .x_t"
        " .x_b .xmt_txt .sat .sab .jt .brep .brp .stpx .stpxz .dwg .dxf .dwf .dgn .ifc .ifczip .rvt .rfa"
        " .nwd .pln .scad .fcstd .slvs .shapr .123dx .rsdoc .rsdocx .scdoc .plasticity .gh .easm .eprt .lxf"
        " .ldr .mpd"
    ),
    "slicers": (
        ".lys .lyt .chitubox .cfgx .ctb .cbddlp .photon .photons .pws .pw0 .pwmo .pwms .pwmx .pwma .pwmb"
        " .pm3 .pm3m .pm5 .pm5s .pwsz .goo .prz .sl1 .sl1s .cxdlp .form .fabbproject .factory .idea .cxprj"
        " .fpp .thing .makerbot .ufp .gcode .bgcode .gco .gx .x3g"
    ),
    "scans": (
        ".las .laz .e57 .pcd .ptx .rcp .rcs .fls .splat .ksplat .spz .sog .vtk .vtp .vtu .msh .binvox .vdb"
    ),
}
_UNREAD_SUFFIXES = frozenset(" ".join(_UNREAD.values()).split())
_VOLUME = re.compile(r"\.(?:7z|zip|rar|tar|gz)\.\d{3}|\.[rz]\d\d")
_CREO_SUFFIXES = {".prt", ".asm"}


def suffix_of(path: str) -> str:
    """In lower case. A split archive's is such as ``.7z.001``, and Creo's ``gear.prt.3`` has ``.prt``."""
    stem, suffix = os.path.splitext(path)
    if suffix[1:].isdigit():
        before = os.path.splitext(stem)[1].lower()
        if before in _CREO_SUFFIXES:
            return before
        if _VOLUME.fullmatch(before + suffix):
            return before + suffix
    return suffix.lower()


@cache
def readable_suffixes() -> frozenset[str]:
    """The model formats that this installation reads."""
    return SHAPE_SUFFIXES if is_installed("OCP") else SHAPE_SUFFIXES - CAD_SUFFIXES


def is_unsupported(suffix: str) -> bool:
    """Whether such files hold models that cannot be read. They are counted, never lost in silence."""
    if suffix in SHAPE_SUFFIXES:
        return suffix not in readable_suffixes()
    return suffix in _UNREAD_SUFFIXES or _VOLUME.fullmatch(suffix) is not None
