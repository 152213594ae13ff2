"""Drop whatever else in a record repeats its text, such as a span's surface or a list of tokens."""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from leakbound.formats import key_names
from leakbound.formats.parsing.text_fields import Location
from leakbound.labels.taxonomy import concept_of
from leakbound.redacting.masked_values import MaskedValues, is_distinctive, letters_of, words_of
from leakbound.redacting.masks import normalised

_LEAST_QUOTED_WORDS = 5
_TOKENS_LOOKED_AT, _LEAST_LETTERS_IN_THREE_TOKENS = 200, 5
_POSITIONS = ("start", "end", "length", "score")
_SURFACE_KEYS = (*key_names.VALUE, *key_names.TEXT, "word", "token", "name", "entity", "quote")
_DROPPED = object()


class Repeats:
    """Knows one record's texts as they were, and the values that were masked in them."""

    def __init__(self, texts: Sequence[str], values: MaskedValues, chosen: Iterable[Location]):
        self._texts, self._values, self._chosen = texts, values, set(chosen)
        self._holders = {place[:end] for place in self._chosen for end in range(1, len(place))}
        self._judged: dict[str, bool] = {}
        self.dropped: list[Location] = []

    def drop_from(self, record: dict[Any, Any]) -> None:
        self._without(record, ())

    def path_of(self, place: Location) -> str:
        """Name a place for a notice. A key may be a piece of the text, and is then `*`."""
        path = "*" if self._is_data(place[0], ()) else str(place[0])
        for step in place[1:]:
            if isinstance(step, int):
                path += "[*]"
            else:
                is_plain = str(step).isidentifier() and not self._has(step)
                is_safe = _role(step) or (is_plain and not self._is_data(step, place))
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
        leaf = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
        if leaf not in self._judged:
            self._judged[leaf] = self._repeats(leaf)
        is_short_value = leaf in self._values.written and any(map(_holds_values, place))
        return _DROPPED if is_short_value or self._judged[leaf] else value

    def _object_without(self, value: dict[Any, Any], place: Location) -> dict[Any, Any]:
        roles = {key: _role(key) for key in value}
        has_label = "label" in roles.values() and any(map(_holds_values, place))
        has_start = "start" in roles.values()
        # A record, or a segment of a transcript, may have a start too, and other fields beside it.
        is_only_a_span = has_start and bool(place) and place not in self._holders
        for key, role in roles.items():
            item, inner = value[key], (*place, key)
            is_position = role in _POSITIONS and isinstance(item, int | float)
            is_label = role == "label" and isinstance(item, str) and concept_of(item) is not None
            if is_position or is_label or inner in self._chosen:
                continue
            is_named = (has_start or has_label) and key_names.folded(key) in _SURFACE_KEYS
            may_quote = is_named or (is_only_a_span and role not in ("label", "id", *_POSITIONS))
            is_surface = may_quote and self._has(item)
            if inner not in self._holders and (is_surface or self._is_data(key, place)):
                kept = _DROPPED
            else:
                kept = self._without(item, inner)
            if kept is _DROPPED:
                self.dropped.append(inner)
                del value[key]
            else:
                value[key] = kept
        return value

    def _is_data(self, key: object, place: Location) -> bool:
        """Whether a key holds a masked value. A record's own plain keys are its shape."""
        is_shape = _role(key) or (not place and str(key).isidentifier())
        return not is_shape and self._values.stand_in(str(key))

    def _are_tokens(self, items: list[Any]) -> bool:
        """Whether a list spells out the text, in words, parts of words or characters."""
        strings = (item.lstrip("Ġ") for item in items if isinstance(item, str))
        pieces = list(filter(None, map(letters_of, strings)))
        if len(pieces) < 3:
            return len(pieces) == 2 and self._values.have_part("".join(pieces))
        if is_distinctive(spelt := "".join(pieces)) and spelt in self._letters:
            return True
        # A tokeniser adds and replaces some tokens, but most neighbours stay neighbours.
        triples = {
            "".join(pieces[at : at + 3]) for at in range(len(pieces) - 2)[:_TOKENS_LOOKED_AT]
        }
        long = [one for one in triples if len(one.encode()) >= _LEAST_LETTERS_IN_THREE_TOKENS]
        found = sum(one in self._letters for one in long)
        return found > 1 and 3 * found > len(long)

    def _has(self, item: object) -> bool:
        """Whether a string is a piece of the text."""
        if not isinstance(item, str):
            return False
        return item in self._values.written or (
            bool(item.strip()) and normalised(item) in self._whole
        )

    def _repeats(self, leaf: str) -> bool:
        if self._values.stand_in(leaf) or self._values.have_part(leaf):
            return True
        words = words_of(leaf)
        if (count := words.count(" ") - 1) < _LEAST_QUOTED_WORDS:
            # A text of one word, such as "yes", equals an id or a category by chance.
            return leaf in self._texts and (count > 1 or leaf in self._values.written)
        return any(
            words in text or (text in words and is_distinctive(text)) for text in self._worded
        )

    @cached_property
    def _whole(self) -> str:
        return "\n".join(map(normalised, self._texts))

    @cached_property
    def _worded(self) -> list[str]:
        return list(map(words_of, self._texts))

    @cached_property
    def _letters(self) -> str:
        return "".join(self._worded).replace(" ", "")


def _role(key: object) -> str | None:
    return key_names.ROLE_OF.get(key_names.folded(key))


def _holds_values(key: object) -> bool:
    """Whether a key says that personal data is under it, as `entities` and `age` do."""
    if role := _role(key):
        return role in ("spans", "value", "tokens")
    return isinstance(key, str) and concept_of(key) is not None


def _json_in(cell: str) -> Any:
    """A table holds a list or an object as JSON in a cell."""
    try:
        return json.loads(cell) if cell.lstrip().startswith(("[", "{")) else None
    except (ValueError, RecursionError):
        return None
