"""Score each span of a block for matching and masking. All figures and errors come from this."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from leakbound.core.arrays import Flags, Ints, order_by, ranges, starts_of
from leakbound.core.columns.read_text import NO_OWNER, ReadText
from leakbound.core.corpus import Block, Corpus, Predictions, Spans
from leakbound.labels.resolution import LabelMap
from leakbound.labels.thresholds import Threshold, least_scores
from leakbound.scoring.masking import Masking
from leakbound.scoring.matching import Matches, match
from leakbound.scoring.ranges import Ranges, overlap_counts, overlapping_pairs


@dataclass(frozen=True)
class Rules:
    match: str = "overlap"
    iou: float = 0.9
    threshold: Threshold | None = None
    ignore_labels: bool = False
    only: Sequence[str] | None = None  # gold labels


@dataclass(frozen=True)
class Side:
    """A block's gold spans or its predictions, sorted by position, without duplicates."""

    spans: Spans  # `label` indexes `LabelMap.gold`, or `LabelMap.compatible`
    placed: Ranges  # on the block's line
    row: Ints  # indexes `Scorer.rows`; -1 when `only` leaves the span out
    counted: Flags  # whether it counts overall
    repeats: int  # how many duplicate spans were dropped
    owner: Ints  # the document or passage that it counts for; `NO_OWNER` if it starts unread
    eligible: Flags  # as `counted`, but wherever the span starts


class Cover(NamedTuple):
    """The predictions as over-masking counts them: cut to the stretches of text that were read."""

    span: Ints | slice  # the prediction that each range is from
    placed: Ranges  # sorted by start
    owner: Ints
    row: Ints


@dataclass(frozen=True)
class Outcomes:
    block: Block
    gold: Side
    predicted: Side
    matches: Matches
    masking: Masking
    cover: Cover
    entities: Ints | None = None  # for each gold span, as in `Block.entities`


class Scorer:
    """Scores one detector's predictions against the gold. Iterating scores each block."""

    def __init__(
        self, gold: Corpus, predictions: Predictions, labels: LabelMap, rules: Rules
    ) -> None:
        self.gold, self.predictions, self.labels, self.rules = gold, predictions, labels, rules
        self.gold_rows = labels.gold if rules.only is None else list(rules.only)
        scored = [name for name in labels.compatible if self._is_scored(name)]
        extra_rows = {labels.row_of(name) for name in scored} - set(labels.gold)
        self.rows = [*self.gold_rows, *sorted(extra_rows)]
        row = {name: place for place, name in enumerate(self.rows)}
        self._gold_row = _ints([row.get(name, -1) for name in labels.gold])
        self._predicted_row = _ints([row.get(labels.row_of(one), -1) for one in labels.compatible])
        self._predicted_scored = np.isin(list(labels.compatible), scored)
        self._gold_code = _ints(labels.codes(gold.labels, labels.gold))
        self._predicted_code = _ints(labels.codes(predictions.labels, labels.compatible))
        self._min_score = np.array(least_scores(rules.threshold, predictions.labels))
        targets = list(labels.compatible.values())
        self._target_counts = _ints([len(names) for names in targets])
        self._targets = _ints(labels.codes((n for names in targets for n in names), labels.gold))

    def __iter__(self) -> Iterator[Outcomes]:
        return map(self.score, self.gold.blocks)

    def score(self, block: Block) -> Outcomes:
        spans = block.spans.relabelled(self._gold_code)
        gold = self._side(block, spans, self._gold_row, self._gold_row >= 0)
        entities = None if block.entities is None else block.entities[_distinct(block, spans)]
        spans = self.predictions.within(block)
        if block.read is not None:
            spans = spans[_touches_read_text(block, block.read, gold, spans)]
        if self.rules.threshold is not None:
            spans = spans[~(spans.score < self._min_score[spans.label])]
        spans = spans.relabelled(self._predicted_code)
        predicted = self._side(block, spans, self._predicted_row, self._predicted_scored)
        masking = Masking(block, gold.placed, predicted.placed)
        cover = Cover(slice(None), predicted.placed, predicted.owner, predicted.row)
        if block.read is not None:
            cover = _cut_to_read_text(block, block.read, predicted)
            gold, predicted = (_with_owners(block, block.read, side) for side in (gold, predicted))
            if entities is not None:
                # Unread text may hold another mention, so such an entity is not known to be safe.
                entities = np.where(block.is_whole[gold.owner - block.owners.start], entities, -1)
        matches = self._match(block, gold, predicted)
        return Outcomes(block, gold, predicted, matches, masking, cover, entities)

    def rematched(self, outcomes: Outcomes, mode: str) -> Matches:
        """Match the same spans again under another match mode."""
        other = copy.copy(self)
        other.rules = replace(self.rules, match=mode)
        return other._match(outcomes.block, outcomes.gold, outcomes.predicted)

    def candidates(self, block: Block, gold: Side, predicted: Side) -> tuple["Lane", "Lane"]:
        """Return gold and predicted lanes, in which only compatible spans can overlap."""
        gold_at, predicted_at = np.arange(len(gold.spans)), np.arange(len(predicted.spans))
        if self.rules.ignore_labels:
            distinct = np.flatnonzero(predicted.eligible)
            return Lane(gold_at, gold.placed), Lane(distinct, predicted.placed.take(distinct))
        label = predicted.spans.label
        copies = self._target_counts[label]  # one for each gold label that it may match
        targets = self._targets[ranges(starts_of(self._target_counts)[label], copies)]
        return (
            _lane_by_label(gold_at, gold.placed, gold.spans.label, block),
            _lane_by_label(np.repeat(predicted_at, copies), predicted.placed, targets, block),
        )

    def _is_scored(self, predicted: str) -> bool:
        only = self.rules.only
        if only is None or self.rules.ignore_labels:
            return True
        return not set(only).isdisjoint(self.labels.compatible[predicted])

    def _side(self, block: Block, spans: Spans, rows: Ints, scored: Flags) -> Side:
        given = len(spans)
        spans = spans[_distinct(block, spans)]
        placed = Ranges(*block.place(spans))
        counted = scored[spans.label]
        if self.rules.ignore_labels:
            # Without their labels, spans with the same offsets are identical.
            kept = np.flatnonzero(counted)
            same = _is_repeat(placed.start[kept], placed.end[kept]) & (placed.sizes[kept[1:]] > 0)
            counted[kept[1:][same]] = False
        repeats = given - len(spans)
        return Side(spans, placed, rows[spans.label], counted, repeats, spans.document, counted)

    def _match(self, block: Block, gold: Side, predicted: Side) -> Matches:
        gold_lane, predicted_lane = self.candidates(block, gold, predicted)
        found = match(gold_lane.ranges, predicted_lane.ranges, self.rules.match, self.rules.iou)
        pieces, exact = np.empty_like(found.pieces), np.empty_like(found.exact)
        pieces[gold_lane.span], exact[gold_lane.span] = found.pieces, found.exact
        correct = np.zeros(len(predicted.spans), bool)
        correct[predicted_lane.span[found.correct]] = True
        if self.rules.ignore_labels:
            correct = correct[predicted_lane.span[np.cumsum(predicted.eligible) - 1]]
        return Matches(pieces, exact, correct)


