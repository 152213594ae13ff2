"""Run a detector in several local processes, each of which loads it once."""

import queue
import threading
from collections.abc import Iterator, Sequence

from leakbound.detectors.workers.process import Subprocess, pack
from leakbound.detectors.workers.worker import Call, Recipe, Reply, Workers, require_same

_MOST_TEXTS_IN_A_SHARE = 32


class Pool(Workers):
    def __init__(self, recipe: Recipe, count: int) -> None:
        self.count = count
        self._workers: list[Subprocess] = []
        packed = pack(recipe)
        try:
            # The first loads alone: it fetches the model for all, and a fault is reported once.
            self._workers.append(Subprocess(packed, recipe.show_text))
            self.loaded = self._workers[0].ready().loaded
            for _ in range(count - 1):
                self._workers.append(Subprocess(packed, recipe.show_text))
            for worker in self._workers[1:]:
                require_same(self.loaded, worker.ready().loaded)
        except BaseException:
            self.close()
            raise

    def answer(self, calls: Sequence[Call]) -> Iterator[Reply]:
        if self.count == 1:
            yield from self._workers[0].answer(calls)
            return
        waiting = iter(shares(calls, self.count))
        replies: queue.SimpleQueue[Reply | BaseException] = queue.SimpleQueue()

        def work(worker: Subprocess) -> None:
            try:
                for share in waiting:
                    for reply in worker.answer(share):
                        replies.put(reply)
            except BaseException as error:
                replies.put(error)

        threads = [threading.Thread(target=work, args=(w,), daemon=True) for w in self._workers]
        for thread in threads:
            thread.start()
        try:
            for _ in calls:
                if isinstance(reply := replies.get(), BaseException):
                    raise reply
                yield reply
        except BaseException:
            self.close()
            raise
        for thread in threads:
            thread.join()

    def close(self) -> None:
        for worker in self._workers:
            worker.close()


def shares(calls: Sequence[Call], workers: int) -> list[Sequence[Call]]:
    """Bundle calls to save messages. A call is never split, so no answer depends on this."""
    texts_a_call = max((len(call.texts) for call in calls), default=1)
    size = max(1, min(_MOST_TEXTS_IN_A_SHARE // texts_a_call, len(calls) // (8 * workers)))
    return [calls[start : start + size] for start in range(0, len(calls), size)]
