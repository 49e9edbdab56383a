"""Copy the useful members of a 7z, a tar or one compressed file into a plain zip.

Those kinds cannot be read in any order, and a zip can. No member's name ever becomes a path on disk.
"""

import bz2
import copy
import gzip
import lzma
import posixpath
import shutil
import tarfile
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

from shapeseek.errors import ReadError
from shapeseek.formats.files import CHUNK, MAX_FILE_BYTES
from shapeseek.sources.allowance import Allowance
from shapeseek.sources.members import clean_name

_SINGLE_FILE: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}


def kind_to_repack(path: str) -> str | None:
    """None for what should be a zip. An archive's first bytes say what it is, not its name."""
    with open(path, "rb") as file:
        magic = file.read(6)
    if magic == b"7z\xbc\xaf\x27\x1c":
        return "7z"
    if not magic.startswith(b"PK") and any(magic) and tarfile.is_tarfile(path):
        return "tar"
    return "single" if magic[:2] in _SINGLE_FILE else None


def repack(
    path: str, name: str, kind: str, into: IO[bytes], allowance: Allowance, is_wanted: Callable[[str], bool]
) -> None:
    # The warnings are of names that occur twice.
    with zipfile.ZipFile(into, "w") as repacked, warnings.catch_warnings(action="ignore"):
        repacker = _Repacker(path, repacked, allowance, is_wanted)
        if kind == "7z":
            repacker.from_7z()
        elif kind == "tar":
            repacker.from_tar()
        else:
            repacker.from_single(clean_name(posixpath.splitext(name)[0]))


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
            for file in sorted(waiting, key=lambda file: file.offset):
                first, *others = waiting[file]
                entry = self._copy(archive, file, first)
                for name in others:
                    self._link(entry, name)

    def from_single(self, name: str) -> None:
        """One compressed file, such as ``part.stl.gz``. It does not declare its size."""
        if not self.allowance.admit(name, 0):
            return
        with open(self.path, "rb") as file:
            opener = _SINGLE_FILE[file.read(2)]
        with opener(self.path) as stream, self._new_member(name, stored_as=".") as member:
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
