"""Find the highest score threshold at which each hit is still a hit, for threshold sweeps.

One pass then gives the figures at every threshold. An unscored prediction survives up to
infinity, and something that is never a hit gets minus infinity.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leakbound.core.arrays import Flags, Floats, Ints, order_by
from leakbound.core.columns.read_text import NO_OWNER
from leakbound.scoring.best_score import BestScores
from leakbound.scoring.matching import iou_of
from leakbound.scoring.outcomes import Lane, Outcomes, Scorer, Side
from leakbound.scoring.ranges import Ranges, equal_places, overlapping_pairs


@dataclass(frozen=True)
class Scored:
    """Items, sorted by document, that count while the threshold is at most their score."""

    document: Ints
    score: Floats
    hits: Ints | Flags  # what each item adds to a metric's hits while it counts

    def __getitem__(self, which: Ints | Flags) -> "Scored":
        return Scored(self.document[which], self.score[which], self.hits[which])

    def by_document(self, pick: np.ufunc) -> "Scored":
        """Reduce each document's items to one, whose score `pick` (min or max) chooses."""
        firsts = np.flatnonzero(np.diff(self.document, prepend=-1))
        ones = np.ones(len(firsts), bool)
        return Scored(self.document[firsts], pick.reduceat(self.score, firsts), ones)


@dataclass(frozen=True)
class Rows:
    """`Scored` items, each of which may count overall and in one label's row."""

    every: Scored
    row: Ints  # -1 for none
    overall: Flags

    def of(self, row: int | None) -> Scored:
        if row is None:
            return self.every if self.overall.all() else self.every[self.overall]
        order, rows = self._by_row
        first, stop = np.searchsorted(rows, np.array([row, row + 1], rows.dtype))
        return self.every[order[first:stop]]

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
    found: Rows  # gold spans, scored by the threshold up to which they are matched
    masked: Rows  # gold spans, scored by the threshold up to which they are masked
    self_masked: Rows | None  # gold spans, masked by compatible predictions alone
    predictions: Rows  # each is a hit if it matches a gold span
    over_masked: Rows  # runs of innocent characters
    innocent: Ints  # the number of innocent characters in each document
    is_whole: Flags  # for each document, whether all of it was read
    mean_span: float  # the mean number of non-space characters in a gold span


def survival_of(scorer: Scorer, *, alone: bool) -> Survival:
    """Compute survival scores for the corpus. With `alone`, compute `self_masked` too."""
    parts: list[tuple[Rows, ...]] = []
    innocent, characters, spans = [], 0, 0
    for outcomes in scorer:
        parts.append(_block_survival(scorer, outcomes, alone))
        innocent.append(outcomes.masking.innocent_characters)
        counted = outcomes.gold.placed.take(outcomes.gold.counted)
        characters += int(outcomes.block.outline.solid.count(*counted).sum())
        spans += len(counted.start)
    found, masked, predictions, over_masked, *rest = map(Rows.concatenate, zip(*parts, strict=True))
    self_masked = rest[0] if alone else None
    mean_span = max(characters / max(spans, 1), 1.0)
    by_document = np.concatenate(innocent), np.concatenate([b.is_whole for b in scorer.gold.blocks])
    return Survival(found, masked, self_masked, predictions, over_masked, *by_document, mean_span)


