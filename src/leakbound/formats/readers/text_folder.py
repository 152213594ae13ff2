"""Read a very large folder of plain text files quickly, and without holding all of them.

Recognising a file's format costs about fifty times as much as reading it. So in such a folder
the format is recognised from a sample of the files, and the rest are taken to be alike.
"""

import os
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from leakbound.formats.files.source import is_shown
from leakbound.formats.readers.inline import PLAIN
from leakbound.formats.records import Reading, Record

_FEWEST_FILES, _SAMPLED_FILES = 20_000, 1_000
_LARGEST_BYTES = 1 << 16
_DIGITS = re.compile("[0-9]+")


def many_texts(
    reading: Reading, sidecars: Collection[str], format_of: Callable[[Reading], str | None]
) -> Iterator[Record] | None:
    """Return the records if the corpus is such a folder. Files named as `sidecars` are left out."""
    source, paths, passed_over = reading.source, [], 0
    is_plain_folder = source.is_folder and os.path.isdir(source.name)  # noqa: PTH112 (not a glob)
    if reading.role != "corpus" or reading.options.encoding or not is_plain_folder:
        return None
    try:
        for entry in _files_in(source.name):
            stem, _, suffix = entry.name.lower().rpartition(".")
            if (stem or suffix) in sidecars:
                passed_over += 1
            elif suffix in ("txt", "text"):
                paths.append(entry.path)
            else:
                return None
    except OSError:
        return None
    if len(paths) < _FEWEST_FILES:
        return None
    for path in paths[:: max(len(paths) // _SAMPLED_FILES, 1)]:
        member = source.sibling(path)
        found = format_of(replace(reading, source=member))
        member.forget()
        if found != "text":
            return None
    reading.facts["format"] = "text"
    reading.tally("Passed over {} of another kind in the corpus's folder.", "file", passed_over)
    return _records(paths, reading)


def _files_in(folder: str) -> Iterator[os.DirEntry[str]]:
    """Walk a folder in the order of `Source.files`, without a `Path` for each file."""

    def natural_order(entry: os.DirEntry[str]) -> str:
        return _DIGITS.sub(lambda digits: digits[0].zfill(20), entry.name) + "\0" + entry.name

    with os.scandir(folder) as found:
        entries = sorted((one for one in found if is_shown([one.name])), key=natural_order)
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from _files_in(entry.path)
        elif entry.is_file():
            yield entry


def _records(paths: list[str], reading: Reading) -> Iterator[Record]:
    for path in paths:
        if (text := _short_utf8(path)) is not None:
            name = path[path.rfind(os.sep) + 1 : path.rfind(".")]
            yield Record(name, text, [], {}, path, None, annotated=False)
        else:
            member = reading.source.sibling(path)
            member.cache["parent"] = reading.source
            yield from PLAIN.read(replace(reading, source=member))
            member.forget()


def _short_utf8(path: str) -> str | None:
    """Return None for any file that needs the usual reader's care, or its error messages."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path costs as much again)
            content = file.read(_LARGEST_BYTES)
        return None if len(content) == _LARGEST_BYTES or b"\0" in content else content.decode()
    except (OSError, UnicodeError):
        return None
