"""Array operations on half-open integer ranges: union, coverage, overlap and equality."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from leakbound.core.arrays import Flags, Ints, ranges, starts_of
from leakbound.core.errors import Fault, InputError

# The number of overlapping pairs is quadratic when spans pile up on the same characters.
_MOST_PAIRS = 20_000_000
_PAIRS_PER_SPAN = 20
_PAIRS_AT_ONCE = 1_000_000


class Ranges(NamedTuple):
    start: Ints
    end: Ints

    def take(self, which: Ints | Flags) -> "Ranges":
        return Ranges(self.start[which], self.end[which])

    def shifted(self, by: Ints) -> "Ranges":
        return Ranges(self.start + by, self.end + by)

    def through(self, rank: Callable[[Ints], Ints]) -> "Ranges":
        """Map both ends through `rank`, to measure the ranges in only some characters."""
        return Ranges(rank(self.start), rank(self.end))

    @property
    def sizes(self) -> Ints:
        return self.end - self.start

    @property
    def is_disjoint(self) -> bool:
        """Whether each range ends by the time that the next starts."""
        return bool((self.end[:-1] <= self.start[1:]).all())

    def without_overlaps(self) -> "Ranges":
        """Cut from each range what earlier ranges cover. They must be sorted by start."""
        start = self.start.copy()
        start[1:] = np.maximum(start[1:], np.maximum.accumulate(self.end)[:-1])
        return Ranges(start, np.maximum(start, self.end))

    def merged(self) -> "Ranges":
        """Return the union, joining ranges that touch. They must be sorted by start."""
        reach = np.maximum.accumulate(self.end)
        opens = np.ones(len(reach), bool)
        opens[1:] = self.start[1:] > reach[:-1]
        return Ranges(self.start[opens], reach[np.concatenate([opens[1:], opens[:1]])])

    def covered_before(self, positions: Ints) -> Ints:
        """Count the covered positions before each one. Ranges must be disjoint and sorted."""
        if not len(self.start):
            return np.zeros_like(positions)
        # The count rises with a slope of 1 in a range and 0 between two, so interpolation is
        # exact. Unlike `searchsorted`, it looks first near the position before.
        edges, covered = np.zeros((2, 2 * len(self.start)))
        edges[::2], edges[1::2] = self
        covered[1::2] = np.cumsum(self.sizes)
        covered[2::2] = covered[1:-1:2]
        return np.interp(positions, edges, covered).astype(np.int64)

    def covered_within(self, others: "Ranges") -> Ints:
        """Count the covered positions in each of `others`. `self` is disjoint and sorted."""
        before = self.covered_before(np.concatenate(others))
        return before[len(others.start) :] - before[: len(others.start)]


def overlap_counts(these: Ranges, others: Ranges) -> Ints:
    """Count the `others` that overlap each of `these`. `others` must be sorted by start."""
    begun = np.searchsorted(others.start, these.end, "left")
    counts: Ints = begun - np.searchsorted(np.sort(others.end, kind="stable"), these.start, "right")
    return counts


def mutual_overlap_counts(these: Ranges, others: Ranges) -> tuple[Ints, Ints]:
    """Do `overlap_counts` both ways round, with the binary searches of one way."""
    size, by_end = len(others.start), np.argsort(others.end, kind="stable")
    begun = np.searchsorted(others.start, these.end, "left")
    ended = np.searchsorted(others.end[by_end], these.start, "right")
    of_others = np.empty(size, np.int64)
    of_others[by_end] = np.bincount(ended, minlength=size)[:size].cumsum()
    of_others -= np.bincount(begun, minlength=size)[:size].cumsum()
    return begun - ended, of_others


def has_equal(these: Ranges, others: Ranges) -> Flags:
    """Flag each of `these` that is also in `others`, which are sorted by start, then end."""
    if not len(others.start):
        return np.zeros(len(these.start), bool)
    return equal_places(these, others)[1]


def equal_places(these: Ranges, others: Ranges) -> tuple[Ints, Flags]:
    """Search the sorted, non-empty `others` for each range, giving (index, is_found)."""

    is_far = max(others.start[-1], these.start.max(initial=0)) >= 2**31

    def key(some: Ranges) -> Ints:
        # The rank of a far start stands in for it, so that start and size fit in 64 bits.
        start = np.searchsorted(others.start, some.start) if is_far else some.start
        keys: Ints = start.astype(np.int64, copy=False) << 32 | some.sizes
        return keys

    at = np.minimum(np.searchsorted(key(others), key(these)), len(others.start) - 1)
    equal: Flags = (others.start[at] == these.start) & (others.end[at] == these.end)
    return at, equal


def overlapping_pairs(these: Ranges, others: Ranges) -> Iterator[tuple[Ints, Ints]]:
    """Yield every overlapping pair once, in batches of indexes. Sort both by start first."""
    pairs = int(overlap_counts(these, others).sum())
    most = _MOST_PAIRS + _PAIRS_PER_SPAN * (len(these.start) + len(others.start))
    if pairs > most:
        cause = f"spans lie on one another in {pairs:,} pairs, past the limit of {most:,}"
        remedy = (
            "Remove the piled-up spans, or use leakbound evaluate with --match overlap or exact."
        )
        raise InputError(Fault(cause, remedy))
    yield from _starting_within(these, others.start, these.start)
    for others_at, these_at in _starting_within(others, these.start, others.start + 1):
        yield these_at, others_at


def _starting_within(outer: Ranges, starts: Ints, lowest: Ints) -> Iterator[tuple[Ints, Ints]]:
    first = np.searchsorted(starts, lowest)
    sizes = np.maximum(np.searchsorted(starts, outer.end) - first, 0)  # an empty range has none
    cuts = np.flatnonzero(np.diff(starts_of(sizes) // _PAIRS_AT_ONCE)) + 1
    for batch in np.split(np.arange(len(sizes)), cuts):
        yield np.repeat(batch, sizes[batch]), ranges(first[batch], sizes[batch])
