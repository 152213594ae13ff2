"""An append-only file of lines that only its owner can read, and that survives a killed writer."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO


def open_log(path: Path) -> BinaryIO:
    # The logs hold hashes of texts, and the hash of a short text can be guessed.
    return open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600))


def start_log(file: BinaryIO, header: bytes) -> bool:
    """Write as much of the header as the file lacks. Return False if it starts with another."""
    file.seek(0)
    start = file.read(len(header))
    if not header.startswith(start):
        return False
    file.write(header[len(start) :])
    file.seek(len(header))
    return True


def log_lines(file: BinaryIO) -> Iterator[bytes]:
    """Yield the remaining lines, and end a last line that was cut off in mid-write."""
    line = b"\n"
    for line in file:
        yield line
    if not line.endswith(b"\n"):
        file.write(b"\n")
