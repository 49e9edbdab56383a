"""STEP assemblies whose parts are in other files."""

import re

from shapeseek.errors import ReadError
from shapeseek.formats.companions import Companions

# Every entity through which a STEP file can name another.
_REFERENCE = re.compile(
    rb"(?i)\b(?:DOCUMENT_FILE|APPLIED_EXTERNAL_IDENTIFICATION_ASSIGNMENT|EXTERNAL_SOURCE|DOCUMENT)\s*\([^;]*;"
)
_QUOTED = re.compile(rb"'((?:[^']|'')*)'")
_MOST_FILES = 10_000


def linked_files(data: bytes, companions: Companions, notes: list[str]) -> dict[str, bytes]:
    """A STEP file and those that it refers to, under new names that cannot lead out of one folder."""
    files, names = {"0.stp": data}, dict[bytes, bytes]()

    def renamed(quoted: re.Match[bytes]) -> bytes:
        written = quoted[1].replace(b"\r", b"").replace(b"\n", b"")
        if not written.lower().endswith((b".stp", b".step")):
            return re.sub(rb"[/\\:]", b"_", quoted[0])
        if written not in names:
            names[written] = b"%d.stp" % (len(names) + 1)
            try:
                files[names[written].decode()] = companions[written.decode(errors="replace")]
            except ReadError as error:
                notes.append(str(error))
        return b"'%s'" % names[written]

    done: dict[str, bytes] = {}
    while pending := files.keys() - done.keys():
        if len(files) > _MOST_FILES:
            raise ReadError(f"refers to more than the limit of {_MOST_FILES:,} other files")
        name = min(pending)
        done[name] = _REFERENCE.sub(lambda entity: _QUOTED.sub(renamed, entity[0]), files[name])
    return done
