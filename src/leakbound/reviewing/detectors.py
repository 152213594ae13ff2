"""Get a detector's spans for the drawn documents: from saved predictions, or by running it."""

import hashlib
import math
import threading
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, cast

import msgspec
import numpy as np

from leakbound.core.documents import Document, Span
from leakbound.core.doubts import Doubt
from leakbound.core.errors import DetectorError
from leakbound.detectors.registry import DetectorSource
from leakbound.detectors.running.filters import apply_filters
from leakbound.formats.files.review_records import DetectorFacts
from leakbound.formats.files.source import Documents
from leakbound.formats.records import shown_id
from leakbound.inputs.options import Options
from leakbound.inputs.predictions import runner_for, saved
from leakbound.inputs.trained_on_test import TRAINED_ON_TEST
from leakbound.labels.thresholds import least_scores
from leakbound.reviewing.texts import Texts

_TRAINED = Doubt(
    TRAINED_ON_TEST,
    "The model was trained on documents of this corpus, or on near copies, so its masks may "
    "reflect memory.",
    "Review documents that it has never seen.",
)


class SavedSpans:
    """Predictions from a file or from memory, all checked before the review starts."""

    def __init__(self, given: Documents, texts: Texts, options: Options) -> None:
        found = saved(given, texts.as_corpus(), options)
        least = np.array(least_scores(options.threshold, found.labels))
        spans = found.spans
        spans = spans[(spans.end > spans.start) & ~(spans.score < least[spans.label])]
        uses = np.bincount(spans.label, minlength=len(found.labels))
        self.labels = [name for _, name in sorted(zip(-uses, found.labels, strict=True))]
        codes = np.array([self.labels.index(name) for name in found.labels], np.int32)
        spans = spans.relabelled(codes)
        self._spans = spans[np.lexsort((spans.label, spans.end, spans.start, spans.document))]
        self._texts, self._filters = texts, options.running.filter
        self.notices = list(found.notices)
        if found.runs:
            self.notices.append(
                f"Only the first of the detector's {len(found.runs)} saved runs is reviewed. To "
                "judge every run, give the review's folder and the predictions to evaluate."
            )
        self.doubts = [_TRAINED if one.code == TRAINED_ON_TEST else one for one in found.doubts]
        # The same spans are the same detector, however the file was saved.
        digest = hashlib.sha256(_json([self.labels, [one.sha256 for one in self._filters]]))
        for name in ("document", "start", "end", "label"):
            digest.update(getattr(self._spans, name).astype("<i8"))
        identity, sha256 = found.provenance.get("identity", {}), found.provenance["sha256"]
        self.facts = DetectorFacts(key=digest.hexdigest(), identity=identity, sha256=sha256)

    def spans(self, number: int, position: int) -> list[Span]:
        documents = self._spans.document
        first, stop = np.searchsorted(documents, np.array([number, number + 1], documents.dtype))
        own = self._spans[first:stop]
        rows = zip(*(one.tolist() for one in (own.start, own.end, own.label, own.score)))  # noqa: B905
        spans = [
            Span(start, end, self.labels[label], None if math.isnan(score) else score)
            for start, end, label, score in rows
        ]
        document = Document(self._texts.ids[number], self._texts.text(number, position), spans)
        return list(apply_filters(self._filters, [document])[0][0].spans)

    def close(self) -> None:
        """There is nothing to release."""


