"""Add per-document counts up by sampling unit, into the sums that the intervals need."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from leakbound.analysis.shared.slicing import Slicing
from leakbound.analysis.shared.units import Units
from leakbound.core.arrays import Flags, Floats, Ints, add_up, adder, compact
from leakbound.core.corpus import Corpus
from leakbound.scoring.counts import Counts, Share
from leakbound.scoring.traits import Page
from leakbound.stats.sums import Sums


class UnitCounts:
    """Counts with an entry for each group and portion, which is a unit's documents in one part."""

    def __init__(self, counts: Counts, slicing: Slicing, units: Units) -> None:
        self._slicing = slicing
        self.portion_part = slicing.part[counts.documents]
        self.portion, self.group = counts.document - counts.documents.start, counts.group
        self.shares = counts.shares
        if units.of is not None:
            self._merge_by_unit(units.of[counts.documents])
        self.cell = self.portion_part[self.portion] * slicing.groups + self.group
        self._by_cell = adder(self.cell, slicing.cells, whole=not counts.is_weighted)

    def sums(self, name: str) -> Sums:
        hits, total, base = self.shares[name]
        slicing = self._slicing
        if base is None:
            return Sums.added(hits, total, self._by_cell)
        # Every portion adds its base to each cell of its part, unless its entry already has it.
        own = base[self.portion]
        entries = Sums.added(hits, own + total, self._by_cell)
        m, mm = (
            np.repeat(add_up(self.portion_part, base**power, len(slicing.parts)), slicing.groups)
            - self._by_cell(own**power)
            for power in (1, 2)
        )
        return Sums(entries.k, entries.m + m, entries.kk, entries.km, entries.mm + mm)

    def per_unit(self, name: str, cell: int) -> tuple[Floats, Floats]:
        """Return the hits and the total of every sampling unit in the cell's part."""
        hits, total, base = self.shares[name]
        portions, entries = self._portions(cell // self._slicing.groups), self.entries(cell)
        place = np.searchsorted(portions, self.portion[entries])
        k, m = (add_up(place, column[entries], len(portions)) for column in (hits, total))
        return k, m if base is None else m + base[portions]

    @cached_property
    def _portions(self) -> Callable[[int], Ints]:
        return _index_by_key(self.portion_part)

    @cached_property
    def entries(self) -> Callable[[int], Ints]:
        """A function that returns the indices of a cell's entries."""
        return _index_by_key(self.cell)

    def _merge_by_unit(self, unit: Ints) -> None:
        parts, groups = len(self._slicing.parts), self._slicing.groups
        portions, portion_of = np.unique(unit * parts + self.portion_part, return_inverse=True)
        keys = portion_of[self.portion] * groups + self.group
        entries, entry_of = compact(keys, len(portions) * groups)
        self.portion_part, (self.portion, self.group) = portions % parts, np.divmod(entries, groups)
        self.shares = {
            name: Share(
                add_up(entry_of, hits, len(entries)),
                add_up(entry_of, total, len(entries)),
                None if base is None else add_up(portion_of, base, len(portions)),
            )
            for name, (hits, total, base) in self.shares.items()
        }


def _index_by_key(keys: Ints) -> Callable[[int], Ints]:
    """Return a function that gives the indices at which a key occurs."""
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    return lambda key: order[slice(*np.searchsorted(ordered, [key, key + 1]))]


class Tally:
    """Sums the counts of blocks in order, and keeps them only where they are needed again."""

    def __init__(self, slicing: Slicing, units: Units, *, keep: bool = False) -> None:
        self.slicing, self.units = slicing, units
        self.documents = np.zeros(slicing.cells, np.int64)  # how many have a span in each cell
        self.false_spans = np.zeros(slicing.cells)
        keep |= slicing.gold.passages is not None
        self._kept: list[Counts] | None = [] if keep or units.of is not None else None
        self._sums: dict[str, Sums] = {}
        self._weighted = None if units.weights is None else _Weighted(slicing, units.weights)
        self.people: Tally | None = None  # shares of people, which have their own sampling units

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

    def add_summed(
        self, cell: Ints, documents: Ints, false_spans: Floats, sums: dict[str, Sums]
    ) -> None:
        """Add the figures of another tally, of other documents. `cell` says where each belongs."""
        assert self._kept is None, "this tally needs each document's counts"
        assert self._weighted is None, "weighted sums depend on the order of adding"
        np.add.at(self.documents, cell, documents)
        np.add.at(self.false_spans, cell, false_spans)
        for name, own in sums.items():
            columns = (add_up(cell, one, self.slicing.cells) for one in vars(own).values())
            self._add_sums(name, Sums(*columns))

    @cached_property
    def table(self) -> UnitCounts:
        assert self._kept is not None, "this tally was not asked to keep its counts"
        return UnitCounts(Counts.concatenate(self._kept), self.slicing, self.units)

    @cached_property
    def sums(self) -> dict[str, Sums]:
        if self._kept is not None:
            self._add(self.table)
        own = self._sums
        if self._weighted is not None:
            own = {name: self._weighted.finish(name, sums) for name, sums in own.items()}
        return own if self.people is None else own | self.people.sums

    @cached_property
    def counted(self) -> dict[str, Sums]:
        """The unweighted sums, whose `k` and `m` are whole numbers."""
        own = self.sums if self._weighted is None else self._weighted.plain.sums
        return own if self.people is None else own | self.people.counted

    def of(self, name: str) -> "Tally":
        """Return the tally that counted a share: this one, or that of the people."""
        return self.people if self.people is not None and name in self.people.sums else self

    def sums_within(self, chosen: Flags) -> dict[str, Sums]:
        """Return the sums over only the chosen passages of a review's gold."""
        assert self._kept is not None, "this tally was not asked to keep its counts"
        counts = Counts.concatenate(self._kept).weighted(chosen.astype(np.float64))
        table = UnitCounts(counts, self.slicing, self.units)
        return {name: table.sums(name) for name in table.shares}

    def sample_size(self, cell: int) -> int:
        """Return the number of documents in the cell's part, with or without a span in the cell."""
        return int(self._part_sizes[cell // self.slicing.groups])

    def sample_units(self, cell: int) -> int:
        """Return the number of sampling units in the cell's part."""
        return int(self._part_units[cell // self.slicing.groups])

    def slices(self) -> Iterator[tuple[int, int]]:
        """Yield (cell, number of documents) for each slice that is not empty."""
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
            self._add_sums(name, table.sums(name))

    def _add_sums(self, name: str, sums: Sums) -> None:
        self._sums[name] = self._sums[name] + sums if name in self._sums else sums


class _Weighted:
    """Keeps what weighted sums also need: the plain counts, and totals with squared weights."""

    def __init__(self, slicing: Slicing, weights: Floats) -> None:
        documents = Units(None, None, len(weights))
        self.plain, self._squared = Tally(slicing, documents), Tally(slicing, documents)
        self._weights = weights

    def add(self, counts: Counts) -> Counts:
        weighted = counts.weighted(self._weights)
        self.plain.add(counts)
        self._squared.add(weighted.weighted(self._weights))
        return weighted

    def finish(self, name: str, sums: Sums) -> Sums:
        # Floating-point error must not move a total off 0, or a perfect share off 1.
        plain = self.plain.sums[name]
        hits = np.where(plain.k == plain.m, sums.m, sums.k)
        exact = replace(sums, k=hits).times(np.sign(plain.m))
        return exact.at_effective_size(self._squared.sums[name].m)


def pages(gold: Corpus, slicings: Sequence[Slicing]) -> Iterator[Page]:
    """Yield a page for each block. Its texts are loaded only if a slicing needs them."""
    if any(trait.needs_text for slicing in slicings for trait in slicing.traits.values()):
        return map(Page, gold.blocks, gold.texts_by_block())
    return (Page(block, ()) for block in gold.blocks)
