"""Compute each metric as a function of the score threshold, overall or for one label."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from leakbound.analysis.shared.figures import Estimate, estimates_of
from leakbound.analysis.shared.measurement import measure
from leakbound.analysis.shared.population import with_unmeasured
from leakbound.analysis.shared.review_bounds import ReviewBounds
from leakbound.analysis.shared.units import Units
from leakbound.analysis.threshold.result import Point
from leakbound.core.arrays import Flags, Floats, Ints, add_up
from leakbound.inputs.options import Options
from leakbound.scoring.outcomes import Scorer
from leakbound.scoring.survival import Scored, Survival, survival_of
from leakbound.stats.intervals import Bounds, bounds, f_bounds
from leakbound.stats.steps import Steps
from leakbound.stats.sums import Sums
from leakbound.stats.verdicts import documents_needed, likely_bounds

# These metrics can only fall as the threshold rises, so a threshold can be certified for them.
FALLING = ("recall", "masked_recall", "document_recall")
_OF_A_LABEL = ("recall", "masked_recall", "precision", "over_masking")
_OVERALL = (*_OF_A_LABEL, "document_recall", "false_alarm_rate")


class Curves:
    """The metrics of one row by threshold. `row` indexes the scorer's rows; None is overall."""

    def __init__(
        self,
        survival: Survival,
        units: Units,
        options: Options,
        review: ReviewBounds | None = None,
        row: int | None = None,
    ) -> None:
        self.survival, self.units, self.options, self._row = survival, units, options, row
        self.review = review
        self._steps: dict[tuple[str, bool, int], Steps] = {}
        self.weights = np.ones(len(survival.innocent)) if units.weights is None else units.weights

    @classmethod
    def of(cls, scorer: Scorer, units: Units, options: Options, *, alone: bool) -> "Curves":
        """Return the overall curves. With `alone`, the labels' curves can be asked for it too."""
        is_review = scorer.gold.passages is not None
        review = measure(scorer, [()], units, options)[0].review if is_review else None
        return cls(survival_of(scorer, alone=alone), units, options, review)

    def for_row(self, row: int) -> "Curves":
        return Curves(self.survival, self.units, self.options, self.review, row)

    def steps(self, metric: str, alone: bool = False, power: int = 0) -> Steps:
        """Return the metric's sums as a step function, with weights raised to `power`.

        With `alone`, only compatible predictions mask, so that the thresholds of other labels
        cannot lower the figure.
        """
        key = metric, alone and metric != "recall", power
        if key not in self._steps:
            self._steps[key] = self._build(metric, key[1], self.weights**power)
        return self._steps[key]

    def sums(self, metric: str, thresholds: Floats | float, alone: bool = False) -> Sums:
        """Return the weighted sums from which the intervals at these thresholds are computed."""
        return self.weighted(lambda power: self.steps(metric, alone, power).at(thresholds))

    def weighted(self, sums_with: Callable[[int], Sums]) -> Sums:
        """Return sums at the effective sample size. `sums_with(p)` uses weights to the power p."""
        plain = sums_with(0)
        if self.units.weights is None:
            return plain
        sums = sums_with(1)
        # Floating-point error must not move a perfect share off 1.
        exact = replace(sums, k=np.where(plain.k == plain.m, sums.m, sums.k))
        return exact.at_effective_size(sums_with(2).m)

    def targets(self, metric: str, *, alone: bool = False) -> Scored:
        """Return what a recall metric counts: gold spans, or documents that have any."""
        if metric == "recall":
            return self.survival.found.of(self._row)
        rows = self.survival.self_masked if alone else self.survival.masked
        assert rows is not None, "self_masked was not asked for"
        spans = rows.of(self._row)
        if metric != "document_recall":
            return spans
        return spans[self.survival.is_whole[spans.document]].by_document(np.minimum)

    def has_gold(self) -> Flags:
        """Flag the documents that have a gold span."""
        present = np.zeros(len(self.survival.innocent), bool)
        present[self.targets("recall").document] = True
        return present

    def unit_of(self, document: Ints) -> Ints:
        return document if self.units.of is None else self.units.of[document]

    def per_unit(self, by_document: Floats | Ints | Flags) -> Floats:
        if self.units.of is None:
            return by_document.astype(np.float64)
        return add_up(self.units.of, by_document, self.units.number)

    def bounds(self, metric: str, thresholds: Floats | float, alone: bool = False) -> Bounds:
        """Return the metric's intervals at these thresholds, as `evaluate` would give them."""
        if (review := self.review) is not None:

            def sums_of(reviewer: int | None) -> Sums:
                if reviewer is None:
                    return self.sums(metric, thresholds, alone)
                own = review.reviewed[reviewer].astype(np.float64)
                return self._build(metric, alone and metric != "recall", own).at(thresholds)

            return review.at(0 if self._row is None else self._row + 1).bounds(metric, sums_of)
        sums, options = self.sums(metric, thresholds, alone), self.options
        found = bounds(sums, options.interval, options.confidence)
        if metric == "flagged":
            return found
        return with_unmeasured(metric, found, self.units.unmeasured)

    def documents_needed(self, metric: str, floor: float, at: float, alone: bool) -> int | None:
        """Estimate the total documents that would settle a floor at one threshold."""
        sums, options, review = self.sums(metric, at, alone), self.options, self.review

        def bounds_at(factor: Floats) -> Bounds:
            if review is not None:
                part = review.at(0 if self._row is None else self._row + 1).times(factor)
                # Each reviewer is taken to have seen this detector do as well as it does overall.
                shares = [review.reviewed[one].mean() for one in part.reviewers]
                by_reviewer = [sums.times(factor * share) for share in shares]
                return part.allowance.recall(sums.times(factor), by_reviewer)
            found = likely_bounds(sums.times(factor), options.interval, options.confidence)
            return with_unmeasured(metric, found, self.units.unmeasured)

        return documents_needed(bounds_at, len(self.weights), floor)

    def estimate(self, metric: str, threshold: float, alone: bool = False) -> Estimate:
        limits = self.bounds(metric, threshold, alone)
        return estimates_of(limits, self.steps(metric, alone).at(threshold))[0]

    def points(self, thresholds: Floats, *, precision_only: bool = False) -> list[Point]:
        """Return the metrics at each threshold. `precision_only` is for labels not in the gold."""
        limits, columns = {}, {}
        for metric in _OVERALL if self._row is None else _OF_A_LABEL:
            if precision_only and metric != "precision":
                columns[metric] = [Estimate(None, None, None, 0, 0)] * len(thresholds)
                continue
            limits[metric] = self.bounds(metric, thresholds)
            columns[metric] = estimates_of(limits[metric], self.steps(metric).at(thresholds))
        if self._row is None:
            columns["f1"] = estimates_of(f_bounds(limits["precision"], limits["recall"]))
        return [
            Point(threshold=threshold, **{metric: columns[metric][at] for metric in columns})
            for at, threshold in enumerate(thresholds.tolist())
        ]

    def _build(self, metric: str, alone: bool, weights: Floats) -> Steps:
        events, totals = self._events(metric, alone)
        own = weights[events.document]
        return Steps.of(
            self.unit_of(events.document),
            events.score,
            events.hits * own,
            own if totals is None else self.per_unit(totals * weights),
            fixed=totals is not None,
        )

    def _events(self, metric: str, alone: bool) -> tuple[Scored, Ints | Flags | None]:
        """Return the scored events, and each document's total unless that varies with them."""
        if metric in FALLING:
            events = self.targets(metric, alone=alone)
            return events, np.bincount(events.document, minlength=len(self.weights))
        if metric == "over_masking":
            return self.survival.over_masked.of(self._row), self.survival.innocent
        events = self.survival.predictions.of(self._row)
        if metric == "precision":
            return events, None
        # `flagged` is the share of the documents with gold spans that have any prediction.
        eligible = (self.has_gold() == (metric == "flagged")) & self.survival.is_whole
        raised = eligible[events.document] & ((events.hits == 0) | (metric == "flagged"))
        return events[raised].by_document(np.maximum), eligible


def thin_out(values: Floats, most: int, keep: Sequence[float] = ()) -> Floats:
    """Return at most `most` of the sorted values, evenly spaced by rank, plus those in `keep`."""
    places = np.linspace(0, len(values) - 1, min(most, len(values))).round().astype(int)
    return np.unique(np.concatenate([values[places], keep]))
