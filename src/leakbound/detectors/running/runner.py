"""Run a detector over a corpus, with batches, resuming, failures, filters and a record."""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec

from leakbound.core.documents import Document
from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import counted, listing, quoted
from leakbound.detectors.base import Found, UnavailableError
from leakbound.detectors.registry import DetectorSource, check_applicable
from leakbound.detectors.running.batches import batches
from leakbound.detectors.running.cost import Meter
from leakbound.detectors.running.detection import Detection, IncompleteError, predictions_sha256
from leakbound.detectors.running.filters import apply_filters
from leakbound.detectors.running.journal import Journal
from leakbound.detectors.running.options import RunOptions
from leakbound.detectors.running.progress import progress
from leakbound.detectors.running.record import RunRecord, Unread, texts_sha256
from leakbound.detectors.workers.pool import Pool
from leakbound.detectors.workers.worker import Call, InProcess, Outcome, Recipe, Workers
from leakbound.labels.thresholds import least_scores

Advance = Callable[[int, int], None]  # documents done, and failed
Progress = Callable[[str, int, int], AbstractContextManager[Advance]]  # name, in all, done before

_SPOT_CHECKS = 5
_MAX_OPENING_FAILURES = 50  # failures without one success


class Runner:
    """A detector that is loaded once and can be run on many corpora, until it is closed."""

    def __init__(
        self, detector: DetectorSource, options: RunOptions, progress_bar: Progress = progress
    ) -> None:
        self._options, self._progress_bar = options, progress_bar
        # A detector that takes the time-out applies it to each of its requests.
        times_itself = "timeout" in check_applicable(detector, options.detector)
        self._seconds_each = math.inf if times_itself else options.detector.timeout
        self._workers = _workers_for(Recipe(detector, options.detector, options.show_text), options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._workers.close()

    def run(self, documents: Sequence[Document], *, resume: Path | None = None) -> Detection:
        """Raises `IncompleteError` if any document failed, unless failures count as empty."""
        texts = require_texts(documents)
        meter = Meter(self._workers)
        with closing(self._journal(resume)) if resume else nullcontext() as journal:
            outcomes, notices = self._outcomes(texts, meter, journal)
        detection = self._detection(documents, outcomes, meter, notices)
        if detection.failures and self._options.on_failure != "empty":
            raise IncompleteError(detection)
        return detection

    def seconds(self, texts: Sequence[str]) -> list[float]:
        """Time one warm call for each text, so that detectors can be timed in turns."""
        calls = [Call(0, [text], self._seconds_each) for text in texts if text]
        replies = self._workers.answer(calls)
        return [reply.warm_seconds for reply in replies if reply.warm_seconds is not None]

    def _progress(self, total: int, done: int) -> AbstractContextManager[Advance]:
        if not self._options.progress:
            return nullcontext(lambda *_: None)
        return self._progress_bar(self._workers.loaded.identity["detector"], total, done)

    def _journal(self, path: Path) -> Journal:
        # A plug-in may leave an option out of its identity; time-outs and retries change no answer.
        options = msgspec.structs.replace(self._options.detector, timeout=None, retries=None)
        return Journal(path, (self._workers.loaded.identity, options))

    def _outcomes(
        self, texts: Sequence[str], meter: Meter, journal: Journal | None
    ) -> tuple[list[Outcome], list[str]]:
        outcomes: list[Outcome] = [Found(())] * len(texts)
        groups = batches(texts, self._workers.loaded.identity.get("batch_size") or 1)
        calls = {
            number: Call(number, [texts[place] for place in group], self._seconds_each)
            for number, group in enumerate(groups)
        }
        for number, kept in (self._reusable(calls, journal) if journal else {}).items():
            _place(outcomes, groups[number], kept)
            del calls[number]
        waiting = sum(len(call.texts) for call in calls.values())
        reused = sum(map(len, groups)) - waiting
        with self._progress(len(texts), len(texts) - waiting) as advance:
            count = _FailureCount(waiting, go_on=reused > 0 or self._options.on_failure == "empty")
            for reply in self._workers.answer(list(calls.values())):
                call = calls[reply.number]
                if journal is not None and reply.complete():
                    journal.add(call.texts, reply.outcomes)
                _place(outcomes, groups[reply.number], reply.outcomes)
                meter.add(call, reply)
                count.add(reply.outcomes)
                advance(len(texts) - count.waiting, count.failed)
        if any(len(call.texts) > 1 for call in calls.values()):
            good = [t for t, o in zip(texts, outcomes, strict=True) if t and not isinstance(o, str)]
            meter.time_alone(good, self._seconds_each)
        return outcomes, _resume_notices(journal, reused)

    def _reusable(self, calls: dict[int, Call], journal: Journal) -> dict[int, list[Found]]:
        kept = {n: found for n, call in calls.items() if (found := journal.get(call.texts))}
        if kept and "unhashed_objects" in self._workers.loaded.identity:
            # The hash cannot see a library's model change, but its answers can show it.
            richest = sorted(kept, key=lambda n: -sum(len(found.spans) for found in kept[n]))
            again = list(self._workers.answer([calls[n] for n in richest[:_SPOT_CHECKS]]))
            if any(reply.outcomes != kept[reply.number] for reply in again):
                journal.forget()
                return {}
        return kept

    def _detection(
        self, corpus: Sequence[Document], outcomes: list[Outcome], meter: Meter, notices: list[str]
    ) -> Detection:
        pairs = list(zip(corpus, outcomes, strict=True))
        failures = {document.id: cause for document, cause in pairs if isinstance(cause, str)}
        answered = [(document, found) for document, found in pairs if not isinstance(found, str)]
        least = self._options.label_thresholds or self._options.detector.threshold
        labels = {span.label for _, found in answered for span in found.spans}
        scores = dict(zip(labels, least_scores(least, labels), strict=True))
        filtered, said = apply_filters(
            self._options.filter, [_above_threshold(*pair, scores) for pair in answered]
        )
        spans = {document.id: document.spans for document in filtered}
        everyone = self._options.on_failure == "empty"
        documents = [
            Document(each.id, spans=spans.get(each.id, []))
            for each in corpus
            if everyone or each.id in spans
        ]
        unread = [found.unread for _, found in answered if found.unread]
        own = self._workers.loaded.identity
        record = RunRecord(
            predictions_sha256=predictions_sha256(documents),
            texts_sha256=texts_sha256((each.id, each.text or "") for each in corpus),
            identity=own
            | {"threshold": own.get("threshold") if least is None else least}
            | {"filters": [each.identity() for each in self._options.filter]},
            cost=meter.cost(),
            documents=len(corpus),
            failed_documents=len(failures),
            unread=Unread(len(unread), sum(unread)),
        )
        notices += record.notices() + _entity_notices(self._options.detector.entities or (), labels)
        return Detection(documents, record, failures, notices + said)


def require_texts(documents: Sequence[Document]) -> list[str]:
    for document in documents:
        if document.text is None:
            cause = f"document {quoted(document.id)} has no text"
            raise InputError(Fault(cause, "A detector needs the text of every document."))
    return [document.text or "" for document in documents]


@dataclass
class _FailureCount:
    """Counts the answers, and stops a run in which nothing works."""

    waiting: int
    go_on: bool
    failed: int = 0

    def add(self, outcomes: Sequence[Outcome]) -> None:
        causes = [outcome for outcome in outcomes if isinstance(outcome, str)]
        self.go_on |= len(causes) < len(outcomes)
        self.waiting -= len(outcomes)
        self.failed += len(causes)
        if not self.go_on and self.failed >= _MAX_OPENING_FAILURES and self.waiting:
            raise UnavailableError(
                f"stopped: the detector failed on all of the first {self.failed:,} documents. "
                f"On the last, it {causes[-1]}.\n--show-text shows the detector's own messages, "
                "which may quote the corpus; --on-failure empty goes on regardless."
            )


def _entity_notices(entities: Sequence[str], labels: set[str]) -> list[str]:
    """Warn of --entities with no span, which is how Presidio answers an unknown name."""
    found = {label.casefold() for label in labels}
    absent = [name for name in entities if name.casefold() not in found]
    said = f"The detector found no {listing(absent)} at all: is that its own name in --entities?"
    return [said] if absent else []


def _workers_for(recipe: Recipe, options: RunOptions) -> Workers:
    if options.scheduler is not None:
        from leakbound.detectors.workers.cluster import Cluster

        return Cluster(recipe, options.scheduler)
    workers = options.workers or 1
    if isinstance(recipe.source, str) or workers > 1 or recipe.options.timeout:
        return Pool(recipe, workers)
    return InProcess(recipe)


def _place(outcomes: list[Outcome], places: list[int], answers: Sequence[Outcome]) -> None:
    for place, answer in zip(places, answers, strict=True):
        outcomes[place] = answer


def _above_threshold(document: Document, found: Found, least: dict[str, float]) -> Document:
    spans = [s for s in found.spans if s.score is None or s.score >= least[s.label]]
    return Document(document.id, document.text, spans)


def _resume_notices(journal: Journal | None, reused: int) -> list[str]:
    if reused:
        return [f"Resumed: {counted(reused, 'document')} already done."]
    if journal and journal.had_work:
        return ["An earlier run's work was not reused: the detector or the texts have changed."]
    return []
