"""Copy the useful members of a 7z, a tar or one compressed file into a plain zip.

Those kinds cannot be read in any order, and a zip can. A model that only has an archive's name becomes its
own one member. No member's name ever becomes a path on disk.
"""

import bz2
import contextlib
import copy
import gzip
import lzma
import os
import posixpath
import shutil
import tarfile
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from compression import zstd
from dataclasses import dataclass
from typing import IO, Any

from shapeseek.errors import ReadError
from shapeseek.formats.contents import is_3mf
from shapeseek.formats.damage import (
    CUT_SHORT,
    GARBLED,
    ZIP_END_BYTES,
    lacks_zip_end,
    was_sent_as_text,
    why_blank,
)
from shapeseek.formats.files import CHUNK, MAX_FILE_BYTES
from shapeseek.formats.kinds import ARCHIVE_SUFFIXES, SHAPE_SUFFIXES, suffix_of
from shapeseek.formats.signatures import HEAD_BYTES, Family, kind_of
from shapeseek.sources.allowance import Allowance
from shapeseek.sources.members import clean_name

_SINGLE_FILE: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"BZ": bz2.open,
    b"\xfd7": lzma.open,
    b"(\xb5": zstd.open,
}


def kind_to_repack(path: str) -> str | None:
    """``7z``, ``tar``, ``single`` or a model's suffix; None for what should be a zip.

    An archive's bytes say what it is, not its name. Raises `ReadError` if they are something else.
    """
    with open(path, "rb") as file:
        head, size = file.read(HEAD_BYTES), file.seek(0, os.SEEK_END)
        file.seek(max(size - ZIP_END_BYTES, 0))
        tail = file.read()
    if head.startswith(b"7z\xbc\xaf\x27\x1c"):
        directory_at, directory_size = (int.from_bytes(head[at : at + 8], "little") for at in (12, 20))
        if size < 32 + directory_at + directory_size:
            raise ReadError(CUT_SHORT)
        return "7z"
    with _naming_a_cut():
        if not head.startswith(b"PK") and any(head[:6]) and tarfile.is_tarfile(path):
            return "tar"
    if head[:2] in _SINGLE_FILE:
        return "single"
    if head.startswith(b"PK\3\4") and lacks_zip_end(tail) and not _begins_with_its_zip(path):
        raise ReadError(CUT_SHORT)
    if zipfile.is_zipfile(path):
        if head.startswith(b"PK") and was_sent_as_text(tail) and not _begins_with_its_zip(path):
            raise ReadError(GARBLED)
        return ".3mf" if b".model" in tail and _is_only_a_3mf(path) else None
    kind = kind_of(head, size)
    if kind and kind.family == Family.MODEL:
        return kind.suffix
    if kind and kind.family != Family.ARCHIVE:
        raise ReadError(kind.instead_of("a readable archive"))
    if blank := why_blank(head + tail):
        raise ReadError(blank)
    return None


def _begins_with_its_zip(path: str) -> bool:
    """Whether the directory at its end is the file's own, and not that of a zip stored in it."""
    try:
        with zipfile.ZipFile(path) as archive:
            return any(entry.header_offset == 0 for entry in archive.infolist())
    except zipfile.BadZipFile:
        return False


def _is_only_a_3mf(path: str) -> bool:
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
    return is_3mf(names) and (SHAPE_SUFFIXES | ARCHIVE_SUFFIXES).isdisjoint(map(suffix_of, names))


@contextlib.contextmanager
def _naming_a_cut() -> Iterator[None]:
    try:
        yield
    except (EOFError, tarfile.ReadError) as error:
        if isinstance(error, EOFError) or "unexpected end" in str(error):
            raise ReadError(CUT_SHORT) from error
        raise


def repack(
    path: str, name: str, kind: str, into: IO[bytes], allowance: Allowance, is_wanted: Callable[[str], bool]
) -> None:
    stem = clean_name(posixpath.splitext(name)[0])
    # The warnings are of names that occur twice.
    with zipfile.ZipFile(into, "w") as repacked, warnings.catch_warnings(action="ignore"), _naming_a_cut():
        repacker = _Repacker(path, repacked, allowance, is_wanted)
        if kind == "7z":
            repacker.from_7z()
        elif kind == "tar":
            repacker.from_tar()
        elif kind == "single":
            repacker.from_single(stem)
        else:
            repacker.from_single(stem if suffix_of(stem) in SHAPE_SUFFIXES else stem + kind)


