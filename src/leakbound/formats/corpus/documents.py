"""Read any format into `Document` values, for jobs that work on whole documents."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import msgspec
import numpy as np

from leakbound.core.documents import Document, Span
from leakbound.core.errors import Faults
from leakbound.formats.annotators import versions
from leakbound.formats.corpus.batches import batches, report, report_repeated_id
from leakbound.formats.corpus.check_spans import UNKNOWN_LENGTH, checked_spans
from leakbound.formats.corpus.pairing import adopt_text
from leakbound.formats.corpus.span_columns import Labels
from leakbound.formats.files.source import Documents, Source
from leakbound.formats.records import Reading, ReadOptions, Record, UnplacedValue, shown_id
from leakbound.formats.registry import every_record, read_records


def documents_of(reading: Reading) -> list[Document]:
    """Return the checked documents. The notices and the format are left in `reading`."""
    return _documents(read_records(reading), reading)


def read_annotators(
    source: Documents, options: ReadOptions | None = None
) -> dict[str, list[Document]]:
    """Return each annotator's documents. Gold without annotators is all under `""`."""
    options = msgspec.structs.replace(options or ReadOptions(), annotator=None)
    reading = Reading(Source(source, "gold"), "gold", options, every_annotator=True)
    work: dict[str, list[Record]] = defaultdict(list)
    for position, records in enumerate(versions(every_record(reading), reading)):
        for record in (record for record in records if record.annotated):
            record.id = str(position) if record.id is None else record.id
            work[record.annotator or ""].append(record)
    reading.faults.raise_any()
    return {
        name: _documents(work[name], replace(reading, faults=Faults())) for name in sorted(work)
    }


def checked_records(
    records: Iterable[Record], reading: Reading, texts: Mapping[str, Document] | None = None
) -> Iterator[Record]:
    """Yield records with checked spans. Predictions take their text and meta from `texts`."""
    seen: set[str] = set()
    labels = Labels()
    for batch in batches(records, reading):
        if texts is not None:
            batch = [record for record in batch if _take_text(record, texts, reading)]
        lengths = [UNKNOWN_LENGTH if one.text is None else len(one.text) for one in batch]
        checked_spans(batch, np.arange(len(batch)), np.array(lengths, np.int64), labels, reading)
        _unify_spellings(batch, labels, reading)
        for record in batch:
            if record.id in seen:
                report_repeated_id(reading, record)
            seen.add(record.id or "")
            yield record


def _unify_spellings(batch: list[Record], labels: Labels, reading: Reading) -> None:
    """Give labels that look alike on a screen the spelling that came first."""
    if all(label.isascii() and label == label.strip() for label in labels):
        return
    first: dict[str, str] = {}
    spelt = {
        one: first.setdefault(unicodedata.normalize("NFC", one.strip()), one) for one in labels
    }
    notice = "The label of {} was spelt with other spaces or in another Unicode form; they are one."
    for span in (span for record in batch for span in record.spans):
        if (label := spelt.get(span.label, span.label)) != span.label:
            span.label = label
            reading.tally(notice, "span")


def as_document(record: Record) -> Document:
    """A predicted value that the text does not hold has no place among spans, and is left out."""
    spans = [
        Span(mark.start, mark.end, mark.label, mark.score, mark.entity_id)
        for mark in record.spans
        if not isinstance(mark, UnplacedValue)
    ]
    return Document(record.id or "", record.text, spans, record.meta, record.unread or ())


def _documents(records: Iterable[Record], reading: Reading) -> list[Document]:
    documents = [as_document(record) for record in checked_records(records, reading)]
    reading.faults.raise_any()
    return documents


def _take_text(record: Record, texts: Mapping[str, Document], reading: Reading) -> bool:
    document = texts.get(record.id or "")
    if document is None:
        cause = f"--texts has no document {shown_id(record.id)}"
        report(reading, record, cause, "Name the corpus that the detector ran on.")
        return False
    record.meta = {**document.meta, **record.meta}
    return adopt_text(record, document.text or "", reading)
