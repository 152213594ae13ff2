"""Parse spans, ids and meta from the many shapes that JSON and tables give them."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import msgspec

from leakbound.core.absent_values import AbsentValue
from leakbound.core.columns.meta import value_key
from leakbound.core.documents import Span
from leakbound.core.wording import quoted
from leakbound.formats import key_names, limits
from leakbound.formats.parsing.class_labels import label_name
from leakbound.formats.parsing.fields import (
    Fields,
    as_list,
    as_meta,
    as_name,
    as_offset,
    as_score,
    as_text,
)
from leakbound.formats.parsing.lookalikes import is_plain
from leakbound.formats.parsing.subwords import is_subword, joined
from leakbound.formats.parsing.unread_keys import UnreadKeys
from leakbound.formats.records import (
    MalformedError,
    RawSpan,
    Reading,
    RebuiltSpan,
    Record,
    UnplacedValue,
)

UNTYPED = "PII"
_LONGEST_META = 200
_SINGULAR = {"starts": "start", "ends": "end"}
_SHAPES = 'Write {"start": 0, "end": 3, "label": "NAME"}, [0, 3, "NAME"] or ["NAME", "Ana"].'
LABEL_LIKE = re.compile(r"[A-Z][A-Z0-9_.-]+|[a-z][a-z_]+")
_NUMBER = re.compile(r"\s*[-+]?[\d.,]+(e-?\d+)?\s*%?\s*|", re.IGNORECASE)
_NOT_META = frozenset((*key_names.SURE_TEXT, "annotator", "annotator_id"))


def record_of(
    fields: Fields,
    spans: list[RawSpan],
    reading: Reading,
    line: int,
    *used: str,
    text: str | None = None,
) -> Record:
    """Build a record from the usual id, text and meta keys. Other short fields become meta."""
    id_key, text_key = fields.key(*key_names.ID), fields.key(*key_names.TEXT)
    if reading.role == "predictions" and id_key in fields:  # a "note" there is a remark
        text_key = fields.key(*key_names.SURE_TEXT)
    if id_key not in fields and _is_document_number(fields):
        id_key, text_key = "document", fields.key(*(k for k in key_names.TEXT if k != "document"))
    if text is None:
        text = as_text(fields.get(text_key), f'"{text_key}"')
    name = fields.get(id_key)
    others = fields.others(id_key, text_key, "meta", "metadata", *used)
    meta = {k: v for k, v in others.items() if is_brief(v) and k.strip().lower() not in _NOT_META}
    nested = as_meta(fields.get("metadata"), '"meta"') | as_meta(fields.get("meta"), '"meta"')
    for key in () if reading.holds_results else sorted(meta.keys() & nested.keys()):
        notice = f'{quoted(key)} conflicts with "meta" in {{}}; the value in "meta" was kept.'
        reading.tally(notice, "record", value_key(str(meta[key])) != value_key(str(nested[key])))
    record = Record(
        None if name is None else as_name(name, f'"{id_key}"'),
        text,
        spans,
        meta | nested,
        reading.source.name,
        line,
        has_values=any(isinstance(mark, UnplacedValue) for mark in spans),
        unread=_unread(fields.get("unread")),
    )
    if unused := {k: v for k, v in others.items() if not is_plain(k, v) and k != "unread"}:
        keys = reading.tracker(UnreadKeys)
        if used:
            keys.refuse_rivals(unused, used[0], record, reading, partial(_quiet_marks, reading))
        keys.refuse_second_text(unused, text_key, record, reading)
        keys.read_texts = keys.read_texts or ([text_key] if text_key in fields else [])
        keys.add(unused, text, reading)
    return record


def _is_document_number(fields: Fields) -> bool:
    """Whether "document" numbers the record, as in Kaggle's data, and is not its text."""
    return type(fields.get("document")) is int


def _quiet_marks(reading: Reading, spans: object) -> list[RawSpan]:
    return marks_in(spans, "the spans", replace(reading, tallies=Counter()))


def _unread(given: object) -> list[tuple[int, int]] | None:
    """Parse a list of [start, end]. Anything else, such as a flag on a message, is meta."""
    if not hasattr(given, "__len__") or (isinstance(given, str) and not given.startswith("[")):
        return None
    name = '"unread"'
    stretches = []
    for one in as_list(given, name):
        ends = (one.get("start"), one.get("end")) if isinstance(one, Mapping) else one
        if not hasattr(ends, "__len__") or isinstance(ends, str) or len(ends) != 2:
            raise MalformedError(f"an item of {name} is not a stretch", "Write [start, end].")
        stretches.append((as_offset(ends[0], "a start"), as_offset(ends[1], "an end")))
    return stretches


