"""Load predictions from a file or by running a detector, and apply post-filters to them."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias, cast

import msgspec
import numpy as np

from leakbound.core.corpus import Corpus, Predictions, Spans
from leakbound.core.documents import Document, Span
from leakbound.core.errors import Fault, InputError
from leakbound.core.files import StrPath, exists
from leakbound.core.options import OPTIONS, flag
from leakbound.core.wording import listing, quoted
from leakbound.detectors.adapting.union_spec import is_union, union_parts
from leakbound.detectors.base import Detector
from leakbound.detectors.registry import DetectorSource, is_spec, options_taken
from leakbound.detectors.running.detection import Detection
from leakbound.detectors.running.filters import apply_filters
from leakbound.detectors.running.record import RunRecord, read_record, record_path, run_path
from leakbound.detectors.running.runner import Runner
from leakbound.formats.corpus.predictions import read_predictions
from leakbound.formats.corpus.shards import sharded_predictions
from leakbound.formats.files.source import Documents
from leakbound.formats.records import ReadOptions
from leakbound.inputs.options import Options
from leakbound.inputs.read_documents import input_path
from leakbound.inputs.shard_workers import spread_of
from leakbound.inputs.stale import require_same_texts, require_same_texts_after_edits
from leakbound.inputs.trained_on_test import training_doubts
from leakbound.labels.thresholds import Threshold, least_scores

PredictionSource: TypeAlias = Documents | Callable[[str], object] | Detector


def names_detector(given: object) -> bool:
    """Whether an argument is a detector: a callable, or a spec that is not an existing file."""
    if isinstance(given, str):
        return not exists(given) and is_spec(given)
    return callable(given) or isinstance(given, Detector)


def refuse_detector_options(options: Options) -> None:
    """Refuse the options that need a detector, in a command that runs none."""
    if idle := sorted(name for name in options.running.given() if OPTIONS[name].needs_detector):
        cause = f"no detector is run here, so {listing(map(flag, idle))} would do nothing"
        raise InputError(Fault(cause, "Leave that out, or give --detector instead of a file."))


def own_options(options: Options, source: object, *others: object) -> Options:
    """Drop the options that only the other detectors take. One that none takes is refused later."""
    detectors = [one for other in others for one in _detectors_in(other)]
    if not detectors or not names_detector(source):
        return options
    theirs = {name for one in detectors for name in options_taken(one)}
    given = options.running.detector
    own = {name for one in _detectors_in(source) for name in options_taken(one)}
    unset = {name: None for name in given.__struct_fields__ if name in theirs - own}
    return options.with_running(detector=msgspec.structs.replace(given, **unset))


def _detectors_in(given: object) -> list[DetectorSource]:
    parts = union_parts(given) if isinstance(given, str) and is_union(given) else [given]
    return [cast(DetectorSource, part) for part in parts if names_detector(part)]


def runner_for(detector: DetectorSource, options: Options) -> Runner:
    """Load a detector, to run it one or more times. The caller closes it."""
    if options.redacted:
        cause = "--redacted reads a redactor's saved texts, and a detector gives spans"
        raise InputError(Fault(cause, "Give one of the two."))
    if options.missing == "empty" and options.running.on_failure is None:
        # As with `detect` and then `evaluate`, where a failed document has no record.
        options = options.with_running(on_failure="empty")
    return Runner(detector, options.running.with_threshold(options.threshold))


def detected(runner: Runner, gold: Corpus) -> Predictions:
    detection = runner.run([Document(*pair) for pair in zip(gold.ids, gold.texts, strict=True)])
    return _of_detection(detection, gold, None)


def refuse_detector_name(predictions: object, remedy: str) -> None:
    if isinstance(predictions, str) and names_detector(predictions):
        raise InputError(Fault("the predictions name a detector, not a file", remedy))


def saved(given: Documents, gold: Corpus, options: Options) -> Predictions:
    refuse_detector_name(given, "Save its predictions with leakbound detect, and give that file.")
    reading, (spread, asked) = options.reading("predictions"), spread_of(options)
    if isinstance(given, Detection):
        whole = _of_detection(given, gold, reading)
        unchecked = require_same_texts(given.record, gold, whole, None)
        return replace(whole, notices=[*whole.notices, *unchecked])
    found = sharded_predictions(given, gold, reading, spread, always=asked)
    found = found or read_predictions(given, gold, reading)
    notices: list[str] = []
    if isinstance(given, str | os.PathLike) and (
        record := read_record(given, notices, sha256=found.provenance["sha256"])
    ):
        notices += require_same_texts(record, gold, found, os.fspath(given))
        found = _with_record(found, gold, record, record.notices())
        later = enumerate(record.later_runs, 2)
        found = _as_runs([found, *(_later_run(given, *run, gold, options) for run in later)])
    elif path := input_path(given):
        require_same_texts_after_edits(path, gold, found)
    return replace(found, notices=[*found.notices, *notices])


def filtered(found: Predictions, gold: Corpus, options: Options) -> Predictions:
    if not (filters := options.running.filter):
        return found
    if found.runs:
        return _as_runs([filtered(run, gold, options) for run in found.runs])
    documents, notices = apply_filters(filters, _documents(found, gold, options.threshold))
    kept = read_predictions([Document(one.id, spans=one.spans) for one in documents], gold)
    kept = _with_unplaced(kept, found)
    identity = dict(found.provenance.get("identity", {}))
    earlier = identity.get("filters")
    identity["filters"] = [
        *(earlier if isinstance(earlier, list) else ()),
        *(each.identity() for each in filters),
    ]
    provenance = found.provenance | {"identity": identity}
    notices = [*found.notices, *notices]
    return replace(
        found, spans=kept.spans, labels=kept.labels, provenance=provenance, notices=notices
    )


def _of_detection(detection: Detection, gold: Corpus, reading: ReadOptions | None) -> Predictions:
    runs = (detection, *detection.later_runs)
    return _as_runs(
        [
            _with_record(read_predictions(run, gold, reading), gold, run.record, run.notices)
            for run in runs
        ]
    )


def _as_runs(runs: list[Predictions]) -> Predictions:
    return replace(runs[0], runs=runs) if len(runs) > 1 else runs[0]


def _later_run(
    first: StrPath, number: int, sha256: str, gold: Corpus, options: Options
) -> Predictions:
    """Read a run that `detect --repeats` saved. Without it, a leak of that run would be unseen."""
    path = run_path(first, number)
    found = saved(path, gold, options) if exists(path) else None
    if found is None or found.provenance["sha256"] != sha256:
        cause = f"run {number} of its repeats, {quoted(path.name)}, is missing or has changed"
        remedy = f"Put it back; or, to score the first run alone, remove {record_path(first).name}."
        raise InputError(Fault(cause, remedy, os.fspath(first)))
    return found


def _with_unplaced(kept: Predictions, found: Predictions) -> Predictions:
    """Put back the values that are not in the text: no filter sees them, and they stay false."""
    unplaced = found.spans[found.spans.end == found.spans.start]
    codes = {name: code for code, name in enumerate(kept.labels)}
    renumbered = np.zeros(len(found.labels), np.int32)
    for code in np.unique(unplaced.label).tolist():
        renumbered[code] = codes.setdefault(found.labels[code], len(codes))
    spans = Spans.concatenate([kept.spans, unplaced.relabelled(renumbered)])
    return replace(kept, spans=spans[np.argsort(spans.document, kind="stable")], labels=list(codes))


def _documents(found: Predictions, gold: Corpus, threshold: Threshold | None) -> list[Document]:
    """Turn saved predictions into the documents that a filter takes, after the threshold."""
    least = np.array(least_scores(threshold, found.labels))
    columns = found.spans[~(found.spans.score < least[found.spans.label])]
    columns = columns[columns.end > columns.start]
    spans: list[list[Span]] = [[] for _ in gold.ids]
    rows = zip(*(column.tolist() for column in vars(columns).values()), strict=True)
    for number, start, end, label, score in rows:
        score = None if math.isnan(score) else score
        spans[number].append(Span(start, end, found.labels[label], score))
    return [
        Document(name, text, sorted(own, key=lambda span: (span.start, span.end, span.label)))
        for name, text, own in zip(gold.ids, gold.texts, spans, strict=True)
    ]


def _with_record(
    found: Predictions, gold: Corpus, record: RunRecord, notices: Sequence[str]
) -> Predictions:
    provenance = found.provenance | {
        "sha256": record.predictions_sha256,
        "identity": record.identity,
        "cost": msgspec.to_builtins(record.cost),
        "failed_documents": record.failed_documents,
        "unread": msgspec.to_builtins(record.unread),
    }
    doubts = [*found.doubts, *training_doubts(record, gold)]
    return replace(found, provenance=provenance, notices=[*found.notices, *notices], doubts=doubts)
