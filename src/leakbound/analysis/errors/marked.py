"""Pick the documents with the most errors and mark up their spans, for `--show-text` reports."""

import heapq
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from leakbound.analysis.errors.excerpts import leaks_of
from leakbound.core.arrays import Ints
from leakbound.scoring.mistakes import KINDS, Mistakes, mistakes_of
from leakbound.scoring.outcomes import Outcomes, Scorer, Side

MOST_DOCUMENTS = 200
_MAX_CHARACTERS, _MAX_SPANS, _LEAD_IN = 6_000, 300, 300


class Mark(NamedTuple):
    start: int
    end: int
    label: str
    kind: str | None  # the kind of error; None if the span is correct
    score: float | None


class Marked(NamedTuple):
    """A document, or an excerpt of a long one. Offsets refer to the whole document."""

    id: str
    length: int
    start: int
    text: str
    gold: list[Mark]
    predicted: list[Mark]
    exposed: list[tuple[int, int]]  # what is left to read of the gold spans that leak
    leaks: int  # in the whole document
    errors: int


def marked_documents(scorer: Scorer) -> list[Marked]:
    """Return the worst documents, ordered by leaks and then by errors of any kind."""
    kept: list[tuple[tuple[int, int, int], Marked]] = []
    for outcomes, texts in zip(scorer, scorer.gold.texts_by_block(), strict=True):
        block = _BlockErrors(scorer, outcomes)
        for at in np.lexsort((-block.errors, -block.leaks))[:MOST_DOCUMENTS].tolist():
            rank = int(block.leaks[at]), int(block.errors[at]), -(outcomes.block.first + at)
            if len(kept) < MOST_DOCUMENTS:
                heapq.heappush(kept, (rank, block.marked(at, texts[at])))
            elif rank > kept[0][0]:
                heapq.heapreplace(kept, (rank, block.marked(at, texts[at])))
            else:
                break
    return [marked for _, marked in sorted(kept, reverse=True)]


class _BlockErrors:
    def __init__(self, scorer: Scorer, outcomes: Outcomes) -> None:
        self._scorer, self._outcomes = scorer, outcomes
        gold, predicted = self._sides = outcomes.gold, outcomes.predicted
        mistakes = mistakes_of(scorer, outcomes, gold.counted, predicted.counted)
        self._kinds = [_kinds(*pair) for pair in zip(self._sides, mistakes, strict=True)]
        self._leaking = gold.counted & ~outcomes.masking.masked
        self.leaks = self._by_document(gold.spans.document[self._leaking])
        wrong = [s.spans.document[one.span] for s, one in zip(self._sides, mistakes, strict=True)]
        self.errors = self._by_document(np.concatenate(wrong))

    def marked(self, at: int, text: str) -> Marked:
        block, labels = self._outcomes.block, self._scorer.labels
        number = block.first + at
        bounds = [number, number + 1]
        own = [np.arange(*np.searchsorted(side.spans.document, bounds)) for side in self._sides]
        start, end = self._excerpt_range(own, len(text))
        shown_gold, shown_predicted = (
            spans[(side.spans.end[spans] > start) & (side.spans.start[spans] < end)][:_MAX_SPANS]
            for side, spans in zip(self._sides, own, strict=True)
        )
        gold, hidden = self._sides[0].spans, self._outcomes.masking.hidden
        exposed, origin = [], int(block.origins[at])
        for span in shown_gold[self._leaking[shown_gold]]:
            exposed += leaks_of(text, int(gold.start[span]), int(gold.end[span]), hidden, origin)
        return Marked(
            self._scorer.gold.ids[number],
            len(text),
            start,
            text[start:end],
            list(self._marks(0, shown_gold, labels.gold)),
            list(self._marks(1, shown_predicted, list(labels.compatible))),
            exposed,
            int(self.leaks[at]),
            int(self.errors[at]),
        )

    def _excerpt_range(self, own: Sequence[Ints], length: int) -> tuple[int, int]:
        """Return the range to show. A long one starts just before the first leak, or else error."""
        start = 0
        if length > _MAX_CHARACTERS or max(map(len, own)) > _MAX_SPANS:
            chosen = [(0, self._leaking), (0, self._kinds[0] >= 0), (1, self._kinds[1] >= 0)]
            starts = (self._sides[s].spans.start[own[s][wrong[own[s]]]] for s, wrong in chosen)
            start = max(0, next((int(one[0]) for one in starts if len(one)), 0) - _LEAD_IN)
        end = min(length, start + _MAX_CHARACTERS)
        for side, spans in zip(self._sides, own, strict=True):
            inside = spans[side.spans.end[spans] > start]
            if len(inside) > _MAX_SPANS:
                end = min(end, max(start + 1, int(side.spans.start[inside[_MAX_SPANS]])))
        return start, end

    def _marks(self, side: int, spans: Ints, names: Sequence[str]) -> Iterator[Mark]:
        own = self._sides[side].spans[spans]
        columns = own.start, own.end, own.label, self._kinds[side][spans], own.score
        for start, end, label, kind, score in zip(*(one.tolist() for one in columns), strict=True):
            known = None if np.isnan(score) else score
            yield Mark(start, end, names[label], KINDS[kind] if kind >= 0 else None, known)

    def _by_document(self, documents: Ints) -> Ints:
        block = self._outcomes.block
        return np.bincount(documents - block.first, minlength=len(block.lengths))


def _kinds(side: Side, mistakes: Mistakes) -> Ints:
    kinds = np.full(len(side.spans), -1, np.int64)
    kinds[mistakes.span] = mistakes.kind
    return kinds
