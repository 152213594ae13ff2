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


class SingleText(Detector):
    def __init__(self, options: DetectorOptions, default_window: int | None = None) -> None:
        self._window = default_window if options.window is None else options.window
        self._truncate = bool(options.truncate)
        self._overlap = options.window_overlap or 0
        if self._window is not None:
            if options.window_overlap is None:
                self._overlap = min(self._window // 4, _DEFAULT_OVERLAP)
            check_window(self._window, self._overlap)
        elif self._truncate or options.window_overlap is not None:
            cause = "this detector is given each text whole, so it has no window"
            raise InputError(Fault(cause, "Say how many characters it may read with --window."))

    @abstractmethod
    def ask(self, text: str) -> object:
        """Return the spans of one text, in any shape that `checked_spans` takes."""

    def find(self, texts: Sequence[str]) -> list[Found]:
        return [self._found(text, self._window) for text in texts]

    def identity(self) -> dict[str, Any]:
        if self._window is None:
            return {}
        return {"window": self._window, "window_overlap": self._overlap, "truncate": self._truncate}

    def _found(self, text: str, window: int | None) -> Found:
        if window is None:
            return Found(checked_spans(self.ask(text), text))
        unplaced: list[Value] = []

        def find(piece: str) -> list[Span]:
            spans, absent = read_answer(self.ask(piece), piece)
            unplaced.extend(absent)
            return in_order(spans)

        overlap = min(self._overlap, window // 2)
        spans, unread = find_in_windows(
            text, find, window=window, overlap=overlap, truncate=self._truncate
        )
        if unplaced:  # a value that one window lacks is a false alarm only if they all lack it
            values = [{"label": a, "value": b, "score": c} for a, b, c in unplaced]
            seen = {(span.start, span.end, span.label) for span in spans}
            late = checked_spans(values, text[: len(text) - unread])
            spans = [*spans, *(s for s in late if (s.start, s.end, s.label) not in seen)]
        return Found(spans, unread)
