"""The highest score over each position of a line, however the scored ranges pile up."""

import numpy as np

from leakbound.core.arrays import Floats, Ints
from leakbound.scoring.ranges import Ranges

_FAR = 2**62


class Envelope:
    """The line is cut at every end of a range. A piece that none covers has minus infinity."""

    def __init__(self, ranges: Ranges, score: Floats) -> None:
        real = ranges.sizes > 0
        ranges, score = ranges.take(real), score[real]
        ends = np.sort(np.concatenate([[-1], ranges.start, ranges.end, [_FAR]]))
        self._cuts = ends[np.diff(ends, prepend=-2) > 0]
        first, last = ranges.through(self._cuts.searchsorted)
        level = _levels(last - first)
        # Two runs of 2**level pieces cover a range; each run hands its score down to its halves.
        self._score = top = np.full(len(self._cuts) - 1, -np.inf)
        for height in range(int(level.max(initial=0)), -1, -1):
            here = level == height
            np.maximum.at(top, first[here], score[here])
            np.maximum.at(top, last[here] - 2**height, score[here])
            if half := 2**height // 2:
                top[half:] = np.maximum(top[half:], top[:-half])

    def pieces(self) -> tuple[Ranges, Floats]:
        """The pieces that are covered, with their scores."""
        covered = self._score > -np.inf
        return Ranges(self._cuts[:-1], self._cuts[1:]).take(covered), self._score[covered]

    def over(self, ranges: Ranges, pick: np.ufunc) -> Floats:
        """The least (`np.minimum`) or greatest score within each range; none may be empty."""
        first = np.searchsorted(self._cuts, ranges.start, "right") - 1
        last = np.searchsorted(self._cuts, ranges.end)
        level = _levels(last - first)
        found, runs = np.empty(len(first)), self._score
        for height in range(int(level.max(initial=0)) + 1):
            here, size = level == height, 2**height
            found[here] = pick(runs[first[here]], runs[last[here] - size])
            runs = pick(runs[:-size], runs[size:])
        return found


def _levels(sizes: Ints) -> Ints:
    """The largest power of two that fits in each size, as an exponent."""
    levels: Ints = np.frexp(sizes)[1] - 1
    return levels
