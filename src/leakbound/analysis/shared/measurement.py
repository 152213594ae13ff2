"""Compute every metric and its confidence interval for each slice and label."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from leakbound.analysis.shared.figures import Estimate, Metrics, figures_at
from leakbound.analysis.shared.people.exposure import Exposure
from leakbound.analysis.shared.people.grouping import people_of
from leakbound.analysis.shared.population import unmeasured_by_cell, with_unmeasured
from leakbound.analysis.shared.projection import Projection, metric_bounds, shares_of
from leakbound.analysis.shared.review_bounds import ReviewBounds
from leakbound.analysis.shared.slicing import Slicing
from leakbound.analysis.shared.tally import Tally, pages
from leakbound.analysis.shared.units import Units
from leakbound.core.arrays import Floats
from leakbound.core.metrics import OPTIONAL_SHARES, SHARES
from leakbound.inputs.options import Options
from leakbound.scoring.counts import Counts, count
from leakbound.scoring.outcomes import Outcomes, Scorer
from leakbound.scoring.traits import Page
from leakbound.stats.intervals import Bounds, bootstrap_bounds, bounds, f_bounds
from leakbound.stats.sums import Sums
from leakbound.stats.verdicts import documents_needed

Watch = Callable[[Outcomes, Counts], None]


class Measurement:
    """The metrics of one slicing. Cells are numbered as in `Slicing`; unsliced, 0 is overall."""

    def __init__(
        self, tally: Tally, gold_rows: int, options: Options, exposure: Exposure | None = None
    ) -> None:
        self.exposure = exposure  # with `--person`
        if exposure is not None and tally.people is None:
            tally.people = exposure.tally()
        self.tally, self.slicing, self._options = tally, tally.slicing, options
        self.betas = {"f1": 1.0} | ({"f_beta": options.beta} if options.beta else {})
        # A label that occurs only in the predictions has a precision and no other metric.
        has_gold = (np.arange(self.slicing.cells) % self.slicing.width <= gold_rows).astype(float)

        def of_rows(sums: dict[str, Sums]) -> dict[str, Sums]:
            names = (*SHARES, *(name for name in OPTIONAL_SHARES if name in sums))
            return {
                name: sums[name].times(1.0 if name == "precision" else has_gold) for name in names
            }

        self.sums, self._counted = of_rows(tally.sums), of_rows(tally.counted)
        self._false_spans = tally.false_spans * has_gold
        self.unmeasured = unmeasured_by_cell(self.slicing, tally.units.unmeasured)

    @cached_property
    def review(self) -> ReviewBounds | None:
        """What the intervals allow for if the gold is a review's."""
        passages, options = self.slicing.gold.passages, self._options
        if passages is None:
            return None
        return ReviewBounds(self.tally, passages, options.confidence, options.only is None)

    def in_every_row(self) -> "Measurement":
        """Return a copy that also measures over-masking for labels that the gold does not have."""
        return Measurement(self.tally, len(self.slicing.rows), self._options, self.exposure)

    @cached_property
    def bounds(self) -> dict[str, Bounds]:
        found = {
            metric: with_unmeasured(metric, self._share_bounds(metric), self.unmeasured)
            for metric in self.sums
        }
        scores = partial(f_bounds, found["precision"], found["recall"])
        return found | {metric: scores(beta) for metric, beta in self.betas.items()}

    def estimate(self, metric: str, cell: int) -> Estimate:
        value, low, high = figures_at(self.bounds[metric], cell)
        if metric in self.betas:
            return Estimate(value, low, high)
        sums = self._counted[metric]
        spans = int(self._false_spans[cell]) if metric == "false_alarm_rate" else None
        return Estimate(value, low, high, int(sums.k.item(cell)), int(sums.m.item(cell)), spans)

    def metrics(self, cell: int) -> Metrics:
        return Metrics(**{metric: self.estimate(metric, cell) for metric in self.bounds})

    def rows(self, cell: int) -> dict[str, Metrics]:
        """Return the metrics of each label in this cell's slice, or of the cell's own label."""
        if label := self.slicing.row(cell):
            return {label: self.metrics(cell)}
        return {row: self.metrics(at) for at, row in enumerate(self.slicing.rows, cell + 1)}

    def documents_needed(self, metric: str, cell: int, target: float) -> int | None:
        """Estimate the total number of documents like the cell's that would settle the target."""
        if self.review is not None:
            return self._passages_needed(self.review, metric, cell, target)
        sums = {share: self.sums[share][cell] for share in shares_of(metric, self._options)}
        sizes = self.tally.of(metric).sample_units(cell), self.tally.sample_size(cell)
        unmeasured = float(self.unmeasured[cell])
        projection = Projection(metric, sums, *sizes, self._options, unmeasured=unmeasured)
        return projection.documents_needed(target)

    def _passages_needed(
        self, review: ReviewBounds, metric: str, cell: int, target: float
    ) -> int | None:
        def bounds_at(factor: Floats) -> Bounds:
            part = review.at(cell).times(factor)

            def of_share(share: str) -> Bounds:
                sums = review.sums(share, cell)
                return part.bounds(share, lambda reviewer: sums(reviewer).times(factor))

            return metric_bounds(metric, self._options, of_share)

        return documents_needed(bounds_at, self.tally.sample_size(cell), target)

    def _share_bounds(self, metric: str) -> Bounds:
        options, sums, review = self._options, self.sums[metric], self.review
        if review is not None:
            found = review.by_cell(lambda part, at: part.bounds(metric, review.sums(metric, at)))
            return Bounds(*(np.where(sums.m > 0, column, np.nan) for column in found))
        if options.interval != "bootstrap":
            return bounds(sums, options.interval, options.confidence)
        # With no hit or no miss, every resample has the same share.
        low, high = sums.share, sums.share
        known: dict[bytes, tuple[float, float]] = {}  # small slices often have the same counts
        for cell in np.flatnonzero((sums.k > 0) & (sums.k != sums.m)).tolist():
            k, m = self.tally.of(metric).table.per_unit(metric, cell)
            if (key := k.tobytes() + m.tobytes()) not in known:
                known[key] = bootstrap_bounds(k, m, options.confidence, options.seed)
            low[cell], high[cell] = known[key]
        return Bounds(sums.share, low, high)


