"""Measure several detectors in one pass, with paired intervals and p-values for differences."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from leakbound.analysis.shared.measurement import Measurement, exposures_for
from leakbound.analysis.shared.people.exposure import Exposure
from leakbound.analysis.shared.population import with_unmeasured
from leakbound.analysis.shared.slicing import Slicing
from leakbound.analysis.shared.tally import Tally, pages
from leakbound.analysis.shared.units import Units
from leakbound.core.arrays import Floats
from leakbound.inputs.options import Options
from leakbound.scoring.counts import SHOWN, Counts, count
from leakbound.scoring.outcomes import Outcomes, Scorer
from leakbound.scoring.paired import RESAMPLED, UNPAIRED, BlockCounts, count_pair
from leakbound.scoring.traits import Page
from leakbound.stats.difference import Changes, PairedBootstrap
from leakbound.stats.intervals import Bounds, f_score
from leakbound.stats.verdicts import POWER, documents_needed

Pair = tuple[int, int]  # the indices of the baseline and the candidate among the detectors
Watch = Callable[[int, Outcomes, Counts], None]


class Differences:
    """The candidate's value minus the baseline's, for every metric and cell of a slicing."""

    def __init__(
        self,
        baseline: Measurement,
        candidate: Measurement,
        tallies: "_PairTallies",
        options: Options,
    ) -> None:
        self.baseline, self.candidate = baseline, candidate
        self.tally = tallies.changes  # covers the slices in which either detector has a span
        self._tallies, self._options = tallies, options
        sums = tallies.changes.sums
        self.changes = {
            metric: Changes.of(*(sums[f"{name}.{metric}"] for name in ("gained", "lost", "either")))
            for metric in baseline.sums
            if metric not in UNPAIRED
        }
        self._bounds: dict[str, Bounds] = {}

    def in_every_row(self) -> "Differences":
        sides = self.baseline.in_every_row(), self.candidate.in_every_row()
        return Differences(*sides, self._tallies, self._options)

    def bounds(self, metric: str) -> Bounds:
        """Return the difference and its interval, or NaN where either detector has no value."""
        if metric not in self._bounds:
            value = self.candidate.bounds[metric].value - self.baseline.bounds[metric].value
            if metric in self.changes:
                _, low, high = self.changes[metric].bounds(self._levels)
            else:
                low, high, _ = self._resampled[metric]
            found = Bounds(value, np.minimum(low, value), np.maximum(high, value))
            self._bounds[metric] = self._widened(metric, found)
        return self._bounds[metric]

    def p_values(self, metric: str) -> Floats:
        if metric in self.changes:
            p_values = self.changes[metric].p_values(1 - self._options.confidence)
        else:
            p_values = np.asarray(self._resampled[metric][2])
        if not self._is_widened:
            return p_values
        _, low, high = self.bounds(metric)
        return np.where((low > 0) | (high < 0), p_values, 1.0)

    @property
    def _is_widened(self) -> bool:
        return self.baseline.review is not None or bool(self.baseline.unmeasured.any())

    @cached_property
    def _levels(self) -> Floats:
        """Each cell's confidence level. A review's is higher, as it may stop at any time."""
        if self.baseline.review is not None:
            return self.baseline.review.levels
        return np.full(self.baseline.slicing.cells, self._options.confidence)

    def _widened(self, metric: str, found: Bounds) -> Bounds:
        """Allow for what the gold cannot show, on which either detector may be the better."""
        if self.baseline.review is None:
            return with_unmeasured(metric, found, self.baseline.unmeasured, lowest=-1.0)
        changed = np.ones((2, len(found.value)))
        if changes := self.changes.get(metric):
            changed = np.array([changes.gained.share, changes.lost.share])
        if (name := f"{SHOWN}.{metric}") in self.baseline.tally.sums:
            # Only a span that was shown as a mask can be a false one that was left standing.
            sides = self.baseline, self.candidate
            changed = np.minimum(changed, [side.tally.sums[name].share for side in sides])
        return self.baseline.review.by_cell(
            lambda part, at: part.difference(
                metric, Bounds(*(column[at] for column in found)), list(changed[:, at])
            )
        )

    def documents_needed(self, metric: str, cell: int, target: float) -> int | None:
        confidence, documents = self._options.confidence, self.baseline.tally.sample_size(cell)
        if metric in self.changes and not self._is_widened:
            return self.changes[metric][cell].documents_needed(documents, target, confidence)
        value, low, high = (column[cell] for column in self.bounds(metric))

        def bounds_at(factor: Floats) -> Bounds:
            # A resampled interval narrows at least as fast as the square root.
            scale = (1 + ndtri(POWER) / ndtri((1 + confidence) / 2)) / np.sqrt(factor)
            return Bounds(value, value - (value - low) * scale, value + (high - value) * scale)

        return documents_needed(bounds_at, documents, target)

    @cached_property
    def _resampled(self) -> dict[str, Floats]:
        """For each metric, the bootstrap's lower bounds, upper bounds and p-values by cell."""
        metrics: dict[str, Callable[[Floats], Floats]] = {
            metric: itemgetter(np.s_[:, RESAMPLED.index(metric)]) for metric in UNPAIRED
        }
        metrics |= {name: partial(_f_score, beta) for name, beta in self.baseline.betas.items()}
        table, options = self._tallies.sides.table, self._options
        found = np.full((len(metrics), 3, self.baseline.slicing.cells), np.nan)
        hits = np.column_stack([share.hits for share in table.shares.values()])
        totals = np.column_stack([share.total for share in table.shares.values()])
        known: dict[tuple[bytes, float], int] = {}  # small slices often have the same counts
        for cell in np.flatnonzero(self._tallies.sides.documents).tolist():
            entries, level = table.entries(cell), float(self._levels[cell])
            own = hits[entries], totals[entries]
            first = known.setdefault((own[0].tobytes() + own[1].tobytes(), level), cell)
            if first == cell:
                draws = PairedBootstrap(*own, options.seed)
                found[:, :, cell] = [draws.interval(one, level) for one in metrics.values()]
            else:
                found[:, :, cell] = found[:, :, first]
        return dict(zip(metrics, found, strict=True))


