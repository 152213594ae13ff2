"""Adding the per-document counts up into the sums of each cell, a sampling unit at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from leakbound.analysis.shared.slicing import Slicing
from leakbound.analysis.shared.units import Units
from leakbound.core.arrays import Floats, Ints, add_up, compact
from leakbound.core.corpus import Corpus
from leakbound.scoring.counts import Counts, Share
from leakbound.scoring.traits import Page
from leakbound.stats.sums import Sums


class UnitCounts:
    """Counts with a line for each piece and group. A piece is a unit's documents in one part."""

    def __init__(self, counts: Counts, slicing: Slicing, units: Units) -> None:
        self._slicing = slicing
        self.piece_part = slicing.part[counts.documents]
        self.piece, self.group = counts.document - counts.documents.start, counts.group
        self.shares = counts.shares
        if units.of is not None:
            self._gather(units.of[counts.documents])
        self.cell = self.piece_part[self.piece] * slicing.groups + self.group

    def sums(self, name: str) -> Sums:
        hits, total, base = self.shares[name]
        slicing = self._slicing
        if base is None:
            return Sums.by_cell(hits, total, self.cell, slicing.cells)
        # Every piece adds its base to each cell of its part; a line then corrects its own.
        own = base[self.piece]
        lines = Sums.by_cell(hits, own + total, self.cell, slicing.cells)
        m, mm = (
            np.repeat(add_up(self.piece_part, base**power, len(slicing.parts)), slicing.groups)
            - add_up(self.cell, own**power, slicing.cells)
            for power in (1, 2)
        )
        return Sums(lines.k, lines.m + m, lines.kk, lines.km, lines.mm + mm)

    def per_unit(self, name: str, cell: int) -> tuple[Floats, Floats]:
        """The hits and total of every unit in the cell's part."""
        hits, total, base = self.shares[name]
        pieces, lines = self._pieces(cell // self._slicing.groups), self.lines(cell)
        place = np.searchsorted(pieces, self.piece[lines])
        k, m = (add_up(place, column[lines], len(pieces)) for column in (hits, total))
        return k, m if base is None else m + base[pieces]

    @cached_property
    def _pieces(self) -> Callable[[int], Ints]:
        return _finder(self.piece_part)

    @cached_property
    def lines(self) -> Callable[[int], Ints]:
        """A cell's lines."""
        return _finder(self.cell)

    def _gather(self, unit: Ints) -> None:
        parts, groups = len(self._slicing.parts), self._slicing.groups
        pieces, piece_of = np.unique(unit * parts + self.piece_part, return_inverse=True)
        lines, line_of = compact(piece_of[self.piece] * groups + self.group, len(pieces) * groups)
        self.piece_part, self.piece, self.group = pieces % parts, lines // groups, lines % groups
        self.shares = {
            name: Share(
                add_up(line_of, hits, len(lines)),
                add_up(line_of, total, len(lines)),
                None if base is None else add_up(piece_of, base, len(pieces)),
            )
            for name, (hits, total, base) in self.shares.items()
        }


def _finder(keys: Ints) -> Callable[[int], Ints]:
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    return lambda key: order[slice(*np.searchsorted(ordered, [key, key + 1]))]


class Tally:
    """Takes runs of documents in order. It keeps them only if clusters or resampling need that."""

    def __init__(self, slicing: Slicing, units: Units, *, keep: bool = False) -> None:
        self.slicing, self.units = slicing, units
        self.documents = np.zeros(slicing.cells, np.int64)  # those with a span in the cell
        self.false_spans = np.zeros(slicing.cells)
        self._kept: list[Counts] | None = [] if keep or units.of is not None else None
        self._sums: dict[str, Sums] = {}
        self._weighted = None if units.weights is None else _Weighted(slicing, units.weights)

    def add(self, counts: Counts) -> None:
        if self._weighted is not None:
            counts = self._weighted.add(counts)
        cells = self.slicing.cells
        cell = self.slicing.part[counts.document] * self.slicing.groups + counts.group
        self.documents += np.bincount(cell, minlength=cells)
        self.false_spans += add_up(cell, counts.false_spans, cells)
        if self._kept is None:
            self._add(UnitCounts(counts, self.slicing, self.units))
        else:
            self._kept.append(counts)

    @cached_property
    def table(self) -> UnitCounts:
        assert self._kept is not None, "this tally was not asked to keep its counts"
        return UnitCounts(Counts.concatenate(self._kept), self.slicing, self.units)

    @cached_property
    def sums(self) -> dict[str, Sums]:
        if self._kept is not None:
            self._add(self.table)
        if self._weighted is None:
            return self._sums
        return {name: self._weighted.finish(name, sums) for name, sums in self._sums.items()}

    @property
    def counted(self) -> dict[str, Sums]:
        """`k` and `m` as whole numbers, which those of `sums` are not if there are weights."""
        return self.sums if self._weighted is None else self._weighted.plain.sums

    def sample_size(self, cell: int) -> int:
        """The documents of the cell's part, whether or not they have a span in the cell."""
        return int(self._part_sizes[cell // self.slicing.groups])

    def sample_units(self, cell: int) -> int:
        """The same in sampling units."""
        return int(self._part_units[cell // self.slicing.groups])

    def slices(self) -> Iterator[tuple[int, int]]:
        """The cell of each slice that is not empty, and its number of documents."""
        slicing = self.slicing
        by_label = "label" in slicing.fields
        for cell in range(0, slicing.cells, 1 if by_label else slicing.width):
            if not by_label and not slicing.traits:
                yield cell, self.sample_size(cell)
            elif self.documents[cell] and by_label == (slicing.row(cell) is not None):
                yield cell, int(self.documents[cell])

    @cached_property
    def _part_sizes(self) -> Ints:
        return np.bincount(self.slicing.part)

    @cached_property
    def _part_units(self) -> Ints:
        if self.units.of is None:
            return self._part_sizes
        parts = len(self.slicing.parts)
        return np.bincount(np.unique(self.units.of * parts + self.slicing.part) % parts)

    def _add(self, table: UnitCounts) -> None:
        for name in table.shares:
            sums = table.sums(name)
            self._sums[name] = self._sums[name] + sums if name in self._sums else sums


class _Weighted:
    """What weighted sums need beside them: the plain counts, and the totals weighted twice."""

    def __init__(self, slicing: Slicing, weights: Floats) -> None:
        documents = Units(None, None, len(weights))
        self.plain, self._twice = Tally(slicing, documents), Tally(slicing, documents)
        self._weights = weights

    def add(self, counts: Counts) -> Counts:
        weighted = counts.weighted(self._weights)
        self.plain.add(counts)
        self._twice.add(weighted.weighted(self._weights))
        return weighted

    def finish(self, name: str, sums: Sums) -> Sums:
        # Rounding must not turn a total of nothing, or a flawless share, into almost that.
        plain = self.plain.sums[name]
        exact = replace(sums, k=np.where(plain.k == plain.m, sums.m, sums.k)).times(
            np.sign(plain.m)
        )
        return exact.at_effective_size(self._twice.sums[name].m)


def pages(gold: Corpus, tallies: Sequence[Tally]) -> Iterator[Page]:
    """Each block, with its text only if some slicing has to look at it."""
    if any(tally.slicing.needs_text for tally in tallies):
        return map(Page, gold.blocks, gold.texts_by_block())
    return (Page(block, ()) for block in gold.blocks)


def add_to_all(tallies: Sequence[Tally], count: Callable[[Slicing], Counts]) -> None:
    """Count a block once for all the slicings that cut spans in the same way."""
    counted: dict[tuple[str, ...], Counts] = {}
    for tally in tallies:
        traits = tuple(tally.slicing.traits)
        if traits not in counted:
            counted[traits] = count(tally.slicing)
        tally.add(counted[traits])
