"""Run a detector or a union over a corpus, apply the threshold and filters, and record the run."""

import dataclasses
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from pathlib import Path
from typing import Any, NamedTuple, Self

from leakbound.core.documents import Document
from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import listing, quoted
from leakbound.detectors.adapting.trained_on import trained_on
from leakbound.detectors.base import Found
from leakbound.detectors.registry import DetectorSource, members_of
from leakbound.detectors.running.detection import (
    Detection,
    IncompleteError,
    predictions_sha256,
    with_later_runs,
)
from leakbound.detectors.running.filters import FilterError, apply_filters
from leakbound.detectors.running.journal import Journal
from leakbound.detectors.running.member import Advance, Answers, Member, Progress
from leakbound.detectors.running.options import RunOptions
from leakbound.detectors.running.progress import progress
from leakbound.detectors.running.record import Cost, RunRecord, Unread, hashes_of
from leakbound.detectors.running.union import union_cost, union_identity, union_outcome
from leakbound.detectors.workers.worker import Outcome
from leakbound.labels.thresholds import least_scores

__all__ = ["Advance", "Findings", "Runner"]


class Findings(NamedTuple):
    """The spans of some documents, after the threshold and the filters."""

    documents: list[Document]  # in order and with their texts, without those that failed
    failures: dict[str, str]  # document id to cause
    unread: Unread
    notices: list[str]


