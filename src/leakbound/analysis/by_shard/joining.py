"""Join what the workers sent back into a gold and predictions that hold no spans."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NoReturn, cast

import numpy as np

from leakbound.analysis.by_shard.counting import Shard
from leakbound.core.arrays import Ints
from leakbound.core.columns.meta import Meta
from leakbound.core.corpus import Block, Corpus, Predictions, Spans
from leakbound.formats.corpus.gold import texts_again
from leakbound.formats.corpus.offset_hints import misfit_notices
from leakbound.formats.files.source import Source
from leakbound.formats.records import Reading


class NeedsEverySpanError(Exception):
    """The shards cannot be counted apart, so their spans must be gathered in one process."""


class _NotGathered:
    """Stands for spans that stayed with the workers. No check can mistake it for having none."""

    def _refuse(self, *_: object) -> NoReturn:
        raise NeedsEverySpanError

    __getattr__ = __getitem__ = __iter__ = __len__ = _refuse


@dataclass(frozen=True, repr=False)
class _GoldTotals(Corpus):
    lengths_by_shard: Sequence[Ints] = ()
    spans_by_label: dict[str, int] = field(default_factory=dict)

    @cached_property
    def lengths(self) -> Ints:
        return np.concatenate(self.lengths_by_shard)

    def label_counts(self) -> dict[str, int]:
        return self.spans_by_label


@dataclass(frozen=True)
class _PredictedTotals(Predictions):
    total: int = 0
    unscored: int = 0

    def span_count(self) -> int:
        return self.total

    def unscored_count(self) -> int:
        return self.unscored


def joined(
    results: Iterable[Shard | None],
    readings: tuple[Reading, Reading],
    gold_paths: Sequence[str],
    opening_texts: Sequence[str],
) -> tuple[Corpus, Predictions, list[Shard]]:
    numbers: dict[str, int] = {}
    label_counts: Counter[str] = Counter()
    shards: list[Shard] = []
    opening: list[tuple[Block, Spans]] = []
    for shard in results:
        if shard is None:
            raise NeedsEverySpanError
        first = len(numbers)
        numbers.update(zip(shard.ids, range(first, first + len(shard.ids)), strict=True))
        if len(numbers) < first + len(shard.ids):
            raise NeedsEverySpanError
        label_counts.update(shard.label_counts)
        for block, found in shard.opening:
            if first + block.documents.stop <= len(opening_texts):
                moved = replace(block, first=first + block.first, spans=_moved(block.spans, first))
                opening.append((moved, _moved(found, first)))
        shards.append(shard._replace(ids=[], opening=[]))
    of_gold, of_predictions = (
        _provenance(reading.source, [shard.provenances[side] for shard in shards])
        for side, reading in enumerate(readings)
    )
    source, options = readings[0].source, readings[0].options
    each = [Reading(Source(path, "gold"), "gold", options) for path in gold_paths]
    gold = _GoldTotals(
        name=source.name,
        numbers=numbers,
        positional_ids=False,
        labels=list(label_counts),
        meta=Meta.concatenate([shard.meta for shard in shards]),
        blocks=cast(Sequence[Block], _NotGathered()),
        texts_by_block=partial(texts_again, source, of_gold["sha256"], each),
        tokens={},
        provenance=of_gold,
        notices=[],
        opening_texts=opening_texts,
        lengths_by_shard=[shard.lengths for shard in shards],
        spans_by_label=dict(label_counts),
    )
    predictions = _PredictedTotals(
        spans=cast(Spans, _NotGathered()),
        labels=list(dict.fromkeys(name for shard in shards for name in shard.predicted_labels)),
        documents=len(gold),
        provenance=of_predictions,
        notices=_offset_notices(gold, opening),
        total=sum(shard.predictions for shard in shards),
        unscored=sum(shard.unscored for shard in shards),
    )
    return gold, predictions, shards


def _moved(spans: Spans, first: int) -> Spans:
    return replace(spans, document=spans.document + first)


def _provenance(source: Source, by_shard: Sequence[dict[str, Any]]) -> dict[str, Any]:
    sha256 = source.folder_sha256(one["sha256"] for one in by_shard)
    first, *others = (one | {"sha256": sha256} for one in by_shard)
    if any(other != first for other in others):
        raise NeedsEverySpanError
    return first


def _offset_notices(gold: Corpus, opening: Sequence[tuple[Block, Spans]]) -> list[str]:
    """The hints look only at the opening blocks, and not at labels."""
    if not opening:
        return []
    blocks, spans = zip(*opening, strict=True)
    found = Predictions(Spans.concatenate(spans), [], len(gold.opening_texts))
    return misfit_notices(replace(gold, blocks=blocks), found, unchecked=True)
