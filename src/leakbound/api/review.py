"""`leakbound.review`: from documents and a detector to a verdict, without any gold."""

import os
import threading
import weakref
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from leakbound.api.verdicts import FalseUnlessPassed
from leakbound.core.documents import Span
from leakbound.core.errors import Fault, InputError, require
from leakbound.core.files import StrPath
from leakbound.detectors.registry import DetectorSource
from leakbound.formats.files.review_folder import is_review
from leakbound.formats.files.source import Documents
from leakbound.inputs.predictions import PredictionSource
from leakbound.reports.terminal.review import review_lines
from leakbound.reviewing import result as stored
from leakbound.reviewing.ledger import Ledger
from leakbound.reviewing.marking import Passage as Passage
from leakbound.reviewing.opening import opened_ledger, opened_session
from leakbound.reviewing.request import request_of
from leakbound.reviewing.session import Session, reviewer_name
from leakbound.reviewing.session import TakenError as TakenError
from leakbound.reviewing.standing import Progress as Progress
from leakbound.reviewing.standing import Standing
from leakbound.reviewing.summary import result_of

if TYPE_CHECKING:
    from rich.text import Text


class ReviewResult(FalseUnlessPassed, stored.ReviewResult, frozen=True, dict=True):
    """The `verdict` and the figures. `overall.masked_recall.low` is the adjusted bound."""

    def _lines(self) -> "list[Text]":
        return review_lines(self)


class Review:
    """A review in progress. It is thread-safe, and an answer is on disk once its call returns.

    Where several people review at once, each call names its `reviewer`. A `passage` may also be
    given by its `position`.
    """

    def __init__(
        self, ledger: Ledger, session: Session | None, reviewer: str, closing: ExitStack
    ) -> None:
        self._ledger, self._running, self._reviewer = ledger, session, reviewer
        self._lock = session.lock if session else threading.RLock()
        self._close = weakref.finalize(self, closing.close)

    def next(self, *, reviewer: str | None = None) -> Passage | None:
        """Return the passage to review, the same one until it is answered; None at the end."""
        return self._session.next(self._name(reviewer))

    def answer(
        self, passage: Passage | int, spans: Iterable[Span], *, reviewer: str | None = None
    ) -> list[Span]:
        """Give all the PII that starts in the passage, masked or not, in the document's offsets.

        Returns the questions: planted leaks and suggestions that were not marked. Answering a
        passage again replaces its spans, but only the first answer measures the reviewer.
        """
        is_list = isinstance(spans, Iterable) and not isinstance(spans, str | Mapping)
        require({"spans must be a list, which is empty if there is no PII": is_list})
        session = self._session
        return session.answer(session.position_of(passage), spans, self._name(reviewer))

    def confirm(
        self, passage: Passage | int, span: Span, is_pii: bool, *, reviewer: str | None = None
    ) -> None:
        """Reply to one of the questions that `answer` returned, or change that reply."""
        session = self._session
        session.confirm(session.position_of(passage), span, is_pii, self._name(reviewer))

    def skip(self, passage: Passage | int, *, reviewer: str | None = None) -> None:
        """Put a passage off for ten answers. Until it is answered, none after it counts."""
        self._session.skip(self._session.position_of(passage), self._name(reviewer))

    def history(self, *, reviewer: str | None = None) -> list[int]:
        """Return the positions of the passages that the reviewer answered, oldest first."""
        return [one.place.position for one in self._session.history(self._name(reviewer))]

    def passage(self, position: int, *, reviewer: str | None = None) -> Passage:
        """Return one of the reviewer's own passages, with its `spans` and open `questions`."""
        return self._session.passage(self._session.position_of(position), self._name(reviewer))

    def unfinished(self, *, reviewer: str | None = None) -> Passage | None:
        """Return the reviewer's latest passage that has a question without a reply."""
        waiting = [one for one in self._session.history(self._name(reviewer)) if one.questions]
        return self.passage(waiting[-1].place.position, reviewer=reviewer) if waiting else None

    def labels(self) -> list[str]:
        """Return the labels to offer, likeliest first. `answer` takes any other too."""
        return self._session.labels()

    def progress(self, *, reviewer: str | None = None) -> Progress:
        """Return the bound, the verdict and how much is left. It is quicker than `result`."""
        with self._lock:
            self._ledger.catch_up()
            is_in_hand = self._running is not None and self._running.has_first_open_in_hand()
            return Standing(self._ledger).progress(self._name(reviewer), is_in_hand=is_in_hand)

    def result(self) -> ReviewResult:
        """Return the figures so far. They hold whenever you stop, however often you looked."""
        with self._lock:
            if self._close.alive:
                self._ledger.catch_up()
            return ReviewResult._of(result_of(self._ledger))

    def reviewers(self) -> list[str]:
        """Return the names of those who have answered, the latest first."""
        with self._lock:
            self._ledger.catch_up()
            passages = reversed(self._ledger.passages.values())
            return list(dict.fromkeys(passage.reviewer for passage in passages))

    @property
    def only(self) -> tuple[str, ...] | None:
        """The labels and classes that count as PII; None if all do."""
        return self._ledger.setup.only

    @property
    def notices(self) -> list[str]:
        """What the user should know about how the inputs were read."""
        return list(self._ledger.setup.notices)

    def close(self) -> None:
        """Stop the detector and close the folder. Nothing is lost without this."""
        with self._lock:
            self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        answered, passages = len(self._ledger.passages), self._ledger.setup.corpus.passages
        return f"Review({answered:,} of {passages:,} passages answered)"

    @property
    def _session(self) -> Session:
        if self._running is None:
            cause = "a review's folder alone gives only its result"
            raise InputError(Fault(cause, "To go on, give the corpus and the detector again."))
        return self._running

    def _name(self, reviewer: str | None) -> str:
        return reviewer_name(
            self._reviewer if reviewer is None else reviewer, self._ledger.reviewers
        )


