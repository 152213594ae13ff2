"""Read the files of a folder or glob in parallel, each in a process of its own.

Only shards with nothing to report are joined here. At any fault, notice or record that needs the
others, the caller reads them in turn instead, so that results and messages are the same either way.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from leakbound.core.arrays import Ints
from leakbound.core.columns.meta import Meta
from leakbound.core.corpus import Block, Corpus, Predictions, Spans
from leakbound.core.errors import InputError
from leakbound.core.options import READING
from leakbound.formats.corpus.batches import batches
from leakbound.formats.corpus.check_spans import UNKNOWN_LENGTH, checked_spans, needs_text
from leakbound.formats.corpus.gold import opening_texts, read_gold, texts_again
from leakbound.formats.corpus.offset_hints import misfit_notices
from leakbound.formats.corpus.span_columns import Labels
from leakbound.formats.files.source import Documents, Source
from leakbound.formats.records import Reading, ReadOptions, Record, Role
from leakbound.formats.registry import read_records, shards_of

# Like `map`, with results in order, but the calls may run in other processes.
Spread: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]

# Below these, starting processes costs more than it saves.
_LEAST_BYTES, _LEAST_BYTES_A_SHARD = 16 << 20, 1 << 17
# The fields of `ReadOptions` that rule out reading in parallel.
_SEQUENTIAL = {
    name.removeprefix("gold_").removeprefix("predictions_")
    for name, option in READING.items()
    if option.needs_every_shard
}


class _GoldShard(NamedTuple):
    ids: list[str]
    labels: Sequence[str]
    facts: dict[str, Any]
    meta: Meta
    blocks: Sequence[Block]


class _PredictedShard(NamedTuple):
    ids: list[str]
    labels: Sequence[str]
    facts: dict[str, Any]
    spans: Spans


def sharded_gold(
    given: Documents, options: ReadOptions, spread: Spread, *, always: bool
) -> Corpus | None:
    """Return None if the files must be read in turn. `always` spreads even a small input."""
    if (found := shards_to_spread(given, "gold", options, always)) is None:
        return None
    reading, paths = found
    numbers: dict[str, int] = {}
    labels, blocks, shards = Labels(), [], []
    for shard in spread(partial(_gold_shard, options), paths):
        first = len(numbers)
        if shard is not None:
            numbers.update(zip(shard.ids, range(first, first + len(shard.ids)), strict=True))
        if shard is None or len(numbers) < first + len(shard.ids):
            return None
        codes = _codes(labels, shard.labels)
        for block in shard.blocks:
            spans = replace(block.spans.relabelled(codes), document=block.spans.document + first)
            blocks.append(replace(block, first=block.first + first, spans=spans))
        shards.append(shard._replace(ids=[], blocks=[]))
    if any(shard.facts != shards[0].facts for shard in shards):
        return None
    sha256 = reading.source.sha256() or ""
    each = [Reading(Source(path, "gold"), "gold", options) for path in paths]
    return Corpus(
        name=reading.source.name,
        numbers=numbers,
        positional_ids=False,
        labels=list(labels),
        meta=Meta.concatenate([shard.meta for shard in shards]),
        blocks=blocks,
        texts_by_block=partial(texts_again, reading.source, sha256, each),
        tokens={},
        provenance={**shards[0].facts, "sha256": sha256},
        notices=[],
        opening_texts=opening_texts(reading),
    )


def sharded_predictions(
    given: Documents, gold: Corpus, options: ReadOptions, spread: Spread, *, always: bool
) -> Predictions | None:
    if (shards := shards_to_spread(given, "predictions", options, always)) is None:
        return None
    reading, paths = shards
    labels, parts, facts = Labels(), [], []
    records = np.zeros(len(gold), np.int64)
    for shard in spread(partial(_predicted_shard, options), paths):
        if shard is None or (spans := _paired(shard, gold, records)) is None:
            return None
        parts.append(spans.relabelled(_codes(labels, shard.labels)))
        facts.append(shard.facts)
    if (records != 1).any() or any(one != facts[0] for one in facts):
        return None
    provenance = {**facts[0], "sha256": reading.source.sha256()}
    found = Predictions(Spans.concatenate(parts), list(labels), len(gold), provenance)
    return replace(found, notices=misfit_notices(gold, found, unchecked=True))


def shard_pair(
    paths: tuple[str, str], gold_options: ReadOptions, options: ReadOptions
) -> tuple[Corpus, Predictions] | None:
    """Read a gold shard and its predictions. None unless they hold the very same documents."""
    if (gold := _gold_alone(gold_options, paths[0])) is None:
        return None
    shard, records = _predicted_shard(options, paths[1]), np.zeros(len(gold), np.int64)
    if shard is None or (spans := _paired(shard, gold, records)) is None or (records != 1).any():
        return None
    provenance = {**shard.facts, "sha256": Source(paths[1], "predictions").sha256()}
    return gold, Predictions(spans, shard.labels, len(gold), provenance)


def _paired(shard: _PredictedShard, gold: Corpus, records: Ints) -> Spans | None:
    """Number the spans by the gold's documents, and add to each one's count of `records`."""
    numbers = np.array([gold.numbers.get(name, -1) for name in shard.ids], np.int32)
    spans = replace(shard.spans, document=numbers[shard.spans.document])
    if (numbers < 0).any() or (spans.end > gold.lengths[spans.document]).any():
        return None
    np.add.at(records, numbers, 1)
    return spans


def shards_to_spread(
    given: Documents, role: Role, options: ReadOptions, always: bool
) -> tuple[Reading, list[str]] | None:
    """Return the reading of the whole input and its shards' paths, or None to read in turn."""
    # A file or a pipe is not even looked at: a pipe can be read only once.
    if not isinstance(given, str | os.PathLike) or given == "-":
        return None
    if os.path.exists(given) and not os.path.isdir(given):  # noqa: PTH110, PTH112 (Path can raise)
        return None
    is_changed = (getattr(options, name) != getattr(ReadOptions(), name) for name in _SEQUENTIAL)
    if any(is_changed) or options.missing not in READING["missing"].choices:
        return None
    reading = Reading(Source(given, role), role, options)
    paths = shards_of(reading)
    size = sum(path.stat().st_size for path in paths)
    is_worth_it = len(paths) > 1 and size >= max(_LEAST_BYTES, _LEAST_BYTES_A_SHARD * len(paths))
    if not paths or not (always or is_worth_it):
        return None
    return reading, [str(path.absolute()) for path in paths]


