"""Name the keys of a record that went unread although they seem to hold spans, tags or text."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from leakbound.core.wording import listing, quoted
from leakbound.formats import key_names
from leakbound.formats.parsing.lookalikes import (
    are_bare_spans,
    are_tags,
    free_texts,
    span_shape,
    unpacked,
)
from leakbound.formats.parsing.text_fields import Location
from leakbound.formats.records import MalformedError, RawSpan, Reading, Record

# Formats whose name for the spans is only a habit. The others say which key counts.
_OPEN_FORMATS = ("jsonl", "table", "presidio", "nemotron", "gretel", "by-id")
PREDICTED = re.compile(r"pred|detect|model|output|system|guess|hyp|llm")
_TRUE = re.compile(r"gold|truth|true|expected|reference")
_SURELY_SPANS = re.compile(r"spans$|entities$|^ents$|^pred(s|ictions|icted)?$")
_MAYBE_SPANS = re.compile(r"span|entit|annot|pii|phi|label|result|finding|mask|(^|_)(ner|ents)")
_SEGMENTS = re.compile(r"token|(^|_)(words|sent|sents|sentences|paragraphs|offset_mapping)(_|$)")
_WEAKER_TEXT = ("content", "sentence", "body")
_EXAMINED, _DISTINCT = 1_000, 20


class UnreadKeys:
    """What the records of one input have shown so far."""

    def __init__(self, reading: Reading) -> None:
        self.labels: dict[str, str] = {}  # the keys that hold spans or tags, each with its notice
        self._texts: Counter[str] = Counter()  # by path, how many free texts there were
        self._distinct: dict[str, set[int]] = defaultdict(set)
        self._examined: Counter[str] = Counter()
        self._is_chosen = False  # whether --columns names a key for the labels that the input has
        self.read_texts: list[str] = []  # the fields that were read as the text

    def add(
        self,
        unread: Mapping[str, Any],
        text: str | None,
        reading: Reading,
        skip: Collection[Location] = (),
    ) -> None:
        """Look at the keys that a reader did not use. `skip` holds the parts that it did."""
        for key, value in unread.items():
            is_string = isinstance(value, str)
            if (
                not hasattr(value, "__len__")
                or not len(value)
                or key in self.labels
                or (key,) in skip
            ):
                continue
            if is_string and value[0] not in "[{":  # cheap, so every one is looked at
                if value == text or len(self._distinct.get(key, ())) == _DISTINCT:
                    continue
            elif (seen := self._examined[key]) < _EXAMINED:
                self._examined[key] = seen + 1
            else:
                continue
            value = unpacked(value)
            is_whole = not any(place[0] == key for place in skip)
            if is_whole and (notice := self._label_notice(key, value, text, reading)):
                self.labels[key] = notice
            elif not reading.holds_results:
                for path, found in free_texts(value, (key,), skip):
                    self._add_text(path, found, text)

    def refuse_rivals(
        self,
        unread: Mapping[str, Any],
        key: str,
        record: Record,
        reading: Reading,
        parse: Callable[[Any], list[RawSpan]],
    ) -> None:
        """Refuse a record in which another key could as well be the one that holds its labels."""
        self._is_chosen |= key in reading.renamed
        if reading.role == "corpus" or key in reading.renamed:
            return
        for other, value in unread.items():
            if not _is_rival(name := key_names.folded(other), reading):
                continue
            value = unpacked(value)
            if reading.holds_results and (inner := _spans_key_in(value)):
                if _differ(record, value[inner], parse):
                    cause = f"both {quoted(key)} and {quoted(other)} hold spans, and they differ"
                    raise MalformedError(cause, "Keep only the detector's own in this file.")
                continue
            is_absent = value is None and reading.holds_results
            if (is_absent or value in ([], (), {})) and _SURELY_SPANS.search(name):
                differs = bool(record.spans)
            else:
                differs = span_shape(value, record.text) == "fit" and _differ(record, value, parse)
            if differs:
                ways = " or ".join(reading.with_columns(spans=one) for one in (other, key))
                cause = f"both {quoted(key)} and {quoted(other)} hold spans, and they differ"
                raise MalformedError(cause, f"Say which to read, with {ways}.")

    def refuse_second_text(
        self, unread: Mapping[str, Any], key: str, record: Record, reading: Reading
    ) -> None:
        """Refuse offsets that could as well count in another key with an equally usual name."""
        if key == "text" or not record.spans or record.spans[0].text or reading.holds_results:
            return
        if reading.facts.get("format") not in ("jsonl", "table"):
            return
        peers = key_names.SURE_TEXT if key in key_names.SURE_TEXT else _WEAKER_TEXT
        end = max(span.end for span in record.spans)
        for other, value in unread.items():
            is_text = other.lower() in peers and isinstance(value, str) and len(value) >= end
            if is_text and value != record.text:
                ways = " or ".join(reading.with_columns(text=one) for one in (key, other))
                cause = f"both {quoted(key)} and {quoted(other)} could be the text"
                raise MalformedError(cause, f"Say which the offsets count in, with {ways}.")

    def free_text(self) -> list[str]:
        """Return the paths of the unread free text. One with few values is a category instead."""
        return [
            path
            for path, number in self._texts.items()
            if len(self._distinct[path]) >= min(_DISTINCT, number / 10)
        ]

    def finish(self, reading: Reading) -> None:
        notices = [] if self._is_chosen else list(self.labels.values())
        if (paths := self.free_text()) and not reading.faults:
            notice = f"The {reading.subject} has free text in {_names(paths)} that was not read."
            is_only_text = not self.read_texts and len(paths) == 1 and paths[0].isidentifier()
            every = shlex.quote(",".join([*self.read_texts, *paths]))
            if reading.role == "corpus" and self._can_split(reading) and len(paths) <= _DISTINCT:
                notice += f" To read it too, give --fields {every}."
            elif self._can_split(reading) and is_only_text:
                notice += f" If the spans count in it, give {reading.with_columns(text=paths[0])}."
            elif self._can_split(reading):
                notice += " --fields reads several texts of a record, if each has its own spans."
            notices.append(notice)
        reading.notices += notices

    def _can_split(self, reading: Reading) -> bool:
        return reading.facts.get("format") in (*_OPEN_FORMATS, "fields", "chat")

    def _add_text(self, path: str, found: str, text: str | None) -> None:
        if text is None or found not in text:
            self._texts[path] += 1
            if len(self._distinct[path]) < _DISTINCT:
                self._distinct[path].add(hash(found))

    def _label_notice(self, key: str, value: Any, text: str | None, reading: Reading) -> str | None:
        format, option = reading.facts.get("format"), None
        if are_tags(value):
            kind = "tags"
            option = reading.with_columns(tags=key) if format == "tokens" else None
        elif _SEGMENTS.search(key.lower()):
            return None
        elif (shape := span_shape(value, text)) or are_bare_spans(value, text):
            kind = "spans"
            is_readable = shape == "fit" and format in _OPEN_FORMATS and not reading.texts_only
            option = reading.with_columns(spans=key) if is_readable else None
        else:
            return None
        notice = f"The {reading.subject}'s key {quoted(key)} seems to hold {kind}, and was not read"
        return f"{notice}; {option} reads it." if option else f"{notice}."


def _is_rival(name: str, reading: Reading) -> bool:
    if _SEGMENTS.search(name):
        return False
    if PREDICTED.search(name):
        return reading.role != "gold"
    if name in ("response", "reply"):
        return reading.holds_results
    if reading.facts.get("format") not in _OPEN_FORMATS:
        return False
    if _TRUE.search(name):
        return reading.role != "predictions"
    return name in key_names.SPANS or bool(_MAYBE_SPANS.search(name))


def _spans_key_in(value: object) -> str | None:
    """Return the key under which a saved reply, such as `{"entities": [...]}`, lists its spans."""
    keys = value.items() if isinstance(value, Mapping) else ()
    return next((k for k, one in keys if k in key_names.SPANS and isinstance(one, list)), None)


def _differ(record: Record, value: Any, parse: Callable[[Any], list[RawSpan]]) -> bool:
    try:
        both = record.spans, parse(value)
    except MalformedError:
        return False
    if all(span.end for spans in both for span in spans):
        ours, theirs = ({(s.start, s.end, s.label) for s in spans} for spans in both)
        return ours != theirs
    text = record.text or ""  # one of the two gives values without offsets
    values = [{(s.text or text[s.start : s.end], s.label) for s in spans} for spans in both]
    return values[0] != values[1]


def _names(paths: Sequence[str]) -> str:
    return listing(map(quoted, paths), most=10)


def how_to_read(row: Mapping[Any, Any], reading: Reading) -> str | None:
    """For a record without a known key for its spans, say which key seems to hold them."""
    texts = {key: one for key, one in row.items() if isinstance(one, str)}
    known = [key for key in texts if key_names.ROLE_OF.get(str(key).lower()) == "text"]
    for key, value in row.items():
        value = unpacked(value)
        if (
            _SEGMENTS.search(name := str(key).lower())
            or name in ("meta", "metadata")
            or not isinstance(value, list | tuple | Mapping)
        ):
            continue
        candidates = known[:1] or [one for one in texts if one != key and " " in texts[one]]
        fits = [one for one in candidates if span_shape(value, texts[one]) == "fit"]
        if len(fits) == 1 and not known:
            option = reading.with_columns(text=fits[0], spans=key)
        elif fits or (not known and span_shape(value, None) == "fit"):
            option = reading.with_columns(spans=key)
        else:
            continue
        return f"{quoted(key)} seems to hold them: give {option}."
    return None
