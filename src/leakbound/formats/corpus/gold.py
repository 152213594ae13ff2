"""Read the gold into a `Corpus` of arrays."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np

from leakbound.core.arrays import Ints
from leakbound.core.columns.characters import Outline
from leakbound.core.columns.meta import Meta
from leakbound.core.corpus import Block, Corpus
from leakbound.core.errors import Fault, InputError
from leakbound.formats.corpus.batches import batches, report_repeated_id
from leakbound.formats.corpus.check_spans import checked_spans
from leakbound.formats.corpus.entities import Entities
from leakbound.formats.corpus.span_columns import Labels
from leakbound.formats.files.source import Documents, Source
from leakbound.formats.parsing.json_values import encoded
from leakbound.formats.records import Reading, ReadOptions, Record, Role
from leakbound.formats.registry import read_records

# Up to here the texts stay in memory; beyond it, the few jobs that need them read them again.
_KEPT_CHARACTERS = 1 << 24
_OPENING_CHARACTERS = 1 << 22


def read_gold(
    given: Documents, options: ReadOptions | None = None, *, role: Role = "gold"
) -> Corpus:
    """With the role `corpus`, the documents need not be labelled."""
    reading = Reading(Source(given, role), role, options or ReadOptions())
    numbers: dict[str, int] = {}
    labels = Labels()
    blocks: list[Block] = []
    tokens: dict[int, Ints] = {}
    prelabels: dict[int, float] = {}
    kept: list[list[str]] | None = []
    metas: dict[bytes, bytes] = {}
    meta: list[bytes] = []
    characters = 0
    entities = Entities(reading)
    opening: list[str] = []
    digest = ContentDigest(reading.source)
    for batch in batches(read_records(reading), reading):
        first, texts = len(meta), _texts(batch)
        for number, record in enumerate(batch, first):
            if numbers.setdefault(record.id or "", number) != number:
                report_repeated_id(reading, record)
            if record.tokens is not None:
                tokens[number] = record.tokens
            if record.prelabel_seconds is not None:
                prelabels[number] = record.prelabel_seconds
            fields = encoded(record.meta)
            meta.append(metas.setdefault(fields, fields))
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        spans = checked_spans(batch, np.arange(first, len(meta)), lengths, labels, reading)
        if not reading.faults:
            block = Block(first, lengths, spans, Outline.of(texts), entities.of(batch))
            blocks.append(block.with_unread([record.unread for record in batch]))
            opening += texts if characters < _OPENING_CHARACTERS else ()
            digest.add(batch)
        characters += int(lengths.sum())
        kept = [*kept, texts] if kept is not None and characters <= _KEPT_CHARACTERS else None
    reading.faults.raise_any()
    positional = reading.facts.pop("positional_ids", False)
    provenance = {**reading.facts, "sha256": digest.hex()}
    again = partial(texts_again, reading.source, provenance["sha256"], [reading])
    return Corpus(
        name=reading.source.name,
        numbers=numbers,
        positional_ids=positional,
        labels=list(labels),
        meta=Meta(meta),
        blocks=entities.completed(blocks),
        texts_by_block=again if kept is None else partial(iter, kept),
        tokens=tokens,
        provenance=provenance,
        notices=reading.notices,
        left_out=reading.left_out,
        opening_texts=opening,
        unchanged_prelabels=prelabels,
        unpacked_sha256=reading.source.unpacked_sha256(),
    )


class ContentDigest:
    """The hash of a file or folder; for documents in memory, of their content."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._content = hashlib.sha256()

    def add(self, batch: Sequence[Record]) -> None:
        if self._source.values is not None:
            for one in batch:
                spans = [(mark.start, mark.end, mark.label, mark.score) for mark in one.spans]
                self._content.update(encoded([one.id, one.text, spans, one.meta]))
                if one.unread:
                    self._content.update(encoded(one.unread))

    def hex(self) -> str:
        return self._source.sha256() or self._content.hexdigest()


def _texts(batch: Sequence[Record]) -> list[str]:
    return [record.text or "" for record in batch]


def texts_again(source: Source, sha256: str, parts: Sequence[Reading]) -> Iterator[list[str]]:
    """Read each block's texts again. `parts` are the readings that together cover `source`."""
    if source.sha256() not in (None, sha256):
        cause = "it changed while it was being read"
        raise InputError(Fault(cause, "Run again when it is complete.", source.name))
    return chain.from_iterable(map(_text_batches, parts))


def opening_texts(reading: Reading) -> list[str]:
    """Return the first texts, which `read_gold` would keep for the offset hints."""
    opening: list[str] = []
    characters = 0
    for texts in _text_batches(reading):
        opening += texts
        characters += sum(map(len, texts))
        if characters >= _OPENING_CHARACTERS:
            break
    return opening


def _text_batches(first: Reading) -> Iterator[list[str]]:
    reading = Reading(first.source, first.role, first.options)
    return map(_texts, batches(read_records(reading), reading))
