"""Work out which ranges of a text a black-box redactor removed, from its output alone.

The words are aligned first. The unaligned words of the output are then searched for remains of
the original: parts of words, and words that moved. When in doubt, text that may have survived is
not reported as removed.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from leakbound.scoring.redaction.alignment import Pair, align
from leakbound.scoring.redaction.words import (
    Token,
    letters,
    tokens,
    without_boilerplate,
    without_placeholders,
)

# A replacement can share fewer letters with the value by chance, like the "son" of two surnames.
_MIN_SHARED_LENGTH = 4
# A word shorter than that counts as moved only if it reappears within this many words.
_NEARBY_WORDS = 4
_MASKS = frozenset("*#•●○◯■□█×＊＃_…[]<>{}")
_LETTER_MASK = re.compile("xx+")
_DIGITS_OR_LETTERS = re.compile(r"\d+|\D+")


class _Change(NamedTuple):
    """The unaligned words of the original and of the output, between two aligned words."""

    before: list[Token]
    after: list[Token]


def removed_ranges(original: str, redacted: str) -> list[tuple[int, int]]:
    """Return the sorted, disjoint ranges of `original` that left no trace in `redacted`.

    White space counts as removed only between two removed characters.
    """
    if original == redacted:
        return []
    redacted = without_boilerplate(without_placeholders(redacted, original), original)
    left, right = tokens(original), tokens(redacted)
    alignment = align([token.key for token in left], [token.key for token in right])
    changes = list(_changes(left, right, alignment.path))
    kept = bytearray(len(original))
    survivors = [*(left[i] for i in alignment.possible), *_moved_words(changes)]
    for change in changes:
        if change.before and change.after:
            survivors += _joined_words(change)
            for offset in _surviving_offsets(change, original, redacted):
                kept[offset] = 1
    for token in survivors:
        kept[token.start : token.end] = b"\1" * (token.end - token.start)
    return _ranges_not_kept(left, kept)


def _ranges_not_kept(left: list[Token], kept: bytearray) -> list[tuple[int, int]]:
    ranges: list[tuple[int, int]] = []
    open_range = False
    for token in left:
        if kept.find(0, token.start, token.end) < 0:
            open_range = False
            continue
        for offset in range(token.start, token.end):
            if not kept[offset]:
                start = ranges.pop()[0] if open_range else offset
                ranges.append((start, offset + 1))
            open_range = not kept[offset]
    return ranges


def _changes(left: list[Token], right: list[Token], path: list[Pair]) -> Iterator[_Change]:
    i = j = 0
    for next_i, next_j in (*(p for p in path if left[p[0]].is_word), (len(left), len(right))):
        yield _Change(
            [token for token in left[i:next_i] if token.is_word],
            [token for token in right[j:next_j] if token.is_word],
        )
        i, j = next_i + 1, next_j + 1


def _moved_words(changes: list[_Change]) -> Iterator[Token]:
    """Yield the original words that are gone from their place but reappear elsewhere."""
    places = defaultdict(set)
    pairs: set[tuple[str, str]] = set()
    for number, change in enumerate(changes):
        for word in change.after:
            places[word.key].add(number)
        pairs.update(_bigrams(change.after))
    for number, change in enumerate(changes):
        for word in change.before:
            if (found := places.get(word.key)) and (
                len(word.key) >= _MIN_SHARED_LENGTH
                or not found.isdisjoint(range(number - _NEARBY_WORDS, number + _NEARBY_WORDS + 1))
            ):
                yield word
        for at, pair in enumerate(_bigrams(change.before)):
            if pair in pairs and not "".join(pair).isdigit():
                yield from change.before[at : at + 2]


def _bigrams(words: list[Token]) -> Iterator[tuple[str, str]]:
    return ((a.key, b.key) for a, b in pairwise(words))


def _surviving_offsets(change: _Change, original: str, redacted: str) -> Iterator[int]:
    """Yield the offsets of characters that may survive in cut, joined or masked words."""
    old_letters = list(letters(original, change.before))
    old = "".join(letter for _, letter in old_letters)
    new = "".join(word.key for word in change.after)
    places = defaultdict(list)
    for size in range(1, _MIN_SHARED_LENGTH + 1):
        for at in range(len(old) - size + 1):
            places[old[at : at + size]].append(at)
    fragments = {*_substrings(new), *_unmasked_parts(change.after, redacted)}
    if all(run in places for word in change.after for run in _substrings(word.key)):
        # Nothing was put in, so even the shortest word is a part of what was there.
        fragments.update(word.key for word in change.after)
    for fragment in fragments:
        for at in places.get(fragment, ()):
            yield from (offset for offset, _ in old_letters[at : at + len(fragment)])
    head, tail = _prefix_length(old, new), _prefix_length(old[::-1], new[::-1])
    if head + tail >= len(new):
        yield from (offset for offset, _ in old_letters[:head] + old_letters[len(old) - tail :])


def _prefix_length(one: str, other: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _substrings(text: str) -> Iterator[str]:
    """Yield every substring of `_MIN_SHARED_LENGTH`, or the whole of a shorter text."""
    last = max(0, len(text) - _MIN_SHARED_LENGTH)
    return (text[at : at + _MIN_SHARED_LENGTH] for at in range(last + 1))


def _unmasked_parts(words: list[Token], redacted: str) -> Iterator[str]:
    """Yield what is left next to mask characters: "J" in "J***", "34" in "XXXX34"."""
    for word in words:
        adjacent = redacted[word.start - 1 : word.start] + redacted[word.end : word.end + 1]
        parts = _LETTER_MASK.split(word.key)
        if len(parts) > 1 or not _MASKS.isdisjoint(adjacent):
            yield from parts


def _joined_words(change: _Change) -> Iterator[Token]:
    """Yield short words joined to a replacement: "Li" in "LiPERSON", "77" in "PERSON77"."""
    runs = {run for word in change.after for run in _DIGITS_OR_LETTERS.findall(word.key)}
    yield from (word for word in change.before if word.key in runs)
    first, last = change.before[0], change.before[-1]
    if len(first.key) > 1 and first.key.isalpha() and change.after[0].key.startswith(first.key):
        yield first
    if len(last.key) > 1 and last.key.isalpha() and change.after[-1].key.endswith(last.key):
        yield last
