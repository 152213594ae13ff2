"""A callable from text to masked text, for use inside a service."""

import os
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any, Self

from leakbound.core.errors import DetectorError, Fault, InputError
from leakbound.detectors.running.runner import Runner
from leakbound.redacting.masks import Style, masked
from leakbound.redacting.pipeline import Pipeline


class Redactor:
    """Call it with a text. Threads take turns, and a forked process loads its own detector."""

    _close: "weakref.finalize[Any, Any]"
    _was_stopped: bool

    def __init__(self, load: Callable[[], tuple[Runner, Sequence[str]]], style: Style) -> None:
        self._load, self._style, self._lock = load, style, threading.Lock()
        self._start()

    def __call__(self, text: str) -> str:
        """Raises `DetectorError` if the detector fails: the text is never returned unmasked."""
        if not isinstance(text, str):
            raise InputError(Fault(f"a {type(text).__name__} cannot be masked", "Give a string."))
        if self._process != os.getpid():
            # Sharing the parent's worker would give one process the spans of another's text.
            self._lock = threading.Lock()
            self._start()
        with self._lock:
            if self._was_stopped and self._close.alive:
                stop_earlier = self._close
                self._start()
                stop_earlier()
            # A signal or a service's rate limit ends a run for good, and this is many runs.
            self._was_stopped = True
            (outcome,) = Pipeline(self._runner).outcomes([text])
            self._was_stopped = False
        if isinstance(outcome, str):
            raise DetectorError(f"the text was withheld, as the detector {outcome}")
        return masked(text, outcome, self._style())

    @property
    def identity(self) -> dict[str, Any]:
        return self._runner.identity

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self) -> None:
        self._runner, self.notices = self._load()
        self._process, self._was_stopped = os.getpid(), False
        self._close = weakref.finalize(self, _close_own, self._runner, self._process)


def _close_own(runner: Runner, process: int) -> None:
    if process == os.getpid():
        runner.close()
