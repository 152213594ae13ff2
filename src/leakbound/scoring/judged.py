"""Match spans with a judge, which decides the pairs that overlap but are not identical."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from leakbound.core.corpus import Block, Spans
from leakbound.core.documents import Span
from leakbound.core.errors import Fault, InputError
from leakbound.scoring.matching import Matches
from leakbound.scoring.outcomes import Lane, Scorer, Side
from leakbound.scoring.ranges import overlapping_pairs

# A judge gets the text, the gold span and the prediction. None, "cannot say", counts as no match.
Judge: TypeAlias = Callable[[str, Span, Span], bool | None]


class JudgedScorer(Scorer):
    """Keeps exact matches, and asks the judge once about every other compatible overlap."""

    def __init__(self, plain: Scorer, judge: Judge) -> None:
        exact = replace(plain.rules, match="exact")
        super().__init__(plain.gold, plain.predictions, plain.labels, exact)
        self.judge = judge
        self._predicted_names = list(self.labels.compatible)
        self.answers: Counter[bool | None] = Counter()
        self._decided: dict[int, Matches] = {}  # by block, so that no pair is asked about twice

    def _match(self, block: Block, gold: Side, predicted: Side) -> Matches:
        if block.first not in self._decided:
            self._decided[block.first] = self._decide(block, gold, predicted)
        return self._decided[block.first]

    def _decide(self, block: Block, gold: Side, predicted: Side) -> Matches:
        pieces, exact, correct = super()._match(block, gold, predicted)
        pieces, correct = pieces.copy(), correct.copy()
        for gold_at, predicted_at in _inexact_pairs(*self.candidates(block, gold, predicted)):
            is_scored = gold.row[gold_at] >= 0 or predicted.counted[predicted_at]
            if is_scored and self._ask(gold.spans, gold_at, predicted.spans, predicted_at):
                pieces[gold_at] += 1
                correct[predicted_at] = True
        if self.rules.ignore_labels:
            # Of predictions with the same offsets, the first was judged for them all.
            firsts = predicted.eligible
            correct = correct[np.flatnonzero(firsts)[np.cumsum(firsts) - 1]]
        return Matches(pieces, exact, correct)

    def _ask(self, gold: Spans, gold_at: int, predicted: Spans, predicted_at: int) -> bool:
        text = self.gold.texts[gold.document[gold_at]]
        gold_span = _span(gold, gold_at, self.labels.gold)
        prediction = _span(predicted, predicted_at, self._predicted_names)
        answer: object = self.judge(text, gold_span, prediction)
        if not isinstance(answer, bool | np.bool_ | None):
            cause = f"the judge returned a value of type {type(answer).__name__}"
            raise InputError(Fault(cause, "Return True, False, or None for no answer."))
        self.answers[None if answer is None else bool(answer)] += 1
        return bool(answer)


def _inexact_pairs(gold: Lane, predicted: Lane) -> list[tuple[int, int]]:
    """Return the sorted (gold, prediction) indexes of spans that overlap but differ."""
    pairs: list[tuple[int, int]] = []
    for gold_at, predicted_at in overlapping_pairs(gold.ranges, predicted.ranges):
        one, other = gold.ranges.take(gold_at), predicted.ranges.take(predicted_at)
        differ = (one.start != other.start) | (one.end != other.end)
        spans = gold.span[gold_at[differ]], predicted.span[predicted_at[differ]]
        pairs += zip(*(side.tolist() for side in spans), strict=True)
    return sorted(pairs)


def _span(spans: Spans, at: int, names: list[str]) -> Span:
    score = None if np.isnan(spans.score[at]) else float(spans.score[at])
    return Span(int(spans.start[at]), int(spans.end[at]), names[spans.label[at]], score)
