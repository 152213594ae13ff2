"""Finding every labelled value wherever else it stands, all values in one sweep."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from leakbound.analysis.shared.text_hashes import Hashes, Letters, letters_of
from leakbound.core.arrays import Flags, Ints, order_by
from leakbound.core.corpus import Corpus, Spans

_LONGEST = 64
_FEWEST_LETTERS, _FEWEST_DENSE, _FEWEST_DIGITS = 3, 2, 5
# A short value that is mostly bare is an ordinary word, such as May.
_SHORT, _BARE_FOR_EACH_LABELLED, _BARE_ANYWAY = 8, 3, 2
_STEP = np.uint64(0x9E3779B97F4A7C15)
_MOST_BITS = 27


class _Values(NamedTuple):
    hashes: Hashes  # distinct, in order
    label: Ints  # of its first span
    allowed: Ints  # how often it may be bare and still be suspect


class _Sieve:
    """Says quickly which hashes are surely not in a set."""

    def __init__(self, expected: int) -> None:
        bits = min(max(8 * expected, 1024).bit_length(), _MOST_BITS)
        self._table, self._shift = np.zeros(1 << bits, bool), np.uint64(64 - bits)

    def add(self, hashes: Hashes) -> None:
        self._table[(hashes >> self._shift).view(np.int64)] = True

    def may_hold(self, hashes: Hashes) -> Flags:
        return self._table[(hashes >> self._shift).view(np.int64)]


def telling(letters: Letters) -> Flags:
    """Which of a block's gold spans are long enough that their value rarely recurs by chance."""
    starts, ends = letters.block.place(letters.block.spans)
    others = np.concatenate([[0], np.cumsum(~letters.numeral)])
    fewest = np.where(letters.dense[starts], _FEWEST_DENSE, _FEWEST_LETTERS)
    enough: Flags = ends - starts >= np.where(
        others[ends] == others[starts], _FEWEST_DIGITS, fewest
    )
    return enough


def bare_values(gold: Corpus) -> Spans:
    """The whole-word, unlabelled occurrences of values that are labelled elsewhere."""
    characters = sum(int((block.spans.end - block.spans.start).sum()) for block in gold.blocks)
    beginnings = _Sieve(characters)
    values = _labelled_values(gold, beginnings)
    wanted = _Sieve(len(values.hashes))
    wanted.add(values.hashes)
    met = np.zeros(len(values.hashes), np.int64)
    found = []
    for letters in letters_of(gold):
        start, end, value = _occurrences(letters, values, beginnings, wanted)
        np.add.at(met, value, 1)
        kept = met[value] <= values.allowed[value]
        found.append((letters.block, start[kept], end[kept], value[kept]))
    parts = []
    for block, start, end, value in found:
        order = np.flatnonzero(met[value] <= values.allowed[value])
        order = order[np.lexsort((-end[order], start[order]))]
        # "Maria" within a bare "Maria Lopez" is the same slip.
        order = order[np.diff(np.maximum.accumulate(end[order]), prepend=-1) > 0]
        document = np.searchsorted(block.origins, start[order], "right") - 1
        origin, label = block.origins[document], values.label[value[order]]
        offsets = start[order] - origin, end[order] - origin
        parts.append(Spans(document + block.first, *offsets, label, np.full(len(order), np.nan)))
    return Spans.concatenate(parts)


def _extended(hashes: Hashes, letters: Letters, positions: Ints) -> Hashes:
    longer: Hashes = (hashes + letters.points[positions] + np.uint64(1)) * _STEP
    return longer ^ (longer >> np.uint64(29))


def _labelled_values(gold: Corpus, beginnings: _Sieve) -> _Values:
    parts = []
    for letters in letters_of(gold):
        starts, ends = letters.block.place(letters.block.spans)
        chosen = np.flatnonzero(telling(letters) & (ends - starts <= _LONGEST))
        chosen = chosen[order_by((ends - starts)[chosen])]
        starts, sizes = starts[chosen], (ends - starts)[chosen]
        hashes = np.zeros(len(chosen), np.uint64)
        for step in range(sizes.max(initial=0)):
            rest = slice(np.searchsorted(sizes, step, "right"), None)
            hashes[rest] = _extended(hashes[rest], letters, starts[rest] + step)
            beginnings.add(hashes[rest])
        parts.append((hashes, sizes, letters.block.spans.label[chosen]))
    hashes, sizes, label = map(np.concatenate, zip(*parts, strict=True))
    distinct, first, uses = np.unique(hashes, return_index=True, return_counts=True)
    allowed = _BARE_FOR_EACH_LABELLED * uses + _BARE_ANYWAY
    return _Values(distinct, label[first], np.where(sizes[first] < _SHORT, allowed, 2**62))


def _occurrences(
    letters: Letters, values: _Values, beginnings: _Sieve, wanted: _Sieve
) -> tuple[Ints, Ints, Ints]:
    """Their starts and ends on the block's line, and their places among the values."""
    parts = [(np.zeros(0, np.int64),) * 3]
    for size, starts, hashes in _walk(letters, beginnings):
        likely = np.flatnonzero(wanted.may_hold(hashes))
        likely = likely[~letters.inside_word[starts[likely] + size]]
        # In order, or each search would wait for memory.
        likely = likely[np.argsort(hashes[likely])]
        value = np.minimum(np.searchsorted(values.hashes, hashes[likely]), len(values.hashes) - 1)
        same = values.hashes[value] == hashes[likely]
        parts.append((starts[likely[same]], starts[likely[same]] + size, value[same]))
    start, end, value = map(np.concatenate, zip(*parts, strict=True))
    return start, end, value


def _walk(letters: Letters, beginnings: _Sieve) -> Iterator[tuple[int, Ints, Hashes]]:
    """For each size, the unlabelled stretches that may begin a value, and their hashes."""
    block = letters.block
    free = ~letters.labelled
    free[block.origins + block.lengths] = False
    starts = np.flatnonzero(free & ~letters.inside_word[:-1] & ~letters.space)
    hashes = np.zeros(len(starts), np.uint64)
    for size in range(1, _LONGEST + 1):
        last = starts + (size - 1)
        hashes = _extended(hashes, letters, last)
        alive = np.flatnonzero(beginnings.may_hold(hashes) & free[last])
        if not len(alive):
            return
        starts, hashes = starts[alive], hashes[alive]
        yield size, starts, hashes
