"""Reading one entry of a zip file within the limits, Deflate64 included."""

import struct
import zipfile
import zlib
from io import BytesIO
from typing import IO

from shapeseek.errors import ReadError
from shapeseek.formats.companions import MAX_FILE_BYTES

MAX_ENTRY_RATIO = 500
_RATIO_APPLIES_ABOVE = 2**26
_DEFLATE64 = 9
_READABLE = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA, _DEFLATE64}


def open_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, limit: int = MAX_FILE_BYTES) -> IO[bytes]:
    """The entry as a stream, which never gives more bytes than the entry declares."""
    if entry.flag_bits & 1:
        raise ReadError("protected by a password")
    if entry.compress_type not in _READABLE:
        method = zipfile.compressor_names.get(entry.compress_type, entry.compress_type)  # type: ignore[attr-defined]
        raise ReadError(f"compressed with a zip method that cannot be read: {method}")
    if entry.file_size > limit:
        raise ReadError(f"unpacks to more than the limit of {limit / 2**30:.3g} GiB")
    if entry.file_size > max(_RATIO_APPLIES_ABOVE, MAX_ENTRY_RATIO * entry.compress_size):
        raise ReadError(f"unpacks to more than the limit of {MAX_ENTRY_RATIO} times its packed size")
    return _inflate64(archive, entry) if entry.compress_type == _DEFLATE64 else archive.open(entry)


def _inflate64(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    """Windows uses Deflate64 for large zips, and `zipfile` cannot read it."""
    import inflate64

    assert archive.fp
    archive.fp.seek(entry.header_offset + 26)
    archive.fp.seek(sum(struct.unpack("<HH", archive.fp.read(4))), 1)  # past the name and the extra field
    inflater, plain = inflate64.Inflater(), BytesIO()
    for start in range(0, entry.compress_size, 4096):
        plain.write(inflater.inflate(archive.fp.read(min(4096, entry.compress_size - start))))
        if plain.tell() > entry.file_size:
            break
    if plain.tell() != entry.file_size or zlib.crc32(plain.getbuffer()) != entry.CRC:
        raise ReadError("the Deflate64 data is damaged")
    plain.seek(0)
    return plain
