"""One entry of a zip file: its name, and its bytes within the limits, Deflate64 included."""

import lzma
import struct
import zipfile
import zlib
from collections.abc import Iterator
from compression import zstd
from typing import IO

from shapeseek.errors import ReadError
from shapeseek.formats.files import CHUNK, MAX_FILE_BYTES

MAX_ENTRY_RATIO = 500
UNPACKING_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    struct.error,
    EOFError,
    OSError,
    ValueError,
    OverflowError,
    NotImplementedError,
)
"""What damaged packed data raises."""
_RATIO_APPLIES_ABOVE = 2**26
_DEFLATE64 = 9
_UTF8_FLAG = 0x800
_READABLE = {
    zipfile.ZIP_STORED,
    zipfile.ZIP_DEFLATED,
    zipfile.ZIP_BZIP2,
    zipfile.ZIP_LZMA,
    zipfile.ZIP_ZSTANDARD,
    _DEFLATE64,
}


def name_of(entry: zipfile.ZipInfo) -> str:
    """macOS and many libraries write UTF-8 without the flag that says so."""
    return entry.filename if entry.flag_bits & _UTF8_FLAG else as_utf8(entry.filename)


def as_utf8(name: str) -> str:
    """A name that `zipfile` took for code page 437, if its bytes are UTF-8. Any other is left as it is."""
    try:
        return name.encode("cp437").decode()
    except UnicodeError:
        return name


def check_unpacked_size(size: int, packed_size: int, limit: int) -> None:
    if size > limit:
        raise ReadError(f"unpacks to more than the limit of {limit / 2**30:.3g} GiB")
    if size > max(_RATIO_APPLIES_ABOVE, MAX_ENTRY_RATIO * packed_size):
        raise ReadError(f"unpacks to more than the limit of {MAX_ENTRY_RATIO} times its packed size")


def entry_chunks(file: IO[bytes], entry: zipfile.ZipInfo, limit: int = MAX_FILE_BYTES) -> Iterator[bytes]:
    """An entry's bytes, never more than it declares. The zip's directory is not read, however long."""
    if entry.flag_bits & 1:
        raise ReadError("protected by a password")
    if entry.compress_type not in _READABLE:
        method = zipfile.compressor_names.get(entry.compress_type, entry.compress_type)  # type: ignore[attr-defined]
        raise ReadError(f"compressed with a zip method that cannot be read: {method}")
    check_unpacked_size(entry.file_size, entry.compress_size, limit)
    file.seek(max(entry.header_offset, 0))
    header = file.read(30)
    if len(header) < 30 or not header.startswith(b"PK\3\4"):
        raise zipfile.BadZipFile("its header is missing")
    file.seek(sum(struct.unpack("<HH", header[26:])), 1)  # past the name and the extra field
    if entry.compress_type == _DEFLATE64:
        yield from _inflate64(file, entry)
        return
    with zipfile.ZipExtFile(file, "r", entry) as stream:
        while chunk := stream.read(CHUNK):
            yield chunk


def _inflate64(file: IO[bytes], entry: zipfile.ZipInfo) -> Iterator[bytes]:
    """Windows uses Deflate64 for large zips, and `zipfile` cannot read it."""
    import inflate64

    inflater, size, checksum = inflate64.Inflater(), 0, 0
    for start in range(0, entry.compress_size, 4096):
        chunk = inflater.inflate(file.read(min(4096, entry.compress_size - start)))
        size, checksum = size + len(chunk), zlib.crc32(chunk, checksum)
        if size > entry.file_size:
            break
        yield chunk
    if size != entry.file_size or checksum != entry.CRC:
        raise ReadError("the Deflate64 data is damaged")
