"""Run a program as a detector (`command:PROGRAM ARGUMENTS`), over JSON Lines and with no shell."""

import hashlib
import json
import os
import selectors
import shlex
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path, PurePath
from typing import IO, Any

import msgspec

from leakbound.core.errors import DetectorError, Fault, InputError
from leakbound.core.files import is_file
from leakbound.core.wording import quoted
from leakbound.detectors import memory
from leakbound.detectors.adapting.one_text import WINDOW_OPTIONS, SingleText
from leakbound.detectors.base import Detector, DetectorOptions, UnavailableError, describe_exit

OPTIONS = WINDOW_OPTIONS
_MAX_LINE_BYTES = 64 * 2**20
_SILENCE_SECONDS = (4.0, 8.0)  # after a program has read a request, before its input is closed
_PROMPT_ANSWER_SECONDS = 1.0


class Command(SingleText):
    """Sends `{"id", "text"}` and reads `{"id", "spans"}`, a line each, from one lasting process."""

    loads_here = False

    def __init__(self, words: list[str], program: str, options: DetectorOptions) -> None:
        super().__init__(options)
        self._words = words
        self._sent = 0
        # The silences still to wait out. None for a program that answers each line as it comes.
        self._waits = list(_SILENCE_SECONDS) if os.name == "posix" else None
        self._process: subprocess.Popen[bytes] | None = None
        files = [file for word in words[1:] if (file := _file(word))]
        # An interpreter's script is its first file; later ones may be data, or its own logs.
        self._identity = {
            "artifact_sha256": _sha256([], [program, *files[:1]]),
            "state_sha256": _sha256(words[1:], files[1:]),
        }
        self._start_if_needed()

    def ask(self, text: str) -> object:
        is_fresh = self._process is None or not self._sent
        process = self._start_if_needed()
        assert process.stdin is not None
        assert process.stdout is not None
        self._sent += 1
        with suppress(OSError):  # if it has died, the read says so
            process.stdin.write(_request(str(self._sent), text))
            process.stdin.flush()
        self._end_input_if_silent(process)
        line = process.stdout.readline(_MAX_LINE_BYTES)
        if not line or process.stdin is None:
            self.close()
        else:
            self._waits = None
        if not line and process.returncode == 0 and not is_fresh:
            return self.ask(text)  # it had finished with the last text: it takes one a run
        if not line:
            raise DetectorError(f"{describe_exit(process.returncode)} without answering")
        answer = self._parse_answer(line)
        if answer.get("error") is not None:
            raise DetectorError('answered with an "error"')
        if answer.keys() <= {"id", "text", "error"}:
            raise DetectorError('answered without "spans"')
        unused = ("id", "error", "entities", "Entities") if "spans" in answer else ("id", "error")
        return {key: value for key, value in answer.items() if key not in unused}

    def identity(self) -> dict[str, Any]:
        return self._identity | super().identity()

    def peak_memory_bytes(self) -> int | None:
        return memory.peak_bytes(self._process.pid) if self._process else None

    def close(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with suppress(OSError, subprocess.TimeoutExpired), process:
                try:
                    process.communicate(timeout=1)
                finally:
                    process.kill()

    def _end_input_if_silent(self, process: "subprocess.Popen[bytes]") -> None:
        """A program that reads all its input first, or never flushes, answers only at the end.

        One that twice answers just as its input ends is from then on started for each text.
        """
        if self._waits is None:
            return
        assert process.stdin is not None
        if self._waits:
            while _has_unread_input(process.stdin) and not _has_output(process, 0.05):
                pass  # still loading
            if _has_output(process, self._waits[0]):
                return
        with suppress(OSError):
            process.stdin.close()
        process.stdin = None
        if self._waits:
            self._waits = self._waits[1:] if _has_output(process, _PROMPT_ANSWER_SECONDS) else None

    def _parse_answer(self, line: bytes) -> dict[str, Any]:
        """Parse the answer to the last request. A stray line would shift every later answer."""
        try:
            answer = msgspec.json.decode(line.removeprefix(b"\xef\xbb\xbf"), type=dict[str, Any])
        except (ValueError, RecursionError, msgspec.DecodeError):
            cause = "printed a line that is not a JSON object (logs belong on standard error)"
        else:
            if str(answer.get("id")) == str(self._sent):
                return answer
            cause = 'answered without the "id" that it was sent'
        self.close()
        raise DetectorError(cause)

    def _start_if_needed(self) -> "subprocess.Popen[bytes]":
        if self._process is None:
            try:
                self._process = subprocess.Popen(
                    self._words,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    # A Python program that forgets to flush would seem to hang.
                    env={**os.environ, "PYTHONUNBUFFERED": "1"},
                )
            except OSError as error:
                said = f"{quoted(self._words[0])} could not be started ({error.strerror})"
                raise UnavailableError(said) from None
        return self._process


def load(argument: str | None, options: DetectorOptions) -> Detector:
    words = _words(argument or "")
    if (program := shutil.which(words[0])) is None:
        remedy = "Name a program on the PATH, or an executable file such as ./detector.sh."
        raise InputError(Fault(f"there is no program {quoted(words[0])}", remedy))
    return Command(words, program, options)


def public_name(spec: str) -> str:
    """Name the program and the files among its arguments. Any other argument may be a secret."""
    program, *arguments = _words(spec.partition(":")[2])
    named = [program, *filter(None, map(_file, arguments))]
    return "command:" + " ".join(PurePath(each).name for each in named)


def _has_output(process: "subprocess.Popen[bytes]", seconds: float) -> bool:
    assert process.stdout is not None
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        return bool(selector.select(seconds))


def _has_unread_input(pipe: IO[bytes]) -> bool:
    import fcntl
    import termios

    with suppress(OSError):
        return any(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))
    return False


def _words(line: str) -> list[str]:
    with suppress(ValueError):
        if (words := shlex.split(line, posix=os.name == "posix")) and "\0" not in line:
            return words
    cause = "the command is empty, or has a quote that is not closed"
    raise InputError(Fault(cause, 'Write it as: --detector "command:PROGRAM ARGUMENTS".'))


def _file(word: str) -> str | None:
    candidates = (word, word.partition("=")[2])
    return next((each for each in candidates if is_file(each)), None)


def _request(name: str, text: str) -> bytes:
    # Escaped to ASCII, so that no locale and no Unicode line separator can split or garble it.
    return json.dumps({"id": name, "text": text}).encode() + b"\n"


def _sha256(words: list[str], files: list[str]) -> str:
    digest = hashlib.sha256(json.dumps(words).encode())
    for name in files:
        with suppress(OSError), Path(name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
