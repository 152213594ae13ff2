"""From what the user gave to the gold and predictions that an analysis takes."""

from typing import cast

from leakbound.core.corpus import Corpus, Predictions
from leakbound.core.errors import Fault, InputError
from leakbound.detectors.base import Detector
from leakbound.detectors.registry import DetectorSource
from leakbound.formats.corpus.gold import read_gold
from leakbound.formats.corpus.redacted import read_redacted
from leakbound.formats.corpus.shards import sharded_gold
from leakbound.formats.files.source import Documents
from leakbound.inputs.options import Options
from leakbound.inputs.predictions import (
    PredictionSource,
    detected,
    filtered,
    names_detector,
    own_options,
    refuse_detector_options,
    runner_for,
    saved,
)
from leakbound.inputs.shard_workers import spread_of
from leakbound.scoring.redaction.removed import removed_ranges


def load_inputs(
    gold: Documents,
    predictions: PredictionSource | None,
    detector: DetectorSource | None,
    options: Options,
    baseline: PredictionSource | None = None,
) -> tuple[Corpus, Predictions]:
    """Read the gold, then read the predictions or run the detector, whichever was given.

    A `baseline` is not loaded here, but some of the options may be meant for it.
    """
    source = predictions if detector is None else detector
    if source is None or (predictions is not None and detector is not None):
        cause = "there is nothing to score" if source is None else "there are two things to score"
        raise InputError(Fault(cause, "Give either a file of predictions or --detector."))
    if detector is None and not names_detector(predictions) and not names_detector(baseline):
        refuse_detector_options(options)
    corpus, own = load_gold(gold, options), own_options(options, source, baseline)
    return corpus, load_predictions(source, corpus, own, run=detector is not None)


def load_gold(gold: Documents, options: Options) -> Corpus:
    reading, (spread, asked) = options.reading("gold"), spread_of(options)
    found = sharded_gold(gold, reading, spread, always=asked)
    return read_gold(gold, reading) if found is None else found


def load_predictions(
    predictions: PredictionSource, gold: Corpus, options: Options, *, run: bool = False
) -> Predictions:
    """Saved predictions or a detector's, after any filters, with what is known of their making.

    A string is a path unless `run` is set, so that no mistyped path starts a program or sends
    the corpus to a URL. A command that takes either passes `run=names_detector(predictions)`.
    """
    if run or callable(predictions) or isinstance(predictions, Detector):
        with runner_for(cast(DetectorSource, predictions), options) as runner:
            return detected(runner, gold)
    if options.redacted:
        found = read_redacted(predictions, gold, options.reading("predictions"), removed_ranges)
    else:
        found = saved(predictions, gold, options)
    return filtered(found, gold, options)
