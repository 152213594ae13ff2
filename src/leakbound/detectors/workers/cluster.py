"""Run a detector on the workers of a Dask cluster.

Each Dask worker keeps the detector in a subprocess, as a local run does, so one that hangs or
crashes is handled alike and does not take the worker down.
"""

import logging
import math
import queue
import re
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from leakbound.core.errors import Fault, InputError, LeakboundError
from leakbound.core.wording import quoted
from leakbound.detectors.adapting.extras import require
from leakbound.detectors.base import UnavailableError
from leakbound.detectors.workers.pool import shares
from leakbound.detectors.workers.process import Subprocess, pack
from leakbound.detectors.workers.worker import Call, Loaded, Recipe, Reply, Workers, require_same

_ADDRESS = re.compile(r"((tcp|tls|ucx|wss?)://)?[^/\s]+:\d{1,5}/?|inproc://\S+")
_REMEDY = "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
_CONNECT_SECONDS = 10
_NO_WORKER_SECONDS = 120
_IDLE_SECONDS = 600
_NOISY_LOGGERS = ("distributed.client", "distributed.batched")

_Result = tuple[Loaded, list[Reply]]


@dataclass(frozen=True)
class _Job:
    name: str
    packed: bytes = field(repr=False)
    show_text: bool


def connect(address: str) -> Any:
    if not isinstance(address, str) or not _ADDRESS.fullmatch(address):
        raise InputError(Fault(f"--scheduler {quoted(address)} is not an address", _REMEDY))
    dask = require("distributed", "dask")
    try:
        return dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError):
        said = f"no Dask scheduler answered at {quoted(address)}. {_REMEDY}"
        raise UnavailableError(said) from None


def mapped(address: str, job: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
    """Like `map`, on the cluster's workers."""
    with connect(address) as client:
        try:
            client.wait_for_workers(1, timeout=_NO_WORKER_SECONDS)
            futures = deque(client.map(job, items, pure=False))
            while futures:
                yield futures.popleft().result()
        except Exception as error:
            raise _failure(error) from None


def _failure(error: Exception) -> UnavailableError:
    return UnavailableError(
        f"the Dask cluster failed ({type(error).__name__}). Check that it is up, and that "
        "its scheduler and workers have this version of leakbound."
    )


class Cluster(Workers):
    def __init__(self, recipe: Recipe, address: str) -> None:
        self._counted_at = -math.inf
        self._empty_since: float | None = None
        self._job = _Job(uuid.uuid4().hex, pack(recipe), recipe.show_text)
        self._client = connect(address)
        # When a scheduler goes, Dask logs pages of tracebacks; the error below says it in a line.
        for name in _NOISY_LOGGERS:
            logging.getLogger(name).addFilter(self._has_no_traceback)
        try:
            [(self.loaded, _)] = self._results([[]])
        except BaseException:
            self.close()
            raise

    def answer(self, calls: Sequence[Call]) -> Iterator[Reply]:
        for loaded, replies in self._results(shares(calls, self.count)):
            require_same(self.loaded, loaded)
            yield from replies

    def close(self) -> None:
        with suppress(Exception):  # a worker that cannot be told lets go when it has been idle
            if self._client.status == "running":
                self._client.run(_release, self._job.name, on_error="ignore")
        with suppress(Exception):
            self._client.close()
        for name in _NOISY_LOGGERS:
            logging.getLogger(name).removeFilter(self._has_no_traceback)

    def _has_no_traceback(self, record: logging.LogRecord) -> bool:
        return record.exc_info is None

    def _results(self, tasks: list[Sequence[Call]]) -> Iterator[_Result]:
        """Only a few tasks are out at once, so the scheduler never holds the whole corpus."""
        waiting = deque(tasks)
        running: set[Any] = set()
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        try:
            while waiting or running:
                self._count_workers()
                while waiting and len(running) < 3 * self.count:
                    future = self._client.submit(_work, self._job, waiting.popleft(), pure=False)
                    future.add_done_callback(finished.put)
                    running.add(future)
                if (result := _next_result(finished, running)) is not None:
                    yield result
        except LeakboundError:
            raise
        except Exception as error:
            raise _failure(error) from None

    def _count_workers(self) -> None:
        now = time.monotonic()
        if now - self._counted_at < 1:
            return
        self._counted_at = now
        if present := len(self._client.nthreads()):
            self.count, self._empty_since = max(self.count, present), None
        elif self._empty_since is None:
            self._empty_since = now
        elif now - self._empty_since > _NO_WORKER_SECONDS:
            raise UnavailableError(f"the Dask cluster has had no worker for {_NO_WORKER_SECONDS} s")


def _next_result(finished: "queue.SimpleQueue[Any]", running: set[Any]) -> _Result | None:
    """Return the next finished task's result, or None after a second without one."""
    try:
        future = finished.get(timeout=1)
        result: _Result | LeakboundError = future.result(timeout=10)
    except queue.Empty:
        return None
    except TimeoutError:  # its worker died holding the result, so Dask runs it again
        future.add_done_callback(finished.put)
        return None
    running.remove(future)
    if isinstance(result, LeakboundError):
        raise result
    return result


# What follows runs on the Dask workers.


@dataclass
class _WorkerSlot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    worker: Subprocess | None = None
    idle: threading.Timer | None = None


_SLOTS: dict[str, _WorkerSlot] = {}


def _work(job: _Job, calls: Sequence[Call]) -> _Result | LeakboundError:
    slot = _SLOTS.setdefault(job.name, _WorkerSlot())
    with slot.lock:
        if slot.idle is not None:
            slot.idle.cancel()
        try:
            if slot.worker is None:
                slot.worker = Subprocess(job.packed, job.show_text).ready()
            return slot.worker.loaded, list(slot.worker.answer(calls))
        except LeakboundError as error:
            return error
        finally:
            # A client that was killed never says that it has finished.
            slot.idle = threading.Timer(_IDLE_SECONDS, _release, (job.name,))
            slot.idle.daemon = True
            slot.idle.start()


def _release(name: str) -> None:
    if slot := _SLOTS.pop(name, None):
        if slot.idle is not None:
            slot.idle.cancel()
        if slot.worker is not None:
            slot.worker.close()