class Runner:
    """A detector that is loaded once and can be run on many corpora, until it is closed."""

    def __init__(
        self, detector: DetectorSource, options: RunOptions, progress_bar: Progress = progress
    ) -> None:
        self._options, self._progress_bar = options, progress_bar
        with ExitStack() as loaded:
            self._members = [
                loaded.enter_context(
                    closing(Member(source, dataclasses.replace(options, detector=own)))
                )
                for source, own in members_of(detector, options.detector)
            ]
            self._loaded = loaded.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._loaded.close()

    @property
    def identity(self) -> dict[str, Any]:
        """Everything that decides what is masked, the threshold and the filters included."""
        members = [member.loaded.identity for member in self._members]
        own = members[0] if len(members) == 1 else union_identity(members)
        least = self._options.label_thresholds or self._options.detector.threshold
        return own | {
            "threshold": own.get("threshold") if least is None else least,
            "filters": [each.identity() for each in self._options.filter],
        }

    @property
    def notices(self) -> list[str]:
        """What the user should know before any text is sent, such as the proxy that gets it."""
        return [notice for member in self._members for notice in member.loaded.notices]

    @property
    def batch_size(self) -> int:
        """The size with which `batches` cuts a corpus as this runner does."""
        return max(member.batch_size for member in self._members)

    @property
    def is_metered(self) -> bool:
        """Whether each call may cost money, so that none should be made just to time it."""
        return any(member.is_metered for member in self._members)

    def run(self, documents: Sequence[Document], *, resume: Path | None = None) -> Detection:
        """Run a whole corpus, as often as `repeats` asks.

        Raises `IncompleteError` if any document failed, unless failures count as empty.
        """
        texts = require_texts(documents)
        runs: list[Detection] = []
        with closing(Journal(resume)) if resume else nullcontext() as journal:
            for repeat in range(self._options.repeats or 1):
                answers = self._answers(texts, journal, self._progress, repeat=repeat)
                runs.append(self._detection(documents, answers))
                if runs[-1].failures and self._options.on_failure != "empty":
                    break
        notices = [*self.notices, *(journal.notices() if journal else ())]
        detection = dataclasses.replace(runs[-1], notices=[*notices, *runs[-1].notices])
        if detection.failures and self._options.on_failure != "empty":
            raise IncompleteError(detection)
        runs[0] = dataclasses.replace(runs[0], notices=[*notices, *runs[0].notices])
        return with_later_runs(runs[0], runs[1:])

    def find(self, documents: Sequence[Document], *, resume: Path | None = None) -> Findings:
        """Run one chunk of a stream, once, with no record and no calls made just for timing.

        A document on which the detector or a filter fails is in `failures`, whatever
        `on_failure` says.
        """
        texts = require_texts(documents)
        with closing(Journal(resume)) if resume else nullcontext() as journal:
            answers = self._answers(texts, journal, _no_progress, is_whole_run=False)
        try:
            return self._findings(documents, answers)[0]
        except FilterError:
            outcomes = list(map(self._unless_a_filter_fails, documents, answers.outcomes))
            return self._findings(documents, answers._replace(outcomes=outcomes))[0]

    def trained_on(self, documents: Sequence[Document]) -> list[Document]:
        """Return the documents that its models were trained on, as far as they record that."""
        return trained_on(documents, [member.loaded.trained_on for member in self._members])

    def seconds(self, texts: Sequence[str]) -> list[float]:
        """Time one warm call for each text, so that detectors can be timed in turns."""
        timed = [member.seconds(texts) for member in self._members]
        return [sum(one[at] for one in timed) for at in timed[0] if all(at in one for one in timed)]

    def _progress(self, name: str, total: int, done: int) -> AbstractContextManager[Advance]:
        return (self._progress_bar if self._options.progress else _no_progress)(name, total, done)

    def _answers(
        self, texts: Sequence[str], journal: Journal | None, bar: Progress, **how: Any
    ) -> Answers:
        every = [member.answer(texts, journal, bar, **how) for member in self._members]
        if len(every) == 1:
            return every[0]
        names = [member.loaded.identity["detector"] for member in self._members]
        by_text = zip(*(answers.outcomes for answers in every), strict=True)
        return Answers(
            [union_outcome(names, outcomes) for outcomes in by_text],
            union_cost([answers.cost for answers in every]),
            [
                f"{name}: {notice}"
                for name, answers in zip(names, every, strict=True)
                for notice in answers.notices
            ],
        )

    def _findings(self, corpus: Sequence[Document], answers: Answers) -> tuple[Findings, list[str]]:
        """Return the findings, and the notices on labels and filters, which suit a whole run."""
        pairs = list(zip(corpus, answers.outcomes, strict=True))
        failures = {document.id: cause for document, cause in pairs if isinstance(cause, str)}
        answered = [(document, found) for document, found in pairs if not isinstance(found, str)]
        least = self._options.label_thresholds or self._options.detector.threshold
        labels = {span.label for _, found in answered for span in found.spans}
        scores = dict(zip(labels, least_scores(least, labels), strict=True))
        documents, filter_notices = apply_filters(
            self._options.filter, [_above_threshold(*pair, scores) for pair in answered]
        )
        unread = [found.unread for _, found in answered if found.unread]
        findings = Findings(documents, failures, Unread(len(unread), sum(unread)), answers.notices)
        return findings, self._entity_notices(labels) + filter_notices

    def _unless_a_filter_fails(self, document: Document, outcome: Outcome) -> Outcome:
        """Turn a filter's failure on one document into the failure of that document alone."""
        try:
            self._findings([document], Answers([outcome], Cost(), []))
        except FilterError as error:
            return f"ran, but {error.failure}"
        return outcome

    def _detection(self, corpus: Sequence[Document], answers: Answers) -> Detection:
        findings, notices = self._findings(corpus, answers)
        spans = {document.id: document.spans for document in findings.documents}
        everyone = self._options.on_failure == "empty"
        documents = [
            Document(each.id, spans=spans.get(each.id, []))
            for each in corpus
            if everyone or each.id in spans
        ]
        whole, by_document = hashes_of((each.id, each.text or "") for each in corpus)
        seen = self.trained_on(corpus)
        record = RunRecord(
            predictions_sha256=predictions_sha256(documents),
            texts_sha256=whole,
            text_hashes=by_document,
            identity=self.identity,
            cost=answers.cost,
            documents=len(corpus),
            failed_documents=len(findings.failures),
            unread=findings.unread,
            trained_on=hashes_of((each.id, each.text or "") for each in seen)[1] or None,
        )
        notices = [*findings.notices, *record.notices(), *notices]
        return Detection(documents, record, findings.failures, notices)

    def _entity_notices(self, labels: set[str]) -> list[str]:
        """Warn of --entities with no span, which is how Presidio answers an unknown name."""
        if all(member.is_metered for member in self._members):
            return []  # a language model takes any name
        found, entities = {label.casefold() for label in labels}, self._options.detector.entities
        absent = [name for name in entities or () if name.casefold() not in found]
        question = "is that its own name in --entities?"
        return [f"The detector found no {listing(absent)} at all: {question}"] if absent else []


def require_texts(documents: Sequence[Document]) -> list[str]:
    for document in documents:
        if document.text is None:
            cause = f"document {quoted(document.id)} has no text"
            raise InputError(Fault(cause, "A detector needs the text of every document."))
    return [document.text or "" for document in documents]


def _no_progress(_name: str, _total: int, _done: int) -> AbstractContextManager[Advance]:
    return nullcontext(lambda *_: None)


def _above_threshold(document: Document, found: Found, least: dict[str, float]) -> Document:
    spans = [s for s in found.spans if s.score is None or s.score >= least[s.label]]
    return Document(document.id, document.text, spans)
