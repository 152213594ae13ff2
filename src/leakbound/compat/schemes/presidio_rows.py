"""Count tagged tokens as Presidio Evaluator's token and span evaluators do, on whole arrays."""

from collections.abc import Collection

import numpy as np

from leakbound.compat.marks import Marks
from leakbound.compat.schemes.labelled import LabelledBlock
from leakbound.compat.schemes.tokens import UNTAGGED
from leakbound.compat.tally import Tally
from leakbound.core.arrays import Floats, Ints, add_up
from leakbound.scoring.matching import iou_of
from leakbound.scoring.ranges import Ranges, overlapping_pairs

_DOTTED_I = 0x130  # the one character that is two in lower case
_APART = 1 << 32  # further than any two positions of one document


class PresidioTokens:
    """A block's tokens, and which of them are skip words."""

    def __init__(self, block: LabelledBlock, tokens: Ranges, skip_words: Collection[str]) -> None:
        self._block, self._tokens = block, tokens
        self._skipped = self._excused = np.zeros(len(tokens.start), bool)
        if skip_words:
            line, bounds = block.line, zip(*(ends.tolist() for ends in tokens), strict=True)
            words = [line[start:end].lower() for start, end in bounds]
            self._skipped = np.array([word in skip_words for word in words], bool)
            self._excused = np.array([word.strip() in skip_words for word in words], bool)
        self._dotted = np.flatnonzero(block.points == _DOTTED_I)

    def tallies(self, gold: Ints, predicted: Ints, iou: float) -> dict[str, Tally]:
        """Take each token's gold and predicted tag."""
        counted = (gold == predicted) | ~self._excused
        in_gold, found = ((tags != UNTAGGED) & counted for tags in (gold, predicted))
        totals = int(found.sum()), int(in_gold.sum())
        as_pii = (self._spans(np.minimum(tags, 0)) for tags in (gold, predicted))
        return {
            "spans": _span_tally(self._spans(gold), self._spans(predicted), iou=iou),
            "spans_pii": _span_tally(next(as_pii), next(as_pii), iou=iou),
            "tokens": Tally(int((in_gold & (gold == predicted)).sum()), *totals),
            "tokens_pii": Tally(int((in_gold & found).sum()), *totals),
        }

    def _spans(self, tags: Ints) -> Marks:
        """Make a span of each run of one label, joining runs that only skip words separate."""
        is_tagged = tags != UNTAGGED
        stoppers = np.flatnonzero(~np.where(is_tagged, self._skipped, self._excused))
        places = np.flatnonzero(is_tagged[stoppers])
        words = stoppers[places]
        document = self._block.document_at(self._tokens.start[words])
        opens = np.ones(len(words), bool)
        opens[1:] = (np.diff(places) > 1) | (np.diff(tags[words]) != 0) | (np.diff(document) > 0)
        first, last = words[opens], self._tokens.take(words[np.roll(opens, -1)])
        # Presidio measures the last word in lower case.
        end = last.end + last.through(self._dotted.searchsorted).sizes
        shift = document[opens] * _APART
        return Marks(self._tokens.start[first] + shift, end + shift, tags[first])


def _span_tally(gold: Marks, predicted: Marks, *, iou: float) -> Tally:
    """The predictions of one label on one gold span count as one prediction."""
    pairs = zip(*overlapping_pairs(gold.ranges, predicted.ranges), strict=True)
    on, found = map(np.concatenate, pairs)
    order = np.lexsort((found, predicted.label[found], on))
    on, found = on[order], found[order]
    wanted, members = gold.take(on), predicted.take(found)
    opens = np.ones(len(on), bool)
    opens[1:] = (np.diff(on) > 0) | (np.diff(members.label) != 0)
    plain = iou_of(wanted.ranges, members.ranges)[opens]
    pooled = _pooled_iou(wanted.ranges, members.ranges, np.cumsum(opens) - 1)
    fit = np.where(np.bincount(on)[on[opens]] == 1, plain, pooled)
    hits = (fit >= iou) & (wanted.label == members.label)[opens]
    elsewhere = len(predicted.start) - np.count_nonzero(np.bincount(found))
    return Tally(int(hits.sum()), len(fit) + int(elsewhere), len(gold.start))


def _pooled_iou(gold: Ranges, members: Ranges, group: Ints) -> Floats:
    """Return each group's IoU, counted as `token_spans.pooled_iou` counts it."""
    is_first = np.diff(group, prepend=-1) > 0
    origin, groups = group * _APART, int(is_first.sum())
    found = Ranges(members.start - ~is_first, members.end + is_first)
    found = found.shifted(origin - gold.start).without_overlaps().shifted(-origin)
    size = gold.sizes + 1
    shared = add_up(group, np.clip(found.end, 0, size) - np.clip(found.start, 0, size), groups)
    iou: Floats = shared / (size[is_first] + add_up(group, found.sizes, groups) - shared)
    return iou