def is_brief(value: object) -> bool:
    """Whether a value is short enough to be meta, such as a domain or a date."""
    if isinstance(value, str):
        return len(value) <= _LONGEST_META
    return value is not None and not hasattr(value, "__len__")


def annotator_of(fields: Fields) -> str | None:
    if "annotator" not in fields and "annotator_id" not in fields:
        return None
    name = fields.get("annotator", "annotator_id")
    return "" if name is None else as_name(name, '"annotator"').strip()


def marks_in(spans: object, name: str, reading: Reading) -> list[RawSpan]:
    """Parse a list of spans, or values by label such as `{"NAME": ["Ana"]}`."""
    if isinstance(spans, str) and spans.lstrip().startswith("{"):
        spans = as_meta(spans, name)
    if isinstance(spans, Mapping) and (parts := _by_part(spans, name)) is not None:
        spans = parts
    if isinstance(spans, Mapping):
        by_label = ((k, [v] if isinstance(v, str) else as_list(v, name)) for k, v in spans.items())
        spans = [(label, value) for label, values in by_label for value in values]
    listed = as_list(spans, name)
    if len(listed) > limits.DOCUMENT_SPANS:
        cause = f"the document has more than the limit of {limits.DOCUMENT_SPANS:,} spans"
        raise MalformedError(cause, "Split it into several documents.")
    if plain := _plain_marks(listed):
        return plain
    marks = [mark for span in listed for mark in marks_of(span, reading)]
    if len(marks) == len(listed) and all(map(_is_subword, listed)):
        spans = joined(marks, [Fields(one, "a span").get("index") for one in listed])
        words = {mark.start: mark.text for mark in marks}  # the first subword can be checked
        return [RebuiltSpan(s.start, s.end, s.label, s.score, words[s.start]) for s in spans]
    return marks


def _by_part(spans: Mapping[Any, Any], name: str) -> list[dict[Any, Any]] | None:
    """Turn a list for each of start, end and label, as Hugging Face gives them, into spans."""
    spans = {_SINGULAR.get(key, key): one for key, one in spans.items()}
    roles = {key_names.ROLE_OF.get(key, key) for key in spans}  # in capitals, they are labels
    has_label = "label" in roles and roles & {"start", "value", "text", "offsets", "span"}
    if not has_label and {"start", "end"}.isdisjoint(spans):
        return None
    if not all(hasattr(one, "__len__") and not isinstance(one, str) for one in spans.values()):
        raise MalformedError(f"{name} is one span, not a list", "Put it in [ ].")
    columns = [as_list(one, name) for one in spans.values()]
    if len(set(map(len, columns))) > 1:
        raise MalformedError(f"the lists in {name} differ in length", "Give each an item a span.")
    return [dict(zip(spans, parts, strict=True)) for parts in zip(*columns, strict=True)]


def _is_subword(span: object) -> bool:
    return isinstance(span, Mapping) and "start" in span and is_subword(Fields(span, "a span"))


def _plain_marks(spans: Sequence[Any]) -> list[RawSpan] | None:
    """Convert spans in exactly the documented shape, which is many times quicker."""
    try:
        if spans and type(spans[0]) is dict:
            marks = msgspec.convert(spans, list[RawSpan])
        else:
            marks = [RawSpan(*one) for one in msgspec.convert(spans, list[tuple[int, int, str]])]
    except (msgspec.ValidationError, UnicodeError):
        return None
    return marks if all(math.isfinite(mark.score or 0) for mark in marks) else None


