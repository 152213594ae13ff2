"""Load the gold and the predictions that an analysis takes, from whatever the user gave."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from leakbound.core.columns.meta import Meta
from leakbound.core.columns.read_text import REVIEW_FIELD
from leakbound.core.corpus import Corpus, Population, Predictions
from leakbound.core.errors import Fault, InputError, require
from leakbound.core.files import StrPath
from leakbound.core.wording import counted
from leakbound.detectors.base import Detector
from leakbound.detectors.registry import DetectorSource
from leakbound.formats.corpus.batches import batches
from leakbound.formats.corpus.gold import read_gold
from leakbound.formats.corpus.redacted import read_redacted
from leakbound.formats.corpus.shards import sharded_gold
from leakbound.formats.files.review_folder import is_review
from leakbound.formats.files.source import Documents, Source
from leakbound.formats.parsing.json_values import encoded
from leakbound.formats.records import Reading, ReadOptions
from leakbound.formats.registry import read_records
from leakbound.inputs.options import Options
from leakbound.inputs.predictions import (
    PredictionSource,
    detected,
    filtered,
    names_detector,
    own_options,
    refuse_detector_name,
    refuse_detector_options,
    runner_for,
    saved,
)
from leakbound.inputs.read_documents import ReadDocuments, is_same_input
from leakbound.inputs.repeats import leakiest_run
from leakbound.inputs.review_gold import by_passage, read_review_gold, suggestion_doubts
from leakbound.inputs.shard_workers import spread_of
from leakbound.inputs.unions import parts_to_load, union_of, with_own_options
from leakbound.inputs.unlabelled import with_review_advice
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
        error = InputError(Fault(cause, "Give either a file of predictions or --detector."))
        raise with_review_advice(error, gold, options.reading("gold"))
    parts: Sequence[object] = parts_to_load(predictions)
    for part in parts or [predictions]:
        refuse_detector_name(part, "To run a detector, give its name with --detector.")
    if detector is None and not names_detector(predictions) and not names_detector(baseline):
        refuse_detector_options(options)
    corpus, own = load_gold(gold, options), own_options(options, source, baseline)
    found = load_predictions(source, corpus, own, run=detector is not None)
    # The hashes cannot always tell: in memory, they cover what was read and not the file's bytes.
    return corpus, replace(found, from_gold_input=is_same_input(gold, source))


def load_gold(gold: Documents, options: Options) -> Corpus:
    """Read labelled documents or a review's folder, with the population if one was given."""
    if is_review(gold):
        corpus = read_review_gold(cast(StrPath, gold), options)
    else:
        require({"--texts is for a review's folder as the gold": options.texts is None})
        corpus = _read_labelled(gold, options)
    if isinstance(gold, ReadDocuments):
        known = (pair for pair in gold.unchanged_prelabels.items() if pair[0] in corpus.numbers)
        prelabels = {corpus.numbers[name]: seconds for name, seconds in known}
        corpus = replace(corpus, unchanged_prelabels=prelabels)
    if REVIEW_FIELD in corpus.meta.fields:
        return by_passage(corpus, options)
    corpus = replace(corpus, notices=[*corpus.notices, *_unread_notices(corpus)])
    return corpus if options.population is None else _with_population(corpus, options)


def _read_labelled(gold: Documents, options: Options) -> Corpus:
    reading, (spread, asked) = options.reading("gold"), spread_of(options)
    try:
        return sharded_gold(gold, reading, spread, always=asked) or read_gold(gold, reading)
    except InputError as error:
        raise with_review_advice(error, gold, reading) from None


def _unread_notices(gold: Corpus) -> list[str]:
    partly_read = sum(int((~block.is_whole).sum()) for block in gold.blocks)
    if not partly_read:
        return []
    return [
        f"Part of the text was not annotated in {counted(partly_read, 'document')} of the gold. "
        "That text is left out of every count, and figures on whole documents leave out those "
        "documents."
    ]


def _with_population(gold: Corpus, options: Options) -> Corpus:
    """Read the population's lengths and metadata, and let its texts go."""
    layout = ReadOptions(
        columns=options.columns, fields=options.fields, tag_names=options.tag_names
    )
    reading = Reading(Source(options.population, "population"), "corpus", layout, texts_only=True)
    lengths: list[int] = []

    def metas() -> Iterator[bytes]:
        for batch in batches(read_records(reading), reading):
            lengths.extend(len(record.text or "") for record in batch)
            yield from (encoded(record.meta) for record in batch)

    meta = Meta(metas())
    reading.faults.raise_any()
    population = Population(np.array(lengths, np.int64), meta)
    digest = reading.source.sha256() or hashlib.sha256(encoded(lengths)).hexdigest()
    facts = {"population_sha256": digest, "population_documents": len(lengths)}
    notices = [*gold.notices, *(f"Population: {notice}" for notice in reading.notices)]
    return replace(gold, population=population, provenance=gold.provenance | facts, notices=notices)


def load_predictions(
    predictions: PredictionSource, gold: Corpus, options: Options, *, run: bool = False
) -> Predictions:
    """Saved predictions or a detector's, after any filters, with what is known of their making.

    A string is a path unless `run` is set, so that no mistyped path starts a program or sends
    the corpus to a URL. A command that takes either passes `run=names_detector(predictions)`.
    """
    if parts := parts_to_load(predictions):
        members = [
            load_predictions(part, gold, own, run=run and names_detector(part))
            for part, own in with_own_options(parts, options)
        ]
        found = filtered(union_of(members), gold, options)
    elif run or callable(predictions) or isinstance(predictions, Detector):
        with runner_for(cast(DetectorSource, predictions), options) as runner:
            found = detected(runner, gold)
    elif options.redacted:
        found = read_redacted(predictions, gold, options.reading("predictions"), removed_ranges)
        found = filtered(found, gold, options)
    else:
        found = filtered(saved(predictions, gold, options), gold, options)
    found = leakiest_run(found, gold, options)
    return replace(found, doubts=[*found.doubts, *suggestion_doubts(gold, found)])