def review(
    corpus: Documents | Iterable[str],
    predictions: PredictionSource | None = None,
    *,
    output: StrPath | None = None,
    detector: DetectorSource | None = None,
    suggest: PredictionSource | None = None,
    floor: Mapping[str, float] | None = None,
    only: str | Sequence[str] | None = None,
    label_list: str | Sequence[str] | None = None,
    accept: str | Sequence[str] | None = None,
    reviewer: str = "reviewer",
    seed: int | None = None,
    confidence: float | None = None,
    **options: Any,
) -> Review:
    """Start a review of a detector on unlabelled documents, or resume the one in `output`.

    About one mask in ten is left off each passage as a planted leak, to measure the reviewer.

    Args:
        corpus: A path, or documents, dicts or plain strings. A review's folder alone opens it
            for its `result()`.
        predictions: Saved predictions, or a callable from a text to its spans.
        output: The folder for the answers. It holds positions and labels, never text.
        detector: In place of predictions, a detector to run on the documents that are drawn.
        suggest: A second detector, or its saved predictions, to ask about after each answer.
        floor: `{"masked_recall": 0.9}`. Without it the review only estimates.
        only: The labels or classes that count as PII.
        label_list: The labels to offer the reviewer, in place of the taxonomy's.
        accept: The codes of doubts to accept.
        reviewer: Who answers, unless a call names someone else. Each is measured apart.
        seed: Fixes the order of the passages and the planted leaks (0).
        confidence: Two-sided (0.95).
        options: Those of `detect`, and those with which `evaluate` reads predictions.

    Raises:
        InputError: If the corpus, detector, seed, confidence or `only` is not the stored one.
    """
    name = reviewer_name(reviewer, ())
    settings = {"only": only, "seed": seed, "confidence": confidence}
    request = request_of(floor, accept, label_list, options | settings)
    with ExitStack() as closing:
        if is_review(corpus) and predictions is None and detector is None:
            folder = Path(os.fspath(corpus))  # type: ignore[arg-type]
            return Review(opened_ledger(folder, request, closing), None, name, closing.pop_all())
        if is_review(corpus):
            cause = "it is a review's folder, not a corpus"
            remedy = "To resume the review, give its corpus here and this folder with -o."
            raise InputError(Fault(cause, remedy, str(corpus)))
        if (predictions is None) == (detector is None):
            cause = "there is no detector" if detector is None else "there are two detectors"
            raise InputError(Fault(cause, "Give either a file of predictions or --detector."))
        if output is None:
            raise InputError(Fault("a review needs a folder for its answers", "Name it with -o."))
        session = opened_session(corpus, predictions, detector, suggest, output, request, closing)
        return Review(session.ledger, session, name, closing.pop_all())