def marks_of(span: object, reading: Reading) -> list[RawSpan]:
    """Parse one span. It gives several if it has several labels, and none if NO_MASK."""
    if type(span) is Span and type(span.start) is type(span.end) is int and type(span.label) is str:
        return [
            RawSpan(span.start, span.end, span.label, as_score(span.score), None, span.entity_id)
        ]
    if isinstance(span, AbsentValue):
        span = span.as_value()
    elif isinstance(span, Span):
        span = {name: getattr(span, name) for name in span.__struct_fields__}
    elif isinstance(span, list | tuple):
        span = _keyed(span)
    fields = Fields(span, "a span")
    kind = _identifier_type(fields.get("identifier_type", "identifier_class"))
    if kind == "NO_MASK" or str(fields.get("protection")).strip().lower() == "keep":
        notice = f"{{}} of the {reading.subject} marked NO_MASK counted as text, not as PII."
        reading.tally(notice, "span")
        return []
    link, score = fields.get("entity_id"), as_score(fields.get(*key_names.SCORE))
    link = None if link is None else as_name(link, '"entity_id"')
    labels, surface = _labels_and_surface(fields, reading)
    if fields.get(*key_names.START, *key_names.END, "span", "offsets") is None:
        if surface is None and "start" not in fields:
            surface = as_text(fields.get("word"), 'a span\'s "word"')
        if surface is not None:
            return [UnplacedValue(0, 0, label, score, surface, link, kind) for label in labels]
    start, end = _offsets(fields)
    if surface is None and isinstance(word := fields.get("word"), str):
        return [RebuiltSpan(start, end, label, score, word, link, kind) for label in labels]
    return [RawSpan(start, end, label, score, surface, link, kind) for label in labels]


def _keyed(span: list[Any] | tuple[Any, ...]) -> dict[str, Any]:
    first = span[0] if span else None
    if isinstance(first, str) and not first.strip(" +-.").isdigit():
        return _keyed_by_label(span)
    if len(span) == 2:
        return {"start": first, "end": span[1], "label": UNTYPED}
    if len(span) not in (3, 4):
        raise MalformedError(f"a span is a list of {len(span)} items", _SHAPES)
    last = "text" if isinstance(span[-1], str) and not _NUMBER.fullmatch(span[-1]) else "score"
    return dict(zip(("start", "end", "label", last), span, strict=False))


def _keyed_by_label(span: Sequence[Any]) -> dict[str, Any]:
    digits = [str(one) for one in span[1:3] if str(one).isdecimal() and len(str(one)) < 19]
    has_offsets = len(digits) == 2 and int(digits[0]) < int(digits[1])
    if len(span) in (2, 3) and not has_offsets:
        return dict(zip(("label", "value", "score"), span, strict=False))
    # Anything else before the offsets may be the value, which must not be printed as a label.
    if len(span) == 3 and LABEL_LIKE.fullmatch(span[0]):
        return dict(zip(("label", "start", "end"), span, strict=True))
    raise MalformedError("the order of a span's items is not known", _SHAPES)


def _offsets(fields: Fields) -> tuple[int, int]:
    pair = fields.get("span", "offsets")
    if pair is not None and fields.get(*key_names.START) is None:
        offsets = [as_offset(one, 'an offset in "span"') for one in as_list(pair, '"span"')]
        if len(offsets) != 2:
            raise MalformedError('"span" does not hold two numbers', "Write [start, end].")
        return offsets[0], offsets[1]
    start = as_offset(fields.need(*key_names.START), 'a span\'s "start"')
    if fields.get(*key_names.END) is None and "length" in fields:
        return start, start + as_offset(fields.need("length"), 'a span\'s "length"')
    return start, as_offset(fields.need(*key_names.END), 'a span\'s "end"')


def _labels_and_surface(fields: Fields, reading: Reading) -> tuple[list[str], str | None]:
    # "entity" is the value where a label stands beside it (Gretel), and otherwise the label.
    label = fields.get(*key_names.LABEL)
    surface = fields.get(*key_names.VALUE, "text", *["entity"] * (label is not None))
    if label is None:
        label = fields.need("label", "entity")
    labels = (
        as_list(label, "labels")
        if hasattr(label, "__len__") and not isinstance(label, str)
        else [label]
    )
    if not len(labels):
        raise MalformedError("a span has an empty list of labels", "Give it a label.")
    if surface is not None and not isinstance(surface, str):
        surface = as_name(surface, 'a span\'s "text"')
    return [_label(one, reading) for one in labels], surface


def _label(given: object, reading: Reading) -> str:
    name = as_name(given, 'a span\'s "label"').strip()
    is_number = not isinstance(given, str) or reading.options.tag_names is not None
    return (
        label_name(int(name), reading) if is_number and name.removeprefix("-").isdecimal() else name
    )


def _identifier_type(given: object) -> Literal["DIRECT", "QUASI", "NO_MASK"] | None:
    if given is None:
        return None
    for kind in ("DIRECT", "QUASI", "NO_MASK"):
        if key_names.folded(given) == kind.lower():
            return kind
    raise MalformedError('"identifier_type" is not known', "Give DIRECT, QUASI or NO_MASK.")
