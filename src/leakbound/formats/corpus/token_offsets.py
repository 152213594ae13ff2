"""Recognise offsets that count tokens, in records that have a text but no list of tokens."""

import math
import re
from collections.abc import Iterable

from leakbound.core.arrays import Ints
from leakbound.formats.parsing.value_search import is_inside_word

_TOKEN = re.compile(r"\w+|[^\w\s]")  # as many tokens as a word tokenizer is likely to make
_FEWEST_PLACES, _BY_CHANCE = 4, 1e-3
_USUAL_TOKENS = 3  # most values have no more than this


def seem_to_count_tokens(documents: Iterable[tuple[str, Ints]]) -> bool:
    """Judge texts with their (start, end) rows.

    Read as characters, such spans are short pieces of words that crowd into the start of each
    text, and never pass its number of tokens.
    """
    chances: dict[tuple[int, int], float] = {}
    spans = at_edges = short = 0
    for text, rows in documents:
        tokens = sum(1 for _ in _TOKEN.finditer(text))
        for start, end in rows.tolist():
            if not 0 <= start < end <= tokens:
                return False
            chances[start, end] = tokens / len(text)
            spans += 1
            at_edges += is_at_edges(text, start, end)
            short += end - start <= _USUAL_TOKENS
    is_crowded = len(chances) >= _FEWEST_PLACES and math.prod(chances.values()) < _BY_CHANCE
    return is_crowded and 2 * at_edges < spans < 2 * short


def is_at_edges(text: str, start: int, end: int) -> bool:
    cuts = is_inside_word(text, start) or is_inside_word(text, end)
    return not cuts and not text[start].isspace() and not text[end - 1].isspace()
