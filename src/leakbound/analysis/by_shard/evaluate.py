"""Have workers count the shards, and build from their sums the result that one process would give.

Nothing is reported from here. At any fault the caller loads the inputs whole, and reports it.
"""

import os
from collections.abc import Callable, Collection, Mapping
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from leakbound.analysis.by_shard.adding import added_up, is_counted_as_in_whole
from leakbound.analysis.by_shard.counting import count_shard, plain_units
from leakbound.analysis.by_shard.joining import NeedsEverySpanError, joined
from leakbound.analysis.doubts.results import doubted_evaluation
from leakbound.analysis.evaluate import Evaluation, evaluation_from
from leakbound.analysis.shared.signature import scorer_for
from leakbound.core.errors import Fault, InputError
from leakbound.core.files import exists, is_file
from leakbound.detectors.running.options import RunOptions
from leakbound.detectors.running.record import record_path
from leakbound.formats.corpus.gold import opening_texts
from leakbound.formats.corpus.shards import shards_to_spread
from leakbound.formats.files.review_folder import is_review
from leakbound.formats.files.source import Documents
from leakbound.inputs.load import load_inputs
from leakbound.inputs.options import Options
from leakbound.inputs.predictions import PredictionSource, names_detector, refuse_detector_options
from leakbound.inputs.read_documents import is_same_input
from leakbound.inputs.shard_workers import spread_of
from leakbound.labels.resolution import LabelMap
from leakbound.scoring.outcomes import Rules, Scorer

_NEED_EVERY_SPAN = ("cluster", "weight", "person", "together", "population", "texts", "redacted")
_FIELDS_OF_THE_WHOLE = {"script", "section"}  # their values are found in all of the texts


class ByShard(NamedTuple):
    evaluation: Evaluation  # with its doubts
    scorer: Callable[[], Scorer]  # it loads every span when it is first called


def evaluate_by_shard(
    gold: Documents,
    predictions: PredictionSource | None,
    options: Options,
    limits: Mapping[str, float],
    accept: Collection[str],
) -> ByShard | None:
    """Return None if the inputs must be loaded whole."""
    if not isinstance(gold, str | os.PathLike) or not isinstance(predictions, str | os.PathLike):
        return None
    paths = os.fspath(gold), os.fspath(predictions)
    if "-" in paths or any(map(is_file, paths)) or not _allow_counting_apart(options):
        return None
    try:
        refuse_detector_options(options)
        if is_review(gold) or names_detector(predictions) or is_same_input(gold, predictions):
            return None
        if exists(record_path(predictions)):
            return None
        evaluation, whole = _evaluation(paths, options, limits)
        evaluation = doubted_evaluation(evaluation, whole, options, accept)
    except (InputError, NeedsEverySpanError):
        return None
    asked = paths, Path.cwd(), options, evaluation.inputs, (whole.labels, whole.rules)
    return ByShard(evaluation, cache(partial(_loaded_scorer, *asked)))


def _allow_counting_apart(options: Options) -> bool:
    plain, labels = Options(), options.labels
    return (
        all(getattr(options, name) is getattr(plain, name) for name in _NEED_EVERY_SPAN)
        and options.interval != "bootstrap"
        and not options.running.filter
        and all(map(_FIELDS_OF_THE_WHOLE.isdisjoint, options.by))
        # A pipe can be read only once.
        and (isinstance(labels, dict) or labels in ("auto", "as-is") or is_file(labels))
    )


def _evaluation(
    paths: tuple[str, str], options: Options, limits: Mapping[str, float]
) -> tuple[Evaluation, Scorer]:
    spread, always = spread_of(options)
    gold = shards_to_spread(paths[0], "gold", options.reading("gold"), always)
    found = shards_to_spread(paths[1], "predictions", options.reading("predictions"), always)
    if gold is None or found is None or len(gold[1]) != len(found[1]):
        raise NeedsEverySpanError
    pairs, opening = list(zip(gold[1], found[1], strict=True)), opening_texts(gold[0])
    job = partial(count_shard, replace(options, running=RunOptions()))
    results = spread(partial(job, len(opening), None), pairs)
    corpus, predictions, shards = joined(results, (gold[0], found[0]), gold[1], opening)
    if (units := plain_units(corpus)) is None:
        raise NeedsEverySpanError
    whole = scorer_for(corpus, predictions, options)
    if again := [at for at, one in enumerate(shards) if not is_counted_as_in_whole(one, whole)]:
        results = spread(partial(job, 0, (whole.labels, whole.rules)), [pairs[at] for at in again])
        for at, shard in zip(again, results, strict=True):
            if shard is None or shard.provenances != shards[at].provenances:
                raise NeedsEverySpanError
            shards[at] = shard._replace(ids=[])
    counted = [shard.counted for shard in shards if shard.counted is not None]
    if len(counted) < len(shards):
        raise NeedsEverySpanError
    measurements, observers = added_up(counted, whole, units, options)
    return evaluation_from(measurements, observers, whole, options, limits), whole


def _loaded_scorer(
    paths: tuple[str, str],
    folder: Path,
    options: Options,
    inputs: Mapping[str, object],
    counting: tuple[LabelMap, Rules],
) -> Scorer:
    """Load the inputs that were counted. `folder` was then the working directory."""
    gold, predictions = paths if folder == Path.cwd() else (str(folder / one) for one in paths)
    corpus, found = load_inputs(gold, predictions, None, options)
    if inputs != {"gold": corpus.provenance, "predictions": found.provenance}:
        cause = "the gold or the predictions have changed since they were evaluated"
        raise InputError(Fault(cause, "Evaluate them again."))
    return Scorer(corpus, found, *counting)
