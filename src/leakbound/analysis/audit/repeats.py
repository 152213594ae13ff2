"""Audit checks: recall is stable as documents are added, and replicates on a second sample."""

import math
from typing import Any

import msgspec
import numpy as np

from leakbound.analysis.audit.result import Check, not_supplied
from leakbound.analysis.audit.sketch import has_near_copy
from leakbound.analysis.audit.subject import METRICS, Subject
from leakbound.analysis.planning.curve import MOST_DRIFT, WIDEST_LEVEL, RunningBounds
from leakbound.analysis.shared.figures import Estimate, number
from leakbound.core.wording import counted, listing

MARGIN = 0.05
# Two independent samples of short messages may share this many stock phrases.
_MAX_SHARED = 0.05


def stability(subject: Subject) -> Check:
    if subject.predictions is None:
        return Check("unknown", "No predictions were given.", "Add PREDICTIONS after GOLD.")
    running = RunningBounds(subject.series("recall"), "recall", subject.options)
    width = number(running.fixed.high[-1] - running.fixed.low[-1])
    if width is None:
        return Check("unknown", "The gold has no spans.", "Annotate documents that hold PII.")
    figures = {"drift": running.drift, "width": width, "levelled_off": running.levelled_off}
    moved = "was not yet measured at"
    if running.drift is not None:
        moved = f"moved by up to {running.drift:.3f} after"
    finding = f"Recall {moved} half of the documents; its interval is {width:.3f} wide."
    if running.levelled_off:
        return Check("met", finding, None, figures)
    step = f"Add documents until these are within {MOST_DRIFT} and {WIDEST_LEVEL}; see curve."
    return Check("not_met", finding, step, figures)


def replication(first: Subject, second: Subject | None, margin: float) -> Check:
    if second is None:
        step = "Pass a second, independent sample as --replicate, with --replicate-predictions."
        return not_supplied("second sample", step)
    shared = int(has_near_copy(second.sketch.signatures, first.sketch.signatures).sum())
    figures: dict[str, Any] = {"margin": margin, "documents": len(second.gold), "shared": shared}
    if shared > _MAX_SHARED * len(second.gold):
        finding = (
            f"The samples are not independent: {shared:,} of the second's "
            f"{counted(len(second.gold), 'document')} are in the first, or nearly."
        )
        return Check("not_met", finding, "Draw the second sample from other documents.", figures)
    if first.predictions is None or second.predictions is None:
        step = "Give both PREDICTIONS and --replicate-predictions."
        return Check("unknown", "A sample has no predictions to score.", step, figures)
    differences = {}
    for metric in METRICS:
        one, other = first.estimate(metric), second.estimate(metric)
        if difference := _difference(one, other):
            differences[metric] = difference
            values = {"first": one, "second": other, "difference": Estimate(*difference)}
            figures[metric] = msgspec.to_builtins(values)
    if not differences:
        return Check("unknown", "There is no figure to compare.", "Annotate more.", figures)
    return _judge_differences(differences, margin, figures)


def _judge_differences(
    differences: dict[str, tuple[float, float, float]], margin: float, figures: dict[str, Any]
) -> Check:
    phrases = (
        f"{n} {d:+.3f} ({low:+.3f} to {high:+.3f})" for n, (d, low, high) in differences.items()
    )
    finding = f"Second sample minus first: {', '.join(phrases)}."
    unequal = [n for n, (d, low, high) in differences.items() if abs(d) > margin and low * high > 0]
    if unequal:
        step = "Find what differs between the samples before quoting either."
        finding = f"They differ by over {margin:g} in {listing(unequal)}. {finding}"
        return Check("not_met", finding, step, figures)
    if np.abs(list(differences.values())).max() <= margin:
        return Check("met", f"They agree within {margin:g}. {finding}", None, figures)
    finding = f"The samples are too small to show agreement within {margin:g}. {finding}"
    return Check("unknown", finding, "Enlarge both, or state a wider --margin.", figures)


def _difference(one: Estimate, other: Estimate) -> tuple[float, float, float] | None:
    """Return `other - one` and its interval for independent samples, by Newcombe's method."""
    ends = [x for e in (one, other) for x in (e.value, e.low, e.high) if x is not None]
    if len(ends) < 6:
        return None
    a, a_low, a_high, b, b_low, b_high = ends
    low, high = b - a - math.hypot(b - b_low, a_high - a), b - a + math.hypot(b_high - b, a - a_low)
    return b - a, low, high
