"""What a file is, by its first bytes and whatever its name."""

import re
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

HEAD_BYTES = 4096
STL_HEADER, STL_RECORD = 84, 50


class Family(Enum):
    MODEL = auto()
    PICTURE = auto()
    ARCHIVE = auto()
    OTHER = auto()


class Kind(NamedTuple):
    name: str
    family: Family = Family.OTHER
    suffix: str = ""
    advice: str = ""

    def instead_of(self, wanted: str) -> str:
        advice = self.advice or (self.suffix and f"rename it to {self.suffix}")
        return f"{self.name}, not {wanted}" + f"; {advice}" * bool(advice)


STL = Kind("an STL file", Family.MODEL, ".stl")
ZIP = Kind("a zip archive", Family.ARCHIVE, ".zip")
GZIP = Kind("a gzip archive", Family.ARCHIVE, ".gz")
_AGAIN = "download it again"
_TEXT = rb"(?:\xef\xbb\xbf)?\s*+"
_XML = _TEXT + rb"(?:<\?.*?\?>\s*+|<!--.*?-->\s*+)*+"
_SIGNATURES = {
    rb"glTF": Kind("a GLB file", Family.MODEL, ".glb"),
    rb"DRACO[\x01\x02]": Kind("a Draco file", Family.MODEL, ".drc"),
    rb"Kaydara FBX Binary|" + _TEXT + rb"; FBX \d": Kind("an FBX file", Family.MODEL, ".fbx"),
    rb"MM....(?:\x02\0\n\0\0\0|==)": Kind("a 3DS file", Family.MODEL, ".3ds"),
    rb"PK(?:\x03\x04|\x05\x06)": ZIP,
    rb"\x1f\x8b\x08": GZIP,
    rb"7z\xbc\xaf\x27\x1c": Kind("a 7z archive", Family.ARCHIVE, ".7z"),
    rb"BZh\d1AY&SY": Kind("a bzip2 archive", Family.ARCHIVE, ".bz2"),
    rb"\xfd7zXZ\0": Kind("an xz archive", Family.ARCHIVE, ".xz"),
    rb"\x28\xb5\x2f\xfd": Kind("a Zstandard archive", Family.ARCHIVE, ".zst"),
    rb".{257}ustar[\0 ]": Kind("a tar archive", Family.ARCHIVE, ".tar"),
    rb"Rar!\x1a\x07": Kind("a RAR archive", advice="unpack it first"),
    rb"\x89PNG": Kind("a PNG picture", Family.PICTURE, ".png"),
    rb"\xff\xd8\xff": Kind("a JPEG picture", Family.PICTURE, ".jpg"),
    rb"GIF8[79]a": Kind("a GIF picture", Family.PICTURE, ".gif"),
    rb"RIFF....WEBP": Kind("a WebP picture", Family.PICTURE, ".webp"),
    rb"II\*\0|MM\0\*": Kind("a TIFF picture", Family.PICTURE, ".tif"),
    rb"BM....\0{4}..\0\0[\x0c-\x7c]\0{3}": Kind("a BMP picture", Family.PICTURE, ".bmp"),
    rb"....ftypavi[fs]": Kind("an AVIF picture", Family.PICTURE, ".avif"),
    rb"....ftyp(?:hei|hev|mif1)": Kind("a HEIC picture", Family.PICTURE, ".heic"),
    rb"%PDF-": Kind("a PDF document"),
    rb"BLENDER(?:[-_][vV]|\d\d-)": Kind("a Blender file"),
    rb"3D Geometry File Format": Kind("a Rhino file"),
    rb"PXR-USDC|#usda ": Kind("a USD file"),
    rb"AC10\d\d\0": Kind("a DWG drawing"),
    rb"\xd0\xcf\x11\xe0": Kind("an OLE document, such as a SolidWorks or Inventor file"),
    rb"\0\x05\x16\x07": Kind("a macOS side file"),
    rb"book\0{4}mark|L\0\0\0\x01\x14\x02\0|XSym\n|IntxLNK\x01|\[InternetShortcut\]": Kind("a shortcut"),
    rb"version https://git-lfs": Kind("a Git LFS pointer", advice="run `git lfs pull`"),
    rb"(?:/|(?:\.\./)*\.git/)annex/objects/": Kind("a git-annex pointer", advice="run `git annex get`"),
    _XML + rb"(?i:<(?:!doctype\s+html|html|head|body|script|meta|title|div|h1)[\s>])": Kind(
        "a web page", advice=_AGAIN
    ),
    _XML + rb"<Error>|" + _TEXT + rb'\{\s*"(?:errors?|message|detail)"|40\d:? (?:Not Found|Forbidden)': Kind(
        "a server's error message", advice=_AGAIN
    ),
    _XML + rb"<COLLADA\s": Kind("a Collada file", Family.MODEL, ".dae"),
    _XML + rb"<amf[\s>]": Kind("an AMF file"),
    _XML + rb"<(?:!DOCTYPE )?X3D|#VRML ": Kind("an X3D or VRML file"),
    _XML + rb"<(?:!DOCTYPE )?svg": Kind("an SVG drawing"),
    _TEXT + rb"ISO-10303-21.*FILE_SCHEMA\s*\(\s*\(\s*'IFC": Kind("an IFC file"),
    _TEXT + rb"ISO-10303-21\s*;": Kind("a STEP file", Family.MODEL, ".step"),
    rb"[^\r\n\0]{72}S[ 0]{6}1[\r\n]": Kind("an IGES file", Family.MODEL, ".igs"),
    _TEXT + rb"ply\s+(?:format|comment)\s": Kind("a PLY file", Family.MODEL, ".ply"),
    _TEXT + rb"C?N?OFF\s*+(?:#[^\n]*+\s*+)*+\d+\s+\d+\s": Kind("an OFF file", Family.MODEL, ".off"),
    _TEXT + rb"(?i:solid.*?\sfacet\s+normal\s.*?\sloop\s+vertex\s)": STL,
    _TEXT + rb'\{.*"(?:asset|accessors|buffers|bufferViews|extensionsUsed|meshes|nodes)"\s*:': Kind(
        "a glTF file", Family.MODEL, ".gltf"
    ),
    _TEXT + rb"(?:(?:#|mtllib |usemtl |(?:[ogs]|v[nt])\s)[^\n\0]*+\s*+)*+v(?:[ \t]+[-+.\deE]+){3}": Kind(
        "an OBJ file", Family.MODEL, ".obj"
    ),
    rb";\s*(?:FLAVOR:|[Gg]enerated (?:by|with) \w*(?:Slic|Cura)|HEADER_BLOCK_START)|GCDE": Kind("G-code"),
}
_KINDS = list(_SIGNATURES.values())


@cache
def _any_signature() -> re.Pattern[bytes]:
    return re.compile(b"|".join(b"(%s)" % pattern for pattern in _SIGNATURES), re.DOTALL)


def kind_of(head: bytes, size: int) -> Kind | None:
    """From a file's first `HEAD_BYTES`, or more, and its whole size."""
    if stl_count(head) and is_whole_binary_stl(head, size):  # its header may hold anything
        return STL
    match = _any_signature().match(head, 0, HEAD_BYTES)
    return _KINDS[match.lastindex - 1] if match and match.lastindex else None


def stl_count(head: bytes) -> int:
    """The triangles that a binary STL's header claims."""
    return int.from_bytes(head[80:STL_HEADER], "little")


def is_whole_binary_stl(head: bytes, size: int) -> bool:
    return size == STL_HEADER + stl_count(head) * STL_RECORD
