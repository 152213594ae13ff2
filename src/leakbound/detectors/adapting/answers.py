"""Convert whatever a detector returned into spans, and check them against the text.

Plain spans and the objects of libraries are taken here. Any other shape goes to the parser that
reads spans from files (`file_shapes.py`), which is imported only then: it loads NumPy, and a
worker's memory is reported as the detector's.
"""

import math
import operator
import re
import traceback
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from leakbound.core.absent_values import AbsentValue, number_absent_values
from leakbound.core.documents import Span
from leakbound.core.errors import DetectorError, LeakboundError, with_flags
from leakbound.core.wording import printable
from leakbound.formats import key_names

Value = tuple[str, str, float | None]  # label, value and score, without offsets

# The names that libraries use, which take precedence over those of files. spaCy's `start` counts
# tokens and its `label` is a number, so its other names go first.
_LIBRARY_NAMES = {
    "start": ("start_char", "start", "start_position", "BeginOffset"),
    "end": ("end_char", "end", "end_position", "EndOffset"),
    "label": ("label_", "label", "entity_type", "entity_group", "type", "Type", "tag"),
    "score": ("score", "confidence", "Score"),
    "text": ("text", "entity_value"),
}
_SURFACE_KEYS = (*key_names.VALUE, "text", "entity")
_OPTIONAL_KEYS = frozenset({*key_names.SCORE, *_SURFACE_KEYS, "identifier_type"})
_ALL_KEYS = (*key_names.START, *key_names.END, *key_names.LABEL, *_OPTIONAL_KEYS, "length", "span")
_ENVELOPE_KEYS = ("spans", "entities", "Entities")
_WRITTEN_AS_A_LABEL = re.compile(r"[A-Z][A-Z0-9_.-]*|[a-z][a-z_ ]*")
_UNITS = "offsets count Unicode code points"


def checked_spans(answer: object, text: str) -> list[Span]:
    """Return the answer's spans in order, with an `AbsentValue` for each value not in the text."""
    spans, absent = read_answer(answer, text)
    spans = in_order([*spans, *(AbsentValue(0, 0, label, score) for label, _, score in absent)])
    return number_absent_values(spans)


def read_answer(answer: object, text: str) -> tuple[list[Span], list[Value]]:
    """Return the answer's spans, and the values it names that the text does not hold.

    Error messages give offsets and types, never values.
    """
    held = _unwrap(answer)
    is_listed = isinstance(held, Iterable) and not isinstance(held, str | bytes | Mapping)
    if is_listed:
        held = [_span_or_fields(item, text) for item in held]
    elif not isinstance(held, str | Mapping):
        kind = "None" if held is None else f"a {type(held).__name__}"
        raise DetectorError(f"returned {kind}, not a list of spans")
    # Other keys of an envelope may report a failure, such as "status" or "truncated".
    has_status = isinstance(answer, Mapping) and answer.keys() - {*_ENVELOPE_KEYS, "id", "error"}
    absent: list[Value] = []
    if has_status or not is_listed or not all(isinstance(item, Span) for item in held):
        from leakbound.detectors.adapting.file_shapes import parse_answer

        held, absent = parse_answer(answer, held, text)
    # A tagger can be set to return what lies outside every entity, and that masks nothing.
    return [span for span in held if span.label != "O"], [one for one in absent if one[0] != "O"]


def in_order(spans: Iterable[Span]) -> list[Span]:
    """Sort spans, since a detector's own order can differ between processes."""
    return sorted(spans, key=lambda span: (span.start, span.end, span.label, span.score or 0))


def safe_cause(error: BaseException) -> str:
    """Name an error and its place. Another library's message may quote the text, so is omitted."""
    if isinstance(error, LeakboundError):
        return with_flags(error)
    frames = traceback.extract_tb(error.__traceback__)
    where = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return printable(f"raised {type(error).__name__}{where}")


def _unwrap(answer: Any) -> Any:
    """Take the spans out of a data frame, a spaCy `Doc`, or an object that holds them."""
    if isinstance(answer, list | tuple):
        return answer
    if type(answer).__name__ == "DataFrame":
        return answer.to_dicts() if hasattr(answer, "to_dicts") else answer.to_dict("records")
    if hasattr(answer, "ents"):  # a spaCy `Doc`, whose `spans` are something else
        return answer.ents
    held = [spans for name in _ENVELOPE_KEYS if (spans := _first(answer, name)) is not None]
    if held and _first(answer, "error", "errors"):
        raise DetectorError('returned an "error"')
    if len(held) > 1:
        raise DetectorError('returned both "spans" and "entities"; return the one that counts')
    return held[0] if held else answer


