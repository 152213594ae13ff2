"""The highest threshold at which each hit still stands. One pass then serves every threshold.

A prediction without a score has infinity, and what is never a hit has minus infinity.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leakbound.core.arrays import Flags, Floats, Ints, order_by
from leakbound.core.bits import Bits
from leakbound.scoring.best_score import Envelope
from leakbound.scoring.matching import iou_of
from leakbound.scoring.outcomes import Lane, Outcomes, Scorer, Side
from leakbound.scoring.ranges import Ranges, equal_places, overlapping_pairs


@dataclass(frozen=True)
class Scored:
    """Things that count while the threshold is at most their score, in order of document."""

    document: Ints
    score: Floats
    hits: Ints | Flags  # what each then adds to a metric's hits

    def __getitem__(self, which: Ints | Flags) -> "Scored":
        return Scored(self.document[which], self.score[which], self.hits[which])

    def by_document(self, pick: np.ufunc) -> "Scored":
        """One for each document that has any, with its least or its greatest score."""
        firsts = np.flatnonzero(np.diff(self.document, prepend=-1))
        ones = np.ones(len(firsts), bool)
        return Scored(self.document[firsts], pick.reduceat(self.score, firsts), ones)


@dataclass(frozen=True)
class Rows:
    """`Scored` things, each of which may count overall and in one label's row."""

    every: Scored
    row: Ints  # -1 for none
    overall: Flags

    def of(self, row: int | None) -> Scored:
        if row is None:
            return self.every if self.overall.all() else self.every[self.overall]
        order, rows = self._by_row
        return self.every[
            order[slice(*np.searchsorted(rows, np.array([row, row + 1], rows.dtype)))]
        ]

    @cached_property
    def _by_row(self) -> tuple[Ints, Ints]:
        order = order_by(self.row + 1)
        return order, self.row[order]

    @staticmethod
    def concatenate(parts: Sequence["Rows"]) -> "Rows":
        columns = ((*vars(p.every).values(), p.row, p.overall) for p in parts)
        document, score, hits, row, overall = map(np.concatenate, zip(*columns, strict=True))
        return Rows(Scored(document, score, hits), row, overall)


@dataclass(frozen=True)
class Survival:
    found: Rows  # gold spans
    masked: Rows  # gold spans
    self_masked: Rows | None  # gold spans, masked by compatible predictions alone
    predictions: Rows  # a hit if it matches
    over_masked: Rows  # runs of innocent characters
    innocent: Ints  # characters, by document
    mean_span: float  # non-space characters in a gold span


def survival_of(scorer: Scorer, *, alone: bool) -> Survival:
    """`alone` asks for `self_masked` too."""
    parts: list[tuple[Rows, ...]] = []
    innocent, characters, spans = [], 0, 0
    for one in scorer:
        parts.append(_block(scorer, one, alone))
        innocent.append(one.masking.innocent_characters)
        counted = one.gold.placed.take(one.gold.counted)
        characters += int(one.block.outline.solid.count(*counted).sum())
        spans += len(counted.start)
    found, masked, predictions, over, *own = map(Rows.concatenate, zip(*parts, strict=True))
    mean = max(characters / max(spans, 1), 1.0)
    return Survival(
        found, masked, own[0] if own else None, predictions, over, np.concatenate(innocent), mean
    )


