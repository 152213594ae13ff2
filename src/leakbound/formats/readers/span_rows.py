"""Read tables and table-like JSON, with either a span or a document in each row."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import Any

from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import quoted
from leakbound.formats import key_names
from leakbound.formats.parsing.fields import Fields, as_cell_id, as_offset
from leakbound.formats.parsing.rows import converted, is_tabular, records_of, rows_of, sample_fields
from leakbound.formats.parsing.span_shapes import annotator_of, marks_of, record_of
from leakbound.formats.parsing.subwords import is_subword, joined
from leakbound.formats.readers import native
from leakbound.formats.readers.row_meta import RowMeta
from leakbound.formats.records import (
    Format,
    MalformedError,
    Reading,
    Record,
    UnplacedValue,
    shown_id,
)

_SURFACES = (*key_names.VALUE, "entity")
_SPAN_COLUMNS = ("entity", "entity_id", "identifier_type", "identifier_class", "protection", "word")
_ROLES = (
    key_names.START,
    (*key_names.END, "length"),
    key_names.LABEL,
    key_names.SCORE,
    key_names.VALUE,
)
_PREDICTED_LABEL = re.compile(
    r"^pred(icted|iction)?$|^(pred|detect)\w*[ _](label|type|tag|entity)$"
)
_BLANKS = ("", "na", "n/a", "nan", "null", "none", "<na>", "-")


def _has_span_rows(reading: Reading) -> bool:
    return any(
        fields.key(*key_names.SPANS) not in fields
        and fields.key(*key_names.LABEL, "entity") in fields
        and fields.key(*key_names.START, *_SURFACES) in fields
        for fields in sample_fields(reading)
    )


def read(reading: Reading) -> Iterator[Record]:
    if not _has_span_rows(reading):
        return (_trimmed(record) for record in records_of(reading, native.record))
    _refuse_second_label(reading)
    documents = _Documents(_text_is_surface(reading), RowMeta(reading))
    for _ in converted(rows_of(reading), reading, documents.add):
        pass
    records = documents.records()
    return map(_join_subwords, records) if any(map(is_subword, sample_fields(reading))) else records


def _refuse_second_label(reading: Reading) -> None:
    """Beside a column of predicted labels, `label` may well be a copy of the gold's."""
    if reading.role == "gold" or reading.texts_only or key_names.LABEL[0] in reading.renamed:
        return
    for fields in sample_fields(reading)[:1]:
        for column in fields.keys():  # noqa: SIM118
            if _PREDICTED_LABEL.search(column):
                own = fields.key(*key_names.LABEL, "entity")
                ways = " or ".join(reading.with_columns(label=one) for one in (column, own))
                cause = f"both {quoted(own)} and {quoted(column)} could hold the labels"
                raise InputError(
                    Fault(cause, f"Say which to read, with {ways}.", reading.source.name)
                )


def _join_subwords(record: Record) -> Record:
    if not record.has_values:
        record.spans, record.span_lines = joined(record.spans, [None] * len(record.spans)), None
    return record


def _trimmed(record: Record) -> Record:
    record.id = record.id and as_cell_id(record.id)
    record.meta = {k: v.strip() if isinstance(v, str) else v for k, v in record.meta.items()}
    return record


def _text_is_surface(reading: Reading) -> bool:
    """A column called "text" holds the span's text if it is mostly too short for the document's."""
    short = []
    for fields in sample_fields(reading):
        if fields.key(*_SURFACES) in fields and fields.key(*key_names.LABEL) in fields:
            return False
        try:
            start = as_offset(fields.get(*key_names.START), "start")
        except MalformedError:
            continue
        if isinstance(text := fields.get("text"), str):
            size = _size(fields, start)
            if start or len(text) != size:  # a span from 0 to the end could be either
                short.append(len(text) < start + size - 1 or len(text) == size)
    return 2 * sum(short) > len(short) or (not short and reading.role == "predictions")