def measure(
    scorer: Scorer,
    field_lists: Sequence[Sequence[str]],
    units: Units,
    options: Options,
    watch: Watch | None = None,
) -> list[Measurement]:
    """Measure each list of fields in one pass. `watch` is given each block's unsliced counts."""
    keep = options.interval == "bootstrap"
    slicings = [Slicing(scorer.gold, fields, scorer.rows) for fields in field_lists]
    tallies = [Tally(slicing, units, keep=keep) for slicing in slicings]
    exposures = exposures_for(scorer, slicings, units, options)
    count_into(tallies, scorer, watch, exposures)
    return [
        Measurement(tally, len(scorer.gold_rows), options, exposure)
        for tally, exposure in zip(tallies, exposures, strict=True)
    ]


def count_into(
    tallies: Sequence[Tally],
    scorer: Scorer,
    watch: Watch | None,
    exposures: Sequence[Exposure | None] = (),
) -> None:
    """Score every block once, and add its counts to each tally."""
    for page in pages(scorer.gold, [tally.slicing for tally in tallies]):
        outcomes = scorer.score(page.block)
        for exposure in filter(None, exposures):
            exposure.add(page, outcomes)
        by_traits: dict[tuple[str, ...], Counts] = {}  # slicings with the same traits count once
        for tally in tallies:
            traits = tuple(tally.slicing.traits)
            if traits not in by_traits:
                by_traits[traits] = count_page(page, outcomes, tally.slicing)
            tally.add(by_traits[traits])
        if watch and () in by_traits:
            watch(outcomes, by_traits[()])


def exposures_for(
    scorer: Scorer, slicings: Sequence[Slicing], units: Units, options: Options
) -> list[Exposure | None]:
    """Return a counter of exposed people for each slicing, or Nones without `--person`."""
    people = people_of(scorer.gold, scorer.labels, units, options)
    if people is None:
        return [None] * len(slicings)
    return [Exposure(people, slicing, scorer.labels.gold) for slicing in slicings]


def count_page(page: Page, outcomes: Outcomes, slicing: Slicing) -> Counts:
    return count(outcomes, slicing.width, slicing.kinds_of(page, outcomes))
