"""Turning whatever a detector returned into spans that are known to fit their text."""

import math
import operator
import traceback
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from leakbound.core.documents import Span
from leakbound.core.errors import DetectorError, LeakboundError
from leakbound.core.wording import printable

# spaCy's `start` counts tokens and its `label` is a number, so its other names go first.
_START = ("start_char", "start", "start_position", "BeginOffset")
_END = ("end_char", "end", "end_position", "EndOffset")
_LABEL = ("label_", "label", "entity_type", "entity_group", "type", "Type", "tag")
_SCORE = ("score", "confidence", "Score")
_SURFACE = ("text", "entity_value")
_HOLDERS = ("spans", "entities", "Entities")
_SHAPES = "give (start, end, label), or an object with those three names"


def checked_spans(answer: object, text: str) -> list[Span]:
    """The spans of `answer`, sorted. Messages give offsets and types, never values."""
    answer = _unwrapped(answer)
    if isinstance(answer, str | bytes | Mapping) or not isinstance(answer, Iterable):
        kind = "None" if answer is None else f"a {type(answer).__name__}"
        raise DetectorError(f"returned {kind}, not a list of spans")
    checked = (_checked(_fields(item, text), text) for item in answer)
    # A tagger can be set to return what lies outside every entity, and that masks nothing.
    spans = [span for span in checked if span.label != "O"]
    return sorted(spans, key=lambda span: (span.start, span.end, span.label, span.score or 0))


def safe_cause(error: BaseException) -> str:
    """What went wrong and where. Others' messages are left out: they quote the text."""
    if isinstance(error, LeakboundError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    where = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return printable(f"raised {type(error).__name__}{where}")


def _unwrapped(answer: Any) -> object:
    """The spans of a table, or of a record or result that holds them."""
    if isinstance(answer, list | tuple):
        return answer
    if type(answer).__name__ == "DataFrame":
        return answer.to_dicts() if hasattr(answer, "to_dicts") else answer.to_dict("records")
    if hasattr(answer, "ents"):  # a spaCy `Doc`, whose `spans` are something else
        return answer.ents
    held = [spans for name in _HOLDERS if (spans := _first(answer, (name,))) is not None]
    if held and _first(answer, ("error", "errors")):
        raise DetectorError('returned an "error"')
    if len(held) > 1:
        raise DetectorError('returned both "spans" and "entities"; return the one that counts')
    return held[0] if held else answer


def _fields(item: object, text: str) -> tuple[Any, ...]:
    """Start, end, label, score and surface."""
    if isinstance(item, Span):
        return item.start, item.end, item.label, item.score, None
    if isinstance(item, tuple | list) and not hasattr(item, "start"):
        if len(item) not in (3, 4):
            raise DetectorError(f"returned a span of {len(item)} values; {_SHAPES}")
        return (*item, None, None)[:5]
    start, end, label, score, surface = (
        _first(item, names) for names in (_START, _END, _LABEL, _SCORE, _SURFACE)
    )
    if label is None and (entity := _first(item, ("entity",))) is not None:
        if _first(item, ("index",)) is not None:
            raise DetectorError('returned tokens, not spans; set aggregation_strategy="simple"')
        # Some detectors give the value itself under this name, and labels are stored and shown.
        value = text[_offset(start) : _offset(end)]
        label = None if str(entity).casefold().strip() == value.casefold().strip() else entity
    return start, end, label, score, surface


def _first(item: object, names: tuple[str, ...]) -> object:
    for name in names:
        value = item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)
        if value is not None:
            return value
    return None


def _checked(fields: tuple[Any, ...], text: str) -> Span:
    start, end, label, score, surface = fields
    start, end = _offset(start), _offset(end)
    where = f"returned span {start}-{end}"
    units = "offsets count Unicode code points"
    if start >= end:
        raise DetectorError(f"{where}, which is {'empty' if start == end else 'reversed'}")
    if start < 0 or end > len(text):
        raise DetectorError(f"{where}, outside the text ({len(text):,} characters; {units})")
    if isinstance(surface, str) and surface != text[start:end]:
        raise DetectorError(f'{where}, whose "text" is not what stands there ({units})')
    if not isinstance(label, str) or not label.strip() or not _encodable(label):
        raise DetectorError(f"{where} without a label that is a string")
    # Subclasses, such as an enum's members, can neither be stored nor sent between processes.
    return Span(start, end, str.__str__(label), _score(score, where))


def _encodable(label: str) -> bool:
    return label.isascii() or not any("\ud800" <= character <= "\udfff" for character in label)


def _offset(value: Any) -> int:
    if not isinstance(value, bool):
        try:
            return operator.index(value)
        except TypeError:
            pass
    raise DetectorError(f"returned a span without whole-number offsets; {_SHAPES}") from None


def _score(value: Any, where: str) -> float | None:
    if value is None:
        return None
    with suppress(TypeError, ValueError, OverflowError):
        if math.isfinite(value):
            return float(value)
    raise DetectorError(f"{where} with a score that is not a finite number")
