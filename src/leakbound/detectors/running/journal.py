"""Save finished work in `PREDICTIONS.resume`, so that an interrupted run can continue.

A line holds the spans of one call, under a hash of the detector and of that call's texts. Work
for another text or detector is therefore never found, and no text is stored.
"""

import hashlib
import os
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from leakbound.core.absent_values import number_absent_values
from leakbound.core.errors import Fault, InputError
from leakbound.core.files import StrPath
from leakbound.core.storage.private_log import log_lines, open_log, start_log
from leakbound.detectors.base import Found, Tokens

_HEADER = b'{"format_version":1,"kind":"leakbound resume"}\n'


class Work(msgspec.Struct, array_like=True):
    """The answers to one call."""

    key: str
    answers: list[Found]
    tokens: Tokens | None = None


_WORK = msgspec.json.Decoder(Work)


def journal_path(predictions_path: StrPath) -> Path:
    return Path(os.fspath(predictions_path) + ".resume")


def discard(path: Path) -> None:
    """Remove a resume file, but no other file that happens to have its name."""
    with suppress(OSError):
        with path.open("rb") as file:
            is_journal = _HEADER.startswith(file.read(len(_HEADER)))
        if is_journal:
            path.unlink()


def work_key(detector: Any) -> Callable[[Sequence[str]], str]:
    """Return the function that hashes this description of a detector with a call's texts."""
    start = hashlib.sha256(msgspec.json.encode(detector, order="sorted"))

    def key_of(texts: Sequence[str]) -> str:
        digest = start.copy()
        for text in texts:
            digest.update(b"%d:%b" % (len(text), text.encode(errors="surrogatepass")))
        return digest.hexdigest()

    return key_of


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.done: dict[str, Work] = {}  # by earlier runs
        self.was_reused = False
        try:
            self._file = open_log(path)
            self._read()
            self._had_work = bool(self.done)
        except OSError as error:
            raise self._unusable(error.strerror or "system error") from None

    def notices(self) -> list[str]:
        if self._had_work and not self.was_reused:
            return ["An earlier run's work was not reused: the detector or the texts have changed."]
        return []

    def forget(self, keys: set[str]) -> None:
        """Remove this work from the file, and keep that of other detectors."""
        self._read()
        self._file.truncate(len(_HEADER))
        self.done = {key: work for key, work in self.done.items() if key not in keys}
        for work in self.done.values():
            self.add(work.key, work.answers, work.tokens)

    def add(self, key: str, answers: Sequence[object], tokens: Tokens | None) -> None:
        entry = msgspec.json.encode((key, answers, tokens))
        try:
            self._file.write(b"%08x %b\n" % (zlib.crc32(entry), entry))
            self._file.flush()
        except OSError as error:
            raise self._unusable(error.strerror or "system error") from None

    def close(self) -> None:
        with suppress(OSError):
            self._file.close()
            if self._path.stat().st_size <= len(_HEADER):
                self._path.unlink()

    def _read(self) -> None:
        if not start_log(self._file, _HEADER):
            self._file.close()
            raise self._unusable("it is not a resume file of this version of leakbound")
        for line in log_lines(self._file):
            checksum, _, entry = line.rstrip(b"\n").partition(b" ")
            if checksum == b"%08x" % zlib.crc32(entry):
                with suppress(msgspec.DecodeError):
                    work = _WORK.decode(entry)
                    work.answers = [Found(number_absent_values(s), n) for s, n in work.answers]
                    self.done[work.key] = work

    def _unusable(self, reason: str) -> InputError:
        cause = f"cannot hold the run's progress ({reason.lower()})"
        return InputError(Fault(cause, "Remove it, or choose another output.", str(self._path)))
