"""The job of a worker: read a gold shard and its predictions, and send back their counts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from leakbound.analysis.evaluate import Observers, field_lists
from leakbound.analysis.shared.confusion import ConfusionCounter, ConfusionCounts
from leakbound.analysis.shared.measurement import count_into
from leakbound.analysis.shared.notices import Watcher
from leakbound.analysis.shared.signature import scorer_for
from leakbound.analysis.shared.slicing import Slicing
from leakbound.analysis.shared.tally import Tally
from leakbound.analysis.shared.units import Units, units_of
from leakbound.core.arrays import Floats, Ints
from leakbound.core.columns.meta import Meta
from leakbound.core.columns.read_text import REVIEW_FIELD
from leakbound.core.corpus import Block, Corpus, Spans
from leakbound.core.errors import InputError
from leakbound.formats.corpus.shards import shard_pair
from leakbound.inputs.options import Options
from leakbound.labels.resolution import LabelMap
from leakbound.scoring.outcomes import Rules, Scorer
from leakbound.stats.sums import Sums

# Past both of these, a shard's sums would take more memory than its spans.
_FEW_CELLS, _SPANS_A_CELL = 1_000, 10


class SlicedSums(NamedTuple):
    """A shard's `Tally`. Each slice ends with a row without spans, for labels that it lacks."""

    part: Ints  # each document's
    documents: Ints
    false_spans: Floats
    sums: dict[str, Sums]


class Counted(NamedTuple):
    """A shard's counts, and the labels under which they were made."""

    labels: LabelMap
    rows: list[str]
    slicings: list[SlicedSums]
    watcher: Watcher
    confusion: ConfusionCounts


class Shard(NamedTuple):
    """All that a worker sends back."""

    ids: list[str]
    meta: Meta
    lengths: Ints
    label_counts: dict[str, int]
    predicted_labels: Sequence[str]
    predictions: int
    unscored: int
    provenances: tuple[dict[str, Any], dict[str, Any]]  # the gold's, and the predictions'
    opening: list[tuple[Block, Spans]]  # the first blocks and their predictions, for offset hints
    counted: Counted | None  # None if its labels alone do not satisfy the options


def count_shard(
    options: Options, opening: int, whole: tuple[LabelMap, Rules] | None, paths: tuple[str, str]
) -> Shard | None:
    """Count under the `whole` gold's labels, or else the shard's own. None if it cannot be done.

    The spans of the first `opening` documents are sent back too.
    """
    pair = shard_pair(paths, options.reading("gold"), options.reading("predictions"))
    if pair is None:
        return None
    gold, found = pair
    try:
        scorer = scorer_for(gold, found, options) if whole is None else Scorer(gold, found, *whole)
    except InputError:
        scorer = None
    try:
        if (units := plain_units(gold)) is None or any(b.read is not None for b in gold.blocks):
            return None
        counted = None
        if scorer is not None and (counted := _counted(scorer, units, options)) is None:
            return None
    except InputError:
        return None
    return Shard(
        ids=gold.ids,
        meta=gold.meta,
        lengths=gold.lengths,
        label_counts=gold.label_counts(),
        predicted_labels=found.labels,
        predictions=found.span_count(),
        unscored=found.unscored_count(),
        provenances=(gold.provenance, found.provenance),
        opening=[(one, found.within(one)) for one in gold.blocks if one.documents.stop <= opening],
        counted=counted,
    )


def plain_units(gold: Corpus) -> Units | None:
    """Return the units if each is one document, unweighted. Only then do shards' sums add up."""
    if REVIEW_FIELD in gold.meta.fields:
        return None
    units = units_of(gold, None)
    return units if units.of is None and units.weights is None else None


def _counted(scorer: Scorer, units: Units, options: Options) -> Counted | None:
    rows = [*scorer.rows, "any other label"]
    slicings = [Slicing(scorer.gold, fields, rows) for fields in field_lists(options)]
    most = max(_FEW_CELLS, scorer.predictions.span_count() // _SPANS_A_CELL)
    if sum(slicing.cells for slicing in slicings) > most:
        return None
    tallies = [Tally(slicing, units) for slicing in slicings]
    observers = Observers(Watcher(units), ConfusionCounter(scorer))
    count_into(tallies, scorer, observers.watch)
    sums = [
        SlicedSums(one.slicing.part.astype(np.int32), one.documents, one.false_spans, one.sums)
        for one in tallies
    ]
    return Counted(
        scorer.labels, scorer.rows, sums, observers.watcher, observers.confusion.counts()
    )
