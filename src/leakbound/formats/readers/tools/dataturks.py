"""Read Dataturks' JSON Lines, in which spans are `points` with inclusive ends."""

from functools import partial

from leakbound.formats.parsing.fields import Fields, as_list
from leakbound.formats.parsing.rows import objects_in, records_of, sample_fields
from leakbound.formats.parsing.span_shapes import UNTYPED, marks_of, record_of
from leakbound.formats.records import Format, Reading, Record


def _recognises(reading: Reading) -> bool:
    return any(
        "content" in fields and any("points" in one for one in objects_in(fields.get("annotation")))
        for fields in sample_fields(reading)
    )


def _record(fields: Fields, reading: Reading, line: int) -> Record:
    spans = []
    for given in as_list(fields.get("annotation") or [], '"annotation"'):
        annotation = Fields(given, "an annotation")
        labels = annotation.get("label")
        notice = f"The {reading.subject} has {{}} without a label, read as {UNTYPED}."
        for point in as_list(annotation.need("points"), '"points"'):
            reading.tally(notice, "span", not labels)
            spans += marks_of(
                {**Fields(point, "a point").others("label"), "label": labels or UNTYPED}, reading
            )
    record = record_of(fields, spans, reading, line, "annotation", "extras")
    record.countings, record.annotated = ("inclusive",), fields.get("annotation") is not None
    return record


FORMAT = Format(_recognises, partial(records_of, convert=_record))
