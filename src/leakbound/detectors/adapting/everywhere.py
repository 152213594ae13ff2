"""Find the other occurrences, in the same document, of values that a detector has found."""

from collections.abc import Sequence

from leakbound.core.documents import Span
from leakbound.formats.parsing.value_search import ValueSearch


def other_occurrences(text: str, spans: Sequence[Span]) -> list[Span]:
    """Return a copy of a span for each whole-word occurrence of its value that is not covered."""
    covered = bytearray(len(text))
    best: dict[str, Span] = {}
    # A value's copies take the label and score of its surest span. No score is the surest.
    for span in sorted(spans, key=lambda one: (one.score is not None, -(one.score or 0))):
        covered[span.start : span.end] = b"\1" * (span.end - span.start)
        if any(map(str.isalnum, value := text[span.start : span.end].strip())):
            best.setdefault(value, span)
    if not best:
        return []
    search = ValueSearch(text)
    copies = []
    for value in sorted(best, key=len, reverse=True):
        for start, end in search.whole_words(value):
            if covered.find(0, start, end) >= 0:
                covered[start:end] = b"\1" * (end - start)
                copies.append(Span(start, end, best[value].label, best[value].score))
    return copies


def without_nested(spans: Sequence[Span]) -> list[Span]:
    """Drop each span that lies inside another or repeats it, which unmasks nothing."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda one: (one.start, -one.end)):
        if not kept or span.end > kept[-1].end:
            kept.append(span)
    return kept
