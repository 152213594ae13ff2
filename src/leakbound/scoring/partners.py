"""Find the overlapping span behind each wrong label or wrong boundary."""

from typing import NamedTuple

import numpy as np

from leakbound.core.arrays import Flags, Ints
from leakbound.scoring.outcomes import Lane, Outcomes, Scorer
from leakbound.scoring.ranges import Ranges

NONE = -1


class Partners(NamedTuple):
    """Some gold or predicted spans, each with an overlapping span of the other side."""

    span: Ints
    partner: Ints  # a compatible one if there is any; `NONE` if nothing overlaps
    compatible: Flags


def partners(
    scorer: Scorer, outcomes: Outcomes, gold: Flags, predicted: Flags, *, lanes: bool = True
) -> tuple[Partners, Partners]:
    """Return the partners of the selected gold spans, and of the selected predictions."""
    sides = outcomes.gold, outcomes.predicted
    # A caller that knows that no partner is compatible saves this search with `lanes=False`.
    both_lanes = scorer.candidates(outcomes.block, *sides) if lanes else None
    found = []
    for own, chosen in enumerate((gold, predicted)):
        span = np.flatnonzero(chosen)
        partner = _overlapping(sides[own].placed.take(span), sides[1 - own].placed)
        in_lane = np.full(len(chosen), NONE)
        if both_lanes is not None:
            _fill_partners(both_lanes[own], both_lanes[1 - own], chosen, in_lane)
        compatible = in_lane[span] != NONE
        found.append(Partners(span, np.where(compatible, in_lane[span], partner), compatible))
    return found[0], found[1]


def _fill_partners(ours: Lane, theirs: Lane, chosen: Flags, into: Ints) -> None:
    wanted = np.flatnonzero(chosen[ours.span])
    at = _overlapping(ours.ranges.take(wanted), theirs.ranges)
    np.maximum.at(into, ours.span[wanted[at != NONE]], theirs.span[at[at != NONE]])


def _overlapping(these: Ranges, others: Ranges) -> Ints:
    """Return the index of an overlapping range in `others` for each of `these`, or `NONE`.

    Trying every pair would be quadratic, so two are tried, and the larger overlap wins: the one
    that reaches furthest of those begun by the range's start, and the first to begin after it.
    """
    size = len(others.start)
    if not size:
        return np.full(len(these.start), NONE)
    reaches_furthest = others.end == np.maximum.accumulate(others.end)
    furthest = np.maximum.accumulate(np.arange(size) * reaches_furthest)
    begun = np.searchsorted(others.start, these.start, "right")
    before = furthest[np.maximum(begun - 1, 0)]
    inside = np.searchsorted(others.start, others.start[np.minimum(begun, size - 1)], "right") - 1
    first, second = (
        np.minimum(these.end, others.end[at]) - np.maximum(these.start, others.start[at])
        for at in (before, inside)
    )
    return np.where(np.maximum(first, second) > 0, np.where(first >= second, before, inside), NONE)