@dataclass
class _Repacker:
    path: str
    repacked: zipfile.ZipFile
    allowance: Allowance
    is_wanted: Callable[[str], bool]

    def from_tar(self) -> None:
        """Hard links cost no bytes. A second pass fetches those whose file was of no use by its own name."""
        files: dict[str, tarfile.TarInfo] = {}
        copied: dict[tarfile.TarInfo, zipfile.ZipInfo] = {}
        waiting: dict[tarfile.TarInfo, list[str]] = defaultdict(list)
        with tarfile.open(self.path) as archive:
            for member in archive:
                name = clean_name(member.name)
                file = files.get(clean_name(member.linkname)) if member.islnk() else member
                if file and file.isfile():
                    files[name] = file
                if not (file and file.isfile() and self.allowance.admit(name, file.size)):
                    self.allowance.spend(member.size)  # passing over it takes as long as unpacking it
                elif not self.is_wanted(name):
                    continue
                elif file is member:
                    copied[file] = self._copy(archive, file, name)
                elif file in copied:
                    self._link(copied[file], name)
                else:
                    waiting[file].append(name)
            # `tarfile` takes half a header for the end.
            if archive.fileobj and 0 < archive.fileobj.tell() - archive.offset < tarfile.BLOCKSIZE:
                raise ReadError(CUT_SHORT)
            for file in sorted(waiting, key=lambda file: file.offset):
                first, *others = waiting[file]
                entry = self._copy(archive, file, first)
                for name in others:
                    self._link(entry, name)

    def from_single(self, name: str) -> None:
        """One file, such as ``part.stl.gz``, compressed or not. It does not declare its size."""
        if not self.allowance.admit(name, 0):
            return
        with open(self.path, "rb") as file:
            opener = _SINGLE_FILE.get(file.read(2), open)
        with opener(self.path, "rb") as stream, self._new_member(name, stored_as=".") as member:
            while chunk := stream.read(CHUNK):
                self.allowance.spend(len(chunk))
                if stream.tell() > MAX_FILE_BYTES:
                    raise ReadError(f"unpacks to more than the limit of {MAX_FILE_BYTES // 2**30} GiB")
                member.write(chunk)

    def from_7z(self) -> None:
        import py7zr
        from py7zr.io import NullIO, WriterFactory

        writing: list[IO[bytes]] = []
        new_member = self._new_member

        class Member(NullIO):
            def write(self, data: bytes | bytearray) -> int:
                return writing[-1].write(data)

        class Members(WriterFactory):
            def create(self, filename: str) -> Member:
                if writing:
                    writing.pop().close()
                writing.append(new_member(clean_name(filename)))
                return Member()

        # Given an open file, py7zr unpacks one member after another, not several at once.
        try:
            with open(self.path, "rb") as opened, py7zr.SevenZipFile(opened) as archive:
                if archive.needs_password():
                    raise ReadError("protected by a password")
                files = [(each, clean_name(each.filename)) for each in archive.list() if each.is_file]
                wanted = [
                    each.filename
                    for each, name in files
                    if self.allowance.admit(name, each.uncompressed) and self.is_wanted(name)
                ]
                archive.extract(targets=wanted, factory=Members())
        except py7zr.PasswordRequired:
            raise ReadError("protected by a password") from None
        finally:
            for member in writing:
                member.close()

    def _new_member(self, name: str, stored_as: str = "") -> IO[bytes]:
        entry = zipfile.ZipInfo(name)
        entry.comment = stored_as.encode()
        return self.repacked.open(entry, "w", force_zip64=True)

    def _copy(self, archive: tarfile.TarFile, file: tarfile.TarInfo, name: str) -> zipfile.ZipInfo:
        stream = archive.extractfile(file)
        assert stream
        with self._new_member(name, stored_as=str(file.offset)) as member:
            shutil.copyfileobj(stream, member, CHUNK)
        return self.repacked.infolist()[-1]

    def _link(self, entry: zipfile.ZipInfo, name: str) -> None:
        """One more line in the zip's directory, which points at bytes that are there already."""
        link = copy.copy(entry)
        link.filename = name
        self.repacked.filelist.append(link)
