"""Score spans under the four schemes of SemEval 2013 task 9.1, as nervaluate does.

A gold span pairs with at most one prediction. Correct pairs are made first, and as many as there
can be, so the order of spans never matters.
"""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from leakbound.compat.marks import Marks, equal_pairs
from leakbound.compat.tally import Tally
from leakbound.core.arrays import Flags
from leakbound.core.documents import Span
from leakbound.core.errors import Fault, InputError
from leakbound.scoring.ranges import Ranges

__all__ = ["SCHEMES", "Counts", "score"]

SCHEMES = ("strict", "exact", "partial", "type")


@dataclass(frozen=True)
class Counts:
    correct: int = 0
    incorrect: int = 0
    partial: int = 0
    missed: int = 0
    spurious: int = 0

    @property
    def possible(self) -> int:
        return self.correct + self.incorrect + self.partial + self.missed

    @property
    def actual(self) -> int:
        return self.correct + self.incorrect + self.partial + self.spurious

    @property
    def tally(self) -> Tally:
        """The counts as hits and totals, where a partial pair is half a hit."""
        return Tally(self.correct + self.partial / 2, self.actual, self.possible)

    @property
    def precision(self) -> float | None:
        return self.tally.precision

    @property
    def recall(self) -> float | None:
        return self.tally.recall

    @property
    def f1(self) -> float | None:
        return self.tally.f1


def score(gold: Sequence[Sequence[Span]], predicted: Sequence[Sequence[Span]]) -> dict[str, Counts]:
    """Return each scheme's counts, given each document's spans. Labels are compared as is."""
    if len(gold) != len(predicted):
        cause = f"there are {len(gold):,} gold documents and {len(predicted):,} predicted"
        raise InputError(Fault(cause, "Give a list of spans for each, in the same order."))
    for spans in (*gold, *predicted):
        # Refuse nervaluate's dicts: their ends are inclusive, and would be read one short.
        if not isinstance(spans, Sequence) or not all(isinstance(one, Span) for one in spans):
            cause = "a document is not a list of leakbound.Span"
            raise InputError(Fault(cause, "Give a list of Span(start, end, label) for each."))
    every = [span for spans in (*gold, *predicted) for span in spans]
    offsets = sorted({offset for span in every for offset in (span.start, span.end)})
    place = {offset: at for at, offset in enumerate(offsets)}
    codes = {label: at for at, label in enumerate({span.label for span in every})}

    def on_one_line(documents: Sequence[Sequence[Span]]) -> Marks:
        rows = [
            (at * len(place) + place[one.start], at * len(place) + place[one.end], codes[one.label])
            for at, spans in enumerate(documents)
            for one in spans
        ]
        return Marks(*np.array(rows, np.int64).reshape(-1, 3).T)

    return score_marks(on_one_line(gold), on_one_line(predicted), len(gold) * len(place))


def score_marks(gold: Marks, predicted: Marks, extent: int) -> dict[str, Counts]:
    """Do as `score`, for spans that lie on one line, at positions below `extent`."""

    def counts(in_gold: Flags, in_predicted: Flags) -> Counts:
        """Take the correct pairs, and pair what overlaps among the rest."""
        rest = gold.ranges.take(~in_gold), predicted.ranges.take(~in_predicted)
        correct, incorrect = int(in_gold.sum()), int(_overlap_pairs(*rest)[0].sum())
        missed, spurious = (len(side.start) - incorrect for side in rest)
        return Counts(correct, incorrect, 0, missed, spurious)

    exact = counts(*equal_pairs(gold.unlabelled(), predicted.unlabelled()))
    return {
        "strict": counts(*equal_pairs(gold, predicted)),
        "exact": exact,
        "partial": replace(exact, incorrect=0, partial=exact.incorrect),
        "type": counts(*_overlap_pairs(gold.in_lanes(extent), predicted.in_lanes(extent))),
    }


def _overlap_pairs(gold: Ranges, predicted: Ranges) -> tuple[Flags, Flags]:
    """Pair up as many overlapping ranges as possible, and flag those that have a partner."""
    start, end = map(np.concatenate, zip(gold, predicted, strict=True))
    order = np.lexsort((end, start))
    start, end, side = start[order], end[order], (order >= len(gold.start)).astype(np.int64)
    opens = np.ones(len(order), bool)
    opens[1:] = start[1:] >= np.maximum.accumulate(end)[:-1]
    cluster = np.cumsum(opens) - 1
    size, predictions = np.bincount(cluster)[cluster], np.bincount(cluster, side)[cluster]
    # Nearly every cluster of overlapping ranges is one from each side, and needs no search.
    paired = np.zeros(len(order), bool)
    paired[order] = (size == 2) & (predictions == 1)
    tangled = (size > 2) & (predictions > 0) & (predictions < size)
    rows = zip(*(column[tangled].tolist() for column in (start, end, side, order)), strict=True)
    paired[list(_greedy_pairs(list(rows)))] = True
    return paired[: len(gold.start)], paired[len(gold.start) :]


def _greedy_pairs(ranges: list[tuple[int, int, int, int]]) -> Iterator[int]:
    """Take sorted rows of (start, end, side, number), and yield the numbers that are paired.

    Greedy pairing is optimal: the range that ends first takes the partner that ends first.
    """
    waiting = ranges[::-1]
    begun: list[list[tuple[int, int, int]]] = [[], []]  # each side's heap of (end, start, number)
    while waiting or any(begun):
        first_end = min((heap[0][0] for heap in begun if heap), default=None)
        if waiting and (first_end is None or waiting[-1][0] < first_end):
            start, end, side, number = waiting.pop()
            heapq.heappush(begun[side], (end, start, number))
        elif all(begun):
            yield from (heapq.heappop(heap)[2] for heap in begun)
        else:
            heapq.heappop(begun[0] or begun[1])
