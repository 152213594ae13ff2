"""Read leakbound's own JSON Lines, and records that differ from it only in their key names."""

from collections.abc import Iterator
from typing import Any

import msgspec

from leakbound.core.encodings import decode
from leakbound.formats import key_names
from leakbound.formats.parsing.envelopes import opened
from leakbound.formats.parsing.fields import Fields
from leakbound.formats.parsing.json_values import is_json, is_json_lines, values_in
from leakbound.formats.parsing.rows import converted, is_tabular, records_of
from leakbound.formats.parsing.span_shapes import annotator_of, marks_in, record_of
from leakbound.formats.parsing.unread_keys import PREDICTED, how_to_read
from leakbound.formats.records import Format, MalformedError, RawSpan, Reading, Record

_SPANS_OF_GOLD = sorted(key_names.SPANS, key=lambda name: bool(PREDICTED.search(name)))


class _Line(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    """A line exactly as documented. Other lines take the slower, more tolerant path."""

    spans: list[RawSpan]
    id: str | int | None = None
    text: str | None = None
    meta: dict[str, Any] | None = None


def read(reading: Reading) -> Iterator[Record]:
    source = reading.source
    if reading.options.columns or is_tabular(reading) or not is_json_lines(source):
        yield from records_of(reading, record)
        return
    parse = msgspec.json.Decoder(_Line).decode
    for number, line in source.lines():
        try:
            one = parse(line)
        except (msgspec.DecodeError, ValueError, RecursionError):
            one = None
        if one is not None:
            name = None if one.id is None else str(one.id)
            yield Record(name, one.text, one.spans, one.meta or {}, source.name, number)
        elif not line.isspace():
            text = decode(line, source.name, number)
            yield from converted(opened(values_in(text, reading, number), reading), reading, record)


def record(fields: Fields, reading: Reading, line: int) -> Record:
    key = fields.key(*(_SPANS_OF_GOLD if reading.role == "gold" else key_names.SPANS))
    spans = fields.get(key)
    # In a table, an empty cell is how people write an empty list.
    if spans is None and reading.role != "corpus" and not (key in fields and is_tabular(reading)):
        remedy = 'Write "spans": [] for a document that has none'
        if is_tabular(reading):
            remedy = "A table needs the columns start, end and label, or spans"
        remedy += "; --columns maps other names."
        if reading.role == "predictions" and "text" in fields:
            remedy += " For a redactor's masked texts, add --redacted."
        raise MalformedError(
            'the record has no "spans"', how_to_read(fields.given, reading) or remedy
        )
    marks = [] if spans is None or reading.texts_only else marks_in(spans, f'"{key}"', reading)
    found = record_of(fields, marks, reading, line, key)
    found.annotator = annotator_of(fields)
    return found


FORMAT = Format(lambda reading: is_json(reading.source), read)