def _size(fields: Fields, start: int) -> int:
    try:
        if "length" in fields and fields.get(*key_names.END) is None:
            return as_offset(fields.get("length"), "length")
        return as_offset(fields.get(*key_names.END), "end") - start
    except MalformedError:
        return 0


@lru_cache(maxsize=64)
def _split_columns(columns: tuple[Any, ...], text_is_surface: bool) -> tuple[list[Any], list[Any]]:
    """Split the columns into those that describe the span and those about its document."""
    folded = {column: str(column).strip().lower() for column in columns}
    # Beside "label", a "type" or "category" is the document's.
    present = ([name for name in role if name in folded.values()][:1] for role in _ROLES)
    of_span = (*chain.from_iterable(present), *_SPAN_COLUMNS, *["text"] * text_is_surface)
    # Beside a document's id, "id" numbers the rows.
    ignored = (
        *of_span,
        *["id"] * any(name in key_names.ID[1:] for name in folded.values()),
    )
    return (
        [column for column, name in folded.items() if name in of_span],
        [column for column, name in folded.items() if name not in ignored],
    )


def _is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str | float) and str(cell).strip().lower() in _BLANKS)


def _is_same(one: dict[Any, Any], other: dict[Any, Any]) -> bool:
    try:
        return one == other
    except ValueError:  # a frame's cell may be an array
        return False


class _Documents:
    """Gathers rows by id, or by text where there are no ids."""

    def __init__(self, text_is_surface: bool, meta: RowMeta) -> None:
        self.found: dict[object, Record] = {}
        self._text_is_surface = text_is_surface
        self._meta = meta
        self._last: tuple[dict[Any, Any], Record] | None = None  # neighbours mostly share it

    def add(self, fields: Fields, reading: Reading, line: int) -> list[Record]:
        if all(map(_is_blank, fields.given.values())):  # a frame keeps a sheet's empty rows
            return []
        span_keys, document_keys = _split_columns(tuple(fields.given), self._text_is_surface)
        span = {key: fields.given[key] for key in span_keys}
        of_document = {key: fields.given[key] for key in document_keys}
        if self._last is None or not _is_same(self._last[0], of_document):
            self._last = of_document, self._record(Fields(of_document, "the row"), reading, line)
        else:
            self._meta.add(self._last[1], self._last[1].meta, line)
        record = self._last[1]
        # A row without a span stands for a document that has none.
        if not all(map(_is_blank, span.values())):
            marks = marks_of(span, reading)
            record.spans += marks
            record.span_lines = record.span_lines or []
            record.span_lines += [line] * len(marks)
            record.has_values |= bool(marks) and isinstance(marks[0], UnplacedValue)
        return []

    def _record(self, fields: Fields, reading: Reading, line: int) -> Record:
        row = _trimmed(record_of(fields, [], reading, line))
        row.annotator = annotator_of(fields)
        is_one_document = not fields.given  # nothing but spans, as in a file for each
        if not (row.id or is_one_document) and (
            row.text is None or fields.key(*key_names.ID) in fields
        ):
            cause = "the row does not say which document it belongs to"
            raise MalformedError(cause, "Fill in its id; --columns id=NAME names that column.")
        record = self.found.setdefault((row.id or row.text, row.annotator), row)
        self._merge(record, row)
        return record

    def _merge(self, record: Record, row: Record) -> None:
        if row.text is not None and record.text not in (None, row.text):
            cause = f"the text of document {shown_id(row.id)} differs from that in an earlier row"
            raise MalformedError(cause, "Give it once, or the same in every row.")
        record.text = row.text if record.text is None else record.text
        if record is not row:
            self._meta.add(record, row.meta, row.line or 0)

    def records(self) -> Iterator[Record]:
        of_spans = self._meta.columns_of_spans()
        for record in self.found.values():
            record.meta = {k: v for k, v in record.meta.items() if k not in of_spans}
            yield record


FORMAT = Format(lambda reading: is_tabular(reading) or _has_span_rows(reading), read)
