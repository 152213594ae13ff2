"""Run a review: hand out passages, take answers, and store each before it is acknowledged."""

import threading
import unicodedata
from collections.abc import Iterable
from typing import Any

import msgspec
import numpy as np

from leakbound.core.documents import Span
from leakbound.core.errors import Fault, InputError, is_whole, require
from leakbound.formats.files.review_records import Answer, FirstAnswer, Mark, Place, ReviewedPassage
from leakbound.reviewing.dealing import Dealer
from leakbound.reviewing.detectors import Ahead
from leakbound.reviewing.labels import ReviewLabels
from leakbound.reviewing.ledger import Ledger
from leakbound.reviewing.marking import (
    DetectedDocument,
    Passage,
    checked_span,
    counted_spans,
    joined,
    questions_for,
    refuse_text_as_labels,
    starting_in,
)
from leakbound.reviewing.standing import MEASURED_AFTER
from leakbound.reviewing.texts import Texts

_PASSAGES_AHEAD, _DOCUMENTS_KEPT = 16, 256
_LONGEST_NAME = 60
# After a restart, a page may still show a passage that the last process dealt.
_DEALT_BEFORE_RESTART = 100
_OUTSIDE_ONLY = "Some marked spans have labels outside --only, and were left out."


class TakenError(InputError):
    """Another reviewer has answered this passage in the meantime."""


