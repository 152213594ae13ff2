"""Open an input: a file, a folder, an archive, standard input, or values in memory."""

import codecs
import glob
import gzip
import hashlib
import io
import os
import re
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, lru_cache, partial
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, TypeAlias, cast

from leakbound.core.documents import Document
from leakbound.core.errors import Fault, InputError
from leakbound.core.files import StrPath, read_bytes, unreadable
from leakbound.core.storage import encodings
from leakbound.formats import limits
from leakbound.formats.files import archives

Documents: TypeAlias = StrPath | Iterable[Document | Mapping[str, Any]]

_WILDCARD = re.compile(r"[*?]|\[.+\]")
_XML_ENCODING = re.compile(rb"""<\?xml[^>]{0,99}encoding=["'](?!(?i:utf))([\w-]{1,30})""")
_HEAD_BYTES = 1 << 16
_BINARY_MARKS = {b"PAR1": "parquet", b"\xd0\xcf\x11\xe0": "xls", b"x\x9c": "zlib"}


class Source:
    """One input. It can be read any number of times."""

    def __init__(
        self, given: Documents, name: str, load: Callable[[], bytes] | None = None
    ) -> None:
        """`name` stands for values in memory in messages. `load` gives a file in an archive."""
        self.path: Path | None = None
        self.values: list[Any] | None = None
        self.frame: Any = None  # a table in memory, whose rows are the values
        self.cache: dict[str, Any] = {}  # for what recognising a format has already parsed
        self.encoding: str | None = None  # as the user named it
        self.encoding_flag = "--encoding"
        self.guessed: set[str] = set()  # legacy encodings met here or in the members
        self._related: list[Source] = []  # the other files of the same input
        self._load, self._is_packed = load, load is not None
        if not isinstance(given, str | os.PathLike):
            self.name, self.values = name, self._listed(given, name)
            return
        self.path, self.name = Path(given), os.fspath(given)
        if given == "-":
            self.name = "standard input"
            self._load = partial(bytes, _standard_input())
        elif not load and not os.path.lexists(given) and _WILDCARD.search(self.name):
            self.files = _matching(self.name)
            self.path = Path(os.path.commonpath([file.parent for file in self.files]))
        elif not load and not os.path.isdir(given) and not os.path.isfile(given):  # noqa: PTH112, PTH113
            self._load = partial(bytes, read_bytes(given))  # a pipe can be read only once

    @property
    def is_folder(self) -> bool:
        return self.path is not None and self._load is None and self.path.is_dir()

    @cached_property
    def container(self) -> str | None:
        """What holds the documents: memory, folder, zip, excel, parquet, zlib; None for text."""
        if self.path is None or self.is_folder:
            return "folder" if self.is_folder else "memory"
        with self._unpacked() as file:
            start = file.read(4)
        if start.startswith(archives.ZIP_MARKS):
            is_workbook = any(name.startswith("xl/workbook") for name in self.archive.namelist())
            return "excel" if is_workbook else "zip"
        return next((kind for mark, kind in _BINARY_MARKS.items() if start.startswith(mark)), None)

    @cached_property
    def plain_path(self) -> PurePosixPath:
        """The path as it would be unpacked: `notes.jsonl` for `notes.jsonl.gz`."""
        path = PurePosixPath(self.path.as_posix() if self.path else "")
        return path.with_suffix("") if path.suffix.lower() == ".gz" else path

    @property
    def suffix(self) -> str:
        return self.plain_path.suffix.lower()

    @property
    def stem(self) -> str:
        return self.plain_path.stem

    @cached_property
    def files(self) -> list[Path]:
        """A folder's files at any depth, in order, without hidden ones."""
        assert self.path is not None
        found = (path for path in self.path.rglob("*") if path.is_file())
        return sorted(
            (p for p in found if is_shown(p.relative_to(self.path).parts)), key=_natural_order
        )

    @cached_property
    def archive(self) -> zipfile.ZipFile:
        return archives.open_zip(self.content(), self.name)

    @cached_property
    def members(self) -> list["Source"]:
        """The files of a folder or zip, in order. Empty for anything else."""
        if self.is_folder:
            return [self.sibling(path) for path in self.files]
        if self.container != "zip":
            return []
        if self._is_packed:
            raise InputError(Fault("it is an archive in an archive", "Unpack it.", self.name))
        members = []
        for entry in sorted(self.archive.infolist(), key=lambda one: _natural_order(one.filename)):
            parts = entry.filename.replace("\\", "/").split("/")
            if parts[-1] and is_shown(part for part in parts if part not in (".", "..")):
                name = "/".join([self.name, *parts])
                load = partial(archives.read_member, self.archive, entry, name)
                members.append(self.sibling(name, load))
        return members

    def forget(self) -> None:
        """Free what was read ahead, since a folder may have many files."""
        self.cache.clear()
        for name in ("head", "archive"):
            vars(self).pop(name, None)

    def sibling(self, path: StrPath, load: Callable[[], bytes] | None = None) -> "Source":
        """Another file of the same input."""
        other = Source(path, "", load)
        other.encoding, other.encoding_flag = self.encoding, self.encoding_flag
        other.guessed, other._related = self.guessed, self._related
        self._related.append(other)
        return other

    @cached_property
    def head(self) -> str:
        """The start of a text file, for recognising its format. Empty for anything else."""
        if self.container is not None:
            return ""
        start = self._start()
        encoding = self.encoding or encodings.wide_encoding(start) or "utf-8"
        return start.decode(encoding, "replace").lstrip("\ufeff")

    @property
    def is_plain_utf8(self) -> bool:
        """Whether a text file is UTF-8 without a byte-order mark."""
        return self._encoding == "utf-8" and not self._start().startswith(codecs.BOM_UTF8)

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """Numbered lines in UTF-8, with their line ends and without a byte-order mark."""
        is_utf8 = self._encoding == "utf-8"
        with self._unpacked() if is_utf8 else io.BytesIO(self.text().encode()) as file:
            bounded = iter(partial(file.readline, limits.HELD_BYTES + 1), b"")
            for number, line in enumerate(bounded, 1):
                if len(line) > limits.WEIGHED_BYTES:
                    if len(line) > limits.HELD_BYTES:
                        raise limits.too_large("the line", self.name, number)
                    limits.check_weight(line, self.name, number)
                yield number, line.removeprefix(codecs.BOM_UTF8)

    def text(self, *, keep_mark: bool = False) -> str:
        """The whole file, with its line ends as they are and without a byte-order mark."""
        text = encodings.decode(self.content(), self.name, encoding=self._encoding)
        return text if keep_mark else text.removeprefix("\ufeff")

    def content(self) -> bytes:
        with self._unpacked() as file:
            content = file.read(_HEAD_BYTES)
            if len(content) == _HEAD_BYTES:  # a bounded read sets aside as much as its bound
                content += file.read(limits.HELD_BYTES)
        if len(content) > limits.HELD_BYTES:
            raise limits.too_large("this format is read whole, and the file", self.name)
        return content

    def sha256(self) -> str | None:
        """Hash a file's bytes, or a folder's names and contents."""
        if self.path is None:
            return None
        if self.is_folder:
            return self.folder_sha256([member.sha256() or "" for member in self.members])
        digest = hashlib.sha256()
        with self.open() as file:
            while piece := file.read(1 << 20):
                digest.update(piece)
        return digest.hexdigest()

    def folder_sha256(self, hashes: Iterable[str]) -> str:
        """Hash a folder, given the hash of each of its `files`."""
        assert self.path is not None
        digest = hashlib.sha256()
        for path, own in sorted(zip(self.files, hashes, strict=True)):
            digest.update(os.fsencode(path.relative_to(self.path).as_posix()) + b"\0")
            digest.update(bytes.fromhex(own))
        return digest.hexdigest()

    def unpacked_sha256(self) -> list[str]:
        """Hash the file that a gzip or a zip of one file holds. Empty for any other input."""
        if self.container == "zip" and len(self.members) == 1:
            return [self.members[0].sha256() or ""]
        if self.container in ("folder", "memory") or not self._is_gzip:
            return []
        with self._unpacked() as file:
            return [hashlib.file_digest(cast(gzip.GzipFile, file), "sha256").hexdigest()]

    def open(self) -> BinaryIO:
        """Open the bytes as they are stored, even if they are compressed."""
        assert self.path is not None
        if self._load is not None:
            return io.BytesIO(self._load())
        try:
            return self.path.open("rb", buffering=1 << 18)
        except OSError as error:
            raise InputError(unreadable(self.name, error)) from None

    @cached_property
    def _is_gzip(self) -> bool:
        with self.open() as file:
            if file.read(2) != archives.GZIP_MARK:
                return False
            size = file.seek(0, os.SEEK_END)
            if self._is_packed:
                raise InputError(Fault("it is an archive in an archive", "Unpack it.", self.name))
            file.seek(0)
            archives.check_gzip(file, size, self.name)
        return True

    @contextmanager
    def _unpacked(self) -> Iterator[BinaryIO]:
        with self.open() as file:
            yield cast(BinaryIO, gzip.GzipFile(fileobj=file)) if self._is_gzip else file

    @cached_property
    def _encoding(self) -> str:
        """Decided by the first stretch beyond ASCII, so that a large file is not read twice."""
        with self._unpacked() as file:
            piece = file.read(_HEAD_BYTES)
            if known := self.encoding or encodings.wide_encoding(piece):
                return known
            while piece and piece.isascii():
                piece = file.read(_HEAD_BYTES)
            more = file.read(_HEAD_BYTES)
            if encodings.is_utf8(piece + more, is_whole=len(more) < _HEAD_BYTES):
                return "utf-8"
        content = self.content()
        if declared := _XML_ENCODING.match(content):
            return encodings.codec_name(declared[1].decode(), "the declared encoding")
        return self._legacy_encoding(content)

    def _legacy_encoding(self, content: bytes) -> str:
        """A file with too little to go by is judged together with the rest of its folder."""
        sample = encodings.legacy_sample([content])
        if sample is None and len(self.guessed) == 1:
            return next(iter(self.guessed))
        if sample is None and not self.guessed:
            heads = (one._start() for one in self._related if one.container is None)
            legacy = (h for h in heads if 0 not in h and not encodings.is_utf8(h, is_whole=False))
            sample = encodings.legacy_sample(chain([content], legacy))
        if sample is None:
            found = encodings.single_value_encoding(content)
        else:
            found = encodings.legacy_encoding(sample)
        if found:
            self.guessed.add(found)
            return found
        cause = "the bytes are not valid UTF-8, and their encoding cannot be told"
        if sample is None:
            cause += " from so few non-ASCII characters"
        remedy = f"Name it with {self.encoding_flag}, or save the file as UTF-8."
        raise InputError(Fault(cause, remedy, self.name))

    def _start(self) -> bytes:
        with self._unpacked() as file:
            return file.read(_HEAD_BYTES)

    def _listed(self, given: Any, name: str) -> list[Any]:
        if isinstance(given, Mapping) and any(hasattr(one, "features") for one in given.values()):
            remedy = 'Give one of them, as in data["test"].'
            raise InputError(Fault("it holds the splits of a Hugging Face data set", remedy, name))
        if isinstance(given, Document | Mapping):
            return [given]
        if hasattr(given, "columns") and hasattr(given, "to_dict"):
            self.frame = given
            return _rows_of(given)
        if isinstance(given, Iterable) and not isinstance(given, bytes):
            self.cache["features"] = getattr(given, "features", None)  # of a Hugging Face set
            return list(given)
        cause = f"documents cannot be read from a value of type {type(given).__name__}"
        raise InputError(Fault(cause, "Give a path, a data frame, or a list of dicts.", name))