def _block(scorer: Scorer, outcomes: Outcomes, alone: bool) -> tuple[Rows, ...]:
    gold, predicted, ink = outcomes.gold, outcomes.predicted, outcomes.block.outline.ink
    score = best = np.where(np.isnan(predicted.spans.score), np.inf, predicted.spans.score)
    overall = predicted.counted
    if scorer.rules.ignore_labels:
        best, overall = _best_of_equals(predicted.placed, score)
    ours, theirs = scorer.candidates(outcomes.block, gold, predicted)

    def of_gold(scores: Floats, order: Ints | slice = slice(None)) -> Rows:
        placed = np.empty(len(scores))
        placed[order] = scores
        return _rows(gold, placed, np.ones(len(scores), bool), gold.counted)

    def in_ink(side: Side, lane: Lane) -> Ranges:
        placed = side.placed.take(lane.span)
        return _ink(placed, ink).shifted(lane.ranges.start - placed.start)

    readable = _ink(gold.placed, ink), _ink(predicted.placed, ink)
    rows = [
        of_gold(_found_at(ours.ranges, theirs.ranges, best[theirs.span], scorer), ours.span),
        of_gold(_masked_at((gold.placed, predicted.placed), readable, score)),
        _rows(predicted, score, outcomes.matches.correct, overall),
        _over_masked(outcomes, score),
    ]
    if alone:
        readable = in_ink(gold, ours), in_ink(predicted, theirs)
        scores = _masked_at((ours.ranges, theirs.ranges), readable, best[theirs.span])
        rows.append(of_gold(scores, ours.span))
    return tuple(rows)


def _rows(side: Side, score: Floats, hits: Flags, overall: Flags) -> Rows:
    every = Scored(side.spans.document.astype(np.int32), score, hits)
    return Rows(every, side.row.astype(np.int16), overall)


def _ink(ranges: Ranges, ink: Bits) -> Ranges:
    return ranges.through(ink.rank)


def _equal_runs(ranges: Ranges) -> Ints:
    """Where each run of identical ranges begins. They are in order of start, then end."""
    return np.flatnonzero(np.diff(ranges.start, prepend=-1) | np.diff(ranges.end, prepend=-1))


def _best_of_equals(ranges: Ranges, score: Floats) -> tuple[Floats, Flags]:
    """The best score with each one's offsets, and one holder of it for each set of offsets."""
    firsts = _equal_runs(ranges)
    run = np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(score)))
    holders = np.lexsort((-score, run))[firsts]
    chosen = np.zeros(len(score), bool)
    chosen[holders] = True
    return score[holders][run], chosen


def _found_at(gold: Ranges, predicted: Ranges, score: Floats, scorer: Scorer) -> Floats:
    if scorer.rules.match == "overlap":
        return Envelope(predicted, score).over(gold, np.maximum)
    found = np.full(len(gold.start), -np.inf)
    if scorer.rules.match == "iou":
        for ours, theirs in overlapping_pairs(gold, predicted):
            close = iou_of(gold.take(ours), predicted.take(theirs)) >= scorer.rules.iou
            np.maximum.at(found, ours[close], score[theirs[close]])
    elif len(score):
        firsts = _equal_runs(predicted)
        place, equal = equal_places(gold, predicted.take(firsts))
        found[equal] = np.maximum.reduceat(score, firsts)[place[equal]]
    return found


def _masked_at(
    whole: tuple[Ranges, Ranges], readable: tuple[Ranges, Ranges], score: Floats
) -> Floats:
    """Each pair is the gold, then the predictions. A span with nothing to read needs it all."""
    masked, bare = np.empty(len(whole[0].start)), readable[0].sizes == 0
    for (gold, predicted), which in ((readable, ~bare), (whole, bare)):
        if which.any():
            masked[which] = Envelope(predicted, score).over(gold.take(which), np.minimum)
    return masked


def _over_masked(outcomes: Outcomes, score: Floats) -> Rows:
    block, before = outcomes.block, outcomes.masking.innocent_before
    innocent, row = outcomes.predicted.placed.through(before), outcomes.predicted.row
    # The overall count takes the first stretch of the line, and each row one of its own.
    in_row = innocent.shifted((row + 1) * block.extent).take(row >= 0)
    both = Ranges(*map(np.concatenate, zip(innocent, in_row, strict=True)))
    pieces, scores = Envelope(both, np.concatenate([score, score[row >= 0]])).pieces()
    group, start = np.divmod(pieces.start, block.extent)
    document = np.searchsorted(before(block.origins), start, "right") - 1 + block.first
    every = Scored(document.astype(np.int32), scores, pieces.sizes)
    return Rows(every, (group - 1).astype(np.int16), group == 0)