def _codes(labels: Labels, names: Sequence[str]) -> Ints:
    return np.array([labels[name] for name in names], np.int32)


def _gold_alone(options: ReadOptions, path: str) -> Corpus | None:
    try:
        gold = read_gold(path, options)
    except InputError:
        return None
    if gold.notices or gold.positional_ids or gold.left_out or gold.tokens:
        return None
    if gold.unchanged_prelabels or any(block.entities is not None for block in gold.blocks):
        return None
    return gold


def _gold_shard(options: ReadOptions, path: str) -> _GoldShard | None:
    if (gold := _gold_alone(options, path)) is None:
        return None
    facts = {key: value for key, value in gold.provenance.items() if key != "sha256"}
    return _GoldShard(gold.ids, gold.labels, facts, gold.meta, gold.blocks)


def _no_text(record: Record) -> str:
    raise InputError  # only the gold's text can settle it, so the shards are read in turn


def _predicted_shard(options: ReadOptions, path: str) -> _PredictedShard | None:
    ids: list[str] = []
    labels, parts = Labels(), []
    try:
        reading = Reading(Source(path, "predictions"), "predictions", options)
        for batch in batches(read_records(reading), reading):
            if any(
                one.text is not None or one.derived or needs_text(one, reading) for one in batch
            ):
                return None
            numbers, lengths = len(ids) + np.arange(len(batch)), np.full(len(batch), UNKNOWN_LENGTH)
            parts.append(checked_spans(batch, numbers, lengths, labels, reading, _no_text))
            ids += [one.id or "" for one in batch]
    except InputError:
        return None
    if reading.faults or reading.notices or reading.annotators or "positional_ids" in reading.facts:
        return None
    return _PredictedShard(ids, list(labels), reading.facts, Spans.concatenate(parts))
