"""Read doccano's JSON Lines export."""

import re
from functools import partial

from leakbound.formats import key_names
from leakbound.formats.parsing.fields import Fields
from leakbound.formats.parsing.rows import is_tabular, objects_in, records_of, sample_fields
from leakbound.formats.parsing.span_shapes import marks_in, record_of
from leakbound.formats.records import Format, MalformedError, Reading, Record, UnplacedValue

_SPAN_KEYS = ("entities", "label", "labels")
_OTHER_SPAN_KEYS = [key for key in key_names.SPANS if key != "entities"]
_LIST_IN_CELL = re.compile(r"\[\s*[\[({]")


def _recognises(reading: Reading) -> bool:
    for fields in sample_fields(reading):
        spans = fields.get(*_SPAN_KEYS)
        is_listed = isinstance(spans, list) or (
            is_tabular(reading) and _LIST_IN_CELL.match(str(spans))
        )
        is_elsewhere = any(isinstance(fields.get(key), list) for key in _OTHER_SPAN_KEYS)
        if is_listed and "comments" in fields and fields.key("label", "labels") in fields:
            return True  # what was imported under other keys comes back beside the labels
        if not is_listed or is_elsewhere or "spans" in fields or "start" in fields:
            continue
        if "entities" not in fields or "relations" in fields or "comments" in fields:
            return True
        if any("start_offset" in one and "id" in one for one in objects_in(spans)):
            return True
    return False


def _record(fields: Fields, reading: Reading, line: int) -> Record:
    has_relations = "relations" in fields or "comments" not in fields
    key = fields.key(*_SPAN_KEYS if has_relations else ("label", "labels", "entities"))
    if key not in fields:
        raise MalformedError('the record has no "label"', 'Write "label": [] if it has no spans.')
    listed = fields.get(key) or [] if is_tabular(reading) else fields.need(key)
    spans = marks_in(listed, f'"{key}"', reading)
    text = fields.get("data") if "text" not in fields else None  # before release 1.6
    text = text if isinstance(text, str) else None
    imported = [name for name in key_names.SPANS if name != key and name in fields]
    used = (key, *imported, "comments", "relations", *(["data"] if text else []))
    record = record_of(fields, spans, reading, line, *used, text=text)
    for name in imported:
        reading.tally(
            f'In the {reading.subject}, "{key}" was read as doccano\'s own spans, and "{name}" '
            "was passed over in {}: doccano exports it as it was imported.",
            "document",
        )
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


FORMAT = Format(_recognises, partial(records_of, convert=_record))
