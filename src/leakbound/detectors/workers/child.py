"""The program that a worker subprocess runs: load the detector, then answer calls."""

import faulthandler
import os
import pickle
import signal
import sys
import threading
import time
from contextlib import closing, suppress
from typing import BinaryIO

from leakbound.core.errors import DetectorError, InputError, LeakboundError, with_flags
from leakbound.core.wording import printable
from leakbound.detectors.base import UnavailableError
from leakbound.detectors.workers.worker import Call, InProcess, Recipe

_WEEK = 7 * 86_400.0


def serve() -> None:
    # The detector may print or read as it likes without touching the messages.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(2, 1)
    threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()
    try:
        with suppress(EOFError, BrokenPipeError), closing(_load(requests)) as worker:
            _send(replies, worker.loaded)
            while True:
                _answer(pickle.load(requests), worker, replies, nowhere)
    except (InputError, UnavailableError) as error:
        _send(replies, error)
    except LeakboundError as error:
        _send(replies, DetectorError(with_flags(error)))


def _answer(calls: list[Call], worker: InProcess, replies: BinaryIO, nowhere: int) -> None:
    """If the parent is killed while the detector hangs holding the GIL, only faulthandler's
    timer, which needs no GIL, is left to end the process."""
    fires_at = 0.0
    for call in calls:
        allowed = min(call.limit(), _WEEK)
        if time.monotonic() + allowed + 10 > fires_at:  # setting it starts a thread
            fires_at = time.monotonic() + allowed + 30
            faulthandler.dump_traceback_later(allowed + 30, exit=True, file=nowhere)
        _send(replies, worker.reply(call))
    faulthandler.cancel_dump_traceback_later()


def _load(requests: BinaryIO) -> InProcess:
    try:
        recipe: Recipe = pickle.load(requests)
    except Exception as error:
        said = f"a worker could not rebuild the callable: {type(error).__name__}: {error}"
        raise DetectorError(printable(said)) from None
    return InProcess(recipe, alone=True)


def _send(replies: BinaryIO, message: object) -> None:
    replies.write(pickle.dumps(message))
    replies.flush()


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.25)
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)
