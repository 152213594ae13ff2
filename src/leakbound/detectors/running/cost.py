"""Measure a run's latency, throughput and memory from the workers' replies."""

import math
import statistics
from collections.abc import Sequence

from leakbound.detectors.base import Tokens
from leakbound.detectors.running.record import Cost
from leakbound.detectors.workers.worker import Call, Reply, Workers

_LATENCY_SAMPLE = 50


class Meter:
    """Times are taken inside the worker, around the detector alone, leaving out its first call."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._latencies: dict[int, float] = {}  # by document, summed over its windows
        self._tokens: Tokens | None = None
        self._seconds = 0.0
        self._documents = 0
        self._characters = 0
        self._peak = 0

    def add_tokens(self, tokens: Tokens | None) -> None:
        self._tokens = tokens.plus(self._tokens) if tokens else self._tokens

    def add(self, call: Call, reply: Reply, document: int) -> None:
        """Count a reply. `document` is the one that the call's first text comes from."""
        self.add_tokens(reply.tokens)
        self._peak = max(self._peak, reply.peak_memory_bytes or 0)
        if reply.warm_seconds is not None:
            self._seconds += reply.warm_seconds
            self._documents += 0 if document in self._latencies else len(call.texts)
            self._characters += sum(map(len, call.texts))
            self._latencies[document] = self._latencies.get(document, 0) + reply.warm_seconds

    def time_alone(self, texts: Sequence[str], seconds_each: float | None) -> None:
        """After a run in batches, time some texts singly, for a second or a tenth of the run."""
        self._latencies = {}
        budget = max(1.0, self._seconds / 10)
        seconds_a_character = self._seconds / self._characters if self._characters else 0.001
        for number, text in enumerate(spread(texts, _LATENCY_SAMPLE)):
            if len(text) * seconds_a_character > budget and not self._latencies:
                break
            [reply] = self._workers.answer([Call(0, [text], seconds_each)])
            if reply.warm_seconds is not None:
                self._latencies[number] = reply.warm_seconds
            if sum(self._latencies.values()) > budget:
                break

    def cost(self) -> Cost:
        documents, seconds = self._documents, self._seconds
        if not documents:
            documents, seconds = len(self._latencies), sum(self._latencies.values())
        median, p95 = latency_ms(list(self._latencies.values()))
        loading = self._workers.loaded.seconds
        return Cost(
            load_seconds=None if loading is None else rounded(loading),
            latency_median_ms=median,
            latency_p95_ms=p95,
            latency_documents=len(self._latencies),
            documents_per_second=rounded(documents / seconds) if seconds else None,
            model_bytes=self._workers.loaded.model_bytes,
            peak_memory_bytes=self._peak or None,
            workers=self._workers.count,
            input_tokens=self._tokens.input if self._tokens else None,
            output_tokens=self._tokens.output if self._tokens else None,
        )


def latency_ms(seconds: Sequence[float]) -> tuple[float | None, float | None]:
    """Return the median, and the 95th percentile by nearest rank."""
    if not seconds:
        return None, None
    p95 = sorted(seconds)[math.ceil(0.95 * len(seconds)) - 1]
    return rounded(1000 * statistics.median(seconds)), rounded(1000 * p95)


def spread(texts: Sequence[str], most: int) -> list[str]:
    """Pick up to `most` texts, ordered so that the first few already span the whole corpus."""
    golden = (math.sqrt(5) - 1) / 2
    places = dict.fromkeys(int(step * golden % 1 * len(texts)) for step in range(1, 4 * most))
    return [texts[place] for place in places][:most] if texts else []


def rounded(value: float) -> float:
    return float(f"{value:.4g}")
