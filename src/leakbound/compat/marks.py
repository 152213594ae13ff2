"""Labelled ranges as arrays, and the pairing of equal ones, for the other tools' schemes."""

from typing import NamedTuple

import numpy as np

from leakbound.core.arrays import Flags, Ints, starts_of
from leakbound.scoring.ranges import Ranges


class Marks(NamedTuple):
    """Spans on a line that holds many documents. Labels are numbers, compared as they are."""

    start: Ints
    end: Ints
    label: Ints

    @property
    def ranges(self) -> Ranges:
        return Ranges(self.start, self.end)

    def take(self, which: Ints | Flags) -> "Marks":
        return Marks(self.start[which], self.end[which], self.label[which])

    def unlabelled(self) -> "Marks":
        return self._replace(label=np.zeros_like(self.label))

    def joined(self, other: "Marks") -> "Marks":
        return Marks(*map(np.concatenate, zip(self, other, strict=True)))

    def distinct(self) -> "Marks":
        """Sort by position and drop repeats. Empty marks stand for different values, and stay."""
        ordered = self.take(np.lexsort(self[::-1]))
        return ordered.take(_differs_from_previous(ordered) | (ordered.start == ordered.end))

    def in_lanes(self, extent: int) -> Ranges:
        """Shift each label to its own copy of the line, whose positions are below `extent`."""
        return self.ranges.shifted(self.label * extent)


def equal_pairs(gold: Marks, predicted: Marks) -> tuple[Flags, Flags]:
    """Pair equal marks one to one, and flag those of each side that have a partner."""
    both = gold.joined(predicted)
    order = np.lexsort(both[::-1])  # it is stable, so among equals the gold comes first
    group = np.cumsum(_differs_from_previous(both.take(order))) - 1
    is_gold, sizes = order < len(gold.start), np.bincount(group)
    in_gold = np.bincount(group[is_gold], minlength=len(sizes))
    rank = np.arange(len(order)) - starts_of(sizes)[group] - np.where(is_gold, 0, in_gold[group])
    paired = np.empty(len(order), bool)
    paired[order] = rank < np.minimum(in_gold, sizes - in_gold)[group]
    return paired[: len(gold.start)], paired[len(gold.start) :]


def _differs_from_previous(marks: Marks) -> Flags:
    differs = np.ones(len(marks.start), bool)
    differs[1:] = np.logical_or.reduce([column[1:] != column[:-1] for column in marks])
    return differs
