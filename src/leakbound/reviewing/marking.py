"""Prepare one passage for its reviewer, and judge their answer against the detector's spans."""

import operator
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from leakbound.core.columns.characters import DIGIT, LETTER, MARK, SOLID, code_points, kinds_of
from leakbound.core.documents import Span
from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import counted
from leakbound.formats.corpus.surfaces import labels_that_are_text
from leakbound.formats.files.review_records import Mark, Mask, Place, Stretch, continues, overlaps
from leakbound.formats.records import RawSpan, Record, shown_id
from leakbound.reviewing.labels import ReviewLabels
from leakbound.reviewing.passages import cuts_of, is_planted

_CONTEXT = 200
_LONGEST_LABEL = 80


class Passage(msgspec.Struct, frozen=True, kw_only=True):
    """A stretch of one document to review. Offsets count code points in the whole document."""

    position: int  # in the drawn order, from 0
    document: str  # its id
    start: int
    end: int
    text: str  # the document from `start` to `end`
    masks: list[Span]  # they start in the passage, never overlap, and may end in `after`
    before: str  # context, without masks: they would show which values the detector knows
    after: str
    carried: int = 0  # so many characters of `text` lie under a mask that began before it
    spans: list[Span] | None = None  # the present answer, if there is one
    questions: list[Span] = []  # those that still need a reply

    def __repr__(self) -> str:
        # A repr ends up in logs and tracebacks, where the text must not.
        place = f"{shown_id(self.document)}, {self.start}-{self.end}"
        return f"Passage({place}, {counted(len(self.masks), 'mask')})"


def joined(spans: Iterable[Span]) -> list[Span]:
    """Join spans that overlap, under the longest one's label, so that a value counts once."""
    groups: list[tuple[int, int, Span]] = []
    for span in sorted(spans, key=lambda one: (one.start, -one.end, -(one.score or 0), one.label)):
        if groups and span.start < groups[-1][1]:
            start, end, longest = groups[-1]
            longest = max(longest, span, key=lambda one: one.end - one.start)
            groups[-1] = start, max(end, span.end), longest
        else:
            groups.append((span.start, span.end, span))
    return [Span(start, end, longest.label, longest.score) for start, end, longest in groups]


class DetectedDocument:
    """A drawn document with the detector's spans."""

    def __init__(
        self, number: int, text: str, spans: Sequence[Span], labels: ReviewLabels, seed: int
    ) -> None:
        self.text, self.cuts = text, cuts_of(text)
        self._number, self._seed = number, seed
        # Every span hides its text, but only those that count as PII are shown or planted.
        self._hidden = joined(spans)
        self._masks = joined(counted_spans(spans, labels))

    def masks_in(self, start: int, end: int) -> list[tuple[Span, bool, int]]:
        """Return each mask that starts in a passage, whether it is planted, and its repeats.

        The pieces of a value share their lot, and so do its repeats in the passage: a masked
        half or twin would point at the plant.
        """
        runs: list[list[Span]] = []
        for mask in starting_in(self._masks, start, end):
            if runs and continues(runs[-1][-1], mask):
                runs[-1].append(mask)
            else:
                runs.append([mask])
        lots: dict[str, list[Span]] = {}
        for run in runs:
            lots.setdefault(self.text[run[0].start : run[-1].end].casefold(), []).extend(run)
        found = [
            (mask, is_planted(self._seed, self._number, lot[0].start), len(lot))
            for lot in lots.values()
            for mask in lot
        ]
        return sorted(found, key=lambda one: one[0].start)

    def passage(self, place: Place, others: Sequence[Stretch] = ()) -> Passage:
        """Return the passage as it is first shown. The context reaches past `others` too."""
        start, end = place.start, place.end
        shown = [mask for mask, planted, _ in self.masks_in(start, end) if not planted]
        # A plant has no say in how far the context reaches, or its length would be a clue.
        reach = max([end + _CONTEXT, *(one.end for one in shown), *(one.end for one in others)])
        return Passage(
            position=place.position,
            document=place.document,
            start=start,
            end=end,
            text=self.text[start:end],
            masks=shown,
            before=self.text[max(start - _CONTEXT, 0) : start],
            after=self.text[end:reach],
            carried=min(self._carried_to(start), end) - start,
        )

    def judged_masks(self, place: Place, marks: Sequence[Mark]) -> list[Mask]:
        """Record what a first answer did with each mask. One rule serves plants and the rest."""
        return [
            Mask(mask.start, mask.end, mask.label, planted, overlaps(mask, marks), repeats)
            for mask, planted, repeats in self.masks_in(place.start, place.end)
        ]

    def judged(self, spans: Iterable[Span]) -> list[Mark]:
        """Say of each span whether the detector masks it, by the rule of `masked_recall`."""
        marks = []
        for span in joined(spans):
            readable = self._kinds(span) & (LETTER | DIGIT | MARK) > 0
            hidden = _covered(span, self._hidden_near(span))
            masked = hidden[readable].all() if readable.any() else hidden.all()
            marks.append(Mark(span.start, span.end, span.label, bool(masked)))
        return marks

    def over_masking(self, place: Place, marks: Sequence[Mark]) -> tuple[int, int]:
        """Count the passage's characters that are neither space nor PII, and the masked ones."""
        other = (self._kinds(place) & SOLID > 0) & ~_covered(place, marks)
        return int(other.sum()), int((other & _covered(place, self._hidden_near(place))).sum())

    def _carried_to(self, start: int) -> int:
        """Return where a shown mask that runs into a passage ends; `start` if there is none."""
        at = bisect_left(self._masks, start, key=_start_of) - 1
        if at < 0 or (mask := self._masks[at]).end <= start:
            return start
        own = bisect_right(self.cuts, mask.start)
        lots = self.masks_in(self.cuts[own - 1], self.cuts[own])
        return start if any(planted for one, planted, _ in lots if one is mask) else mask.end

    def _hidden_near(self, stretch: Stretch) -> list[Span]:
        first = bisect_right(self._hidden, stretch.start, key=operator.attrgetter("end"))
        return self._hidden[first : bisect_left(self._hidden, stretch.end, key=_start_of)]

    def _kinds(self, stretch: Stretch) -> Any:
        return kinds_of(code_points([self.text[stretch.start : stretch.end]]))[:-1]


