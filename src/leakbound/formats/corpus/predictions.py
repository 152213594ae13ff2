"""Read predictions into arrays, numbered by the gold's documents."""

from collections.abc import Iterable

from leakbound.core.corpus import Corpus, Predictions, Spans
from leakbound.core.errors import require_choice
from leakbound.core.options import READING, flag
from leakbound.formats.corpus.batches import batches
from leakbound.formats.corpus.check_spans import checked_spans
from leakbound.formats.corpus.gold import ContentDigest
from leakbound.formats.corpus.offset_hints import misfit_notices
from leakbound.formats.corpus.pairing import Pairing
from leakbound.formats.corpus.span_columns import Labels
from leakbound.formats.files.source import Documents, Source
from leakbound.formats.records import Reading, ReadOptions, Record
from leakbound.formats.registry import read_records


def read_predictions(
    given: Documents, gold: Corpus, options: ReadOptions | None = None
) -> Predictions:
    options = options or ReadOptions()
    source = Source(given, "predictions")
    reading = Reading(source, "predictions", options, gold_facts=gold.provenance, gold=gold)
    return predictions_of(read_records(reading), reading, gold)


def predictions_of(records: Iterable[Record], reading: Reading, gold: Corpus) -> Predictions:
    for name in ("missing", "pair_by", "extra"):
        if (choice := getattr(reading.options, name)) is not None:
            require_choice(flag(name), choice, READING[name].choices)
    pairing = Pairing(gold, reading)
    labels = Labels()
    parts = []
    digest = ContentDigest(reading.source)
    for batch in batches(records, reading):
        paired, numbers = pairing.pair(batch)
        lengths = gold.lengths[numbers]
        parts.append(checked_spans(paired, numbers, lengths, labels, reading, pairing.text_of))
        paired.clear()  # as `batches` does, before it reads on
        if not reading.faults:
            digest.add(batch)
    pairing.finish()
    parts = parts or [checked_spans([], gold.lengths[:0], gold.lengths[:0], labels, reading)]
    reading.faults.raise_any()
    provenance = {**reading.facts, "sha256": digest.hex()}
    found = Predictions(
        Spans.concatenate(parts),
        list(labels),
        len(gold),
        provenance,
        reading.notices,
        without_record=pairing.without_record,
        unpacked_sha256=reading.source.unpacked_sha256(),
    )
    reading.notices += misfit_notices(gold, found, pairing.offsets_unchecked)
    return found
