"""Find unlabelled occurrences of values that the gold labels elsewhere ("bare" values)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from leakbound.analysis.shared.text_hashes import BlockLine, Hashes, block_lines
from leakbound.core.arrays import Flags, Ints, order_by
from leakbound.core.columns.read_text import NO_OWNER
from leakbound.core.corpus import Corpus, Spans

_MAX_LENGTH = 64
_MIN_LETTERS, _MIN_DENSE, _MIN_DIGITS = 3, 2, 5
# A short value that is mostly unlabelled is an ordinary word, such as May, and is not reported.
_SHORT, _BARE_FOR_EACH_LABELLED, _BARE_ANYWAY = 8, 3, 2
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_MAX_BITS = 27


class _Values(NamedTuple):
    hashes: Hashes  # distinct and sorted
    label: Ints  # the label of the value's first span
    max_bare: Ints  # with more unlabelled occurrences than this, it is an ordinary word


class _BloomFilter:
    """A Bloom filter with one hash function: it quickly rules out hashes that are not in a set."""

    def __init__(self, expected: int) -> None:
        bits = min(max(8 * expected, 1024).bit_length(), _MAX_BITS)
        self._table, self._shift = np.zeros(1 << bits, bool), np.uint64(64 - bits)

    def add(self, hashes: Hashes) -> None:
        self._table[(hashes >> self._shift).view(np.int64)] = True

    def may_hold(self, hashes: Hashes) -> Flags:
        return self._table[(hashes >> self._shift).view(np.int64)]


def is_distinctive(line: BlockLine) -> Flags:
    """Flag the block's gold spans that are too long for their value to recur by chance."""
    starts, ends = line.block.place(line.block.spans)
    non_digits = np.concatenate([[0], np.cumsum(~line.numeral)])
    min_letters = np.where(line.dense[starts], _MIN_DENSE, _MIN_LETTERS)
    all_digits = non_digits[ends] == non_digits[starts]
    enough: Flags = ends - starts >= np.where(all_digits, _MIN_DIGITS, min_letters)
    return enough


def find_bare_values(gold: Corpus) -> Spans:
    """Return the whole-word, unlabelled occurrences of values that are labelled elsewhere."""
    characters = sum(int((block.spans.end - block.spans.start).sum()) for block in gold.blocks)
    prefixes = _BloomFilter(characters)
    values = _labelled_values(gold, prefixes)
    whole_values = _BloomFilter(len(values.hashes))
    whole_values.add(values.hashes)
    times_seen = np.zeros(len(values.hashes), np.int64)
    found = []
    for line in block_lines(gold):
        start, end, value = _occurrences(line, values, prefixes, whole_values)
        np.add.at(times_seen, value, 1)
        kept = times_seen[value] <= values.max_bare[value]
        found.append((line.block, start[kept], end[kept], value[kept]))
    chunks = []
    for block, start, end, value in found:
        order = np.flatnonzero(times_seen[value] <= values.max_bare[value])
        order = order[np.lexsort((-end[order], start[order]))]
        # "Maria" inside an unlabelled "Maria Lopez" is the same omission, so it is dropped.
        order = order[np.diff(np.maximum.accumulate(end[order]), prepend=-1) > 0]
        document = np.searchsorted(block.origins, start[order], "right") - 1
        origin, label = block.origins[document], values.label[value[order]]
        offsets = start[order] - origin, end[order] - origin
        chunks.append(Spans(document + block.first, *offsets, label, np.full(len(order), np.nan)))
    return Spans.concatenate(chunks)


def _extend_hashes(hashes: Hashes, line: BlockLine, positions: Ints) -> Hashes:
    longer: Hashes = (hashes + line.points[positions] + np.uint64(1)) * _MULTIPLIER
    return longer ^ (longer >> np.uint64(29))


def _labelled_values(gold: Corpus, prefixes: _BloomFilter) -> _Values:
    """Hash the distinctive gold values, and add the hashes of their prefixes to the filter."""
    chunks = []
    for line in block_lines(gold):
        starts, ends = line.block.place(line.block.spans)
        chosen = np.flatnonzero(is_distinctive(line) & (ends - starts <= _MAX_LENGTH))
        chosen = chosen[order_by((ends - starts)[chosen])]
        starts, sizes = starts[chosen], (ends - starts)[chosen]
        hashes = np.zeros(len(chosen), np.uint64)
        for step in range(sizes.max(initial=0)):
            rest = slice(np.searchsorted(sizes, step, "right"), None)
            hashes[rest] = _extend_hashes(hashes[rest], line, starts[rest] + step)
            prefixes.add(hashes[rest])
        chunks.append((hashes, sizes, line.block.spans.label[chosen]))
    hashes, sizes, label = map(np.concatenate, zip(*chunks, strict=True))
    distinct, first, uses = np.unique(hashes, return_index=True, return_counts=True)
    max_bare = _BARE_FOR_EACH_LABELLED * uses + _BARE_ANYWAY
    return _Values(distinct, label[first], np.where(sizes[first] < _SHORT, max_bare, 2**62))


def _occurrences(
    line: BlockLine, values: _Values, prefixes: _BloomFilter, whole_values: _BloomFilter
) -> tuple[Ints, Ints, Ints]:
    """Return the start and end on the line, and the value index, of each unlabelled occurrence."""
    chunks = [(np.zeros(0, np.int64),) * 3]
    for size, starts, hashes in _candidates(line, prefixes):
        likely = np.flatnonzero(whole_values.may_hold(hashes))
        likely = likely[~line.inside_word[starts[likely] + size]]
        # Searching for sorted hashes avoids cache misses.
        likely = likely[np.argsort(hashes[likely])]
        value = np.minimum(np.searchsorted(values.hashes, hashes[likely]), len(values.hashes) - 1)
        same = values.hashes[value] == hashes[likely]
        chunks.append((starts[likely[same]], starts[likely[same]] + size, value[same]))
    start, end, value = map(np.concatenate, zip(*chunks, strict=True))
    return start, end, value


def _candidates(line: BlockLine, prefixes: _BloomFilter) -> Iterator[tuple[int, Ints, Hashes]]:
    """Yield (length, starts, hashes) of the unlabelled substrings that may be a value's prefix."""
    block = line.block
    unlabelled = ~line.labelled
    if block.read is not None:
        unlabelled &= block.read.owner_at(np.arange(len(unlabelled))) != NO_OWNER
    unlabelled[block.origins + block.lengths] = False
    starts = np.flatnonzero(unlabelled & ~line.inside_word[:-1] & ~line.space)
    hashes = np.zeros(len(starts), np.uint64)
    for size in range(1, _MAX_LENGTH + 1):
        last = starts + (size - 1)
        hashes = _extend_hashes(hashes, line, last)
        alive = np.flatnonzero(prefixes.may_hold(hashes) & unlabelled[last])
        if not len(alive):
            return
        starts, hashes = starts[alive], hashes[alive]
        yield size, starts, hashes