class Session:
    """`lock` guards the ledger and the dealer. It is never held while a detector runs."""

    def __init__(
        self, ledger: Ledger, texts: Texts, labels: ReviewLabels, detectors: list[Ahead]
    ) -> None:
        """The first of `detectors` is the one under review, and any other makes suggestions."""
        self.ledger, self.lock = ledger, threading.RLock()
        self._texts, self._labels, self._detectors = texts, labels, detectors
        self._dealer = Dealer(texts.order.size, ledger.passages)
        self._documents: dict[int, DetectedDocument] = {}
        marked = (mark.label for one in ledger.passages.values() for mark in one.first.masks)
        self._mask_labels = dict.fromkeys(marked)

    def next(self, reviewer: str) -> Passage | None:
        with self.lock:
            self.ledger.catch_up()
            position = self._dealer.deal(reviewer, lambda: self._to_read_again(reviewer))
        if position is None:
            return None
        place, document = self._open(position)
        passage = document.passage(place)
        with self.lock:
            self._mask_labels |= dict.fromkeys(mask.label for mask in passage.masks)
            self._work_ahead()
            self._dealer.seconds_since_last(reviewer)  # waiting for the detector is not work
        return passage

    def passage(self, position: int, reviewer: str) -> Passage:
        with self.lock:
            self.ledger.catch_up()
            own = None if self._dealer.holds(reviewer, position) else self._own(position, reviewer)
        place, document = self._open(position)
        if own is None:
            return document.passage(place)
        passage = document.passage(place, [*own.marks, *own.questions])
        spans = [Span(mark.start, mark.end, mark.label) for mark in own.marks]
        return msgspec.structs.replace(passage, spans=spans, questions=list(own.questions))

    def answer(self, position: int, spans: Iterable[Any], reviewer: str) -> list[Span]:
        place, document = self._open(position)
        checked = [checked_span(one, place, document.text) for one in spans]
        marks = document.judged(one for one in checked if self._labels.counts(one.label))
        found = [self._spans(one, place.number, position) for one in self._detectors]
        with self.lock:
            with self.ledger.folder.transaction():
                self.ledger.catch_up()
                before, first = self.ledger.passages.get(position), None
                if before is None or before.reviewer != reviewer:
                    if before is not None and not self._may_read_again(position, reviewer):
                        cause = "another reviewer has answered this passage in the meantime"
                        raise TakenError(Fault(cause, "Go on to the next one."))
                    first = self._first_answer(place, document, marks, found[1:], before)
                    for detector, its_spans in zip(self._detectors, found, strict=True):
                        self.ledger.folder.add_detected(detector.key, place.number, its_spans)
                self._add(place, document, reviewer, marks, first=first)
                self._note(is_outside=not all(self._labels.counts(one.label) for one in checked))
            self.ledger.catch_up()
            if first is not None:
                self._dealer.answered(reviewer, position)
            return list(self.ledger.passages[position].questions)

    def confirm(self, position: int, given: Any, is_pii: bool, reviewer: str) -> None:
        require({"is_pii must be True or False": isinstance(is_pii, bool | np.bool_)})
        place, document = self._open(position)
        span = checked_span(given, place, document.text)
        with self.lock:
            with self.ledger.folder.transaction():
                self.ledger.catch_up()
                own = self._own(position, reviewer)
                asked = [one for one in own.first.questions if _same_place(one, span)]
                if not asked:
                    cause = f"span {span.start}-{span.end} is not a question of this passage"
                    raise InputError(Fault(cause, "Give one of those that answer returned."))
                kept = [
                    Span(m.start, m.end, m.label) for m in own.marks if not _same_place(m, span)
                ]
                is_marked = is_pii and self._labels.counts(span.label)
                marks = document.judged([*kept, span] if is_marked else kept)
                self._add(place, document, reviewer, marks, replied_to=asked[0])
                self._note(is_outside=is_pii and not is_marked)
            self.ledger.catch_up()

    def skip(self, position: int, reviewer: str) -> None:
        with self.lock:
            self._dealer.skip(reviewer, position)

    def has_first_open_in_hand(self) -> bool:
        return self._dealer.is_in_hand(self.ledger.counted)

    def history(self, reviewer: str) -> list[ReviewedPassage]:
        with self.lock:
            self.ledger.catch_up()
            return [one for one in self.ledger.passages.values() if one.reviewer == reviewer]

    def labels(self) -> list[str]:
        with self.lock:
            return self._labels.offered(self._detectors[0].source.labels, list(self._mask_labels))

    def position_of(self, passage: Passage | int) -> int:
        """Check that a passage is one of this review's, and that it may have been dealt."""
        position = passage.position if isinstance(passage, Passage) else passage
        with self.lock:
            furthest = max(self._dealer.furthest, max(self.ledger.passages, default=0))
        stop = min(furthest + _DEALT_BEFORE_RESTART, self._texts.order.size)
        is_ours = is_whole(position) and 0 <= position < stop
        if is_ours and isinstance(passage, Passage):
            place, document = self._open(position)
            own = place.document, place.start, document.text[place.start : place.end]
            is_ours = own == (passage.document, passage.start, passage.text)
        if not is_ours:
            raise InputError(Fault("that is no passage of this review", "Give one from next()."))
        return int(position)

    def _open(self, position: int) -> tuple[Place, DetectedDocument]:
        number, within = self._texts.order[position]
        if (document := self._documents.get(number)) is None:
            spans = self._spans(self._detectors[0], number, position)
            text, seed = self._texts.text(number, position), self.ledger.setup.seed
            document = DetectedDocument(number, text, spans, self._labels, seed)
            with self.lock:
                self._documents[number] = document
                if len(self._documents) > _DOCUMENTS_KEPT:
                    del self._documents[next(iter(self._documents))]
        start, end = document.cuts[within : within + 2]
        return self._texts.place(position, number, start, end), document

    def _spans(self, detector: Ahead, number: int, position: int) -> list[Span]:
        self._recall(detector, number)
        spans = detector.spans(number, position)
        refuse_text_as_labels(spans, self._texts.ids[number], self._texts.text(number, position))
        return spans

    def _recall(self, detector: Ahead, number: int) -> None:
        """Prefer stored spans: a detector that varies must not change what was reviewed."""
        with self.lock:
            if number not in detector.known:
                stored = self.ledger.folder.detected(detector.key, number)
                if stored is not None:
                    detector.known[number] = stored

    def _work_ahead(self) -> None:
        first = self._dealer.furthest
        numbers = self._texts.order.between(first, first + _PASSAGES_AHEAD)[0].tolist()
        for detector in self._detectors:
            for number in numbers:
                self._recall(detector, number)
            detector.prepare((number, first + at) for at, number in enumerate(numbers))

    def _first_answer(
        self,
        place: Place,
        document: DetectedDocument,
        marks: list[Mark],
        suggestions: list[list[Span]],
        before: ReviewedPassage | None,
    ) -> FirstAnswer:
        masks = document.judged_masks(place, marks)
        suggested = joined(counted_spans((s for one in suggestions for s in one), self._labels))
        questions = questions_for(masks, marks, starting_in(suggested, place.start, place.end))
        if before is not None:
            # The leaks that the first reader saw are put to the second, and not just dropped.
            seen = [Span(leak.start, leak.end, leak.label) for leak in before.leaks]
            leaks = [mark for mark in marks if not mark.masked]
            questions = joined([*questions, *questions_for([], leaks, seen)])
        return FirstAnswer(place=place, masks=masks, questions=questions)

    def _add(
        self,
        place: Place,
        document: DetectedDocument,
        reviewer: str,
        marks: list[Mark],
        **kind: Any,
    ) -> None:
        other, over_masked = document.over_masking(place, marks)
        answer = Answer(
            position=place.position,
            reviewer=reviewer,
            seconds=self._dealer.seconds_since_last(reviewer),
            marks=marks,
            other_characters=other,
            over_masked=over_masked,
            **kind,
        )
        self.ledger.folder.add_answer(answer)

    def _note(self, *, is_outside: bool) -> None:
        """Store any new notice or doubt, so that a later report gives it too."""
        source, setup = self._detectors[0].source, self.ledger.setup
        said = [*source.notices, *([_OUTSIDE_ONLY] if is_outside else [])]
        if not {*said, *source.doubts} <= {*setup.notices, *setup.doubts}:
            setup = self.ledger.folder.setup() or setup
            notices = tuple(dict.fromkeys([*setup.notices, *said]))
            doubts = tuple(dict.fromkeys([*setup.doubts, *source.doubts]))
            self.ledger.setup = msgspec.structs.replace(setup, notices=notices, doubts=doubts)
            self.ledger.folder.write_setup(self.ledger.setup)

    def _own(self, position: int, reviewer: str) -> ReviewedPassage:
        passage = self.ledger.passages.get(position)
        if passage is None:
            raise InputError(Fault("this passage has no answer yet", "Answer it first."))
        if passage.reviewer != reviewer:
            raise TakenError(Fault("this passage is another reviewer's", "Go on to the next one."))
        return passage

    def _may_read_again(self, position: int, reviewer: str) -> bool:
        return self._dealer.holds(reviewer, position) and position in self._to_read_again(reviewer)

    def _to_read_again(self, reviewer: str) -> list[int]:
        """Return the passages of people who left before their catch rate was known.

        They would hold the bound near 0 for good, so a measured reviewer reads them again.
        """
        if len(self.ledger.reviewers) < 2:
            return []
        counts = self.ledger.all_counts
        caught = {name: own.checks.caught for name, own in counts.by_reviewer().items()}
        if caught.get(reviewer, 0) < MEASURED_AFTER:
            return []
        gone = [
            counts.reviewers.index(name)
            for name, plants in caught.items()
            if plants < MEASURED_AFTER and not self._dealer.is_here(name)
        ]
        return [int(at) for at in np.flatnonzero(np.isin(counts["reviewer"], gone))]


def reviewer_name(given: object, known: Iterable[str]) -> str:
    """Return the name as it was first spelt, so that a slip of case makes no second reviewer."""
    name = " ".join(unicodedata.normalize("NFC", given).split()) if isinstance(given, str) else ""
    is_name = 0 < len(name) <= _LONGEST_NAME and name.isprintable()
    require({f"a reviewer's name must have 1 to {_LONGEST_NAME} printable characters": is_name})
    return next((one for one in known if one.casefold() == name.casefold()), name)


def _same_place(one: Span | Mark, other: Span) -> bool:
    return (one.start, one.end) == (other.start, other.end)
