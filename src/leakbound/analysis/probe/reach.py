"""Find by bisection how many characters of a text a detector reads before it truncates."""

from collections.abc import Sequence
from typing import NamedTuple

from leakbound.analysis.probe.trials import Detect, Original
from leakbound.core.documents import Document, Span
from leakbound.fixtures.probes.filler import after_filler

_MAX_KNOWN_HITS = 5


class _KnownHit(NamedTuple):
    subject: Original
    found: Span  # a span that the detector found on a gold value, without filler


def reach(
    detect: Detect, subjects: Sequence[Original], answers: Sequence[Document], blind_at: int
) -> int | None:
    """Return the last offset at which a value can end and still be found.

    Exactly the same span must be found, or a truncated value would count as read.
    """
    hits = [
        _KnownHit(subject, min(on_gold, key=lambda span: span.end))
        for subject, answer in zip(subjects, answers, strict=True)
        if (on_gold := _spans_on_gold(subject.document, answer))
    ]
    hits = sorted(hits, key=lambda hit: hit.found.end)[:_MAX_KNOWN_HITS]
    if not hits:
        return None
    seen, unseen = hits[0].found.end, blind_at + hits[-1].found.end
    if _any_found(detect, hits, unseen):
        return None
    while unseen - seen > 1:
        middle = (seen + unseen) // 2
        seen, unseen = (middle, unseen) if _any_found(detect, hits, middle) else (seen, middle)
    return seen


def _spans_on_gold(document: Document, answer: Document) -> list[Span]:
    # The earliest spans are enough, and keep this quick on a document with thousands.
    found = sorted(answer.spans, key=lambda span: span.end)[:100]
    return [f for f in found if any(f.start < g.end and g.start < f.end for g in document.spans)]


def _any_found(detect: Detect, hits: Sequence[_KnownHit], end: int) -> bool:
    """Return whether any value is still found when filler moves its end to this offset."""
    moved = [hit for hit in hits if hit.found.end <= end]
    documents = [
        after_filler(subject.document, subject.language, end - found.end)
        for subject, found in moved
    ]
    return any(
        (span.end, span.end - span.start) == (end, found.end - found.start)
        for (_, found), answer in zip(moved, detect("position", documents), strict=True)
        for span in answer.spans
    )
