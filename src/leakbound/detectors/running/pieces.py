"""Cut documents into the texts that a detector is asked about, and join its answers again."""

from collections.abc import Mapping, Sequence
from itertools import groupby, islice
from typing import Any

from leakbound.core.absent_values import number_absent_values
from leakbound.core.documents import Span
from leakbound.detectors.adapting.answers import in_order
from leakbound.detectors.adapting.everywhere import other_occurrences, without_nested
from leakbound.detectors.adapting.windows import Window, cut_windows
from leakbound.detectors.base import Found
from leakbound.detectors.workers.worker import Outcome


class Pieces:
    """Each document whole, for a detector that does its own windowing."""

    def __init__(self, documents: Sequence[str]) -> None:
        self.texts = documents
        self.owners: Sequence[int] = range(len(documents))  # the document of each text

    def joined(self, outcomes: list[Outcome]) -> list[Outcome]:
        """Turn an outcome for each text into one for each document."""
        return outcomes


class Windows(Pieces):
    """Overlapping windows, for a language model.

    Each is a request of its own, so the windows of one document run at once, and a resumed run
    pays only for those that failed. A value named in any window is marked in the whole document.
    """

    def __init__(self, documents: Sequence[str], identity: Mapping[str, Any]) -> None:
        self._documents = documents
        size, overlap = identity["window"], identity["window_overlap"]
        self._windows = [
            (owner, window)
            for owner, text in enumerate(documents)
            for window in islice(cut_windows(text, size, overlap), identity["truncate"] or None)
        ]
        self.texts = [documents[owner][start:end] for owner, (start, end) in self._windows]
        self.owners = [owner for owner, _ in self._windows]

    def joined(self, outcomes: list[Outcome]) -> list[Outcome]:
        by_document = groupby(zip(self._windows, outcomes, strict=True), lambda one: one[0][0])
        return [
            _join(self._documents[owner], [(window, outcome) for (_, window), outcome in own])
            for owner, own in by_document
        ]


def _join(text: str, answers: list[tuple[Window, Outcome]]) -> Outcome:
    read = answers[-1][0].end
    whole: list[Span] = []
    at_an_edge: list[Span] = []  # perhaps half a value, which must not be looked for elsewhere
    absent: list[Span] = []
    for (start, end), outcome in answers:
        if isinstance(outcome, str):
            return outcome
        if len(answers) == 1:
            return Found(outcome.spans, len(text) - read)
        absent += [span for span in outcome.spans if not span.end]
        for span in (span for span in outcome.spans if span.end):
            moved = Span(span.start + start, span.end + start, span.label, span.score)
            is_cut = 0 < moved.start == start or moved.end == end < read
            (at_an_edge if is_cut else whole).append(moved)
    whole += other_occurrences(text[:read], whole)
    spans = in_order([*absent, *without_nested([*whole, *at_an_edge])])
    return Found(number_absent_values(spans), len(text) - read)
