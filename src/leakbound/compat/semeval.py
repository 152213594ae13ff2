"""Score spans under the four schemes of SemEval 2013 task 9.1, as nervaluate does.

A gold span pairs with at most one prediction. Correct pairs are made first, and as many as there
can be, so the order of spans never matters.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from leakbound.compat.tally import Tally
from leakbound.core.documents import Span
from leakbound.core.errors import Fault, InputError

__all__ = ["SCHEMES", "Counts", "score"]

SCHEMES = ("strict", "exact", "partial", "type")

_Range: TypeAlias = tuple[int, int]
_Sides: TypeAlias = tuple[list[_Range], list[_Range]]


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
    correct: Counter[str] = Counter()
    overlapping: Counter[str] = Counter()
    for in_gold, in_predicted in zip(gold, predicted, strict=True):
        if in_gold and in_predicted:
            for scheme, (right, wrong) in _pair_document(in_gold, in_predicted).items():
                correct[scheme] += right
                overlapping[scheme] += wrong
    possible, actual = sum(map(len, gold)), sum(map(len, predicted))
    return {
        name: _counts(name, correct[name], overlapping[name], possible, actual) for name in SCHEMES
    }


def _counts(scheme: str, correct: int, overlapping: int, possible: int, actual: int) -> Counts:
    incorrect, partial = (0, overlapping) if scheme == "partial" else (overlapping, 0)
    paired = correct + overlapping
    return Counts(correct, incorrect, partial, possible - paired, actual - paired)


def _pair_document(gold: Iterable[Span], predicted: Iterable[Span]) -> dict[str, tuple[int, int]]:
    by_label: defaultdict[str, _Sides] = defaultdict(lambda: ([], []))
    together: _Sides = ([], [])
    for side, spans in enumerate((gold, predicted)):
        for span in spans:
            by_label[span.label][side].append((span.start, span.end))
            together[side].append((span.start, span.end))
    same_bounds = _count_pairs([together], _without_equal)
    return {
        "strict": _count_pairs(by_label.values(), _without_equal),
        "exact": same_bounds,
        "partial": same_bounds,
        "type": _count_pairs(by_label.values(), _without_overlapping),
    }


def _count_pairs(
    groups: Iterable[_Sides], unmatched: Callable[[_Sides], _Sides]
) -> tuple[int, int]:
    """Count the correct pairs within the groups, then the overlapping pairs among the rest."""
    correct = 0
    rest: _Sides = ([], [])
    for group in groups:
        gold, predicted = unmatched(group)
        correct += len(group[0]) - len(gold)
        rest[0].extend(gold)
        rest[1].extend(predicted)
    return correct, len(rest[0]) - len(_without_overlapping(rest)[0])


def _without_equal(sides: _Sides) -> _Sides:
    gold, predicted = map(set, sides)
    if len(gold) == len(sides[0]) and len(predicted) == len(sides[1]):  # far quicker than Counter
        return list(gold - predicted), list(predicted - gold)
    in_gold, in_predicted = map(Counter, sides)
    return list((in_gold - in_predicted).elements()), list((in_predicted - in_gold).elements())


def _without_overlapping(sides: _Sides) -> _Sides:
    """Pair up as many overlapping ranges as possible, and return those left over.

    Greedy pairing is optimal: the range that ends first takes the partner that ends first.
    """
    if not all(sides):
        return sides
    waiting = [(start, end, side) for side in (0, 1) for start, end in sides[side]]
    waiting.sort(reverse=True)
    begun: _Sides = ([], [])  # heaps of (end, start)
    unpaired: _Sides = ([], [])
    while waiting or any(begun):
        first_end = min((heap[0][0] for heap in begun if heap), default=None)
        if waiting and (first_end is None or waiting[-1][0] < first_end):
            start, end, side = waiting.pop()
            heapq.heappush(begun[side], (end, start))
        elif all(begun):
            for heap in begun:
                heapq.heappop(heap)
        else:
            side = 0 if begun[0] else 1
            end, start = heapq.heappop(begun[side])
            unpaired[side].append((start, end))
    return unpaired
