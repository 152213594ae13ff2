"""Reproduce the scores and the report of conlleval, the CoNLL-2000 shared task's scorer."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from leakbound.compat.tally import Tally
from leakbound.core.documents import Span
from leakbound.core.errors import Fault, InputError
from leakbound.core.tags import Tag, chunks_of, parse_tag
from leakbound.core.wording import printable

__all__ = ["Report", "score"]


@dataclass(frozen=True)
class Report:
    """The counts behind conlleval's report. `str(report)` is what conlleval prints."""

    tokens: int
    correct_tags: int
    labels: dict[str, Tally]

    @property
    def overall(self) -> Tally:
        return sum(self.labels.values(), Tally(0, 0, 0))

    @property
    def accuracy(self) -> float | None:
        return self.correct_tags / self.tokens if self.tokens else None

    def __str__(self) -> str:
        overall = self.overall
        lines = [
            f"processed {self.tokens} tokens with {overall.gold} phrases; "
            f"found: {overall.predicted} phrases; correct: {overall.hits}.",
            f"accuracy: {_percent(self.accuracy)}%; {_scores(overall)}",
        ]
        for label, tally in self.labels.items():
            lines.append(f"{printable(label):>17}: {_scores(tally)}  {tally.predicted}")
        return "\n".join(lines)


def score(gold: Sequence[Sequence[str]], predicted: Sequence[Sequence[str]]) -> Report:
    """Score each sentence's tags, in any scheme. A tag that continues no span starts one."""
    for tags in (*gold, *predicted):
        if isinstance(tags, str) or not isinstance(tags, Iterable) or not _are_names(tags):
            cause = "a sentence is not a list of tag names"
            raise InputError(Fault(cause, 'Give a list for each, as in [["B-PER", "O"], ["O"]].'))
    if list(map(len, gold)) != list(map(len, predicted)):
        cause = "the gold and the predictions differ in their numbers of sentences or tags"
        raise InputError(Fault(cause, "Give both one tag for every token."))
    correct_tags = sum(
        expected == found
        for sentences in zip(gold, predicted, strict=True)
        for expected, found in zip(*sentences, strict=True)
    )
    spans = zip(map(spans_of, gold), map(spans_of, predicted), strict=True)
    return Report(sum(map(len, gold)), correct_tags, tally_by_label(spans))


def tally_by_label(documents: Iterable[tuple[Iterable[Span], Iterable[Span]]]) -> dict[str, Tally]:
    """Count each document's (gold, predicted) spans. A hit has the same offsets and label."""
    hits: Counter[str] = Counter()
    predicted: Counter[str] = Counter()
    gold: Counter[str] = Counter()
    for sides in documents:
        expected, found = (Counter((s.start, s.end, s.label) for s in spans) for spans in sides)
        for counts, spans in ((gold, expected), (predicted, found), (hits, expected & found)):
            counts.update(label for _, _, label in spans.elements())
    return {
        label: Tally(hits[label], predicted[label], gold[label])
        for label in sorted(gold | predicted)
    }


def spans_of(tags: Sequence[str]) -> list[Span]:
    """Decode tags into spans whose offsets count tokens."""
    parsed = [parse_tag(tag) or Tag("I", tag) for tag in tags]
    return [Span(chunk.first, chunk.last, chunk.label) for chunk in chunks_of(parsed)]


def _are_names(tags: Iterable[object]) -> bool:
    return all(isinstance(tag, str) for tag in tags)


def _scores(tally: Tally) -> str:
    precision, recall, f1 = map(_percent, (tally.precision, tally.recall, tally.f1))
    return f"precision: {precision}%; recall: {recall}%; FB1: {f1}"


def _percent(value: float | None) -> str:
    # conlleval prints 0 for an undefined score.
    return f"{100 * (value or 0):6.2f}"
