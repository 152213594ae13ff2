"""Work out which ranges of a text a black-box redactor removed, from its output alone.

The words are aligned first. The unaligned words of the output are then searched for remains of
the original: parts of words, and words that moved. When in doubt, text that may have survived is
not reported as removed.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import filterfalse, groupby, pairwise
from typing import NamedTuple

from leakbound.scoring.redaction.alignment import Pair, align
from leakbound.scoring.redaction.words import (
    Tokens,
    Word,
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

    before: list[Word]
    after: list[Word]


def removed_ranges(original: str, redacted: str) -> list[tuple[int, int]]:
    """Return the sorted, disjoint ranges of `original` that left no trace in `redacted`.

    White space counts as removed only between two removed characters.
    """
    if original == redacted:
        return []
    redacted = without_boilerplate(without_placeholders(redacted, original), original)
    left, right = tokens(original), tokens(redacted)
    alignment = align(left.keys, right.keys)
    gaps = _gaps(left, right, alignment.path)
    changes = {
        number: _Change(left.words(before), words)
        for number, (before, after) in gaps.items()
        if (words := right.words(after))
    }
    survivors: list[Word] = []
    if not {word.key for one in changes.values() for word in one.after}.isdisjoint(left.keys):
        for number in gaps.keys() - changes.keys():
            changes[number] = _Change(left.words(gaps[number][0]), [])
        survivors += _moved_words(changes)
    kept = bytearray(len(original))
    for change in changes.values():
        if change.before and change.after:
            survivors += _joined_words(change)
            for offset in _surviving_offsets(change, original, redacted):
                kept[offset] = 1
    for word in survivors:
        kept[word.start : word.end] = b"\1" * (word.end - word.start)
    return _ranges_not_kept(left, alignment.possible, kept)


def _ranges_not_kept(left: Tokens, aligned: set[int], kept: bytearray) -> list[tuple[int, int]]:
    """Return the runs of tokens that are not aligned, less the characters that are `kept`."""
    gone = list(filterfalse(aligned.__contains__, range(len(left.keys))))
    firsts = [i for i in gone if i - 1 in aligned or not i]
    lasts = [i for i in gone if i + 1 in aligned or i + 1 == len(left.keys)]
    ranges: list[tuple[int, int]] = []
    for first, last in zip(firsts, lasts, strict=True):
        start, end = left.starts[first], left.ends[last]
        if kept.find(1, start, end) < 0:
            ranges.append((start, end))
            continue
        offsets = (at for i in range(first, last + 1) for at in range(left.starts[i], left.ends[i]))
        for is_kept, group in groupby(offsets, kept.__getitem__):
            if not is_kept:
                run = list(group)
                ranges.append((run[0], run[-1] + 1))
    return ranges


def _gaps(left: Tokens, right: Tokens, path: list[Pair]) -> dict[int, tuple[range, range]]:
    """Return the tokens of both sides between aligned words, by the number of words before.

    Return none if every word of the output is aligned, since no remains can then be found.
    """
    is_word = left.is_word
    aligned = [pair for pair in path if is_word[pair[0]]]
    if len(aligned) == right.is_word.count(True):
        return {}
    words = [(-1, -1), *aligned, (len(left.keys), len(right.keys))]
    return {
        number: (range(i + 1, next_i), range(j + 1, next_j))
        for number, ((i, j), (next_i, next_j)) in enumerate(pairwise(words))
        if next_i - i > 1 or next_j - j > 1
    }


def _moved_words(changes: dict[int, _Change]) -> Iterator[Word]:
    """Yield the original words that are gone from their place but reappear elsewhere."""
    places = defaultdict(set)
    pairs: set[tuple[str, str]] = set()
    for number, change in changes.items():
        for word in change.after:
            places[word.key].add(number)
        pairs.update(_bigrams(change.after))
    for number, change in changes.items():
        for word in change.before:
            if (found := places.get(word.key)) and (
                len(word.key) >= _MIN_SHARED_LENGTH
                or not found.isdisjoint(range(number - _NEARBY_WORDS, number + _NEARBY_WORDS + 1))
            ):
                yield word
        for at, pair in enumerate(_bigrams(change.before)):
            if pair in pairs and not "".join(pair).isdigit():
                yield from change.before[at : at + 2]


def _bigrams(words: list[Word]) -> Iterator[tuple[str, str]]:
    return ((a.key, b.key) for a, b in pairwise(words))


def _surviving_offsets(change: _Change, original: str, redacted: str) -> Iterator[int]:
    """Yield the offsets of characters that may survive in cut, joined or masked words."""
    old_letters = list(letters(original, change.before))
    old = "".join(letter for _, letter in old_letters)
    new = "".join(word.key for word in change.after)
    fragments = {*_substrings(new), *_unmasked_parts(change.after, redacted)}
    runs = {run for word in change.after for run in _substrings(word.key)}
    places = _places(fragments | runs, old)
    if places.keys() >= runs:
        # Nothing was put in, so even the shortest word is a part of what was there.
        fragments.update(word.key for word in change.after)
    for fragment in fragments:
        for at in places.get(fragment, ()):
            yield from (offset for offset, _ in old_letters[at : at + len(fragment)])
    head, tail = _prefix_length(old, new), _prefix_length(old[::-1], new[::-1])
    if head + tail >= len(new):
        yield from (offset for offset, _ in old_letters[:head] + old_letters[len(old) - tail :])


def _places(fragments: set[str], text: str) -> dict[str, list[int]]:
    """Find where the text has each of the fragments that are at most `_MIN_SHARED_LENGTH` long."""
    places = defaultdict(list)
    for size in set(map(len, fragments)).intersection(range(1, _MIN_SHARED_LENGTH + 1)):
        for at in range(len(text) - size + 1):
            if text[at : at + size] in fragments:
                places[text[at : at + size]].append(at)
    return places


def _prefix_length(one: str, other: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _substrings(text: str) -> Iterator[str]:
    """Yield every substring of `_MIN_SHARED_LENGTH`, or the whole of a shorter text."""
    last = max(0, len(text) - _MIN_SHARED_LENGTH)
    return (text[at : at + _MIN_SHARED_LENGTH] for at in range(last + 1))


def _unmasked_parts(words: list[Word], redacted: str) -> Iterator[str]:
    """Yield what is left next to mask characters: "J" in "J***", "34" in "XXXX34"."""
    for word in words:
        adjacent = redacted[word.start - 1 : word.start] + redacted[word.end : word.end + 1]
        parts = _LETTER_MASK.split(word.key)
        if len(parts) > 1 or not _MASKS.isdisjoint(adjacent):
            yield from parts


def _joined_words(change: _Change) -> Iterator[Word]:
    """Yield short words joined to a replacement: "Li" in "LiPERSON", "77" in "PERSON77"."""
    runs = {run for word in change.after for run in _DIGITS_OR_LETTERS.findall(word.key)}
    yield from (word for word in change.before if word.key in runs)
    first, last = change.before[0], change.before[-1]
    if len(first.key) > 1 and first.key.isalpha() and change.after[0].key.startswith(first.key):
        yield first
    if len(last.key) > 1 and last.key.isalpha() and change.after[-1].key.endswith(last.key):
        yield last
