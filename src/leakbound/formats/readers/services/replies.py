"""Read predictions from Presidio REST, Transformers, OpenMed, or JSON keyed by document id."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from leakbound.formats import key_names
from leakbound.formats.parsing.envelopes import opened
from leakbound.formats.parsing.fields import Fields, as_list
from leakbound.formats.parsing.json_values import is_empty_list, unopened_values
from leakbound.formats.parsing.rows import (
    converted,
    is_tabular,
    objects_in,
    records_of,
    sample_fields,
    samples,
    with_keys,
)
from leakbound.formats.parsing.span_shapes import marks_in, record_of
from leakbound.formats.parsing.subwords import is_subword
from leakbound.formats.readers import native
from leakbound.formats.records import Format, MalformedError, Reading, Record

_ENVELOPE = (*key_names.SPANS, "response", "reply", "result", "output")


def _replies(reading: Reading) -> Iterator[tuple[int, Any]]:
    """A reply is a bare list of findings, or an object that holds one beside an id."""

    def rows() -> Iterator[tuple[int, Any]]:
        for line, value in unopened_values(reading):
            is_list = isinstance(value, list | tuple)
            several = is_list and any(map(_is_reply, value))
            for reply in value if several else [value]:
                yield line, {"spans": reply} if isinstance(reply, list | tuple) else reply

    return opened(rows(), reading)


def _is_reply(value: object) -> bool:
    if isinstance(value, list | tuple):
        return not value or not isinstance(value[0], int | str)
    return any(one.key(*_ENVELOPE, "error") in one for one in objects_in([value]))


def _findings(reading: Reading) -> list[Fields]:
    """Collect the findings of the first few replies, to recognise their format."""
    found = [one for one in sample_fields(reading) if one.get(*key_names.ID) is None]
    for value in samples(reading):
        found += objects_in(value)
    for fields in sample_fields(reading):
        found += objects_in(fields.get(*_ENVELOPE))
    return [] if is_tabular(reading) else found


def _is_presidio_rest(reading: Reading) -> bool:
    if is_empty_list(reading.source) or any(isinstance(one, list) for one in samples(reading)):
        return True
    is_bare = not any(
        one.get("spans", *key_names.ID, *key_names.TEXT) is not None
        for one in sample_fields(reading)
    )
    keys = ("entity_type",) if is_bare else ("analysis_explanation", "recognition_metadata")
    return not with_keys("spans")(reading) and any(
        one.key(*keys) in one for one in _findings(reading)
    )


def _presidio_rest(fields: Fields, reading: Reading, line: int) -> Record:
    key = fields.key(*_ENVELOPE)
    return record_of(
        fields, marks_in(_listed(fields, key), "the reply", reading), reading, line, key
    )


def _listed(fields: Fields, key: str) -> Any:
    if isinstance(reply := fields.get(key), Mapping) or reply is None:
        cause = "the reply is not a list of findings; it may be an error"
        raise MalformedError(cause, "Run the detector again on this document.")
    return as_list(reply, "the reply")


def _is_transformers(reading: Reading) -> bool:
    sampled = sample_fields(reading)
    if any("start" in one and one.get(*key_names.ID) is not None for one in sampled):
        return False  # a finding a row
    return any("entity_group" in one or is_subword(one) for one in _findings(reading))


def _transformers(fields: Fields, reading: Reading, line: int) -> Record:
    """`word` is rebuilt from tokens, so it says nothing about the offsets."""
    key = fields.key(*_ENVELOPE)
    rows = [Fields(one, "a finding") for one in _listed(fields, key)]
    if any(one.get("start") is None for one in rows):
        raise MalformedError("a finding has no offsets", "Run the pipeline with a fast tokenizer.")
    marks = marks_in([one.given for one in rows], "the reply", reading)
    return record_of(fields, [one for one in marks if one.label != "O"], reading, line, key)


def _openmed(fields: Fields, reading: Reading, line: int) -> Record:
    record = native.record(fields, reading, line)
    record.meta = {}  # the model's name, a timestamp and the like
    return record


def _is_by_id(reading: Reading) -> bool:
    """`{"doc1": [[2, 9]]}`, as TAB's scorer takes predictions."""
    return bool(samples(reading)) and "by id" in reading.source.cache


PRESIDIO_REST = Format(_is_presidio_rest, lambda r: converted(_replies(r), r, _presidio_rest))
TRANSFORMERS = Format(_is_transformers, lambda r: converted(_replies(r), r, _transformers))
OPENMED = Format(with_keys("model_name", "entities"), partial(records_of, convert=_openmed))
BY_ID = Format(_is_by_id, partial(records_of, convert=native.record))
