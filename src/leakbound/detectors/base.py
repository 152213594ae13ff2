"""Define the interface that every detector implements, with its options and errors."""

import signal
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from leakbound.core.documents import Span
from leakbound.core.errors import DetectorError
from leakbound.detectors import memory


class RefusedError(DetectorError):
    """A failure on one text. `said` is the detector's own message, which may quote that text."""

    def __init__(self, cause: str, said: str = "") -> None:
        super().__init__(cause)
        self.said = said


class UnavailableError(DetectorError):
    """No document can succeed for now, so the run stops instead of failing on each in turn."""


class DetectorOptions(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Each option as the user gave it. None leaves it to the detector.

    A detector's module lists the options that it takes in `OPTIONS`; setting another is an error.
    """

    language: str | None = None
    device: str | None = None
    revision: str | None = None
    decoder: str | None = None
    trim_punctuation: bool | None = None
    window: int | None = None  # tokens for `hf:` and `onnx:`, otherwise characters
    window_overlap: int | None = None
    truncate: bool | None = None  # read the first window only
    batch_size: int | None = None
    threads: int | None = None
    entities: tuple[str, ...] | None = None  # the labels to ask the detector for
    threshold: float | None = None
    timeout: float | None = None
    retries: int | None = None
    header_env: str | None = None  # the variable that holds `Name: value`
    endpoint: str | None = None  # the URL of an OpenAI-compatible service
    key_env: str | None = None  # the variable that holds its key
    prompt: str | None = None  # the path of a file
    request: dict[str, Any] | None = None  # more fields for each request to it
    trust_remote_code: bool | None = None  # run the Python in a model's folder


class Found(NamedTuple):
    """A detector's answer for one text."""

    spans: Sequence[Span]
    unread: int = 0  # characters that truncation kept from the detector


class Tokens(NamedTuple):
    """What a language model read and wrote, as its service counts it."""

    input: int = 0
    output: int = 0

    def plus(self, other: "Tokens | None") -> "Tokens":
        return Tokens(self.input + other.input, self.output + other.output) if other else self


class Detector(ABC):
    """A loaded detector. Its module builds it with `load(argument, options)`."""

    loads_here = True  # False where another program loads the model, in a time we cannot see

    @abstractmethod
    def find(self, texts: Sequence[str]) -> list[Found]:
        """Return one answer for each text, in order."""

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """Return everything that can change the spans, as JSON values, with defaults filled in.

        Where they apply: `artifact_sha256`, `revision`, `precision`, `decoder`, `window`,
        `window_overlap`, `batch_size`, `device`, and `libraries` (name to version).
        No secret, text or absolute path belongs here. With a `batch_size` above 1, `find` is
        given several texts at once; otherwise one.
        """

    def size_bytes(self) -> int | None:
        """Return the size on disk of the loaded model, if there is one."""
        return None

    def trained_on(self) -> bytes | None:
        """Return the stored hashes of the model's training texts, if `train` made it."""
        return None

    def peak_memory_bytes(self) -> int | None:
        """Return the peak memory so far of the process that does the detecting."""
        return memory.peak_bytes()

    def last_tokens(self) -> Tokens | None:
        """Return the tokens that this thread's last `find` used, whether or not it failed."""
        return None

    def notices(self) -> Sequence[str]:
        """Return what the user should know of how it runs so far. They must quote no text."""
        return ()

    def close(self) -> None:  # noqa: B027 (most detectors hold nothing to release)
        """Release a process or connection."""


def describe_exit(status: int | None) -> str:
    if status is not None and status < 0:
        with suppress(ValueError):
            return f"was ended by {signal.Signals(-status).name}"
    return f"exited with status {status}"
