"""Word the doubts about a result, and what still leaks beside a pass on recall."""

from collections.abc import Iterable

from leakbound.analysis.shared.figures import Estimate
from leakbound.core.doubts import BROKEN_LOCK, Doubt
from leakbound.core.wording import counted
from leakbound.reports.content.numbers import percent

IN_DOUBT = "the figures meet it, but a doubt stands"


def doubt_name(doubt: Doubt) -> str:
    name = f"{'Accepted doubt' if doubt.accepted else 'Doubt'} {doubt.code}"
    return name if doubt.suite is None else f"{name} ({doubt.suite})"


def doubt_advice(doubt: Doubt) -> str:
    """Say what is in question and, unless it was accepted, what to do about it."""
    if doubt.accepted:
        return doubt.sentence
    advice = f"{doubt.sentence} {doubt.remedy}"
    if doubt.code == BROKEN_LOCK:
        return advice
    in_policy = f'accept = ["{doubt.code}"] in the suite'
    how = f"--accept {doubt.code}" if doubt.suite is None else in_policy
    return f"{advice} If you are sure that it does no harm, say so with {how}."


def doubt_sentences(doubts: Iterable[Doubt]) -> list[str]:
    return [f"{doubt_name(doubt)}: {doubt_advice(doubt)}" for doubt in doubts]


def still_leaking(masked_recall: Estimate) -> str:
    """Say how much leaks, to stand beside a pass on recall, which counts partial masks as hits."""
    total = masked_recall.total or 0
    leaks, spans = total - (masked_recall.hits or 0), counted(total, "gold span")
    if not leaks or masked_recall.value is None:
        return f"none of {spans} leaks"
    verb = "leaks" if leaks == 1 else "leak"
    return f"{leaks:,} of {spans} still {verb} ({percent(1 - masked_recall.value)})"
