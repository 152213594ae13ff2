"""Read what Prodigy's `db-out` writes. Only a text that was labelled in full is gold."""

from collections.abc import Iterator
from functools import partial

from leakbound.formats.parsing.fields import Fields, as_list, as_name
from leakbound.formats.parsing.rows import is_tabular, objects_in, records_of, sample_fields
from leakbound.formats.parsing.span_shapes import marks_in, record_of
from leakbound.formats.records import Format, MalformedError, Reading, Record

_ANSWERS = ("accept", "reject", "ignore")
# In these interfaces, people answer a question about the spans and cannot add one.
_FIXED_VIEWS = ("ner", "spans", "pos", "dep", "classification", "choice", "text", "text_input")
_KEYS = ("spans", "answer", "tokens", "relations", "options", "accept", "versions", "no_missing")


def _recognises(reading: Reading) -> bool:
    return not is_tabular(reading) and any(
        "_input_hash" in fields
        or ("text" in fields and (_answer(fields) in _ANSWERS or _has_span_answers(fields)))
        for fields in sample_fields(reading)
    )


def read(reading: Reading) -> Iterator[Record]:
    binary: list[int] = []
    complete = 0
    sampled = sample_fields(reading)
    # A file that a script rewrote may keep the answers of its spans alone.
    is_export = any("_input_hash" in one or _answer(one) for one in sampled)
    only_spans_answer = not is_export and any(map(_has_span_answers, sampled))
    for record in records_of(reading, partial(_record, binary, only_spans_answer)):
        complete += record.annotated
        yield record
    if binary and reading.role != "corpus":
        if not complete:
            cause = "its answers only say yes or no to suggestions, so no text is labelled in full"
            reading.fault(cause, "Label the texts with ner.manual or ner.correct.", binary[0])
        notice = f"The {reading.subject} has {{}} to a suggestion, which is not a full annotation."
        reading.tally(notice, "yes-or-no answer", len(binary))


def _answer(fields: Fields) -> str:
    return str(fields.get("answer") or "").strip().lower()


def _has_span_answers(fields: Fields) -> bool:
    return any(_answer(span) in _ANSWERS for span in objects_in(fields.get("spans")))


def _is_binary(fields: Fields, reading: Reading) -> bool:
    """Releases before 1.11 do not write `_is_binary`."""
    if fields.get("no_missing") is True:
        return False
    if str(fields.get("_is_binary")).lower() == "true":
        return True
    if reading.role == "predictions" or not _answer(fields):
        return False
    if fields.get("_view_id") is not None:
        return fields.get("_view_id") in _FIXED_VIEWS
    spans = objects_in(fields.get("spans"))
    # Merged answers give a text several suggestions, each with an answer of its own.
    is_suggestion = (len(spans) == 1 or _has_span_answers(fields)) and all(
        "source" in span and "score" in span for span in spans
    )
    is_category = not spans and isinstance(fields.get("label"), str)
    return (is_suggestion or is_category) and "tokens" not in fields and "_is_binary" not in fields


def _record(
    binary: list[int], only_spans_answer: bool, fields: Fields, reading: Reading, line: int
) -> Record:
    if _answer(fields) not in (*_ANSWERS, ""):
        raise MalformedError('"answer" is not known', "Give accept, reject or ignore.")
    annotated = _answer(fields) == "accept"
    if not _answer(fields):
        annotated = reading.role != "gold" or only_spans_answer
    if _is_binary(fields, reading):
        annotated = False
        binary.append(line)
    by_answer: dict[str, list[object]] = {answer: [] for answer in _ANSWERS}
    for span in as_list(fields.get("spans") or [], '"spans"') if annotated else ():
        answer = next(filter(None, map(_answer, objects_in([span]))), "accept")
        if answer not in by_answer:
            raise MalformedError('the "answer" of a span is not known', "Give accept or reject.")
        by_answer[answer].append(span)
    spans = marks_in(by_answer["accept"], '"spans"', reading)
    private = [key.lower() for key in fields.others() if key.startswith("_")]
    record = record_of(fields, spans, reading, line, *_KEYS, *private)
    if record.id is None and (name := record.meta.get("id", record.meta.get("doc_id"))) is not None:
        record.id = as_name(name, 'the "id" in "meta"')
    record.annotator = as_name(fields.get("_annotator_id", "_session_id") or "", "the annotator")
    record.annotated = annotated
    # Nobody decided whether an ignored span is PII, unless an accepted one covers it.
    undecided = marks_in(by_answer["ignore"], '"spans"', reading)
    starts = {span.start for span in spans}
    record.unread = [(one.start, one.end) for one in undecided if one.start not in starts] or None
    notice = f"Passed over {{}} of the {reading.subject} with the answer reject or ignore."
    reading.tally(notice, "span", len(by_answer["reject"]) + len(undecided))
    return record


FORMAT = Format(_recognises, read)
