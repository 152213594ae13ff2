"""Read spaCy's JSON: `Doc.to_json()`, version 2 training data, and (text, entities) pairs."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from leakbound.core.tags import parse_tag
from leakbound.formats.parsing.fields import Fields, as_list, as_meta, as_name, as_text
from leakbound.formats.parsing.json_values import unopened_values
from leakbound.formats.parsing.rows import (
    converted,
    looked_ahead,
    objects_in,
    rows_of,
    sample_fields,
    samples,
)
from leakbound.formats.parsing.span_shapes import marks_in, record_of
from leakbound.formats.readers.tagged.sentences import known_chunks, mark_unread, span_of
from leakbound.formats.readers.tagged.tag_sets import UNKNOWN
from leakbound.formats.records import Format, MalformedError, RawSpan, Reading, Record

_KEYS = ("ents", "entities", "spans", "tokens", "sents", "cats")
# spaCy's name for spans that are known to be wrong, such as the ones that Prodigy users reject.
_REJECTED = "incorrect_spans"
_TREEBANK_QUOTES = ("``", "''")


def _recognises(reading: Reading) -> bool:
    if any(map(_is_pair, [*samples(reading), samples(reading)[:2]])):
        return True
    return any(
        ("paragraphs" in fields and "text" not in fields and "spans" not in fields)
        or ("text" in fields and ("ents" in fields or _has_groups(fields)))
        or ("answer" not in fields and _has_spacy_tokens(fields) and not _lists_spans(fields))
        for fields in sample_fields(reading)
    )


def _has_groups(fields: Fields) -> bool:
    groups = fields.get("spans")
    listed = groups.values() if isinstance(groups, Mapping) else ()
    return any("start" in one and "label" in one for group in listed for one in objects_in(group))


def _has_spacy_tokens(fields: Fields) -> bool:
    return any("start" in one and "id" in one for one in objects_in(fields.get("tokens")))


def _lists_spans(fields: Fields) -> bool:
    return isinstance(fields.get("spans", "entities"), list)


def _is_pair(value: Any) -> bool:
    is_two = isinstance(value, list | tuple) and len(value) == 2
    return is_two and isinstance(value[0], str) and isinstance(value[1], Mapping)


def read(reading: Reading) -> Iterator[Record]:
    a_pair_a_line = _is_pair(samples(reading)[:2])
    rows = unopened_values(reading) if a_pair_a_line else rows_of(reading)
    rows = _without_nulls(rows, reading)
    keyed = ((line, {**one[1], "text": one[0]} if _is_pair(one) else one) for line, one in rows)
    ahead = (one for value in looked_ahead(reading) for one in objects_in([value]))
    may_have_groups = not any(map(_is_pair, samples(reading))) and not a_pair_a_line
    has_entities = may_have_groups and any(one.get("ents", "entities") for one in ahead)
    return converted(keyed, reading, partial(_records, has_entities))


def _without_nulls(rows: Iterable[tuple[int, Any]], reading: Reading) -> Iterator[tuple[int, Any]]:
    """NER Annotator writes null for a text that was skipped."""
    for line, row in rows:
        if row is None and reading.role != "predictions":
            reading.tally(
                f"Passed over {{}} in the {reading.subject}: null marks a skipped text.", "record"
            )
        else:
            yield line, row


def _records(has_entities: bool, fields: Fields, reading: Reading, line: int) -> Iterator[Record]:
    if "paragraphs" in fields:
        paragraphs = as_list(fields.need("paragraphs"), '"paragraphs"')
        name = None if fields.get("id") is None else as_name(fields.get("id"), '"id"')
        for at, paragraph in enumerate(paragraphs):
            record = _paragraph(Fields(paragraph, "a paragraph"), reading, line)
            record.id = name if name is None or len(paragraphs) == 1 else f"{name}-{at}"
            yield record
        return
    entities = fields.get("ents", "entities")
    groups = as_meta(fields.get("spans"), '"spans"')
    if (group := chosen_group(groups, has_entities, reading)) is not None:
        entities = [*as_list(entities or [], '"ents"'), *as_list(group, '"spans"')]
    spans = marks_in(entities or [], '"ents"', reading)
    record = record_of(fields, _without_denied(spans, reading), reading, line, *_KEYS)
    record.annotated = entities is not None
    yield record


def _without_denied(spans: list[RawSpan], reading: Reading) -> list[RawSpan]:
    """A label such as `!PERSON` says that the span is not a person."""
    kept = [one for one in spans if not one.label.startswith("!")]
    notice = f'Passed over {{}} of the {reading.subject} that a "!" before the label rejects.'
    reading.tally(notice, "span", len(spans) - len(kept))
    return kept


def chosen_group(groups: Mapping[str, Any], has_entities: bool, reading: Reading) -> Any:
    """Choose the span group "sc" or, in a file without entities, a document's only group."""
    notice = f'Passed over {{}} of the {reading.subject} in "{_REJECTED}": rejected is not gold.'
    reading.tally(notice, "span", len(as_list(groups.get(_REJECTED) or [], "a span group")))
    groups = {name: group for name, group in groups.items() if name != _REJECTED}
    if not groups or (has_entities and "sc" not in groups):
        notice = f'Passed over the span groups of {{}} in the {reading.subject}: none is "sc".'
        reading.tally(notice, "document", any(groups.values()))
        return None
    if "sc" not in groups and len(groups) > 1:
        remedy = 'Keep one, or call the one with the PII "sc".'
        raise MalformedError("the document has several span groups", remedy)
    return groups.get("sc", next(iter(groups.values())))


def _paragraph(fields: Fields, reading: Reading, line: int) -> Record:
    sentences = (Fields(one, "a sentence") for one in as_list(fields.get("sentences") or [], "it"))
    listed = (one for sentence in sentences for one in as_list(sentence.need("tokens"), '"tokens"'))
    tokens = [Fields(one, "a token") for one in listed]
    words = [as_text(token.need("orth"), '"orth"') or "" for token in tokens]
    text = as_text(fields.get("raw"), '"raw"')
    text = " ".join(words) if text is None else text
    record = Record(None, text, [], {}, reading.source.name, line)
    if fields.get("entities"):
        record.spans = marks_in(fields.get("entities"), '"entities"', reading)
        return record
    tags = [parse_tag(str(token.get("ner") or "-").strip()) or UNKNOWN for token in tokens]
    places, at = [], 0
    for word in words:
        if word in _TREEBANK_QUOTES and text.startswith('"', at + text.startswith(" ", at)):
            word = '"'
        if (at := text.find(word, at)) < 0:
            raise MalformedError('a token is not in "raw"', "Export the documents again.")
        places.append((at, at + len(word)))
        at += len(word)
    offsets, record.derived = np.array(places, np.int64), True
    spans = [span_of(offsets, one.first, one.last, one.label) for one in known_chunks(tags)]
    record.spans = _without_denied(spans, reading)
    mark_unread(record, offsets, [tag == UNKNOWN for tag in tags], reading)
    return record


FORMAT = Format(_recognises, read)
