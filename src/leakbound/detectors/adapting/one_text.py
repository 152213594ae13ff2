"""The base class of detectors that take one text at a time, whole or in character windows."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from leakbound.core.documents import Span
from leakbound.core.errors import Fault, InputError
from leakbound.detectors.adapting.answers import Value, checked_spans, in_order, read_answer
from leakbound.detectors.adapting.windows import check_window, find_in_windows
from leakbound.detectors.base import Detector, DetectorOptions, Found

WINDOW_OPTIONS = frozenset({"window", "window_overlap", "truncate"})
_DEFAULT_OVERLAP = 500


def window_settings(options: DetectorOptions, default_window: int | None) -> dict[str, Any]:
    """Check the window options, and return them as an identity has them; none without a window."""
    window = default_window if options.window is None else options.window
    overlap = options.window_overlap
    if window is None:
        if options.truncate or overlap is not None:
            cause = "this detector is given each text whole, so it has no window"
            raise InputError(Fault(cause, "Say how many characters it may read with --window."))
        return {}
    overlap = min(window // 4, _DEFAULT_OVERLAP) if overlap is None else overlap
    check_window(window, overlap)
    return {"window": window, "window_overlap": overlap, "truncate": bool(options.truncate)}


class SingleText(Detector):
    def __init__(self, options: DetectorOptions, default_window: int | None = None) -> None:
        self._settings = window_settings(options, default_window)

    @abstractmethod
    def ask(self, text: str) -> object:
        """Return the spans of one text, in any shape that `checked_spans` takes."""

    def find(self, texts: Sequence[str]) -> list[Found]:
        return [self._found(text, self._settings.get("window")) for text in texts]

    def identity(self) -> dict[str, Any]:
        return dict(self._settings)

    def _found(self, text: str, window: int | None) -> Found:
        if window is None:
            return Found(checked_spans(self.ask(text), text))
        unplaced: list[Value] = []

        def find(piece: str) -> list[Span]:
            spans, absent = read_answer(self.ask(piece), piece)
            unplaced.extend(absent)
            return in_order(spans)

        overlap = min(self._settings["window_overlap"], window // 2)
        spans, unread = find_in_windows(
            text, find, window=window, overlap=overlap, truncate=self._settings["truncate"]
        )
        if unplaced:  # a value that one window lacks is a false alarm only if they all lack it
            values = [{"label": a, "value": b, "score": c} for a, b, c in unplaced]
            seen = {(span.start, span.end, span.label) for span in spans}
            late = checked_spans(values, text[: len(text) - unread])
            spans = [*spans, *(s for s in late if (s.start, s.end, s.label) not in seen)]
        return Found(spans, unread)
