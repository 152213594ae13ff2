"""The base of detectors that wrap a library. It keeps text out of the library's logs and errors."""

import logging
import os
import threading
import warnings
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, NamedTuple

from leakbound.core.documents import Span
from leakbound.core.errors import DetectorError, Fault, InputError, LeakboundError
from leakbound.core.wording import printable
from leakbound.detectors.adapting.windows import check_window, find_in_windows
from leakbound.detectors.base import Detector, DetectorOptions, Found
from leakbound.detectors.kinds.models.artifacts import Artifact

WINDOW_OPTIONS = frozenset({"window", "window_overlap", "truncate"})
# The libraries read these when first imported, and one library may import another.
_ENVIRONMENT = {
    # ONNX Runtime reports to its maker unless it is told not to.
    "ORT_DISABLE_TELEMETRY": "1",
    # PyTorch's threads spin while they wait, which on shared cores is many times slower.
    "OMP_WAIT_POLICY": "PASSIVE",
}


class _Silence:
    """Mutes logs and warnings, which quote the text, while any thread is inside a library."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0
        self._undo = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            self._inside += 1
            if self._inside == 1:
                self._undo.enter_context(warnings.catch_warnings(action="ignore"))
                self._undo.callback(logging.disable, logging.root.manager.disable)
                logging.disable(logging.CRITICAL)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._undo.close()


_silence = _Silence()


def muted() -> AbstractContextManager[None]:
    return _silence


@contextmanager
def loading(library: str) -> Iterator[None]:
    """Wrap the loading of a model. The library has seen no text yet, so its errors are quoted."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    try:
        with _silence:
            yield
    except LeakboundError:
        raise
    except Exception as error:
        said = printable(" ".join(str(error).split())[:300])
        raise DetectorError(
            f"{library} could not load the model ({type(error).__name__}: {said})"
        ) from None


class LibraryDetector(Detector):
    """A detector that mutes its library and reports only the type of an error, never its text."""

    library: str

    def __init__(self, artifact: Artifact, settings: dict[str, Any]) -> None:
        self._artifact = artifact
        self._settings = settings

    @abstractmethod
    def _find(self, texts: Sequence[str]) -> list[Found]: ...

    def find(self, texts: Sequence[str]) -> list[Found]:
        try:
            with _silence:
                return self._find(texts)
        except LeakboundError:
            raise
        except Exception as error:
            kind = type(error).__name__
        # Raising outside the `except` block keeps the library's error out of the traceback.
        raise DetectorError(f"{self.library} raised {kind}")

    def identity(self) -> dict[str, Any]:
        return self._artifact.identity | self._settings

    def size_bytes(self) -> int:
        return self._artifact.size_bytes

    def trained_on(self) -> bytes | None:
        return self._artifact.trained_on


class Windowing(NamedTuple):
    """The window options, with a detector's defaults filled in."""

    window: int
    window_overlap: int
    truncate: bool

    @classmethod
    def choose(cls, options: DetectorOptions, *, window: int, overlap: int) -> "Windowing":
        if options.window is not None:
            window = options.window
        overlap = min(overlap, window // 4)
        if options.window_overlap is not None:
            overlap = options.window_overlap
        check_window(window, overlap)
        return cls(window, overlap, bool(options.truncate))

    def find(
        self, text: str, find: Callable[[str], Sequence[Span]], fill: Callable[[str], float]
    ) -> Found:
        """Run `find` over windows of characters; see `find_in_windows`."""
        return find_in_windows(
            text,
            find,
            window=self.window,
            overlap=self.window_overlap,
            truncate=self.truncate,
            fill=fill,
        )


def threshold_of(options: DetectorOptions, default: float) -> float:
    if options.threshold is None:
        return default
    if not 0 <= options.threshold <= 1:
        raise InputError(Fault(f"--threshold is {options.threshold}", "Give a score from 0 to 1."))
    return options.threshold
