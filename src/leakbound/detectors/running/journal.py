"""Save finished work in `PREDICTIONS.resume`, so that an interrupted run can continue.

A line holds the spans of one call, under a hash of the detector and of that call's texts. Work
for another text or detector is therefore never found, and no text is stored.
"""

import hashlib
import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from leakbound.core.absent_values import number_absent_values
from leakbound.core.errors import Fault, InputError
from leakbound.core.files import StrPath
from leakbound.core.private_log import log_lines, open_log, start_log
from leakbound.detectors.base import Found

_HEADER = b'{"format_version":1,"kind":"leakbound resume"}\n'
_ENTRY = msgspec.json.Decoder(tuple[str, list[Found]])


def journal_path(predictions_path: StrPath) -> Path:
    return Path(os.fspath(predictions_path) + ".resume")


def discard(path: Path) -> None:
    """Remove a resume file, but no other file that happens to have its name."""
    with suppress(OSError):
        with path.open("rb") as file:
            is_journal = _HEADER.startswith(file.read(len(_HEADER)))
        if is_journal:
            path.unlink()


class Journal:
    def __init__(self, path: Path, detector: Any) -> None:
        self._path = path
        self._detector = hashlib.sha256(msgspec.json.encode(detector, order="sorted"))
        self._done: dict[str, list[Found]] = {}
        try:
            self._file = open_log(path)
            self._read()
            self.had_work = bool(self._done)
        except OSError as error:
            raise self._unusable(error.strerror or "system error") from None

    def get(self, texts: Sequence[str]) -> list[Found] | None:
        return self._done.get(self._key(texts)) if self._done else None

    def forget(self) -> None:
        self._done.clear()
        self._file.truncate(len(_HEADER))

    def add(self, texts: Sequence[str], outcomes: Sequence[object]) -> None:
        entry = msgspec.json.encode((self._key(texts), outcomes))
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
                    key, answers = _ENTRY.decode(entry)
                    self._done[key] = [Found(number_absent_values(s), n) for s, n in answers]

    def _key(self, texts: Sequence[str]) -> str:
        digest = self._detector.copy()
        for text in texts:
            digest.update(b"%d:%b" % (len(text), text.encode(errors="surrogatepass")))
        return digest.hexdigest()

    def _unusable(self, reason: str) -> InputError:
        cause = f"cannot hold the run's progress ({reason.lower()})"
        return InputError(Fault(cause, "Remove it, or choose another output.", str(self._path)))
