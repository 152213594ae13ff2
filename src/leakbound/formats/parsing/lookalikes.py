"""Tell by its shape whether a value holds spans, tags or free text, whatever its key is called."""

import math
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, Literal

from leakbound.formats import key_names
from leakbound.formats.parsing.python_literals import parsed
from leakbound.formats.parsing.text_fields import Location, path_of
from leakbound.formats.records import MalformedError

# "fit": the usual span parser would read them and they suit the text. "other": they would not.
SpanShape = Literal["fit", "other"] | None

_ITEMS, _DEPTH, _LONG_TEXT = 20, 6, 200
_TAG = re.compile(r"[BIESLUM]-\w.*")
_HAN_OR_KANA = re.compile("[\u3040-\u30ff\u4e00-\u9fff\u0e00-\u0e7f]")
_NAME = re.compile(r"[^\W\d]\w{0,59}(?:-\w+)*")
_TEXT_NAME = re.compile(
    r"(?:^|_)(?:subject|title|comment|note|message|description|summary|text|content|body"
    r"|instruction|input|output|prompt|question|answer|response)s?$"
)
# Copies of the text with its values taken out, and the fields that describe a record.
_NOT_FREE_TEXT = re.compile(
    r"mask|redact|tagged|templat|target_text|(?:^|_)(?:date|time|timestamp|at|url|id|sha256)$"
)


def unpacked(value: Any) -> Any:
    """Return the list or object that a table's cell holds as a string or an array."""
    if isinstance(value, str) and value[:1] in ("[", "{") and value[-1] in ("]", "}"):
        try:
            return parsed(value, "a cell")
        except MalformedError:
            return value
    return value.tolist() if getattr(value, "ndim", 0) else value


def span_shape(value: Any, text: str | None, depth: int = 0) -> SpanShape:
    """Judge an `unpacked` value by its first few items."""
    if isinstance(value, Mapping):
        lists = [one for one in islice(value.values(), _ITEMS) if isinstance(one, list | tuple)]
        if lists and len(lists) == min(len(value), _ITEMS):
            if _item_shape({key: one[0] for key, one in value.items() if one}, text) == "fit":
                return "fit"  # a list for each of start, end and label
            values = [one for some in lists for one in some[:_ITEMS]]
            if values and all(_stands_in(one, text) for one in values):
                return "fit"  # values by label
            if values and all(map(_is_range, values)):
                return "other"
        inner = list(islice(value.values(), _ITEMS))
    elif isinstance(value, list | tuple):
        inner = list(value[:_ITEMS])
        shapes = {_item_shape(one, text) for one in inner}
        if shapes - {None}:
            return "fit" if shapes == {"fit"} else "other"
    else:
        return None
    return (
        "other" if depth < _DEPTH and any(span_shape(v, text, depth + 1) for v in inner) else None
    )


def _item_shape(item: Any, text: str | None) -> SpanShape:
    if isinstance(item, list | tuple):
        if len(item) == 2 and isinstance(item[0], str) and item[0].isupper():
            return "fit" if _stands_in(item[1], text) else None
        if len(item) not in (3, 4) or not isinstance(item[2], str):
            return None
        item = dict(zip(("start", "end", "label"), item, strict=False))
    if not isinstance(item, Mapping):
        return None
    roles = {
        key_names.ROLE_OF.get(str(key).lower(), str(key).lower()): v for key, v in item.items()
    }
    surface = roles.get("value", roles.get("text", roles.get("entity")))
    if roles.keys().isdisjoint(("label", "entity")):
        return (
            "other"
            if _is_range((roles.get("start"), roles.get("end"))) and "name" in roles
            else None
        )
    if "start" not in roles:
        is_nested = any(
            isinstance(one, Mapping) and "start" in one
            for value in roles.values()
            for one in (value[:1] if isinstance(value, list) else [value])
        )
        return "other" if is_nested else "fit" if _stands_in(surface, text) else None
    start, end = roles["start"], roles.get("end", roles.get("length"))
    if type(start) is not int or type(end) is not int:
        return None
    end += start if "end" not in roles else 0
    if text is None or surface is not None:
        return "fit"  # a surface will be checked
    is_inside = 0 <= start < end <= len(text)
    return (
        "fit" if is_inside and not (_cuts_word(text, start) or _cuts_word(text, end)) else "other"
    )


