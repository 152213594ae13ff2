"""Read leakbound's own JSON Lines, and records that differ from it only in their key names."""

from collections.abc import Callable, Iterator
from typing import Any, Literal

import msgspec

from leakbound.core.storage.encodings import decode
from leakbound.formats import key_names
from leakbound.formats.parsing.envelopes import opened
from leakbound.formats.parsing.failures import refuse_first_page
from leakbound.formats.parsing.fields import Fields
from leakbound.formats.parsing.json_values import is_json, is_json_lines, values_in
from leakbound.formats.parsing.rows import converted, is_tabular, records_of
from leakbound.formats.parsing.span_shapes import annotator_of, marks_in, record_of
from leakbound.formats.parsing.unread_keys import PREDICTED, how_to_read
from leakbound.formats.records import Format, MalformedError, RawSpan, Reading, Record

_SPANS_OF_GOLD = sorted(key_names.SPANS, key=lambda name: bool(PREDICTED.search(name)))
_LINES_TO_LEARN_FROM, _MOST_LABELS = 256, 1000


class _Line(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    """A line exactly as documented. Other lines take the slower, more tolerant path."""

    spans: list[RawSpan]
    id: str | int | None = None
    text: str | None = None
    meta: dict[str, Any] | None = None


_parse = msgspec.json.Decoder(_Line).decode


class _LineParser:
    """Parses the lines of a long file faster once it has seen their labels.

    msgspec makes a new string for every `str`, but shares those of a `Literal`. Making, hashing
    and freeing a label for each span took a tenth of an evaluation.
    """

    def __init__(self) -> None:
        self._labels: set[str] = set()
        self._parse_known: Callable[[bytes], _Line] | None = None
        self._until_learning = _LINES_TO_LEARN_FROM

    def parse(self, line: bytes) -> _Line:
        if self._parse_known is not None:
            try:
                return self._parse_known(line)
            except msgspec.ValidationError:  # it may only have a new label
                pass
        one = _parse(line)
        if len(self._labels) <= _MOST_LABELS:
            self._labels.update([span.label for span in one.spans])
            self._until_learning -= 1
            if not self._until_learning:
                self._learn()
        else:
            self._parse_known = None
        return one

    def _learn(self) -> None:
        self._until_learning = _LINES_TO_LEARN_FROM
        if self._labels:
            label: Any = Literal[tuple(self._labels)]
            span: Any = msgspec.defstruct("RawSpan", [("label", label)], bases=(RawSpan,))
            line: Any = msgspec.defstruct("_Line", [("spans", list[span])], bases=(_Line,))
            self._parse_known = msgspec.json.Decoder(line).decode


def read(reading: Reading) -> Iterator[Record]:
    source = reading.source
    if reading.options.columns or is_tabular(reading) or not is_json_lines(source):
        yield from records_of(reading, record)
        return
    parse = _LineParser().parse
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
    if reading.holds_results or (reading.role == "any" and fields.get(*key_names.TEXT) is None):
        refuse_first_page(fields, reading)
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
