"""Quote the text around an error, with the leaked characters marked, for `--show-text`."""

from collections.abc import Iterator

import numpy as np
import regex

from leakbound.core.wording import printable
from leakbound.scoring.ranges import Ranges

OPEN, CLOSE = "⟦", "⟧"
_CONTEXT_LENGTH = 25
_MAX_LENGTH = 200
_MAX_GAPS = 20
_READABLE = regex.compile(r"[\p{L}\p{N}\p{M}]")


def span_text(text: str, start: int, end: int) -> str:
    """Return a span's text, with the middle left out if it is very long."""
    if end - start <= _MAX_LENGTH:
        return text[start:end]
    return f"{text[start : start + _MAX_LENGTH // 2]}…{text[end - _MAX_LENGTH // 2 : end]}"


def context_of(text: str, start: int, end: int, leaks: list[tuple[int, int]]) -> str:
    """Return the span in `[ ]` with the text around it, and its leaks in `OPEN` and `CLOSE`."""
    fragments, at = [], start
    for first, last in leaks:
        fragments += [span_text(text, at, first), OPEN, span_text(text, first, last), CLOSE]
        at = last
    inside = "".join(fragments) + span_text(text, at, end)
    before, after = text[max(0, start - _CONTEXT_LENGTH) : start], text[end : end + _CONTEXT_LENGTH]
    if start > _CONTEXT_LENGTH:
        before = f"…{before}"
    if end + _CONTEXT_LENGTH < len(text):
        after += "…"
    whole = leaks == [(start, end)]
    return printable(" ".join(f"{before}{inside if whole else f'[{inside}]'}{after}".split()))


def leaks_of(text: str, start: int, end: int, hidden: Ranges, origin: int) -> list[tuple[int, int]]:
    """Return the ranges of a span that are still readable. `hidden` is on the block's line."""
    gaps = _gaps(start, end, hidden, origin)
    if _READABLE.search(text, start, end):
        gaps = (gap for gap in gaps if _READABLE.search(text, *gap))
    return [gap for gap, _ in zip(gaps, range(_MAX_GAPS), strict=False)]


def _gaps(start: int, end: int, hidden: Ranges, origin: int) -> Iterator[tuple[int, int]]:
    first = np.searchsorted(hidden.end, origin + start, "right")
    for at in range(first, np.searchsorted(hidden.start, origin + end)):
        if start < hidden.start[at] - origin:
            yield start, int(hidden.start[at]) - origin
        start = int(hidden.end[at]) - origin
    if start < end:
        yield start, end
