"""Answer the page's calls. One that changes the review returns the next screen."""

import itertools
import threading
from typing import Any

import msgspec

from leakbound.api.review import Passage, Progress, Review, TakenError
from leakbound.core.documents import Span
from leakbound.core.errors import LeakboundError
from leakbound.reviewing.session import reviewer_name

_TAKEN = "Another reviewer answered that passage while you were away. Here is your next one."
_ANSWERED = "You had answered that passage already, and that answer stands. Back shows it."


class Join(msgspec.Struct):
    name: str


class Ask(msgspec.Struct):
    reviewer: str


class Open(msgspec.Struct):
    reviewer: str
    position: int | None = None  # None asks for the passage that is due


class Answer(msgspec.Struct):
    reviewer: str
    position: int
    spans: list[Span]
    is_edit: bool = False
    then: int | None = None  # the passage to open next, as in `Open`


class Reply(msgspec.Struct):
    reviewer: str
    position: int
    span: Span
    is_pii: bool


class Skip(msgspec.Struct):
    reviewer: str
    position: int


class View(msgspec.Struct, kw_only=True):
    """Nothing here depends on the planted leaks of a passage that has no answer yet."""

    passage: Passage | None
    previous: int | None  # the reviewer's own passages before and after it
    following: int | None
    labels: list[str]
    is_waiting: bool  # there is no passage because other reviewers hold the last ones
    note: str | None = None
    problem: str | None = None  # why there is no passage, although the call itself succeeded


class Calls:
    def __init__(self, review: Review, guidelines: str | None) -> None:
        self._review, self._guidelines = review, guidelines
        self._joined: set[str] = set()
        self._joining = threading.Lock()

    def setup(self, _: object) -> dict[str, Any]:
        reviewers, only = self._review.reviewers(), self._review.only
        return {"guidelines": self._guidelines, "only": only, "reviewers": reviewers}

    def join(self, call: Join) -> dict[str, str]:
        """Someone who gives no name gets one of their own, so that each is measured apart."""
        with self._joining:
            known = {*self._review.reviewers(), *self._joined}
            numbered = (reviewer_name(f"Reviewer {n}", known) for n in itertools.count(1))
            name = call.name.strip() or next(one for one in numbered if one not in known)
            name = reviewer_name(name, known)
            self._joined.add(name)
        return {"reviewer": name}

    def progress(self, call: Ask) -> Progress:
        """A call of its own, so that the next passage does not wait for the forecast."""
        return self._review.progress(reviewer=call.reviewer)

    def open(self, call: Open) -> View:
        return self._view(call.reviewer, call.position)

    def answer(self, call: Answer) -> View:
        # A second window of the same reviewer must not wipe out what the first one marked.
        if not call.is_edit and call.position in self._review.history(reviewer=call.reviewer):
            return self._view(call.reviewer, None, _ANSWERED)
        try:
            questions = self._review.answer(call.position, call.spans, reviewer=call.reviewer)
        except TakenError:
            return self._view(call.reviewer, None, _TAKEN)
        return self._view(call.reviewer, call.position if questions else call.then)

    def reply(self, call: Reply) -> View:
        try:
            self._review.confirm(call.position, call.span, call.is_pii, reviewer=call.reviewer)
        except TakenError:
            return self._view(call.reviewer, None, _TAKEN)
        return self._view(call.reviewer, None)

    def skip(self, call: Skip) -> View:
        self._review.skip(call.position, reviewer=call.reviewer)
        return self._view(call.reviewer, None, "Skipped. It will come again after ten answers.")

    def _view(self, reviewer: str, position: int | None, note: str | None = None) -> View:
        review, problem = self._review, None
        try:
            if position is None:
                passage = review.unfinished(reviewer=reviewer) or review.next(reviewer=reviewer)
            else:
                passage = review.passage(position, reviewer=reviewer)
        except LeakboundError as error:
            passage, problem = None, str(error)
        history = review.history(reviewer=reviewer)
        is_answered = passage is not None and passage.position in history
        at = history.index(passage.position) if passage and is_answered else len(history)
        return View(
            passage=passage,
            previous=history[at - 1] if at else None,
            following=history[at + 1] if at + 1 < len(history) else None,
            labels=review.labels(),
            is_waiting=passage is None and problem is None and self._is_any_left(),
            note=note,
            problem=problem,
        )

    def _is_any_left(self) -> bool:
        progress = self._review.progress()
        return progress.answered < progress.passages
