"""Read gzip and zip files in memory. Nothing is ever unpacked to disk."""

import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from leakbound.core.errors import Fault, InputError
from leakbound.formats import limits

GZIP_MARK, ZIP_MARKS = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06")
_DAMAGE = (
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
    lzma.LZMAError,
    zipfile.BadZipFile,
    zlib.error,
)


@contextmanager
def unpacking(file: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE:
        cause = "the archive is damaged, cut short or locked with a password"
        raise InputError(Fault(cause, "Pack it again, or unpack it yourself.", file)) from None


def check_gzip(packed: BinaryIO, size: int, file: str) -> None:
    """Unpack once without keeping anything, to refuse a huge or truncated file early."""
    unpacked = 0
    with unpacking(file), gzip.GzipFile(fileobj=packed) as stream:
        while piece := stream.read(1 << 22):
            unpacked += len(piece)
            limits.check_expansion(size, unpacked, file)


def open_zip(packed: bytes, file: str) -> zipfile.ZipFile:
    """The declared sizes are checked here; `read_member` holds each file to its own."""
    if packed.count(b"PK\x01\x02") > limits.ARCHIVE_FILES:
        cause = f"it holds more than the limit of {limits.ARCHIVE_FILES:,} files"
        raise InputError(Fault(cause, "Unpack it, and name the folder.", file))
    with unpacking(file):
        archive = zipfile.ZipFile(io.BytesIO(packed))
    entries = archive.infolist()
    limits.check_expansion(len(packed), sum(entry.file_size for entry in entries), file)
    if any(entry.compress_type not in (0, zipfile.ZIP_DEFLATED) for entry in entries):
        # Python puts no bound on how far one read of the other methods expands.
        cause = "it is not packed by the usual method (deflate)"
        raise InputError(Fault(cause, "Unpack it, and name the folder.", file))
    return archive


def read_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, file: str) -> bytes:
    if entry.file_size > limits.HELD_BYTES:
        raise limits.too_large("this packed file", file)
    with unpacking(file), archive.open(entry) as stream:
        return stream.read(entry.file_size + 1)


def inflate(packed: bytes, file: str) -> bytes:
    """Decompress bare zlib data."""
    stream = zlib.decompressobj()
    with unpacking(file):
        content = stream.decompress(packed, limits.HELD_BYTES + 1)
        if len(content) > limits.HELD_BYTES:
            raise limits.too_large("unpacked, it", file)
        if not stream.eof:
            raise EOFError
    return content