class PairedSlicing(NamedTuple):
    """The results for one slicing: each detector's measurement and each pair's differences."""

    measurements: list[Measurement]
    differences: dict[Pair, Differences]


class _PairTallies(NamedTuple):
    changes: Tally
    sides: Tally


def measure_pairs(
    scorers: Sequence[Scorer],
    pairs: Sequence[Pair],
    field_lists: Sequence[Sequence[str]],
    units: Units,
    options: Options,
    watch: Watch | None = None,
) -> list[PairedSlicing]:
    """Measure each list of fields. `watch` is given each detector's unsliced counts."""
    gold, gold_rows = scorers[0].gold, scorers[0].gold_rows
    rows = [*gold_rows, *sorted({row for one in scorers for row in one.rows} - set(gold_rows))]
    slicings = [Slicing(gold, fields, rows) for fields in field_lists]
    keep = options.interval == "bootstrap"
    own = [[Tally(slicing, units, keep=keep) for _ in scorers] for slicing in slicings]
    joint = [
        {pair: _PairTallies(Tally(s, units), Tally(s, units, keep=True)) for pair in pairs}
        for s in slicings
    ]
    exposures = [exposures_for(scorer, slicings, units, options) for scorer in scorers]
    for page in pages(gold, slicings):
        outcomes = [_with_shared_rows(one.score(page.block), one.rows, rows) for one in scorers]
        for own_outcomes, by_slicing in zip(outcomes, exposures, strict=True):
            for exposure in filter(None, by_slicing):
                exposure.add(page, own_outcomes)
        by_traits: dict[tuple[str, ...], tuple[list[BlockCounts], list[tuple[Counts, Counts]]]] = {}
        for slicing, tallies, paired in zip(slicings, own, joint, strict=True):
            traits = tuple(slicing.traits)
            if traits not in by_traits:
                sides = [_block_counts(page, one, slicing) for one in outcomes]
                pair_counts = [count_pair(sides[a], sides[b], len(rows) + 1) for a, b in pairs]
                by_traits[traits] = sides, pair_counts
            for tally, side in zip(tallies, by_traits[traits][0], strict=True):
                tally.add(side.counts)
            for both, (changes, shares) in zip(paired.values(), by_traits[traits][1], strict=True):
                both.changes.add(changes)
                both.sides.add(shares)
        if watch and () in by_traits:
            for number, side in enumerate(by_traits[()][0]):
                watch(number, side.outcomes, side.counts)
    counted = zip(own, joint, zip(*exposures, strict=True), strict=True)
    return [_finish(*one, len(gold_rows), options) for one in counted]


def _finish(
    own: list[Tally],
    joint: dict[Pair, _PairTallies],
    exposures: Sequence[Exposure | None],
    gold_rows: int,
    options: Options,
) -> PairedSlicing:
    each = [
        Measurement(tally, gold_rows, options, exposure)
        for tally, exposure in zip(own, exposures, strict=True)
    ]
    for (a, b), both in joint.items():
        if (before := exposures[a]) and (after := exposures[b]):
            both.changes.people = before.changes_to(after)
    paired = {
        (a, b): Differences(each[a], each[b], both, options) for (a, b), both in joint.items()
    }
    return PairedSlicing(each, paired)


def _with_shared_rows(outcomes: Outcomes, own: Sequence[str], shared: Sequence[str]) -> Outcomes:
    """Renumber a detector's rows into the list of rows that all the detectors share."""
    place = {row: at for at, row in enumerate(shared)}
    renumbered = np.array([*(place[row] for row in own), -1])
    predicted, cover = outcomes.predicted, outcomes.cover
    return replace(
        outcomes,
        predicted=replace(predicted, row=renumbered[predicted.row]),
        cover=cover._replace(row=renumbered[cover.row]),
    )


def _block_counts(page: Page, outcomes: Outcomes, slicing: Slicing) -> BlockCounts:
    kinds = slicing.kinds_of(page, outcomes)
    return BlockCounts(outcomes, kinds, count(outcomes, slicing.width, kinds))


def _f_score(beta: float, shares: Floats) -> Floats:
    precision, recall = (shares[:, RESAMPLED.index(name)] for name in ("precision", "recall"))
    return f_score(precision, recall, beta)
