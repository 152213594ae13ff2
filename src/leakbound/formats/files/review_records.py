"""What a review's folder stores, and the state of a passage that its answers add up to."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import msgspec

from leakbound.core.documents import Span
from leakbound.core.doubts import Doubt


class CorpusFacts(msgspec.Struct, frozen=True, kw_only=True):
    path: str | None  # absolute; None for documents in memory or from a pipe
    relative_path: str | None  # from the review's folder
    reading: dict[str, Any]  # the fields of `ReadOptions` that were set
    sha256: str  # a `TextsDigest`
    documents: int
    passages: int
    synthetic: bool = False
    records: int | None = None  # fewer than `documents` where a chat or ticket has several texts


class DetectorFacts(msgspec.Struct, frozen=True, kw_only=True):
    key: str  # a hash of all that decides its spans
    identity: dict[str, Any]  # as in a run's record; empty for predictions without one
    sha256: str | None = None  # of saved predictions, as their provenance has it


class Setup(msgspec.Struct, frozen=True, kw_only=True):
    """What was reviewed, and how. Only the last five fields can change when it is resumed."""

    corpus: CorpusFacts
    detector: DetectorFacts
    seed: int
    confidence: float
    only: tuple[str, ...] | None
    suggesters: tuple[DetectorFacts, ...] = ()
    floors: tuple[float, ...] = ()  # each that was set in turn; the last one holds
    accept: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()  # from reading the inputs and running the detector
    doubts: tuple[Doubt, ...] = ()  # about the detector, such as that it was trained on the corpus


class Place(msgspec.Struct, frozen=True):
    position: int  # in the drawn order, from 0
    document: str  # its id
    number: int  # the document's position in the corpus
    start: int
    end: int
    record: int | None = None  # the number of the first text of its chat or ticket, if not its own


class Mask(msgspec.Struct, frozen=True, gc=False):
    """One of the detector's masks that starts in a passage."""

    start: int
    end: int
    label: str
    planted: bool  # it was shown as plain text
    marked: bool  # the first answer overlapped it: a plant was caught, or a shown mask kept
    repeats: int = 1  # how many of the passage's masks share its lot, as pieces or repeats


class Mark(msgspec.Struct, frozen=True, gc=False):
    """A piece of PII that the reviewer marked. It is a leak unless the detector `masked` it."""

    start: int
    end: int
    label: str
    masked: bool


class FirstAnswer(msgspec.Struct, frozen=True, kw_only=True):
    """What only a reviewer's first answer to a passage records."""

    place: Place
    masks: list[Mask]
    questions: list[Span]


class Answer(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A first answer, an edit or the reply to a question, with all the marks as it left them."""

    position: int
    reviewer: str
    seconds: float
    marks: list[Mark]
    other_characters: int  # those of the passage that are neither space nor marked
    over_masked: int  # those of them that the detector masks
    first: FirstAnswer | None = None
    replied_to: Span | None = None


class ReviewedPassage(msgspec.Struct, frozen=True, kw_only=True):
    """A passage as its answers have left it."""

    first: FirstAnswer  # of its present reviewer
    last: Answer
    questions: list[Span]  # those without a reply
    removed_leaks: list[Mark]  # marked at some time, and no longer
    is_second_reading: bool  # someone else answered it first, so catching its plants proves nothing
    seconds: float

    @property
    def place(self) -> Place:
        return self.first.place

    @property
    def reviewer(self) -> str:
        return self.last.reviewer

    @property
    def marks(self) -> list[Mark]:
        return self.last.marks

    @property
    def leaks(self) -> list[Mark]:
        return [mark for mark in self.marks if not mark.masked]


class Stretch(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


def overlaps(one: Stretch, others: Iterable[Stretch]) -> bool:
    return any(one.start < other.end and other.start < one.end for other in others)


def continues(before: Span | Mark, after: Span | Mark) -> bool:
    """Say whether two spans in order may be pieces of one value, like the words of a name."""
    return before.label == after.label and after.start - before.end <= 1


def with_answer(before: ReviewedPassage | None, answer: Answer) -> ReviewedPassage:
    """Return the state of a passage after one more answer."""
    first = answer.first or (before.first if before else None)
    assert first is not None
    asked = before.questions if before and not answer.first else first.questions
    leaks = [mark for mark in answer.marks if not mark.masked]
    earlier = [*before.leaks, *before.removed_leaks] if before else []
    return ReviewedPassage(
        first=first,
        last=answer,
        questions=[q for q in asked if q != answer.replied_to and not overlaps(q, answer.marks)],
        removed_leaks=[mark for mark in earlier if not overlaps(mark, leaks)],
        is_second_reading=bool(before and (answer.first or before.is_second_reading)),
        seconds=answer.seconds + (before.seconds if before else 0),
    )


def replayed(answers: Sequence[Answer]) -> dict[int, ReviewedPassage]:
    passages: dict[int, ReviewedPassage] = {}
    for answer in answers:
        passages[answer.position] = with_answer(passages.get(answer.position), answer)
    return passages
