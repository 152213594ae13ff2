"""Split each record into a document for every text field, with the record's id in its meta."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from leakbound.core.errors import Faults, InputError
from leakbound.formats import key_names
from leakbound.formats.parsing.failures import refuse_failure
from leakbound.formats.parsing.fields import Fields, as_meta
from leakbound.formats.parsing.rows import is_tabular
from leakbound.formats.parsing.span_shapes import is_brief
from leakbound.formats.parsing.text_fields import TextField
from leakbound.formats.parsing.unread_keys import UnreadKeys
from leakbound.formats.readers.fields.selection import Selection, has_chats, has_fields
from leakbound.formats.readers.fields.spans import FieldSpans, gathered
from leakbound.formats.records import Format, MalformedError, Reading, Record, UnplacedValue

_META = ("meta", "metadata")
_TRIED_FOR_LABELS = 1_000


def read(reading: Reading) -> Iterator[Record]:
    selection, source = reading.tracker(Selection), reading.source
    rows = gathered(selection.rows(reading), selection.id_of, reading)
    first = list(islice(rows, 2))
    for position, (line, row) in enumerate(chain(first, rows)):
        place = str(position)
        if "parent" in source.cache:  # one of the files of a folder
            place = source.stem if len(first) == 1 else f"{source.stem}:{position}"
        try:
            row = Fields(row, "the record").given
            yield from _documents(row, selection.id_of(row) or place, reading, line)
        except MalformedError as error:
            reading.fault(error.cause, error.remedy, line)


def is_labelled(reading: Reading) -> bool:
    """Whether the first records have spans, rightly written or not."""
    trial = replace(reading, role="corpus", faults=Faults(), trackers={}, tallies=Counter())
    with suppress(InputError):
        for _ in islice(read(trial), _TRIED_FOR_LABELS):
            pass
    return trial.tracker(Selection).has_spans


def _documents(row: Mapping[Any, Any], name: str, reading: Reading, line: int) -> list[Record]:
    selection, file = reading.tracker(Selection), reading.source.name
    texts = selection.selector.texts(row, name)
    chosen = {one.location[0] for one in texts}
    rest = {key: value for key, value in row.items() if key not in chosen}
    fields: dict[str, TextField | None] = {one.path: one for one in texts}
    if reading.holds_results:
        if (paths := selection.gold_paths.get(name)) is None:
            return [Record(name, "", [], {}, file, line)]  # pairing reports it, or counts it
        refuse_failure(Fields({**rest, "id": f"{name}#{paths[0]}"}, "the record"), reading)
        fields = {path: fields.get(path) for path in paths}
    spans = FieldSpans(row, fields, reading) if _wants_spans(reading) else None
    by_path = {} if spans is None else spans.by_path
    if texts and not by_path and reading.role != "corpus":
        remedy = 'Put "spans" beside each text, or give each of the record\'s spans a "field".'
        remedy += " For a redactor's masked texts, add --redacted." if reading.holds_results else ""
        raise MalformedError('the record has no "spans"', remedy)
    _account(row, texts, spans, reading)
    meta = {} if reading.holds_results else _meta(rest, name, spans)
    documents = []
    for path, one in fields.items():
        own = by_path.get(path)
        if _is_document(one, own is not None, reading) or own:
            about = meta if one is None or not meta else meta | _about(one)
            record = Record(
                f"{name}#{path}", one.text if one else None, own or [], about, file, line
            )
            record.annotated = own is not None
            record.has_values = any(isinstance(span, UnplacedValue) for span in record.spans)
            documents.append(record)
    notice = f"Left out {{}} of the {reading.subject} with no text in the fields that were read."
    reading.tally(notice, "record", not documents)
    return documents


def _wants_spans(reading: Reading) -> bool:
    is_redacted = reading.holds_results and reading.role == "corpus"
    return not (reading.texts_only or is_redacted)


def _is_document(one: TextField | None, has_spans: bool, reading: Reading) -> bool:
    if reading.role == "predictions":
        return has_spans
    if one is not None and reading.holds_results:  # a redactor may leave nothing, but not null
        return one.holder[one.location[-1]] is not None or is_tabular(reading)
    return one is not None and bool(one.text.strip())


def _account(
    row: Mapping[Any, Any], texts: list[TextField], spans: FieldSpans | None, reading: Reading
) -> None:
    keys, selector = reading.tracker(UnreadKeys), reading.tracker(Selection).selector
    keys.read_texts = [name for name in selector.names if name in selector.matched]
    unread = {key: value for key, value in row.items() if key not in _META}
    skip = {*(one.location for one in texts), *(() if spans is None else spans.used)}
    keys.add(unread, None, reading, skip)


def _meta(rest: Mapping[Any, Any], name: str, spans: FieldSpans | None) -> dict[str, Any]:
    meta = {
        str(key): value.strip() if isinstance(value, str) else value
        for key, value in rest.items()
        if is_brief(value)
        and key_names.folded(key) not in (*_META, "id", *key_names.SPANS)
        and not str(key).lower().endswith(("_spans", "_entities"))
    }
    for key in _META:
        meta |= as_meta(rest.get(key), '"meta"')
    # The record's own fields of these names make way.
    meta = {f"{k}_column" if k.lower() in ("record", "field") else k: v for k, v in meta.items()}
    return meta | {"record": name}


def _about(one: TextField) -> dict[str, str]:
    return {"field": one.field} if one.role is None else {"field": one.field, "role": one.role}


FIELDS = Format(has_fields, read)
CHAT = Format(has_chats, read)
