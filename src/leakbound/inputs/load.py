"""From what the user gave to the gold and predictions that an analysis takes."""

from typing import cast

from leakbound.core.corpus import Corpus, Predictions
from leakbound.detectors.base import Detector
from leakbound.detectors.registry import DetectorSource
from leakbound.formats.corpus.gold import read_gold
from leakbound.formats.corpus.redacted import read_redacted
from leakbound.formats.corpus.shards import sharded_gold
from leakbound.formats.files.source import Documents
from leakbound.inputs.options import Options
from leakbound.inputs.predictions import PredictionSource, detected, filtered, runner_for, saved
from leakbound.inputs.shard_workers import spread_of
from leakbound.scoring.redaction.removed import removed_ranges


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
