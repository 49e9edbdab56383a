"""How to tell a file that was cut short or garbled on its way."""

import codecs
import re

from shapeseek.formats.signatures import HEAD_BYTES

CUT_SHORT = "truncated: the file is cut short"
ZERO_TAIL = "truncated: the end of the file holds only zero bytes"
GARBLED = "garbled: a binary file that was copied or saved as text; get it again"
ZIP_END_BYTES = 2**16 + 22
"""A zip's last record, with the longest comment."""

_LONGEST_PADDING = 16
_FBX_END = bytes.fromhex("f85a8c6adef5d97eece90ce3758f290b")
_IGES_END = re.compile(rb"T *\d+[\s\0\x1a]*\Z")
_DECIMALS = re.compile(rb"(\.\d*|)\s*$")
_XML_ROOT = re.compile(rb"<([A-Za-z][\w:.]*)")


def why_blank(head: bytes) -> str:
    """Empty unless these bytes are."""
    if not head:
        return "the file is empty"
    if not head.lstrip(b"\0"):
        return "the file holds only zero bytes, as after a failed copy"
    return ""


def ends_inside_a_line(data: bytes) -> bool:
    return data[-64:].rstrip(b" \t\0\x1a")[-1:] not in b"\r\n"


def ends_in_zeros(data: bytes) -> bool:
    """As a download does whose room was set aside and never filled."""
    return data.endswith(bytes(_LONGEST_PADDING))


def lacks_decimals(data: bytes) -> bool:
    """Whether the last number has fewer than the lines before it all have."""
    *before, last = (len(_DECIMALS.findall(line)[0]) for line in data[-HEAD_BYTES:].splitlines()[-50:])
    return len(before) >= 20 and len(set(before)) == 1 and last < before[0]


def whole_lines(data: bytes) -> bytes:
    return data[: max(data.rfind(b"\n"), data.rfind(b"\r")) + 1]


def is_cut_short(data: bytes, suffix: str) -> bool:
    """For the formats that state their length or mark their end."""
    if data.startswith(b"glTF"):
        return len(data) < max(int.from_bytes(data[8:12], "little"), 20)
    if data.startswith(b"PK\3\4"):
        return lacks_zip_end(data)
    match suffix:
        case ".step":
            has_end = data.rfind(b"END-ISO-10303") >= 0 or b"end-iso-10303" in data[-HEAD_BYTES:].lower()
            return b"ISO-10303" in data[:HEAD_BYTES] and not has_end
        case ".igs":
            return data[72:73] == b"S" and not _IGES_END.search(data[-HEAD_BYTES:])
        case ".3ds":
            return data.startswith(b"MM") and len(data) < int.from_bytes(data[2:6], "little")
        case ".fbx" if data.startswith(b"Kaydara"):
            return _FBX_END not in data[-HEAD_BYTES:]
        case ".fbx":
            return data.count(b"{") > data.count(b"}") or (b"FBX" in data and b"Connections" not in data)
        case ".gltf" | ".glb":
            return data.count(b"{") > data.count(b"}")
        case ".dae" | ".xaml":
            root = _XML_ROOT.search(re.sub(rb"(?s)<!--.*?-->", b"", data[:HEAD_BYTES]))
            return root is not None and b"</%s>" % root[1] not in data[-HEAD_BYTES:]
    return False


def lacks_zip_end(tail: bytes) -> bool:
    """A zip that is stored inside a cut one has an end too, but more than its comment follows that."""
    at = tail.rfind(b"PK\5\6", -ZIP_END_BYTES)
    return at < 0 or at + 22 + int.from_bytes(tail[at + 20 : at + 22], "little") != len(tail)


def was_sent_as_text(data: bytes) -> bool:
    """Whether binary data has had its line ends changed, or has been encoded as UTF-8.

    A few bytes can look so by chance, so this explains a wrong length or a failure, and proves none.
    """
    sample = data.rstrip(b"\0\r\n")[: 2**20]
    if b"\0" not in sample or sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return False
    if 0 < sample.count(b"\n") == sample.count(b"\r\n"):
        return True
    # The sample may end inside a character.
    return not sample.isascii() and len(sample.decode(errors="ignore").encode()) == len(
        sample.rstrip(bytes(range(0xC0, 0x100)))
    )
