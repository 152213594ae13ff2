"""Combine the spans, identities and costs of the members of a union."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from leakbound.core.absent_values import number_absent_values
from leakbound.core.documents import Span
from leakbound.detectors.adapting.answers import in_order
from leakbound.detectors.adapting.union_spec import PREFIX
from leakbound.detectors.base import Found
from leakbound.detectors.running.cost import rounded
from leakbound.detectors.running.record import Cost
from leakbound.detectors.workers.worker import Outcome

# These describe the process, not the detector, and a union states them once.
_SHARED_KEYS = ("python", "platform")


def union_identity(members: Sequence[dict[str, Any]]) -> dict[str, Any]:
    first = members[0]
    shared = {
        key: first[key]
        for key in _SHARED_KEYS
        if key in first and all(one.get(key) == first[key] for one in members)
    }
    return {
        "detector": PREFIX + "+".join(one["detector"] for one in members),
        "members": [{key: one[key] for key in one if key not in shared} for one in members],
        **shared,
    }


def union_outcome(names: Sequence[str], outcomes: Sequence[Outcome]) -> Outcome:
    """Return every member's spans for one text. The text fails if any member failed on it."""
    answers = []
    for name, outcome in zip(names, outcomes, strict=True):
        if isinstance(outcome, str):
            return f"{outcome} ({name})"
        answers.append(outcome)
    spans = [span for found in answers for span in found.spans]
    placed = {(one.start, one.end, one.label): one for one in sorted(spans, key=_score) if one.end}
    kept = in_order([*(span for span in spans if not span.end), *placed.values()])
    return Found(number_absent_values(kept), max(found.unread for found in answers))


def union_cost(costs: Sequence[Cost]) -> Cost:
    """Add the members' costs, as if one ran after the other. A time that one lacks is unknown."""

    def times(name: str) -> float | None:
        values = [getattr(cost, name) for cost in costs]
        return None if None in values else rounded(sum(values))

    rates = [cost.documents_per_second or 0 for cost in costs]
    return Cost(
        load_seconds=_total(cost.load_seconds for cost in costs),
        latency_median_ms=times("latency_median_ms"),
        latency_p95_ms=times("latency_p95_ms"),
        latency_documents=min(cost.latency_documents for cost in costs),
        documents_per_second=rounded(1 / sum(1 / rate for rate in rates)) if all(rates) else None,
        model_bytes=_total(cost.model_bytes for cost in costs),
        peak_memory_bytes=_total(cost.peak_memory_bytes for cost in costs),
        workers=min(cost.workers for cost in costs),
        input_tokens=_total(cost.input_tokens for cost in costs),
        output_tokens=_total(cost.output_tokens for cost in costs),
    )


def _total(values: Iterable[Any]) -> Any:
    known = [value for value in values if value is not None]
    return round(sum(known), 4) if known else None


def _score(span: Span) -> float:
    """A span without a score passes every threshold."""
    return math.inf if span.score is None else span.score