_start_of = operator.attrgetter("start")


def counted_spans(spans: Iterable[Span], labels: ReviewLabels) -> list[Span]:
    """Return a detector's spans that count as PII, labelled in the user's words."""
    kept = (span for span in spans if labels.counts(span.label))
    return [Span(one.start, one.end, labels.shown(one.label), one.score) for one in kept]


def starting_in(spans: list[Span], start: int, end: int) -> list[Span]:
    first, stop = (bisect_left(spans, offset, key=_start_of) for offset in (start, end))
    return spans[first:stop]


def questions_for(
    masks: Sequence[Mask], marks: Sequence[Mark], suggested: Iterable[Span]
) -> list[Span]:
    """Return the missed plants and the suggestions, in order and without scores, so all alike."""
    missed = [
        Span(one.start, one.end, one.label) for one in masks if one.planted and not one.marked
    ]
    # A shown mask that the reviewer took off has been judged already.
    new = [one for one in suggested if not overlaps(one, marks) and not overlaps(one, masks)]
    return joined([*missed, *(Span(one.start, one.end, one.label) for one in new)])


def checked_span(given: Any, place: Place, text: str) -> Span:
    """Take a `Span`, a dict or a tuple from the user, and check that it belongs to the passage."""
    try:
        if isinstance(given, tuple | list):
            start, end, label = given[:3]
        elif isinstance(given, Mapping):
            start, end, label = given["start"], given["end"], given["label"]
        else:
            start, end, label = given.start, given.end, given.label
        start, end = operator.index(start), operator.index(end)
    except (AttributeError, KeyError, TypeError, ValueError):
        cause = "a span needs a whole start, a whole end and a label"
        raise InputError(Fault(cause, 'Write it as Span(5, 9, "PERSON").')) from None
    name = f"span {start}-{end} of document {shown_id(place.document)}"
    if not place.start <= start < place.end:
        cause = f"{name} does not start in the passage {place.start}-{place.end}"
        remedy = "Count offsets in the whole document, and give only the spans that start here."
        raise InputError(Fault(cause, remedy))
    if not start < end <= len(text):
        cause = f"{name} is empty, or ends past the document ({counted(len(text), 'character')})"
        raise InputError(Fault(cause, "Offsets count Unicode code points."))
    is_name = isinstance(label, str) and label.isprintable() and len(label) <= _LONGEST_LABEL
    if not is_name or not label.strip():
        cause = f"the label of {name} is not a short name"
        raise InputError(Fault(cause, "Give the kind of PII, such as PERSON."))
    span = Span(start, end, str(label).strip())
    refuse_text_as_labels([span], place.document, text)
    return span


def refuse_text_as_labels(spans: Sequence[Span], document: str, text: str) -> None:
    """A review stores labels and reports them, so a label must not be the PII itself."""
    record = Record(document, text, [RawSpan(s.start, s.end, s.label) for s in spans], {}, "", None)
    if labels := labels_that_are_text([record], {span.label for span in spans}, lambda _: text):
        span = next(one for one in spans if one.label in labels)
        name = f"span {span.start}-{span.end} of document {shown_id(document)}"
        cause = f"the label of {name} is just the text that it covers"
        raise InputError(Fault(cause, "Give the kind of PII, such as PERSON."))


def _covered(stretch: Stretch, spans: Iterable[Stretch]) -> Any:
    flags = np.zeros(stretch.end - stretch.start, bool)
    for span in spans:
        flags[max(span.start - stretch.start, 0) : max(span.end - stretch.start, 0)] = True
    return flags
