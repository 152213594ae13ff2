"""Every metric, with its interval, for every cell of a slicing."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from leakbound.analysis.shared.figures import Estimate, Metrics, number
from leakbound.analysis.shared.projection import Projection, shares_of
from leakbound.analysis.shared.slicing import Slicing
from leakbound.analysis.shared.tally import Tally, add_to_all, pages
from leakbound.analysis.shared.units import Units
from leakbound.core.metrics import OPTIONAL_SHARES, SHARES
from leakbound.inputs.options import Options
from leakbound.scoring.counts import Counts, count
from leakbound.scoring.outcomes import Outcomes, Scorer
from leakbound.scoring.traits import Page
from leakbound.stats.intervals import Bounds, bootstrap_bounds, bounds, f_bounds
from leakbound.stats.sums import Sums


class Measurement:
    """Cells are numbered as in `Slicing`; cell 0 of an uncut corpus is its overall figures."""

    def __init__(self, tally: Tally, gold_rows: int, options: Options) -> None:
        self.tally, self.slicing, self._options = tally, tally.slicing, options
        self.betas = {"f1": 1.0} | ({"f_beta": options.beta} if options.beta else {})
        # The row of a predicted label alone has precision only.
        has_gold = (np.arange(self.slicing.cells) % self.slicing.width <= gold_rows).astype(float)

        def of_rows(sums: dict[str, Sums]) -> dict[str, Sums]:
            names = (*SHARES, *(name for name in OPTIONAL_SHARES if name in sums))
            return {
                name: sums[name].times(1.0 if name == "precision" else has_gold) for name in names
            }

        self.sums, self._counted = of_rows(tally.sums), of_rows(tally.counted)
        self._false_spans = tally.false_spans * has_gold

    def in_every_row(self) -> "Measurement":
        """With what predictions over-mask also in the rows that have no gold label."""
        return Measurement(self.tally, len(self.slicing.rows), self._options)

    @cached_property
    def bounds(self) -> dict[str, Bounds]:
        found = {metric: self._share_bounds(metric) for metric in self.sums}
        scores = partial(f_bounds, found["precision"], found["recall"])
        return found | {metric: scores(beta) for metric, beta in self.betas.items()}

    def estimate(self, metric: str, cell: int) -> Estimate:
        value, low, high = (number(column[cell]) for column in self.bounds[metric])
        if metric in self.betas:
            return Estimate(value, low, high)
        sums = self._counted[metric]
        spans = int(self._false_spans[cell]) if metric == "false_alarm_rate" else None
        return Estimate(value, low, high, int(sums.k[cell]), int(sums.m[cell]), spans)

    def metrics(self, cell: int) -> Metrics:
        return Metrics(**{metric: self.estimate(metric, cell) for metric in self.bounds})

    def rows(self, cell: int) -> dict[str, Metrics]:
        """By label, for the slice of this cell; for a label's own cell, that label alone."""
        if label := self.slicing.row(cell):
            return {label: self.metrics(cell)}
        return {row: self.metrics(at) for at, row in enumerate(self.slicing.rows, cell + 1)}

    def documents_needed(self, metric: str, cell: int, target: float) -> int | None:
        """How many documents like the cell's, in all, are likely to settle the target."""
        sums = {share: self.sums[share][cell] for share in shares_of(metric, self._options)}
        sizes = self.tally.sample_units(cell), self.tally.sample_size(cell)
        return Projection(metric, sums, *sizes, self._options).documents_needed(target)

    def _share_bounds(self, metric: str) -> Bounds:
        options, sums = self._options, self.sums[metric]
        if options.interval != "bootstrap":
            return bounds(sums, options.interval, options.confidence)
        low, high = np.full((2, self.slicing.cells), np.nan)
        for cell in np.flatnonzero(sums.m).tolist():
            k, m = self.tally.table.per_unit(metric, cell)
            low[cell], high[cell] = bootstrap_bounds(k, m, options.confidence, options.seed)
        return Bounds(sums.share, low, high)


def measure(
    scorer: Scorer,
    crossings: Sequence[Sequence[str]],
    units: Units,
    options: Options,
    watch: Callable[[Outcomes, Counts], None] | None = None,
) -> list[Measurement]:
    """One measurement for each list of fields, in one pass. `watch` sees the uncut counts."""
    keep = options.interval == "bootstrap"
    slicings = (Slicing(scorer.gold, fields, scorer.rows) for fields in crossings)
    tallies = [Tally(slicing, units, keep=keep) for slicing in slicings]
    for page in pages(scorer.gold, tallies):
        add_to_all(tallies, partial(_count, page, scorer.score(page.block), watch))
    return [Measurement(tally, len(scorer.gold_rows), options) for tally in tallies]


def count_page(page: Page, outcomes: Outcomes, slicing: Slicing) -> Counts:
    return count(outcomes, slicing.width, slicing.kinds_of(page, outcomes))


def _count(
    page: Page,
    outcomes: Outcomes,
    watch: Callable[[Outcomes, Counts], None] | None,
    slicing: Slicing,
) -> Counts:
    counts = count_page(page, outcomes, slicing)
    if watch and not slicing.traits:
        watch(outcomes, counts)
    return counts
