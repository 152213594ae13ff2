"""Show a status line on the terminal that says what a slow command is doing."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO, cast

from leakbound.core.messages import activity
from leakbound.core.wording import printable

_QUIET_SECONDS, _REDRAW_SECONDS = 1.0, 0.2
_ERASE = "\r\x1b[K"


@contextmanager
def status_line() -> Iterator[None]:
    """Show the line. Other writes to standard error erase it, and the first result ends it."""
    if sys.stderr is None or not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield
        return
    line = _Line(sys.stderr)
    threading.Thread(target=line.run, daemon=True).start()
    out = cast(TextIO, _Watched(sys.stdout, line.end))
    err = cast(TextIO, _Watched(sys.stderr, line.erase))
    try:
        with redirect_stdout(out), redirect_stderr(err):
            yield
    finally:
        line.end()


class _Line:
    def __init__(self, terminal: TextIO) -> None:
        self._terminal, self._is_shown = terminal, False
        self._lock, self._ended = threading.RLock(), threading.Event()
        self._began = self._quiet_since = time.monotonic()

    def run(self) -> None:
        with suppress(OSError):  # the terminal has gone
            while not self._ended.wait(_REDRAW_SECONDS):
                with self._lock:
                    is_quiet = time.monotonic() - self._quiet_since >= _QUIET_SECONDS
                    if is_quiet and not self._ended.is_set():
                        self._draw()

    def erase(self) -> None:
        with self._lock:
            self._quiet_since = time.monotonic()
            if self._is_shown:
                self._is_shown = False
                self._write(_ERASE)

    def end(self) -> None:
        self._ended.set()
        self.erase()

    def _draw(self) -> None:
        from rich.cells import set_cell_size

        seconds = time.monotonic() - self._began
        words = f"{seconds:.0f} s  {printable(activity.current() or 'working')}"
        # A line that wrapped could not be erased.
        columns = os.get_terminal_size(self._terminal.fileno()).columns or 80
        self._is_shown = True
        self._write(_ERASE + set_cell_size(words, columns - 1).rstrip())

    def _write(self, text: str) -> None:
        self._terminal.write(text)
        self._terminal.flush()


class _Watched:
    """A stream that calls `before` ahead of each write."""

    def __init__(self, stream: TextIO, before: Callable[[], None]) -> None:
        self._stream, self._before = stream, before

    def __getattr__(self, name: str) -> Any:
        if name in ("write", "writelines", "buffer"):
            self._before()
        return getattr(self._stream, name)
