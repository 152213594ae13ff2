"""Convert scored blocks into per-document spans and tokens, which the other schemes need."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from leakbound.compat.presidio.span_to_tag import ScoredSpan, tag_tokens
from leakbound.compat.sentences import Sentence
from leakbound.core.arrays import Ints
from leakbound.core.documents import Span
from leakbound.core.read_text import Stretches
from leakbound.scoring.matching import iou_of
from leakbound.scoring.outcomes import Outcomes, Scorer, Side
from leakbound.scoring.ranges import overlapping_pairs
from leakbound.scoring.redaction import words

_DEFAULT_SCORE = 0.5


@dataclass(frozen=True)
class Pair:
    text: str = field(repr=False)
    tokens: Sequence[Sequence[int]]  # the start and end of each
    gold: list[Span]
    predicted: list[Span]

    def sentence(self) -> Sentence:
        """Tag each token with a label, in the way that Presidio Evaluator does."""
        starts = [start for start, _ in self.tokens]
        tokens = [self.text[start:end] for start, end in self.tokens]
        gold, predicted = (
            tag_tokens(tokens, starts, map(_scored_span, spans))
            for spans in (self.gold, self.predicted)
        )
        return Sentence(None, tokens, starts, gold, predicted)


def pairs_by_block(scorer: Scorer, tokens: Mapping[int, Ints]) -> Iterator[list[Pair]]:
    """Yield exactly the spans that leakbound counts, so that only the counting differs."""
    for outcomes, texts in zip(scorer, scorer.gold.texts_by_block(), strict=True):
        gold_labels, predicted_labels = _labels(scorer, outcomes)
        first = outcomes.block.first
        gold = _by_document(outcomes.gold, gold_labels, first, len(texts))
        predicted = _by_document(outcomes.predicted, predicted_labels, first, len(texts))
        pairs = []
        for at, text in enumerate(texts):
            own = _tokens(text, tokens.get(first + at), gold[at])
            if unread := outcomes.block.unread_in(first + at):
                own = _read_tokens(own, unread, gold[at])
            pairs.append(Pair(text, own, gold[at], predicted[at]))
        yield pairs


def _read_tokens(
    tokens: Sequence[Sequence[int]], unread: Stretches, gold: Sequence[Span]
) -> list[Sequence[int]]:
    """Keep the tokens that start in text that was read, or in a gold span."""
    is_read = np.ones(max((end for _, end in tokens), default=0) + 1, bool)
    for start, end in unread:
        is_read[start:end] = False
    for span in gold:
        is_read[span.start : span.end] = True
    return [token for token in tokens if is_read[token[0]]]


def _labels(scorer: Scorer, outcomes: Outcomes) -> tuple[list[str], list[str]]:
    """Return one label for each gold span and each prediction, to be compared literally.

    A prediction takes the label of the compatible gold span with which it has the highest IoU.
    """
    gold, predicted = outcomes.gold, outcomes.predicted
    if scorer.rules.ignore_labels:
        return ["PII"] * len(gold.spans), ["PII"] * len(predicted.spans)
    rows = [scorer.labels.row_of(name) for name in scorer.labels.compatible]
    gold_labels = [scorer.labels.gold[code] for code in gold.spans.label.tolist()]
    labels = [rows[code] for code in predicted.spans.label.tolist()]
    best_fit = [0.0] * len(labels)
    gold_lane, predicted_lane = scorer.candidates(outcomes.block, gold, predicted)
    for left, right in overlapping_pairs(gold_lane.ranges, predicted_lane.ranges):
        iou = iou_of(gold_lane.ranges.take(left), predicted_lane.ranges.take(right))
        fits = np.where(gold.counted[gold_lane.span[left]], iou, 0.0)
        spans = gold_lane.span[left], predicted_lane.span[right]
        for span, found, fit in zip(*spans, fits, strict=True):
            if fit > best_fit[found]:
                best_fit[found], labels[found] = fit, gold_labels[span]
    return gold_labels, labels


def _by_document(side: Side, labels: Sequence[str], first: int, size: int) -> list[list[Span]]:
    documents: list[list[Span]] = [[] for _ in range(size)]
    spans = side.spans
    scores = np.nan_to_num(spans.score, nan=_DEFAULT_SCORE)
    columns = (spans.document - first, spans.start, spans.end, scores, side.counted)
    rows = zip(labels, *(column.tolist() for column in columns), strict=True)
    for label, document, start, end, score, counted in rows:
        if counted:
            documents[document].append(Span(start, end, label, score))
    return documents


def _tokens(text: str, given: Ints | None, gold: Sequence[Span]) -> Sequence[Sequence[int]]:
    """Use a token file's tokens. Otherwise split into words, and at gold spans' edges."""
    if given is not None:
        return list(given.tolist())
    tokens = [token[:2] for token in words.tokens(text)]
    starts, ends = [start for start, _ in tokens], [end for _, end in tokens]
    edges = {edge for span in gold for edge in (span.start, span.end)}
    # An edge is inside a token if more tokens have started than have ended before it.
    cuts = [edge for edge in edges if bisect_left(starts, edge) > bisect_right(ends, edge)]
    return list(zip(sorted(starts + cuts), sorted(ends + cuts), strict=True)) if cuts else tokens


def _scored_span(span: Span) -> ScoredSpan:
    score = _DEFAULT_SCORE if span.score is None else span.score
    return ScoredSpan(span.start, span.end, span.label, score)
