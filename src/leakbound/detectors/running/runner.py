"""Running a detector over a corpus: batches, resuming, failures, filters and the record."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

import msgspec

from leakbound.core.documents import Document
from leakbound.core.errors import Fault, InputError, require_choice
from leakbound.core.wording import counted, listing, quoted
from leakbound.detectors.base import DetectorOptions, Found, UnavailableError, check_spreading
from leakbound.detectors.registry import DetectorSource, detector_options, honoured
from leakbound.detectors.running.batches import batches
from leakbound.detectors.running.cost import Meter
from leakbound.detectors.running.detection import (
    Detection,
    IncompleteError,
    predictions_sha256,
)
from leakbound.detectors.running.filters import FilterSource, apply_filters, load_filters
from leakbound.detectors.running.journal import Journal
from leakbound.detectors.running.progress import progress
from leakbound.detectors.running.record import RunRecord, Unread, texts_sha256
from leakbound.detectors.workers.pool import Pool
from leakbound.detectors.workers.worker import Call, InProcess, Outcome, Recipe, Workers
from leakbound.labels.thresholds import least_scores, threshold_from

Advance = Callable[[int, int], None]  # documents done, and failed
Progress = Callable[[str, int, int], AbstractContextManager[Advance]]  # name, in all, done before

_SPOT_CHECKS = 5
_HOPELESS = 50  # failures without one success


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    """How to run a detector. `RunSettings.of` builds one from flat keyword arguments."""

    options: DetectorOptions = field(default_factory=DetectorOptions)
    filter: FilterSource | Iterable[FilterSource] | None = None
    workers: int = 1
    scheduler: str | None = None
    on_failure: str = "error"
    show_text: bool = False
    progress: Progress | None = None
    by_label: dict[str, float] | None = None  # a `threshold` with a score for each label

    @classmethod
    def of(cls, **given: Any) -> Self:
        names = {each.name for each in fields(cls)} - {"options", "by_label"}
        own = {name: given.pop(name) for name in names & given.keys()}
        own = {name: value for name, value in own.items() if value is not None}
        own["progress"] = progress if own.get("progress") else None
        given["threshold"] = threshold_from(given.get("threshold"))
        if isinstance(given["threshold"], dict):
            # A detector with a threshold of its own must not drop what some label keeps.
            own["by_label"] = given["threshold"]
            given["threshold"] = min(own["by_label"].values())
        return cls(options=detector_options(given, also=sorted(names)), **own)

    def __post_init__(self) -> None:
        require_choice("--on-failure", self.on_failure, ("error", "empty"))
        check_spreading(self.workers, self.scheduler)


def run(documents: Sequence[Document], detector: DetectorSource, **settings: Any) -> Detection:
    """Load `detector`, run it once, and let it go. The keywords are those of `RunSettings.of`."""
    require_texts(documents)
    with Runner(detector, RunSettings.of(**settings)) as runner:
        return runner.run(documents)


class Runner:
    """A detector that is loaded once and can be run on many corpora, until it is closed."""

    def __init__(self, detector: DetectorSource, settings: RunSettings | None = None) -> None:
        self._settings = settings = settings or RunSettings()
        # A detector that takes the time-out applies it to each of its requests.
        keeps_time = "timeout" in honoured(detector, settings.options)
        self._seconds_each = math.inf if keeps_time else settings.options.timeout
        self._filters = load_filters(settings.filter)
        self._workers = _start(Recipe(detector, settings.options, settings.show_text), settings)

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
        if detection.failures and self._settings.on_failure == "error":
            raise IncompleteError(detection)
        return detection

    def seconds(self, texts: Sequence[str]) -> list[float]:
        """The time of each warm call with one text, for timing detectors in turns."""
        calls = [Call(0, [text], self._seconds_each) for text in texts if text]
        replies = self._workers.answer(calls)
        return [reply.warm_seconds for reply in replies if reply.warm_seconds is not None]

    def _progress(self, total: int, done: int) -> AbstractContextManager[Advance]:
        if self._settings.progress is None:
            return nullcontext(lambda *_: None)
        return self._settings.progress(self._workers.loaded.identity["detector"], total, done)

    def _journal(self, path: Path) -> Journal:
        # A plug-in may leave an option out of its identity; patience changes no answer.
        options = msgspec.structs.replace(self._settings.options, timeout=None, retries=None)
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
            tally = _Tally(waiting, persist=reused > 0 or self._settings.on_failure == "empty")
            for reply in self._workers.answer(list(calls.values())):
                call = calls[reply.number]
                if journal is not None and reply.complete():
                    journal.add(call.texts, reply.outcomes)
                _place(outcomes, groups[reply.number], reply.outcomes)
                meter.add(call, reply)
                tally.add(reply.outcomes)
                advance(len(texts) - tally.waiting, tally.failed)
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
        least = self._settings.by_label or self._settings.options.threshold
        labels = {span.label for _, found in answered for span in found.spans}
        scores = dict(zip(labels, least_scores(least, labels), strict=True))
        filtered, said = apply_filters(self._filters, [_kept(*pair, scores) for pair in answered])
        spans = {document.id: document.spans for document in filtered}
        everyone = self._settings.on_failure == "empty"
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
            | {"filters": [each.identity() for each in self._filters]},
            cost=meter.cost(),
            documents=len(corpus),
            failed_documents=len(failures),
            unread=Unread(len(unread), sum(unread)),
        )
        notices += record.notices() + _unfound(self._settings.options.entities or (), labels)
        return Detection(documents, record, failures, notices + said)


def require_texts(documents: Sequence[Document]) -> list[str]:
    for document in documents:
        if document.text is None:
            cause = f"document {quoted(document.id)} has no text"
            raise InputError(Fault(cause, "A detector needs the text of every document."))
    return [document.text or "" for document in documents]


@dataclass
class _Tally:
    """Counts the answers, and stops a run in which nothing works."""

    waiting: int
    persist: bool
    failed: int = 0

    def add(self, outcomes: Sequence[Outcome]) -> None:
        causes = [outcome for outcome in outcomes if isinstance(outcome, str)]
        self.persist |= len(causes) < len(outcomes)
        self.waiting -= len(outcomes)
        self.failed += len(causes)
        if not self.persist and self.failed >= _HOPELESS and self.waiting:
            raise UnavailableError(
                f"stopped: the detector failed on all of the first {self.failed:,} documents. "
                f"On the last, it {causes[-1]}.\n--show-text shows the detector's own messages, "
                "which may quote the corpus; --on-failure empty goes on regardless."
            )


def _unfound(entities: Sequence[str], labels: set[str]) -> list[str]:
    """Presidio answers a name that it does not know with no spans."""
    found = {label.casefold() for label in labels}
    absent = [name for name in entities if name.casefold() not in found]
    said = f"The detector found no {listing(absent)} at all: is that its own name in --entities?"
    return [said] if absent else []


def _start(recipe: Recipe, settings: RunSettings) -> Workers:
    if settings.scheduler is not None:
        from leakbound.detectors.workers.cluster import Cluster

        return Cluster(recipe, settings.scheduler)
    if isinstance(recipe.source, str) or settings.workers > 1 or recipe.options.timeout:
        return Pool(recipe, settings.workers)
    return InProcess(recipe)


def _place(outcomes: list[Outcome], places: list[int], answers: Sequence[Outcome]) -> None:
    for place, answer in zip(places, answers, strict=True):
        outcomes[place] = answer


def _kept(document: Document, found: Found, least: dict[str, float]) -> Document:
    spans = [s for s in found.spans if s.score is None or s.score >= least[s.label]]
    return Document(document.id, document.text, spans)


def _resume_notices(journal: Journal | None, reused: int) -> list[str]:
    if reused:
        return [f"Resumed: {counted(reused, 'document')} already done."]
    if journal and journal.had_work:
        return ["An earlier run's work was not reused: the detector or the texts have changed."]
    return []
