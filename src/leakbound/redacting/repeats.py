"""Drop whatever else in a record repeats its text, such as a span's surface or a list of tokens."""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import regex

from leakbound.formats import key_names
from leakbound.formats.parsing.text_fields import Location
from leakbound.labels.taxonomy import concept_of
from leakbound.redacting.masks import normalised

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_NOT_DIGITS = regex.compile(r"\D+")
# Shorter values, such as an age or a year, turn up in other fields by chance.
_LEAST_DIGITS, _LEAST_LETTERS, _LEAST_QUOTED_WORDS = 5, 3, 5
_LEAST_TOKENS = 3
_POSITIONS = ("start", "end", "length", "score")
_DROPPED = object()


class Repeats:
    """Knows one record's texts as they were, and the values that were masked in them."""

    def __init__(
        self, texts: Sequence[str], values: Iterable[str], chosen: Iterable[Location]
    ) -> None:
        self._texts, self._values, self._chosen = texts, set(values), set(chosen)
        self._holders = {place[:end] for place in self._chosen for end in range(1, len(place))}
        self.dropped: list[Location] = []

    def drop_from(self, record: dict[Any, Any]) -> None:
        self._without(record, ())

    def path_of(self, place: Location) -> str:
        """Name a place for a notice. A nested key may be a piece of the text, and is then `*`."""
        path = str(place[0])
        for step in place[1:]:
            if isinstance(step, int):
                path += "[*]"
            else:
                is_known = key_names.folded(step) in key_names.ROLE_OF
                is_safe = is_known or (str(step).isidentifier() and not self._has(step))
                path += f".{step}" if is_safe else ".*"
        return path

    def _without(self, value: Any, place: Location) -> Any:
        """Return the value with its repeats removed, in place, or `_DROPPED`."""
        if place in self._chosen:
            return value
        if isinstance(value, dict):
            return self._object_without(value, place)
        if isinstance(value, list):
            if place not in self._holders and self._are_tokens(value):
                return _DROPPED
            kept = [self._without(item, (*place, at)) for at, item in enumerate(value)]
            self.dropped += [(*place, at) for at, item in enumerate(kept) if item is _DROPPED]
            return [None if item is _DROPPED else item for item in kept]
        if isinstance(value, str) and (inner := _json_in(value)) is not None:
            before = len(self.dropped)
            if (kept := self._without(inner, place)) is _DROPPED:
                return _DROPPED
            return value if len(self.dropped) == before else json.dumps(kept, ensure_ascii=False)
        if value is None or isinstance(value, bool) or place in self._holders:
            return value
        return _DROPPED if self._repeats(str(value)) else value

    def _object_without(self, value: dict[Any, Any], place: Location) -> dict[Any, Any]:
        roles = {key: key_names.ROLE_OF.get(key_names.folded(key)) for key in value}
        is_span = "start" in roles.values()
        for key, role in roles.items():
            item, inner = value[key], (*place, key)
            is_position = role in _POSITIONS and isinstance(item, int | float)
            is_label = role == "label" and isinstance(item, str) and concept_of(item) is not None
            if is_position or is_label or inner in self._chosen:
                continue
            is_surface = is_span and role not in ("label", "id", *_POSITIONS) and self._has(item)
            # A table's columns and a record's own keys are its shape; deeper keys may be data.
            names_value = bool(place) and not role and self._holds_value(_words(str(key)))
            if inner not in self._holders and (is_surface or names_value):
                kept = _DROPPED
            else:
                kept = self._without(item, inner)
            if kept is _DROPPED:
                self.dropped.append(inner)
                del value[key]
            else:
                value[key] = kept
        return value

    def _are_tokens(self, items: list[Any]) -> bool:
        """Whether a list spells out the text, in words, parts of words or characters."""
        pieces = [_letters(item.lstrip("Ġ")) for item in items if isinstance(item, str)]
        if len(pieces) < _LEAST_TOKENS:
            return False
        letters, spelt = "".join(self._worded).replace(" ", ""), "".join(pieces)
        longer = {piece for piece in pieces if len(piece) > 1}  # a letter is in any text
        found = sum(piece in letters for piece in longer)
        is_mostly_text = found >= _LEAST_TOKENS and 2 * found > len(longer)
        return is_mostly_text or (_is_distinctive(spelt) and spelt in letters)

    def _has(self, item: object) -> bool:
        """Whether a string is a piece of the text."""
        piece = normalised(item) if isinstance(item, str) else ""
        return bool(piece) and piece in self._whole

    def _repeats(self, leaf: str) -> bool:
        words = _words(leaf)
        if self._holds_value(words) or _NOT_DIGITS.sub("", leaf) in self._numbers:
            return True
        if _is_distinctive(words) and any(words in value for value in self._masked):
            return True  # a part of a value, such as the surname
        if words.count(" ") <= _LEAST_QUOTED_WORDS:
            return bool(words.strip()) and any(leaf == text for text in self._texts)
        return any(
            words in text or (text in words and _is_distinctive(text)) for text in self._worded
        )

    def _holds_value(self, words: str) -> bool:
        return any(value in words for value in self._masked)

    @cached_property
    def _masked(self) -> list[str]:
        return [words for words in map(_words, self._values) if _is_distinctive(words)]

    @cached_property
    def _numbers(self) -> set[str]:
        """A phone or a card is the same number however it is spaced."""
        digits = (_NOT_DIGITS.sub("", value) for value in self._values)
        return {number for number in digits if len(number) >= _LEAST_DIGITS}

    @cached_property
    def _whole(self) -> str:
        return "\n".join(map(normalised, self._texts))

    @cached_property
    def _worded(self) -> list[str]:
        return list(map(_words, self._texts))


def _words(text: str) -> str:
    """Return the words with a space on both sides of each, so that `in` compares whole words."""
    return f" {' '.join(_WORD.findall(normalised(text)))} "


def _letters(text: str) -> str:
    return _words(text).replace(" ", "")


def _is_distinctive(words: str) -> bool:
    joined = words.replace(" ", "")
    if joined.isdigit():
        return len(joined) >= _LEAST_DIGITS
    return len(joined) >= (_LEAST_LETTERS if joined.isascii() else 2)


def _json_in(cell: str) -> Any:
    """A table holds a list or an object as JSON in a cell."""
    try:
        return json.loads(cell) if cell.lstrip().startswith(("[", "{")) else None
    except (ValueError, RecursionError):
        return None
