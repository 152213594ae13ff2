"""Time several detectors in turns, so that their latencies can be compared."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from leakbound.core.corpus import Corpus, Predictions
from leakbound.detectors.running.cost import latency_ms, spread
from leakbound.detectors.running.runner import Runner

_ROUNDS, _TEXTS_A_ROUND, _SECONDS_A_DETECTOR = 10, 5, 3.0


def time_in_turns(runners: Mapping[int, Runner], gold: Corpus) -> dict[int, list[float]]:
    """The same texts for each, in rounds, so that a busy spell on the machine slows all alike."""
    seconds: dict[int, list[float]] = defaultdict(list)
    runners = {at: runner for at, runner in runners.items() if not runner.is_metered}
    texts = spread(gold.texts, _ROUNDS * _TEXTS_A_ROUND) if len(runners) > 1 else []
    for turn, start in enumerate(range(0, len(texts), _TEXTS_A_ROUND)):
        for at in sorted(runners, reverse=bool(turn % 2)):
            seconds[at] += runners[at].seconds(texts[start : start + _TEXTS_A_ROUND])
        if max(map(sum, seconds.values())) > _SECONDS_A_DETECTOR:
            break
    return seconds


def with_latency(found: Predictions, seconds: Sequence[float]) -> Predictions:
    median, p95 = latency_ms(seconds)
    timed = {"latency_median_ms": median, "latency_p95_ms": p95, "latency_documents": len(seconds)}
    cost = found.provenance["cost"] | timed | {"interleaved": True}
    return replace(found, provenance=found.provenance | {"cost": cost})