def _block_survival(scorer: Scorer, outcomes: Outcomes, alone: bool) -> tuple[Rows, ...]:
    gold, predicted, ink = outcomes.gold, outcomes.predicted, outcomes.block.outline.ink
    score = best = np.where(np.isnan(predicted.spans.score), np.inf, predicted.spans.score)
    overall = predicted.counted
    if scorer.rules.ignore_labels:
        best, overall = _best_of_equals(predicted.placed, score)
        overall &= predicted.owner != NO_OWNER
    gold_lane, predicted_lane = scorer.candidates(outcomes.block, gold, predicted)

    def of_gold(scores: Floats, order: Ints | slice = slice(None)) -> Rows:
        placed = np.empty(len(scores))
        placed[order] = scores
        return _rows(gold, placed, np.ones(len(scores), bool), gold.counted)

    def in_ink(side: Side, lane: Lane) -> Ranges:
        placed = side.placed.take(lane.span)
        return placed.through(ink.rank).shifted(lane.ranges.start - placed.start)

    readable = gold.placed.through(ink.rank), predicted.placed.through(ink.rank)
    lane_score = best[predicted_lane.span]
    found_at = _found_at(gold_lane.ranges, predicted_lane.ranges, lane_score, scorer)
    rows = [
        of_gold(found_at, gold_lane.span),
        of_gold(_masked_at((gold.placed, predicted.placed), readable, score)),
        _rows(predicted, score, outcomes.matches.correct, overall),
        _over_masked(outcomes, score),
    ]
    if alone:
        readable = in_ink(gold, gold_lane), in_ink(predicted, predicted_lane)
        scores = _masked_at((gold_lane.ranges, predicted_lane.ranges), readable, lane_score)
        rows.append(of_gold(scores, gold_lane.span))
    return tuple(rows)


def _rows(side: Side, score: Floats, hits: Flags, overall: Flags) -> Rows:
    every = Scored(side.owner.astype(np.int32), score, hits)
    return Rows(every, side.row.astype(np.int16), overall)


def _equal_runs(ranges: Ranges) -> Ints:
    """Return the index at which each run of identical ranges begins. They must be sorted."""
    return np.flatnonzero(np.diff(ranges.start, prepend=-1) | np.diff(ranges.end, prepend=-1))


def _best_of_equals(ranges: Ranges, score: Floats) -> tuple[Floats, Flags]:
    """Return the best score among each range's duplicates, and flag one range that has it."""
    firsts = _equal_runs(ranges)
    run = np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(score)))
    best_at = np.lexsort((-score, run))[firsts]
    chosen = np.zeros(len(score), bool)
    chosen[best_at] = True
    return score[best_at][run], chosen


def _found_at(gold: Ranges, predicted: Ranges, score: Floats, scorer: Scorer) -> Floats:
    if scorer.rules.match == "overlap":
        return BestScores(predicted, score).over(gold, np.maximum)
    found = np.full(len(gold.start), -np.inf)
    if scorer.rules.match == "iou":
        for gold_at, predicted_at in overlapping_pairs(gold, predicted):
            close = iou_of(gold.take(gold_at), predicted.take(predicted_at)) >= scorer.rules.iou
            np.maximum.at(found, gold_at[close], score[predicted_at[close]])
    elif len(score):
        firsts = _equal_runs(predicted)
        place, equal = equal_places(gold, predicted.take(firsts))
        found[equal] = np.maximum.reduceat(score, firsts)[place[equal]]
    return found


def _masked_at(
    whole: tuple[Ranges, Ranges], readable: tuple[Ranges, Ranges], score: Floats
) -> Floats:
    """Return the highest threshold at which each gold span is still masked."""
    # Each pair is (gold, predicted). A span without ink must be covered whole.
    masked, inkless = np.empty(len(whole[0].start)), readable[0].sizes == 0
    for (gold, predicted), which in ((readable, ~inkless), (whole, inkless)):
        if which.any():
            masked[which] = BestScores(predicted, score).over(gold.take(which), np.minimum)
    return masked


def _over_masked(outcomes: Outcomes, score: Floats) -> Rows:
    block, before = outcomes.block, outcomes.masking.innocent_before
    cover = outcomes.cover
    innocent, row, score = cover.placed.through(before), cover.row, score[cover.span]
    # The overall count uses the first copy of the line, and each label's row a copy of its own.
    in_row = innocent.shifted((row + 1) * block.extent).take(row >= 0)
    both = Ranges(*map(np.concatenate, zip(innocent, in_row, strict=True)))
    segments, scores = BestScores(both, np.concatenate([score, score[row >= 0]])).segments()
    group, start = np.divmod(segments.start, block.extent)
    origins = block.origins if block.read is None else block.read.start
    stretch = np.searchsorted(before(origins), start, "right") - 1
    owner = (stretch if block.read is None else block.read.owner[stretch]) + block.owners.start
    every = Scored(owner.astype(np.int32), scores, segments.sizes)
    return Rows(every, (group - 1).astype(np.int16), group == 0)
