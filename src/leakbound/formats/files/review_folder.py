"""Read and write a review's folder: one SQLite file of positions and labels, never text.

The file has three tables, each row of which holds one of the structs below as JSON. Answers are
only ever added, so the first answer to a passage stays on record whatever follows it.
"""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from leakbound.core.documents import Span
from leakbound.core.errors import Fault, InputError, require_known_version
from leakbound.core.files import StrPath, exists, is_file
from leakbound.formats.files.review_records import Answer, ReviewedPassage, Setup, replayed

FILE_NAME = "review.sqlite"
FORMAT_VERSION = 1
_TABLES = (
    "CREATE TABLE setup (content TEXT NOT NULL)",
    "CREATE TABLE answers (id INTEGER PRIMARY KEY, content TEXT NOT NULL)",
    "CREATE TABLE detected (detector TEXT, document INTEGER, spans TEXT NOT NULL,"
    " PRIMARY KEY (detector, document))",
)
_Content = TypeVar("_Content")


def is_review(path: object) -> bool:
    return isinstance(path, str | os.PathLike) and is_file(Path(path, FILE_NAME))


class ReviewFolder:
    """An open folder. Several processes may have it open; one thread at a time may use this."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        with self._explained():
            self.path.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(
                self.path / FILE_NAME, timeout=30, isolation_level=None, check_same_thread=False
            )
            # Emptying the journal after each answer takes half the time of deleting it.
            self._database.execute("PRAGMA journal_mode = TRUNCATE")

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Keep other writers out. On leaving, everything is on disk, or nothing is."""
        with self._explained(), self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield

    def setup(self) -> Setup | None:
        """Return None if the review was never set up, as after a kill in its first moment."""
        [(version,)] = self._run("PRAGMA user_version")
        if version == 0 and not self._run("SELECT 1 FROM sqlite_master"):
            return None
        require_known_version(version or FORMAT_VERSION, str(self.path))
        rows = self._run("SELECT content FROM setup")
        return self._decoded(rows[0][0] if rows else "", Setup)

    def write_setup(self, setup: Setup) -> None:
        """Call this inside a transaction."""
        if self.setup() is None:
            for statement in (*_TABLES, f"PRAGMA user_version = {FORMAT_VERSION}"):
                self._run(statement)
        self._run("DELETE FROM setup")
        self._run("INSERT INTO setup VALUES (?)", _encoded(setup))

    def answers(self, after: int = 0) -> list[Answer]:
        """Return the answers in the order given, without the first `after` of them."""
        rows = self._run("SELECT id, content FROM answers WHERE id > ? ORDER BY id", after)
        if rows and rows[-1][0] != after + len(rows):
            raise self._damaged("some answers are missing")
        return [self._decoded(content, Answer) for _, content in rows]

    def add_answer(self, answer: Answer) -> None:
        self._run("INSERT INTO answers (content) VALUES (?)", _encoded(answer))

    def detected(self, detector: str, document: int) -> list[Span] | None:
        """Return the spans that were stored for a document, or None."""
        query = "SELECT spans FROM detected WHERE detector = ? AND document = ?"
        rows = self._run(query, detector, document)
        return self._decoded(rows[0][0], list[Span]) if rows else None

    def richest_documents(self, detector: str, most: int) -> list[int]:
        query = "SELECT document FROM detected WHERE detector = ? ORDER BY length(spans) DESC"
        return [number for (number,) in self._run(f"{query} LIMIT ?", detector, most)]

    def add_detected(self, detector: str, document: int, spans: list[Span]) -> None:
        statement = "INSERT OR IGNORE INTO detected VALUES (?, ?, ?)"
        self._run(statement, detector, document, _encoded(spans))

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._explained():
            return self._database.execute(statement, values).fetchall()

    def _decoded(self, content: str, kind: type[_Content]) -> _Content:
        try:
            return msgspec.json.decode(content, type=kind)
        except (msgspec.DecodeError, TypeError):
            raise self._damaged("a row cannot be read") from None

    def _damaged(self, detail: str) -> InputError:
        remedy = "Restore it from a copy, or start a new review in another folder."
        return InputError(Fault(f"the review is damaged ({detail})", remedy, str(self.path)))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError:
            cause = "the review has been closed"
            raise InputError(Fault(cause, "Open it again.", str(self.path))) from None
        except (OSError, sqlite3.OperationalError) as error:
            if getattr(error, "sqlite_errorname", None) == "SQLITE_ERROR":
                raise self._damaged("its tables are not a review's") from None
            reason = (getattr(error, "strerror", None) or str(error)).lower()
            remedy = "Name a folder that you may write to, on a disk with room."
            cause = f"the review cannot be stored ({reason})"
            raise InputError(Fault(cause, remedy, str(self.path))) from None
        except sqlite3.DatabaseError as error:
            raise self._damaged(str(error)) from None


@dataclass(frozen=True)
class StoredReview:
    setup: Setup
    passages: dict[int, ReviewedPassage]  # by position in the drawn order

    @property
    def counted(self) -> list[ReviewedPassage]:
        """The unbroken run from the start of the order. Only these passages may be scored."""
        run: list[ReviewedPassage] = []
        while len(run) in self.passages:
            run.append(self.passages[len(run)])
        return run

    @property
    def is_complete(self) -> bool:
        return len(self.counted) == self.setup.corpus.passages

    @property
    def sha256(self) -> str:
        """A hash of what can move a figure. It does not depend on where the folder lies."""
        run = [(one.first.place, one.first.masks, one.marks, one.reviewer) for one in self.counted]
        content = [self.setup.corpus.sha256, self.setup.only, run]
        return hashlib.sha256(msgspec.json.encode(content)).hexdigest()


def read_review(path: StrPath) -> StoredReview:
    if is_review(path):
        with closing(ReviewFolder(path)) as folder:
            if (setup := folder.setup()) is not None:
                return StoredReview(setup, replayed(folder.answers()))
    raise no_review(path)


def no_review(path: StrPath) -> InputError:
    remedy = "Start one with leakbound review CORPUS --detector NAME -o FOLDER."
    return InputError(Fault("it holds no review", remedy, os.fspath(path)))


def corpus_path(folder: StrPath, setup: Setup) -> str | None:
    """Return where the corpus should be now: the two may have been moved together."""
    if (relative := setup.corpus.relative_path) is not None:
        beside = os.path.normpath(Path(folder).resolve() / relative)
        if exists(beside):
            return beside
    return setup.corpus.path


class TextsDigest:
    """The hash by which a review knows its corpus: every id and text, in order."""

    def __init__(self) -> None:
        self._digest = hashlib.sha256()

    def add(self, name: str, text: str) -> None:
        self._digest.update(f"{len(name)}:{len(text)}:{name}{text}".encode(errors="surrogatepass"))

    def hex(self) -> str:
        return self._digest.hexdigest()


def _encoded(content: object) -> str:
    return msgspec.json.encode(content).decode()
