"""Each document's gold and predicted spans, with the labels and tokens that other schemes need."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from leakbound.compat.presidio.span_to_tag import Piece, tag_tokens
from leakbound.compat.sentences import Sentence
from leakbound.core.arrays import Ints
from leakbound.core.documents import Span
from leakbound.scoring.outcomes import Outcomes, Scorer, Side
from leakbound.scoring.ranges import overlapping_pairs
from leakbound.scoring.redaction import words

_UNSCORED = 0.5


@dataclass(frozen=True)
class Pair:
    text: str = field(repr=False)
    tokens: Sequence[Sequence[int]]  # the start and end of each
    gold: list[Span]
    predicted: list[Span]

    def sentence(self) -> Sentence:
        """A label for each token, given as Presidio Evaluator gives it."""
        starts = [start for start, _ in self.tokens]
        tokens = [self.text[start:end] for start, end in self.tokens]
        gold, predicted = (
            tag_tokens(tokens, starts, map(_piece, spans)) for spans in (self.gold, self.predicted)
        )
        return Sentence(None, tokens, starts, gold, predicted)


def pairs_by_block(scorer: Scorer, tokens: Mapping[int, Ints]) -> Iterator[list[Pair]]:
    """The very spans that leakbound counts, so that only the counting differs."""
    for outcomes, texts in zip(scorer, scorer.gold.texts_by_block(), strict=True):
        gold_labels, predicted_labels = _labels(scorer, outcomes)
        first = outcomes.block.first
        gold = _by_document(outcomes.gold, gold_labels, first, len(texts))
        predicted = _by_document(outcomes.predicted, predicted_labels, first, len(texts))
        yield [
            Pair(text, _tokens(text, tokens.get(first + at), gold[at]), gold[at], predicted[at])
            for at, text in enumerate(texts)
        ]


def _labels(scorer: Scorer, outcomes: Outcomes) -> tuple[list[str], list[str]]:
    """Other schemes compare labels as they are, so a prediction that may stand for several gold
    labels takes that of the compatible gold span which it fits best."""
    gold, predicted = outcomes.gold, outcomes.predicted
    if scorer.rules.ignore_labels:
        return ["PII"] * len(gold.spans), ["PII"] * len(predicted.spans)
    rows = [scorer.labels.row_of(name) for name in scorer.labels.compatible]
    gold_labels = [scorer.labels.gold[code] for code in gold.spans.label.tolist()]
    labels = [rows[code] for code in predicted.spans.label.tolist()]
    best_fit = [0.0] * len(labels)
    ours, theirs = scorer.candidates(outcomes.block, gold, predicted)
    for left, right in overlapping_pairs(ours.ranges, theirs.ranges):
        one, other = ours.ranges.take(left), theirs.ranges.take(right)
        shared = np.minimum(one.end, other.end) - np.maximum(one.start, other.start)
        fits = shared / (one.sizes + other.sizes - shared) * gold.counted[ours.span[left]]
        for span, found, fit in zip(ours.span[left], theirs.span[right], fits, strict=True):
            if fit > best_fit[found]:
                best_fit[found], labels[found] = fit, gold_labels[span]
    return gold_labels, labels


def _by_document(side: Side, labels: Sequence[str], first: int, size: int) -> list[list[Span]]:
    documents: list[list[Span]] = [[] for _ in range(size)]
    spans = side.spans
    scores = np.nan_to_num(spans.score, nan=_UNSCORED)
    columns = (spans.document - first, spans.start, spans.end, scores, side.counted)
    rows = zip(labels, *(column.tolist() for column in columns), strict=True)
    for label, document, start, end, score, counted in rows:
        if counted:
            documents[document].append(Span(start, end, label, score))
    return documents


def _tokens(text: str, given: Ints | None, gold: Sequence[Span]) -> Sequence[Sequence[int]]:
    """A token file's own; otherwise words and marks, also cut where a gold span starts or ends."""
    if given is not None:
        return list(given.tolist())
    tokens = [token[:2] for token in words.tokens(text)]
    starts, ends = [start for start, _ in tokens], [end for _, end in tokens]
    edges = {edge for span in gold for edge in (span.start, span.end)}
    # Inside a token, more have started than have ended.
    cuts = [edge for edge in edges if bisect_left(starts, edge) > bisect_right(ends, edge)]
    return list(zip(sorted(starts + cuts), sorted(ends + cuts), strict=True)) if cuts else tokens


def _piece(span: Span) -> Piece:
    return Piece(span.start, span.end, span.label, _UNSCORED if span.score is None else span.score)
