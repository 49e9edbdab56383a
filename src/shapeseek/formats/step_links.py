"""STEP assemblies whose parts are in other files."""

import re

from shapeseek.errors import ReadError
from shapeseek.formats.companions import Companions
from shapeseek.formats.contents import content_of
from shapeseek.formats.damage import is_cut_short

# Every entity through which a STEP file can name another.
_REFERENCE = re.compile(
    rb"(?i)\b(?:DOCUMENT_FILE|APPLIED_EXTERNAL_IDENTIFICATION_ASSIGNMENT|EXTERNAL_SOURCE|DOCUMENT)\s*\([^;]*;"
)
_QUOTED = re.compile(rb"'((?:[^']|'')*)'")
_ESCAPE = re.compile(
    r"\\X2\\(?P<utf_16_be>(?:[\dA-Fa-f]{4})+)\\X0\\|\\X4\\(?P<utf_32_be>(?:[\dA-Fa-f]{8})+)\\X0\\"
    r"|\\X\\(?P<latin_1>[\dA-F]{2})|\\S\\(?P<shifted>''|[ -~])|\\PA\\|(?P<doubled>''|\\\\)"
)
_MOST_FILES = 10_000


def linked_files(data: bytes, companions: Companions, notes: list[str]) -> dict[str, bytes]:
    """A STEP file and those that it refers to, under new names that cannot lead out of one folder."""
    files, names = {"0.stp": data}, dict[bytes, bytes]()

    def renamed(quoted: re.Match[bytes]) -> bytes:
        written = quoted[1].replace(b"\r", b"").replace(b"\n", b"")
        if not written.lower().endswith((b".stp", b".step", b".stpz")):
            return re.sub(rb"[/\\:]", b"_", quoted[0])
        if written not in names:
            names[written] = b"%d.stp" % (len(names) + 1)
            if linked := _fetched(
                _ESCAPE.sub(_unescaped, written.decode(errors="replace")), companions, notes
            ):
                files[names[written].decode()] = linked
        return b"'%s'" % names[written]

    done: dict[str, bytes] = {}
    while pending := files.keys() - done.keys():
        if len(files) > _MOST_FILES:
            raise ReadError(f"refers to more than the limit of {_MOST_FILES:,} other files")
        name = min(pending)
        done[name] = _REFERENCE.sub(lambda entity: _QUOTED.sub(renamed, entity[0]), files[name])
    return done


def _fetched(name: str, companions: Companions, notes: list[str]) -> bytes | None:
    try:
        data = companions[name]
    except ReadError as error:
        notes.append(str(error))
        return None
    try:
        data = content_of(data, ".step").data
    except ReadError as error:
        notes.append(f"the companion file {name}: {error}")
        return None
    if is_cut_short(data, ".step"):
        notes.append(f"the companion file {name} is truncated")
    return data


def _unescaped(escape: re.Match[str]) -> str:
    """ISO 10303-21 writes what is not ASCII in hexadecimal, or as the character 128 below it."""
    match escape.lastgroup:
        case None:
            return ""
        case "doubled":
            return escape[0][0]
        case "shifted":
            return chr(ord(escape["shifted"][0]) + 128)
        case encoding:
            return bytes.fromhex(escape[encoding]).decode(encoding, errors="replace")
