"""Saving the files of a multipart form or a zip into a folder, one open at a time."""

import os
from collections.abc import AsyncIterator
from typing import IO

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from shapeseek.describe.originals import usable_name
from shapeseek.errors import ReadError, UsageError
from shapeseek.sources.members import (
    Container,
    chunks_of,
    clean_name,
    entries_in,
    is_out_of_room,
    is_the_archives_fault,
)
from shapeseek.web.intake import MAX_UPLOAD_BYTES

MAX_FILES = 2000
MAX_FOLDERS_DEEP = 50


async def saved_form(content_type: str, chunks: AsyncIterator[bytes], folder: str) -> list[str]:
    """The paths of its files in the folder, less the litter that macOS leaves beside files."""
    saver, boundary = _Saver(folder), parse_options_header(content_type)[1].get(b"boundary")
    try:
        parser = MultipartParser(
            boundary or b"",
            {
                "on_header_value": saver.add_to_header,
                "on_header_end": saver.end_header,
                "on_part_data": saver.write,
                "on_part_end": saver.close,
                "on_end": saver.end,
            },
        )
        async for chunk in chunks:
            parser.write(chunk)
    except FormParserError:
        pass
    finally:
        saver.close()
    if not saver.has_ended:
        raise UsageError("The form is damaged or cut short.")
    return saver.paths


def unzipped(archive: str, folder: str) -> list[str]:
    """As `saved_form`."""
    saver = _Saver(folder)
    try:
        entries = entries_in(Container.at(archive))
        if sum(entry.size for entry in entries) > MAX_UPLOAD_BYTES:
            raise UsageError(f"An upload may unpack to at most {MAX_UPLOAD_BYTES // 2**20} MiB.")
        for entry in entries:
            saver.open(entry.name)
            for chunk in chunks_of(entry, entry.size):
                saver.write(chunk, 0, len(chunk))
    except Exception as error:
        if is_the_archives_fault(error):
            raise ReadError(f"not a readable archive: {error}") from error
        raise
    finally:
        saver.close()
    return saver.paths


class _Saver:
    def __init__(self, folder: str) -> None:
        self._folder, self._header, self._parts = folder, b"", 0
        self._file: IO[bytes] | None = None
        self.paths, self.has_ended = list[str](), False

    def add_to_header(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def end_header(self) -> None:
        (kind, options), self._header = parse_options_header(self._header), b""
        if kind != b"form-data":
            return
        self.open(options.get(b"filename", b"").decode(errors="replace"))

    def write(self, data: bytes, start: int, end: int) -> None:
        if self._file:
            self._file.write(data[start:end])

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file = None

    def end(self) -> None:
        self.has_ended = True

    def open(self, name: str) -> None:
        self.close()
        self._parts += 1
        if self._parts > MAX_FILES:
            raise UsageError(f"An upload may have at most {MAX_FILES:,} files.")
        names = [usable_name(each) for each in clean_name(name).split("/")]
        if not names[-1] or names[-1].startswith("._") or "__MACOSX" in names:
            return
        if len(names) > MAX_FOLDERS_DEEP + 1:
            raise UsageError(f"An uploaded file may lie at most {MAX_FOLDERS_DEEP} folders deep.")
        path = os.path.join(self._folder, *names)
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            self._file = open(path, "xb")  # noqa: SIM115
        except FileExistsError:
            raise UsageError(f"Two of the files are named {name}.") from None
        except (OSError, ValueError) as error:
            if is_out_of_room(error):
                raise
            raise UsageError(f"{name!r:.80} cannot be a file's name.") from None
        self.paths.append(path)
