"""Read the JSON Lines exports of doccano and Prodigy."""

import re
from functools import partial

from leakbound.formats import key_names
from leakbound.formats.parsing.fields import Fields, as_name
from leakbound.formats.parsing.rows import is_tabular, objects_in, records_of, sample_fields
from leakbound.formats.parsing.span_shapes import marks_in, record_of
from leakbound.formats.records import Format, MalformedError, Reading, Record, UnplacedValue

_DOCCANO_SPANS = ("entities", "label", "labels")
_OTHER_SPAN_KEYS = [key for key in key_names.SPANS if key != "entities"]
_LIST_IN_CELL = re.compile(r"\[\s*[\[({]")
_ANSWERS = ("accept", "reject", "ignore")


def _is_doccano(reading: Reading) -> bool:
    for fields in sample_fields(reading):
        spans = fields.get(*_DOCCANO_SPANS)
        is_listed = isinstance(spans, list) or (
            is_tabular(reading) and _LIST_IN_CELL.match(str(spans))
        )
        is_elsewhere = any(isinstance(fields.get(key), list) for key in _OTHER_SPAN_KEYS)
        if not is_listed or is_elsewhere or "spans" in fields or "start" in fields:
            continue
        if "entities" not in fields or "relations" in fields or "comments" in fields:
            return True
        if any("start_offset" in one and "id" in one for one in objects_in(spans)):
            return True
    return False


def _doccano(fields: Fields, reading: Reading, line: int) -> Record:
    key = fields.key(*_DOCCANO_SPANS)
    if key not in fields:
        raise MalformedError('the record has no "label"', 'Write "label": [] if it has no spans.')
    listed = fields.get(key) or [] if is_tabular(reading) else fields.need(key)
    spans = marks_in(listed, f'"{key}"', reading)
    text = fields.get("data") if "text" not in fields else None  # before release 1.6
    text = text if isinstance(text, str) else None
    record = record_of(fields, spans, reading, line, key, *["data"] * bool(text), text=text)
    if not all(isinstance(mark, UnplacedValue) for mark in spans):
        # doccano counts UTF-16 units, but scripts that count code points write this layout too.
        record.countings = ("utf16", "codepoints")
    if "parent" in reading.source.cache:  # the export has a file for each member of the project
        record.annotator = reading.source.stem
    notice = (
        "doccano also exports texts that nobody reviewed, so check the {} without labels, or "
        "export only approved ones."
    )
    reading.tally(notice, "document", not spans and reading.role in ("gold", "any"))
    return record


def _is_prodigy(reading: Reading) -> bool:
    return not is_tabular(reading) and any(
        "_input_hash" in fields or ("text" in fields and _answer(fields) in _ANSWERS)
        for fields in sample_fields(reading)
    )


def _answer(fields: Fields) -> str:
    return str(fields.get("answer") or "").strip().lower()


def _prodigy(fields: Fields, reading: Reading, line: int) -> Record:
    """Only an accepted answer is gold; a binary one judged a suggestion, not the whole text."""
    if _answer(fields) not in (*_ANSWERS, ""):
        raise MalformedError('"answer" is not known', "Give accept, reject or ignore.")
    accepted = _answer(fields) == "accept" or (not _answer(fields) and reading.role != "gold")
    annotated = accepted and str(fields.get("_is_binary")).lower() != "true"
    spans = marks_in(fields.get("spans") or [], '"spans"', reading) if annotated else []
    private = [key.lower() for key in fields.others() if key.startswith("_")]
    record = record_of(fields, spans, reading, line, "spans", "answer", *private)
    if record.id is None and (name := record.meta.get("id", record.meta.get("doc_id"))) is not None:
        record.id = as_name(name, 'the "id" in "meta"')
    record.annotator = as_name(fields.get("_annotator_id", "_session_id") or "", "the annotator")
    record.annotated = annotated
    return record


DOCCANO = Format(_is_doccano, partial(records_of, convert=_doccano))
PRODIGY = Format(_is_prodigy, partial(records_of, convert=_prodigy))
