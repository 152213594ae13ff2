"""Find the best score that covers each position, among ranges that may overlap heavily."""

import numpy as np

from leakbound.core.arrays import Floats, Ints
from leakbound.scoring.ranges import Ranges

_BEYOND_THE_LINE = 2**62


class BestScores:
    """Cuts the line into segments at every start and end, and keeps each one's best score."""

    def __init__(self, ranges: Ranges, score: Floats) -> None:
        non_empty = ranges.sizes > 0
        ranges, score = ranges.take(non_empty), score[non_empty]
        ends = np.sort(np.concatenate([[-1], ranges.start, ranges.end, [_BEYOND_THE_LINE]]))
        self._cuts = ends[np.diff(ends, prepend=-2) > 0]
        first, last = ranges.through(self._cuts.searchsorted)
        level = _floor_log2(last - first)
        # A sparse table in reverse: two runs of 2**level segments cover a range, and each run
        # passes its score down to its halves. An uncovered segment keeps minus infinity.
        self._score = top = np.full(len(self._cuts) - 1, -np.inf)
        for height in range(int(level.max(initial=0)), -1, -1):
            here = level == height
            np.maximum.at(top, first[here], score[here])
            np.maximum.at(top, last[here] - 2**height, score[here])
            if half := 2**height // 2:
                top[half:] = np.maximum(top[half:], top[:-half])

    def segments(self) -> tuple[Ranges, Floats]:
        """Return the segments that some range covers, with their best scores."""
        covered = self._score > -np.inf
        return Ranges(self._cuts[:-1], self._cuts[1:]).take(covered), self._score[covered]

    def over(self, ranges: Ranges, pick: np.ufunc) -> Floats:
        """Return the `np.minimum` or `np.maximum` of the scores in each non-empty range."""
        first = np.searchsorted(self._cuts, ranges.start, "right") - 1
        last = np.searchsorted(self._cuts, ranges.end)
        level = _floor_log2(last - first)
        found, runs = np.empty(len(first)), self._score
        for height in range(int(level.max(initial=0)) + 1):
            here, size = level == height, 2**height
            found[here] = pick(runs[first[here]], runs[last[here] - size])
            runs = pick(runs[:-size], runs[size:])
        return found


def _floor_log2(sizes: Ints) -> Ints:
    """Return the base-2 logarithm of each size, rounded down."""
    levels: Ints = np.frexp(sizes)[1] - 1
    return levels
