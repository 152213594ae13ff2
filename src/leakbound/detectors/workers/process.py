"""Run a detector in a subprocess, so that a hang or a crash fails only one document.

This is a plain subprocess, not `multiprocessing`, which would import the user's script again
and cannot start from a Dask worker.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from leakbound.core.errors import DetectorError, Fault, InputError, LeakboundError
from leakbound.detectors.base import describe_exit
from leakbound.detectors.workers.worker import (
    Call,
    Loaded,
    Recipe,
    Reply,
    Worker,
    failed,
    require_same,
)

_START = "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; import {0}; {0}.serve()"


class Subprocess(Worker):
    """Starts loading at once; `ready` waits for it."""

    def __init__(self, packed: bytes, show_text: bool) -> None:
        # A restarted worker must find the same files, wherever the caller has gone since.
        self._arguments = packed, show_text, _working_folder()
        self._child = _Child(*self._arguments)
        self._closed = False

    def ready(self) -> "Subprocess":
        self.loaded = self._child.loaded()
        return self

    def attempt(self, calls: Sequence[Call]) -> Iterator[Reply]:
        done = 0
        try:
            while done < len(calls):
                child = self._running()
                # In bounded lots, so that each crash does not send the whole corpus again.
                lot = calls[done : done + 64]
                child.send(pickle.dumps(lot))
                for call in lot:
                    reply = child.reply(call)
                    done += 1
                    yield reply
                    if child.ended:
                        break
        finally:
            # Replies still on their way would be taken for the next calls'.
            if done < len(calls):
                self._child.stop()

    def close(self) -> None:
        self._closed = True
        self._child.stop(grace_seconds=0 if self._child.busy else 2)

    def _running(self) -> "_Child":
        if self._closed:
            raise DetectorError("the detector was closed")
        if self._child.ended:
            self._child = _Child(*self._arguments)
            require_same(self.loaded, self._child.loaded())
        self._child.sees_text = True
        return self._child


def _working_folder() -> Path | None:
    try:
        return Path.cwd()
    except FileNotFoundError:  # it was removed, which only a relative path will notice
        return None


def pack(recipe: Recipe) -> bytes:
    if isinstance(recipe.source, str):
        return pickle.dumps(recipe)
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(recipe))
    except Exception as error:
        cause = f"the callable cannot be sent to another process ({type(error).__name__})"
        remedy = 'Name it as "python:MODULE:CALLABLE", or leave out timeout, workers and scheduler.'
        raise InputError(Fault(cause, remedy)) from None


class _Child:
    def __init__(self, packed: bytes, show_text: bool, folder: Path | None) -> None:
        self.ended = False
        self.busy = True
        self.sees_text = False
        self._show_text = show_text
        self._messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
        start = _START.format("leakbound.detectors.workers.child")
        self._process = subprocess.Popen(
            [sys.executable, "-Pu", "-c", start, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=folder,
            start_new_session=True,  # so that whatever the detector starts can be stopped with it
        )
        self._relay = threading.Thread(target=self._show, args=(self._process.stderr,), daemon=True)
        self._relay.start()
        threading.Thread(target=self._listen, args=(self._process.stdout,), daemon=True).start()
        self.send(packed)

    def send(self, message: bytes) -> None:
        assert self._process.stdin is not None
        with suppress(OSError, ValueError):  # its death is reported by the next read
            self._process.stdin.write(message)
            self._process.stdin.flush()

    def loaded(self) -> Loaded:
        message: Loaded | None = self._receive(None)
        if message is None:
            raise DetectorError(f"while loading, the detector {self._describe_exit()}")
        return message

    def reply(self, call: Call) -> Reply:
        try:
            message: Reply | None = self._receive(min(call.limit(), threading.TIMEOUT_MAX))
        except queue.Empty:
            self.stop()
            return failed(call, f"gave no answer in {call.limit():g} s (--timeout allows more)")
        return failed(call, self._describe_exit()) if message is None else message

    def stop(self, grace_seconds: float = 0) -> None:
        if self.ended:
            return
        self.ended = True
        assert self._process.stdin is not None
        if grace_seconds:
            with suppress(OSError, subprocess.TimeoutExpired):
                self._process.stdin.close()
                self._process.wait(grace_seconds)
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            self._process.stdin.close()
        self._relay.join(1)

    def _receive(self, seconds: float | None) -> Any:
        self.busy = True
        message = self._messages.get(timeout=seconds)
        self.busy = False
        if isinstance(message, LeakboundError):
            self.stop(grace_seconds=1)
            raise message
        return message

    def _describe_exit(self) -> str:
        self.stop(grace_seconds=1)
        return describe_exit(self._process.returncode)

    def _listen(self, pipe: IO[bytes]) -> None:
        try:
            with pipe, suppress(EOFError, pickle.UnpicklingError):
                while True:
                    self._messages.put(pickle.load(pipe))
        finally:
            self._messages.put(None)

    def _show(self, pipe: IO[bytes]) -> None:
        """Pass on what the detector prints while it loads. Later it might print the corpus."""
        with pipe:
            while output := os.read(pipe.fileno(), 65536):
                if self._show_text or not self.sees_text:
                    with suppress(OSError, ValueError):
                        sys.stderr.write(output.decode(errors="replace"))
                        sys.stderr.flush()
