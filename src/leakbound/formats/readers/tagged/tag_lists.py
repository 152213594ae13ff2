"""Read lists of tags that have no tokens, as seqeval takes them, and lists of (token, tag)."""

from collections import Counter
from collections.abc import Iterator, Sequence
from string import ascii_lowercase
from typing import Any

from leakbound.formats.parsing.json_values import unopened_values
from leakbound.formats.parsing.rows import is_tabular, samples
from leakbound.formats.readers.tagged.listed_tokens import listed
from leakbound.formats.readers.tagged.tag_sets import holds_tags
from leakbound.formats.records import Reading


def are_tags(values: Sequence[Any]) -> bool:
    return all(isinstance(one, str) for one in values) and holds_tags(Counter(values))


def are_bare(reading: Reading) -> bool:
    """Whether the input is sentences as lists, with no record around them."""
    found = [] if is_tabular(reading) else samples(reading)
    if are_tags(found):
        return True
    items = [item for one in found if not isinstance(one, str) for item in listed(one)]
    if reading.options.tag_names is not None and items and all(map(_is_number, items)):
        return True
    return are_tags([item[-1] if _is_pair(item) else item for item in items])


def rows_in(reading: Reading) -> Iterator[tuple[int, Any]]:
    """Yield each sentence as a record. In memory, its line is its place counted from 1."""
    for line, value in unopened_values(reading):
        items = listed(value)
        is_one_sentence = all(isinstance(one, str) or _is_number(one) for one in items)
        for at, sentence in enumerate([value] if is_one_sentence else items):
            tags = listed(sentence)
            row = {"tags": sentence}
            if tags and all(map(_is_pair, tags)):
                row = {"tokens": [one[0] for one in tags], "tags": [one[-1] for one in tags]}
            yield line + at if reading.source.values is not None else line, row


def stand_ins(sentence: int, tokens: int) -> list[str]:
    """Make up tokens for a list of tags.

    They are equally long, so that shares of characters are shares of tokens. They differ from
    one sentence to the next, so that sentences are not taken for copies of each other.
    """
    return ["".join(ascii_lowercase[sentence // 26**at % 26] for at in range(5))] * tokens


def _is_pair(item: Any) -> bool:
    """A token and its tag, perhaps with a part of speech between them, as NLTK gives them."""
    is_short = isinstance(item, list | tuple) and len(item) in (2, 3)
    return is_short and all(isinstance(one, str) for one in item)


def _is_number(item: object) -> bool:
    return type(item) is int