def _span_or_fields(item: Any, text: str) -> object:
    """Return a checked `Span` if the item is a plain one, and else what the file parser takes."""
    if isinstance(item, Span):
        if isinstance(item, AbsentValue):
            return item
        own = item.start, item.end, item.label, item.score
        return _checked_span(text, *own) or dict(zip(_LIBRARY_NAMES, own, strict=False))
    if isinstance(item, tuple | list) and not hasattr(item, "start"):
        return (len(item) in (3, 4) and _checked_span(text, *item)) or item
    known = {key: _first(item, *names) for key, names in _LIBRARY_NAMES.items()}
    start, end, label, score, surface = known.values()
    if label is None and not _is_subword(item) and _first(item, *key_names.LABEL) is None:
        label = known["label"] = _first(item, "entity")
        # Some detectors give the value itself under this name, and labels are stored and shown.
        with suppress(TypeError):
            if str(label).casefold().strip() == text[start:end].casefold().strip():
                label = ""
    span = _checked_span(text, start, end, label, score)
    if span and isinstance(surface, str) and surface != text[span.start : span.end]:
        span = None
    if isinstance(item, Mapping):
        fields = {str(key).strip().lower(): value for key, value in item.items()}
    elif span:
        return span
    else:
        fields = {key: getattr(item, key) for key in _ALL_KEYS if hasattr(item, key)}
    if span is None:
        if fields.get("entity") is known["label"]:  # the parser must not take it for a surface
            del known["label"]
        return fields | {key: value for key, value in known.items() if value is not None} or item
    optional = {
        key: value
        for key, value in fields.items()
        if key in _OPTIONAL_KEYS and _adds_to_span(key, value, span, text)
    }
    plain = {"start": span.start, "end": span.end, "label": span.label}
    return optional | plain | ({} if score is None else {"score": span.score}) if optional else span


def _is_subword(item: object) -> bool:
    """Whether this is a row of a pipeline that did not aggregate, which the file parser joins."""
    is_tagged = str(_first(item, "entity"))[:2] in ("B-", "I-")
    return _first(item, "index") is not None or (is_tagged and _first(item, "word") is not None)


def _adds_to_span(key: str, value: object, span: Span, text: str) -> bool:
    """Whether an optional key of a whole span has something left to read or check."""
    if key in key_names.SCORE:
        return span.score is None and value is not None
    if key not in _SURFACE_KEYS:
        return True
    # A value that stands elsewhere in the text shows wrong offsets. One that stands nowhere is
    # a normalised form, such as an ISO date, and says nothing about them.
    own = (span.label, text[span.start : span.end])
    return isinstance(value, str) and value not in own and value in text


def _first(item: object, *names: str) -> Any:
    """Return the value of the first of these keys or attributes that has one."""
    for name in names:
        value = item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)
        if value is not None:
            return value
    return None


def _checked_span(text: str, start: Any, end: Any, label: Any, score: Any = None) -> Span | None:
    """Return None unless these are two integers, a string and a number. Raise if they are wrong."""
    if isinstance(start, bool) or isinstance(end, bool) or not isinstance(label, str):
        return None
    try:
        start, end = operator.index(start), operator.index(end)
        is_finite = score is None or math.isfinite(score)
    except (TypeError, ValueError, OverflowError):
        return None
    if start >= end:
        fault = f", which is {'empty' if start == end else 'reversed'}"
    elif start < 0 or end > len(text):
        fault = f", outside the text ({len(text):,} characters; {_UNITS})"
    elif not label.strip() or _has_surrogate(label):
        fault = " without a label that is a string"
    elif label == text[start:end] and not _WRITTEN_AS_A_LABEL.fullmatch(label):
        return None  # the file parser knows real labels from pieces of the text
    elif not is_finite:
        fault = " with a score that is not a finite number"
    else:
        # Subclasses, such as an enum's members, can neither be stored nor sent between processes.
        return Span(start, end, str.__str__(label), None if score is None else float(score))
    raise DetectorError(f"returned span {start}-{end}{fault}")


def _has_surrogate(label: str) -> bool:
    return not label.isascii() and any("\ud800" <= character <= "\udfff" for character in label)