@dataclass(frozen=True)
class Lane:
    """Spans shifted so that each gold label has its own copy of the line, in sorted order."""

    span: Ints
    ranges: Ranges


def _lane_by_label(span: Ints, placed: Ranges, label: Ints, block: Block) -> Lane:
    order = order_by(label)
    return Lane(span[order], placed.take(span[order]).shifted(label[order] * block.extent))


def _touches_read_text(block: Block, read: ReadText, gold: Side, spans: Spans) -> Flags:
    """Flag the predictions that reach into read text, or into a gold span that runs out of it."""
    start, end = block.place(spans)
    placed = Ranges(start, np.maximum(end, start + 1))
    on_read_text = overlap_counts(placed, Ranges(read.start, read.end)) > 0
    return on_read_text | (overlap_counts(placed, gold.placed) > 0)


def _with_owners(block: Block, read: ReadText, side: Side) -> Side:
    """Count each span where it starts. One that starts in unread text still masks and matches."""
    owner = read.owner_at(side.placed.start)
    is_read = owner != NO_OWNER
    return replace(
        side,
        row=np.where(is_read, side.row, -1),
        counted=side.counted & is_read,
        owner=np.where(is_read, owner + block.owners.start, NO_OWNER),
    )


def _cut_to_read_text(block: Block, read: ReadText, predicted: Side) -> Cover:
    placed = predicted.placed
    pairs = overlapping_pairs(placed, Ranges(read.start, read.end))
    span, stretch = map(np.concatenate, zip(*pairs, strict=True))
    start = np.maximum(placed.start[span], read.start[stretch])
    end = np.minimum(placed.end[span], read.end[stretch])
    order = order_by(start)
    span, owner = span[order], read.owner[stretch[order]] + block.owners.start
    return Cover(span, Ranges(start, end).take(order), owner, predicted.row[span])


def _distinct(block: Block, spans: Spans) -> Ints | slice:
    """Select the spans in order of position, and of duplicates the unscored or top-scored one."""
    start, end = block.place(spans)
    position = start * block.extent + end
    if (position[1:] > position[:-1]).all():
        return slice(None)
    order = np.lexsort((-np.nan_to_num(spans.score, nan=np.inf), spans.label, position))
    # Empty spans stand for different values that are not in the text, so all are kept.
    same = _is_repeat(position[order], spans.label[order]) & (end > start)[order[1:]]
    return np.delete(order, np.flatnonzero(same) + 1)


def _is_repeat(one: Ints, other: Ints) -> Flags:
    """For each element after the first, say whether both columns equal the previous one."""
    same: Flags = (one[1:] == one[:-1]) & (other[1:] == other[:-1])
    return same


def _ints(values: Sequence[int]) -> Ints:
    return np.array(values, np.int64)