def are_bare_spans(value: Any, text: str | None, depth: int = 0) -> bool:
    """Whether a value lists ranges, or pieces of the text, without labels."""
    if isinstance(value, Mapping) and _is_range((value.get("start"), value.get("end"))):
        return text is not None and value["end"] <= len(text)
    if text is None or depth > _DEPTH or not isinstance(value, Mapping | list | tuple):
        return False
    items = list(islice(value.values() if isinstance(value, Mapping) else value, _ITEMS))
    if items and not depth and not isinstance(value, Mapping):
        if all(_stands_in(one, text) for one in items):  # all the words of a text are its tokens
            return sum(len(str(one)) for one in value) < 0.6 * len(text)
        if all(_is_range(one) and one[1] <= len(text) for one in items):
            return True
    return any(are_bare_spans(one, text, depth + 1) for one in items)


def _is_range(pair: Any) -> bool:
    is_pair = isinstance(pair, list | tuple) and len(pair) == 2
    return is_pair and type(pair[0]) is type(pair[1]) is int and 0 <= pair[0] <= pair[1]


def _stands_in(value: object, text: str | None) -> bool:
    return (
        isinstance(value, str) and text is not None and 1 < len(value) < len(text) and value in text
    )


def _cuts_word(text: str, at: int) -> bool:
    pair = text[at - 1 : at + 1] if at else ""
    return len(pair) == 2 and pair.isascii() and pair.isalnum()


def is_plain(key: str, value: object) -> bool:
    """Whether a value plainly holds neither labels nor free text. Most meta is let off by this."""
    if type(value) is not str:
        return value is not None and not hasattr(value, "__len__")
    is_short = value.isascii() and value.count(" ") + 1 + ("@" in value) < min(
        _fewest_words(key), 4
    )
    return is_short and value[:1] not in "[{" and value[1:2] not in ("-", " ")


def are_tags(value: Any) -> bool:
    """Whether an `unpacked` value is a tag for each token, of which at least one is not O."""
    tags = value.split() if isinstance(value, str) and value[1:2] in (" ", "-") else value
    if not isinstance(tags, list | tuple) or not all(isinstance(tag, str) for tag in tags):
        return False
    entities = set(tags) - {"O"}
    return len(tags) > 1 and bool(entities) and all(map(_TAG.fullmatch, entities))


def free_texts(
    value: Any, location: Location = (), skip: Container[Location] = ()
) -> Iterator[tuple[str, str]]:
    """Yield the path and text of each string in a record that reads like something written.

    The paths suit `--fields`. Keys that are no plain names may be personal data, and become `*`.
    """
    if location in skip or len(location) > _DEPTH:
        return
    value = unpacked(value)
    if isinstance(value, str):
        if _is_free_text(value, location):
            yield _general_path(location), value
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from free_texts(item, (*location, key), skip)
    elif isinstance(value, list | tuple) and not _are_tokens(value):
        for at, item in enumerate(value):
            yield from free_texts(item, (*location, at), skip)


def _are_tokens(items: Sequence[Any]) -> bool:
    """A long list of words or numbers is not worth a look at each."""
    is_flat = len(items) > _ITEMS and not isinstance(items[0], Mapping | list | tuple)
    return is_flat and not any(" " in str(one) or len(str(one)) > _ITEMS for one in items[:_ITEMS])


def _is_free_text(text: str, location: Location) -> bool:
    words = text.count(" ", 0, _LONG_TEXT) + 1
    if not text.isascii():
        words += len(_HAN_OR_KANA.findall(text, 0, _LONG_TEXT)) // 3
    if words < 2:
        return False
    key = next((one for one in location[::-1] if not isinstance(one, int)), "")
    return words + ("@" in text) >= _fewest_words(key)


@lru_cache(maxsize=1024)
def _fewest_words(key: object) -> float:
    name = key_names.folded(key)
    return math.inf if _NOT_FREE_TEXT.search(name) else 2 if _TEXT_NAME.search(name) else 4


def _general_path(location: Location) -> str:
    path = path_of(location[:1])
    for step in location[1:]:
        path += (
            "[*]" if isinstance(step, int) else f".{step}" if _NAME.fullmatch(str(step)) else ".*"
        )
    return path