class LiveSpans:
    """A loaded detector, which is given whole documents, one at a time."""

    def __init__(self, detector: DetectorSource, texts: Texts, options: Options) -> None:
        self._runner = runner_for(detector, options)
        self._texts = texts
        identity = msgspec.json.decode(_json(self._runner.identity))
        self.facts = DetectorFacts(key=_sha256(identity), identity=identity)
        self.labels: list[str] = []
        self.notices = list(self._runner.notices)
        self.doubts: list[Doubt] = []
        self.is_metered = self._runner.is_metered
        self._may_fail = options.running.on_failure == "empty" or options.missing == "empty"

    def spans(self, number: int, position: int) -> list[Span]:
        return self.run(number, self._texts.text(number, position))

    def run(self, number: int, text: str) -> list[Span]:
        found = self._runner.find([Document(self._texts.ids[number], text)])
        if found.failures and not self._may_fail:
            [(name, cause)] = found.failures.items()
            raise DetectorError(
                f"on document {shown_id(name)}, the detector {cause}.\n--on-failure empty counts "
                "such a document as nothing found; --show-text shows the detector's own messages, "
                "which may quote the corpus."
            )
        happened = {
            "The detector failed on some documents; nothing there counts as found.": (
                found.failures
            ),
            "Truncation kept the ends of some documents from the detector.": (
                found.unread.documents
            ),
        }
        self.notices += [one for one, did in happened.items() if did and one not in self.notices]
        # A text with nothing to mask, such as a chat's greeting, cannot flatter the model.
        if not self.doubts and self._runner.trained_on([d for d in found.documents if d.spans]):
            self.doubts = [_TRAINED]
        spans = (span for one in found.documents for span in one.spans if span.end > span.start)
        return [Span(span.start, span.end, span.label, span.score) for span in spans]

    def close(self) -> None:
        self._runner.close()


def source_of(given: object, texts: Texts, options: Options, *, run: bool) -> "SpanSource":
    if run:
        return LiveSpans(cast(DetectorSource, given), texts, options)
    return SavedSpans(cast(Documents, given), texts, options)


SpanSource = SavedSpans | LiveSpans


class Ahead:
    """Remembers a source's spans by document, and works ahead of the reviewer in a thread."""

    def __init__(self, source: SpanSource, key: str) -> None:
        self.source, self.key = source, key  # the folder stores its spans under `key`
        self.known: dict[int, list[Span]] = {}
        self._waiting: deque[tuple[int, int]] = deque()
        self._changed = threading.Condition()
        self._is_busy = self._has_thread = self._is_closed = False
        self._urgent = 0  # callers who wait for a document that they need now

    def spans(self, number: int, position: int) -> list[Span]:
        with self._changed:
            self._urgent += 1
            self._changed.wait_for(lambda: number in self.known or not self._is_busy)
            self._urgent -= 1
            self._changed.notify_all()
            if number in self.known:
                return self.known[number]
            self._is_busy = True
        return self._detect(number, position)

    def prepare(self, upcoming: Iterable[tuple[int, int]]) -> None:
        """Start on these (document, position) pairs, in place of any that are still waiting."""
        with self._changed:
            self._waiting = deque(pair for pair in upcoming if pair[0] not in self.known)
            if self._waiting and not self._has_thread:
                self._has_thread = True
                threading.Thread(target=self._work, daemon=True).start()

    def close(self) -> None:
        """Stop working ahead. The source is closed by whoever opened it."""
        self._is_closed = True

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: not self._is_busy and not self._urgent)
                if self._is_closed or not self._waiting:
                    self._has_thread = False
                    return
                number, position = self._waiting.popleft()
                if number in self.known:
                    continue
                self._is_busy = True
            # The reviewer's own call tries again when it gets there, and reports the error.
            with suppress(Exception):
                self._detect(number, position)

    def _detect(self, number: int, position: int) -> list[Span]:
        try:
            return self.known.setdefault(number, self.source.spans(number, position))
        finally:
            with self._changed:
                self._is_busy = False
                self._changed.notify_all()


def same_places(one: Sequence[Span], other: Sequence[Span]) -> bool:
    return {(s.start, s.end, s.label) for s in one} == {(s.start, s.end, s.label) for s in other}


def _json(content: object) -> bytes:
    return msgspec.json.encode(content, order="sorted")


def _sha256(content: Mapping[str, Any]) -> str:
    return hashlib.sha256(_json(content)).hexdigest()
