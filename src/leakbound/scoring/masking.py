"""Work out what predictions mask, whatever their labels: gold spans, graphemes, other text."""

from functools import cached_property

import numpy as np

from leakbound.core.arrays import Flags, Ints, add_up
from leakbound.core.corpus import Block
from leakbound.scoring.ranges import Ranges


class Masking:
    """The masking of one block. All ranges are on the block's line, sorted by start."""

    def __init__(self, block: Block, gold: Ranges, predicted: Ranges) -> None:
        self._block, self._outline = block, block.outline
        self._gold = gold
        self.hidden = predicted.merged()

    @cached_property
    def masked(self) -> Flags:
        """For each gold span, whether all its ink is covered (all of it, if it has no ink)."""
        ink = self._gold.through(self._outline.ink.rank)
        masked: Flags = self.hidden.through(self._outline.ink.rank).covered_within(ink) == ink.sizes
        inkless = np.flatnonzero(ink.sizes == 0)
        if len(inkless):
            whole = self._gold.take(inkless)
            masked[inkless] = self.hidden.covered_within(whole) == whole.sizes
        return masked

    @cached_property
    def gold_graphemes(self) -> Ranges:
        """The range of graphemes that each gold span touches, numbered along the line."""
        before = self._outline.graphemes_before
        return Ranges(before(self._gold.start + 1) - 1, before(self._gold.end))

    @cached_property
    def hidden_graphemes(self) -> Ranges:
        """The ranges of graphemes that predictions cover completely."""
        before = self._outline.graphemes_before
        whole = Ranges(before(self.hidden.start), before(self.hidden.end + 1) - 1)
        return whole.take(whole.sizes > 0)

    def innocent_before(self, positions: Ints) -> Ints:
        """Count the non-space characters outside all gold spans before each position."""
        solid = self._outline.solid.rank(positions)
        return solid - self._solid_gold.covered_before(solid)

    def innocent(self, ranges: Ranges) -> Ranges:
        """Renumber the ranges in only the non-space characters outside all gold spans."""
        before = self.innocent_before(np.concatenate(ranges))
        return Ranges(before[: len(ranges.start)], before[len(ranges.start) :])

    @cached_property
    def innocent_characters(self) -> Ints:
        """For each owner, the number of non-space characters read outside all gold spans."""
        origins, read = self._block.origins, self._block.read
        if read is None:
            return self.innocent(Ranges(origins, origins + self._block.lengths)).sizes
        sizes = self.innocent(Ranges(read.start, read.end)).sizes
        return add_up(read.owner, sizes, len(read.is_whole)).astype(np.int64)

    @cached_property
    def _solid_gold(self) -> Ranges:
        return self._gold.merged().through(self._outline.solid.rank)