def _matching(pattern: str) -> list[Path]:
    """A glob stands for a folder that holds only these files."""
    found = [Path(name) for name in glob.glob(pattern, recursive=True)]  # noqa: PTH207 (it may be absolute)
    files = sorted((path for path in found if path.is_file()), key=_natural_order)
    if not files:
        raise InputError(Fault("no file matches this pattern", "Check the path.", pattern))
    return files


def _natural_order(path: StrPath) -> tuple[list[str], str]:
    """Sort 2.json before 10.json, since records without ids pair by position."""
    padded = re.sub("[0-9]+", lambda digits: digits[0].zfill(20), os.fspath(path))
    return padded.replace("\\", "/").split("/"), os.fspath(path)


def _rows_of(frame: Any) -> list[Any]:
    if hasattr(frame, "to_dicts"):  # Polars; a lazy frame has no `to_dict`
        return list(frame.to_dicts())
    if frame.index.name is not None and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))


def is_shown(parts: Iterable[str]) -> bool:
    return not any(part.startswith((".", "~$")) or part == "__MACOSX" for part in parts)


@lru_cache(maxsize=1)
def _read_pipe(pipe: BinaryIO) -> bytes:
    """Read a pipe and cache the bytes, as some commands read their gold twice."""
    return pipe.read(limits.HELD_BYTES + 1)


def _standard_input() -> bytes:
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError(Fault("- stands for standard input, and nothing is piped to it", ""))
    content = _read_pipe(sys.stdin.buffer)
    if len(content) > limits.HELD_BYTES:
        cause = f"it gives more than the limit of {limits.HELD_BYTES >> 20} MB"
        raise InputError(Fault(cause, "Save it, and name the file.", "standard input"))
    return content
