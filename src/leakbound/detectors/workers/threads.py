"""Call a detector from several threads of this process, for one that only waits for a service."""

import queue
import threading
from collections.abc import Iterator, Sequence

from leakbound.detectors.workers.worker import Call, InProcess, Recipe, Reply, Workers

_DEFAULT_THREADS = 4


class Threads(Workers):
    def __init__(self, recipe: Recipe, count: int | None) -> None:
        self.count = count or _DEFAULT_THREADS
        self._worker = InProcess(recipe)
        self.loaded = self._worker.loaded

    def answer(self, calls: Sequence[Call]) -> Iterator[Reply]:
        """If a call stops the run, the answers on their way come first: they are paid for."""
        waiting, stop = iter(calls), threading.Event()
        replies: queue.SimpleQueue[Reply | None] = queue.SimpleQueue()
        errors: list[BaseException] = []

        def work() -> None:
            try:
                while not stop.is_set() and (call := next(waiting, None)) is not None:
                    replies.put(self._worker.reply(call))
            except BaseException as error:
                errors.append(error)
                stop.set()
            finally:
                replies.put(None)

        # Daemon threads, unlike an executor's, do not make Ctrl-C wait for the service.
        threads = min(self.count, len(calls))
        for _ in range(threads):
            threading.Thread(target=work, daemon=True).start()
        try:
            for _ in range(threads):
                yield from iter(replies.get, None)
        finally:
            stop.set()
        if errors:
            raise errors[0]

    def close(self) -> None:
        self._worker.close()
