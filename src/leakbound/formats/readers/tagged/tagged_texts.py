"""Find the tokens of a record that has only a text and a tag for each of its words."""

import re
from collections import Counter
from typing import Any

from leakbound.formats import key_names
from leakbound.formats.parsing.fields import Fields
from leakbound.formats.readers.tagged.listed_tokens import TOKENS, listed
from leakbound.formats.readers.tagged.tag_sets import holds_tags, labels_in
from leakbound.formats.records import MalformedError

_BETWEEN_TAGS = re.compile(r"[\s,]+")
_BEGINS_WITH_TAG = re.compile(r"\s*(?:O(?:$|[\s,])|[BIESLUM]-)")


def is_tagged_text(fields: Fields) -> bool:
    """Whether the record's only labels are tags, one for each word or character of its text."""
    if fields.get(*TOKENS) is not None or fields.key(*key_names.SPANS, *key_names.START) in fields:
        return False
    return any(
        len(tags) > 1 and labels_in(tags) and len(_tokens(fields, len(tags))) == len(tags)
        for tags in _tags(fields).values()
    )


def with_tokens(fields: Fields) -> Fields:
    """The same record with a list of tokens, and with its tags as lists."""
    tags = _tags(fields)
    wanted = len(next(iter(tags.values()), ()))
    tokens = _tokens(fields, wanted)
    if tags and len(tokens) != wanted:
        cause = f"the text has {len(tokens):,} words and {wanted:,} tags"
        raise MalformedError(cause, 'Give each word one tag, or list the "tokens".')
    key = fields.key(*key_names.TEXT)
    replaced = (*tags, key) if listed(fields.get(key)) else tags
    return Fields({**fields.others(*replaced), **tags, "tokens": tokens}, fields.what)


def _tokens(fields: Fields, wanted: int) -> list[Any]:
    text = fields.get(*key_names.TEXT)
    if (tokens := listed(text)) or not isinstance(text, str):
        return list(tokens)
    words = text.split()
    is_by_character = len(words) != wanted == len(text) and not text.isascii()
    return list(text) if is_by_character else words


def _tags(fields: Fields) -> dict[str, list[str]]:
    found = {}
    for key in (one for one in fields.keys() if one not in key_names.TEXT):  # noqa: SIM118
        value = fields.get(key)
        is_joined = isinstance(value, str) and _BEGINS_WITH_TAG.match(value)
        tags = _BETWEEN_TAGS.split(value.strip()) if is_joined else list(listed(value))
        if all(isinstance(one, str) for one in tags) and holds_tags(Counter(tags)):
            found[key] = tags
    return found
