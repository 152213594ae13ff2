"""Run a detector with a length limit over a longer text, in overlapping windows."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from leakbound.core.documents import Span
from leakbound.core.errors import DetectorError, Fault, InputError
from leakbound.detectors.base import Found

# How far an edge may move back to fall between two words.
_MAX_SLACK = 64


class Window(NamedTuple):
    """The characters `start` to `end` of a text."""

    start: int
    end: int


def find_in_windows(
    text: str,
    find: Callable[[str], Sequence[Span]],
    *,
    window: int,
    overlap: int,
    truncate: bool = False,
    fill: Callable[[str], float] | None = None,
) -> Found:
    """Call `find` on at most `window` characters at a time, and give each span once.

    A span of up to `overlap` characters is seen whole by some window. A longer one that
    two windows each see part of is joined.

    For a limit in another unit, such as bytes or tokens, `fill` gives the share of it that a
    piece of text takes. Windows shrink until they fit, and overlaps until they take half.
    """
    check_window(window, overlap)
    windows = cut_windows(text, window, overlap, fill or (lambda _: 0))
    return find_in(text, [next(windows)] if truncate else list(windows), find, truncate=truncate)


def check_window(window: int, overlap: int) -> None:
    if window < 1:
        raise InputError(Fault(f"a window of {window} holds nothing", "Give --window 1 or more."))
    if not 0 <= overlap <= window // 2:
        cause = f"an overlap of {overlap:,} does not fit a window of {window:,}"
        raise InputError(Fault(cause, f"Give --window-overlap from 0 to {window // 2:,}."))


def find_in(
    text: str, windows: Sequence[Window], find: Callable[[str], Sequence[Span]], *, truncate: bool
) -> Found:
    """Like `find_in_windows`, for given windows that cover the text from its start, in order."""
    if truncate or len(windows) == 1:
        end = windows[0].end
        return Found(find(text[:end]), unread=len(text) - end)
    settled: list[Span] = []
    pending: list[Span] = []
    previous_end = 0
    for start, end in windows:
        found = [_shifted(span, start, end) for span in find(text[start:end])]
        settled += [span for span in pending if span.end <= start]
        pending = [span for span in pending if span.end > start]
        pending = _reconcile(pending, found, Window(start, previous_end))
        previous_end = end
    return Found(sorted(settled + pending, key=lambda span: (span.start, span.end, span.label)))


def cut_windows(
    text: str, window: int, overlap: int, fill: Callable[[str], float] = lambda _: 0
) -> Iterator[Window]:
    """Yield overlapping windows that cover the text, cut between words where possible."""
    start = end = 0
    while True:
        read = end
        end = start + _fitting_size(text[start : start + window], read + 1 - start, fill)
        if end == len(text):
            yield Window(start, end)
            return
        size = end - start
        slack = min(size // 8, _MAX_SLACK)
        end = max(_word_start(text, end, slack), read + 1)
        yield Window(start, end)
        start = _word_start(text, end - min(overlap, size // 2), slack)
        while start < end and fill(text[start:end]) > 0.5:
            start += max((end - start) // 4, 1)


def _fitting_size(piece: str, least: int, fill: Callable[[str], float]) -> int:
    """Return how much of `piece` fits. Measuring is slow, so this scales instead of bisecting."""
    size = len(piece)
    while size > least and (share := fill(piece[:size])) > 1:
        size = max(int(size / max(share, 1.05)), least)
    return size


def _word_start(text: str, position: int, slack: int) -> int:
    return next(
        (at for at in range(position, position - slack, -1) if text[at - 1].isspace()), position
    )


def _shifted(span: Span, start: int, end: int) -> Span:
    # Once shifted, a bad offset could land inside the text and pass for a good one.
    if not 0 <= span.start < span.end <= end - start:
        raise DetectorError(
            f"span {span.start}-{span.end} does not fit the {end - start:,} characters "
            f"that the detector was given from offset {start:,}"
        )
    return Span(span.start + start, span.end + start, span.label, span.score)


def _reconcile(earlier: list[Span], later: list[Span], shared: Window) -> list[Span]:
    """Choose between two windows' readings of the characters that both saw.

    Spans that overlap are decided together, so two readings of one name can neither both
    stay nor both go. The window that saw more around them wins.
    """
    kept: list[Span] = []
    for left, right in _groups(earlier, later):
        start = min(span.start for span in left + right)
        end = max(span.end for span in left + right)
        if start < shared.start and end > shared.end:
            kept += _joined(left + right)
        else:
            kept += left if start + end < shared.start + shared.end else right
    return kept


def _groups(earlier: list[Span], later: list[Span]) -> list[tuple[list[Span], list[Span]]]:
    """Group overlapping spans, each group split into the earlier window's and the later's."""
    sided = [(span, 0) for span in earlier] + [(span, 1) for span in later]
    groups: list[tuple[list[Span], list[Span]]] = []
    reach = 0
    for span, side in sorted(sided, key=lambda pair: pair[0].start):
        if span.start >= reach:
            groups.append(([], []))
        groups[-1][side].append(span)
        reach = max(reach, span.end)
    return groups


def _joined(spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.label, span.start)):
        if joined and joined[-1].label == span.label and span.start < joined[-1].end:
            last = joined.pop()
            scores = [score for score in (last.score, span.score) if score is not None]
            span = Span(last.start, max(last.end, span.end), span.label, max(scores, default=None))
        joined.append(span)
    return joined
