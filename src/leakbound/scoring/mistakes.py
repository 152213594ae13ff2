"""Classify errors: missed, partly masked, wrong label, wrong boundary or false alarm."""

from dataclasses import dataclass

import numpy as np

from leakbound.core.arrays import Flags, Ints
from leakbound.scoring.outcomes import Outcomes, Scorer
from leakbound.scoring.partners import NONE, Partners, partners
from leakbound.scoring.ranges import Ranges

KINDS = ("missed", "partly_masked", "wrong_label", "wrong_boundary", "false_alarm")
MISSED, PARTLY_MASKED, WRONG_LABEL, WRONG_BOUNDARY, FALSE_ALARM = range(len(KINDS))
# Which part of a gold span can still be read.
EXPOSED = ("middle", "start", "end", "both_ends", "all", None)
_ALL, _NOTHING = EXPOSED.index("all"), EXPOSED.index(None)


@dataclass(frozen=True)
class Mistakes:
    """The errors among a block's gold spans, or among its predictions."""

    span: Ints
    kind: Ints
    partner: Ints  # a span of the other side, or `NONE`
    exposed: Ints  # indexes `EXPOSED`


def mistakes_of(
    scorer: Scorer, outcomes: Outcomes, gold: Flags, predicted: Flags
) -> tuple[Mistakes, Mistakes]:
    """Return the errors among the selected gold spans, and among the selected predictions."""
    matches = outcomes.matches
    missed, false = partners(scorer, outcomes, gold & ~matches.exact, predicted & ~matches.correct)
    masked = outcomes.masking.masked[missed.span]
    kind = np.where(masked | (missed.partner == NONE), _by_partner(missed, MISSED), PARTLY_MASKED)
    exposed = np.where(masked, _NOTHING, _exposed(outcomes, outcomes.gold.placed.take(missed.span)))
    nothing = np.full(len(false.span), _NOTHING)
    return (
        Mistakes(missed.span, kind, missed.partner, exposed),
        Mistakes(false.span, _by_partner(false, FALSE_ALARM), false.partner, nothing),
    )


def _by_partner(found: Partners, default: int) -> Ints:
    has_partner = found.partner != NONE
    return np.select([found.compatible, has_partner], [WRONG_BOUNDARY, WRONG_LABEL], default)


def _exposed(outcomes: Outcomes, spans: Ranges) -> Ints:
    """Say which part of each span's ink is unmasked (of its text, if it has no ink)."""

    def part_of(hidden: Ranges, span: Ranges) -> Ints:
        first, last = (
            hidden.covered_within(Ranges(at, at + 1)) == 0 for at in (span.start, span.end - 1)
        )
        return np.where(hidden.covered_within(span) == 0, _ALL, first + 2 * last)

    hidden, rank = outcomes.masking.hidden, outcomes.block.outline.ink.rank
    ink = spans.through(rank)
    return np.where(ink.sizes > 0, part_of(hidden.through(rank), ink), part_of(hidden, spans))
