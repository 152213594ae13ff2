"""Parse a detector's answer with the code that reads a file of predictions."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from leakbound.core.documents import Document, Span
from leakbound.core.errors import DetectorError, InputError
from leakbound.formats import key_names
from leakbound.formats.corpus.documents import checked_records
from leakbound.formats.files.source import Source
from leakbound.formats.parsing.chat_replies import as_spelt_in, values_in_completion
from leakbound.formats.parsing.failures import refuse_first_page
from leakbound.formats.parsing.fields import Fields, as_meta
from leakbound.formats.parsing.rows import refuse_failure
from leakbound.formats.parsing.span_shapes import marks_in
from leakbound.formats.records import (
    MalformedError,
    RawSpan,
    Reading,
    ReadOptions,
    Record,
    UnplacedValue,
)
from leakbound.formats.registry import read_records
from leakbound.labels.taxonomy import concept_of

_ID = "answer"
_ENVELOPE_KEYS = ("response", "reply", "output", "result", "documents", "choices")
_RECORD_KEYS = {*key_names.ROLE_OF, *_ENVELOPE_KEYS}


def parse_answer(
    answer: Any, held: Any, text: str
) -> tuple[list[Span], list[tuple[str, str, float | None]]]:
    """Return the spans, and the (label, value, score) of each value that is not in the text.

    `held` is what the answer holds under "spans" or "entities", or else the answer itself.
    """
    with _as_detector_error("returned an answer that cannot be used"):
        if held is answer and isinstance(answer, str) and answer.lstrip().startswith("{"):
            held = answer = as_meta(answer, "the answer")
        record = _as_record(answer, held, text)
        source = Source([] if record is None else [{**record, "id": _ID}], _ID)
        reading = Reading(source, "predictions", ReadOptions())
        records: Iterable[Record]
        if isinstance(answer, Mapping):
            refuse_failure(Fields(answer, "the answer"))
            refuse_first_page(Fields(answer, "the answer"))
        if record is not None:
            records = read_records(reading)
        else:
            records = [_record(text, marks_in(held, "the answer", reading))]
        found = _checked(records, reading, text)
    return (
        [Span(one.start, one.end, one.label, one.score) for one in found if one.end],
        [(one.label, one.text or "", one.score) for one in found if not one.end],
    )


def spans_in_completion(completion: object, text: str, labels: Collection[str]) -> list[Span]:
    """Return the spans of a language model's reply, with an empty one for each absent value."""
    reading = Reading(Source([], _ID), "predictions", ReadOptions())
    with _as_detector_error("gave no usable answer"):
        spans = as_spelt_in(text, values_in_completion(completion, reading), labels)
        found = _checked([_record(text, spans)], reading, text)
    return [Span(one.start, one.end, one.label, one.score) for one in found]


def _record(text: str, spans: list[RawSpan]) -> Record:
    has_values = any(isinstance(span, UnplacedValue) for span in spans)
    return Record(_ID, text, spans, {}, _ID, None, has_values=has_values)


def _checked(records: Iterable[Record], reading: Reading, text: str) -> list[RawSpan]:
    checked = list(checked_records(records, reading, {_ID: Document(_ID, text)}))
    reading.faults.raise_any()
    return [span for record in checked for span in record.spans]


@contextmanager
def _as_detector_error(opening: str) -> Iterator[None]:
    try:
        yield
    except (MalformedError, InputError) as error:
        cause = (error.faults[0] if isinstance(error, InputError) else error).cause
        cause = cause.replace(f'document "{_ID}"', "the document")
        raise DetectorError(f"{opening}: {cause}") from None


def _as_record(answer: Any, held: Any, text: str) -> Mapping[Any, Any] | None:
    """Return the line of a file that the answer stands for, if its format must be recognised."""
    if not isinstance(held, Mapping):
        return None
    is_by_part = all(isinstance(held.get(part), list | tuple) for part in ("start", "end"))
    if held is answer and not is_by_part and not _is_by_label(held):
        return dict(held)
    # Offsets by label, as in {"NAME": [[5, 8]]}, are a format of their own.
    firsts = (one[0] for one in held.values() if isinstance(one, list | tuple) and one)
    has_offsets = any(isinstance(first, list | tuple) for first in firsts)
    return {"text": text, "spans": held} if has_offsets else None


def _is_by_label(answer: Mapping[Any, Any]) -> bool:
    """Tell `{"NAME": ["Ana"]}` from a record, and from a message such as `{"detail": "Busy"}`."""
    return all(
        str(key).isupper()
        or (
            str(key).lower() not in _RECORD_KEYS
            and (isinstance(values, list | tuple) or concept_of(str(key)))
        )
        for key, values in answer.items()
    )
