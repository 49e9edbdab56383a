"""Opening the user's files. What the system refuses is trouble of the moment, not a flaw of the file."""

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import IO

from shapeseek.errors import ReadError, Unreachable
from shapeseek.paths import PathLike

MAX_FILE_BYTES = 2**31
CHUNK = 2**20
CHANGED = "it changed while it was being read"


@contextlib.contextmanager
def open_file(path: PathLike) -> Iterator[IO[bytes]]:
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):  # opening a pipe would wait for ever
            raise Unreachable("not an ordinary file")
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        raise Unreachable(error.strerror or str(error)) from error


def read_file(path: PathLike) -> tuple[bytes, os.stat_result]:
    """A whole file, within the size limit, and its status just before it was read."""
    with open_file(path) as file:
        status = os.fstat(file.fileno())
        if status.st_size > MAX_FILE_BYTES:
            raise ReadError(f"larger than the limit of {MAX_FILE_BYTES // 2**30} GiB")
        return file.read(), status


def joined(chunks: Iterable[bytes]) -> bytes:
    """In half the memory that `bytes.join` takes."""
    data = BytesIO()
    data.writelines(chunks)
    return data.getvalue()
