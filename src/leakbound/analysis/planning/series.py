"""Count one metric per sampling unit for one label or slice, as `plan` and `curve` need it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from leakbound.analysis.shared.figures import Estimate, number
from leakbound.analysis.shared.measurement import count_page
from leakbound.analysis.shared.population import with_unmeasured
from leakbound.analysis.shared.projection import metric_bounds, shares_of
from leakbound.analysis.shared.selection import ABSENT, selection_of
from leakbound.analysis.shared.slicing import BUILT_IN, Slicing
from leakbound.analysis.shared.tally import pages
from leakbound.analysis.shared.targets import checked_limits
from leakbound.analysis.shared.units import Units, require_whole_documents
from leakbound.core.arrays import Flags, Floats, Ints, add_up
from leakbound.core.columns.meta import is_same_value
from leakbound.core.errors import Fault, InputError, unknown_name
from leakbound.core.metrics import require_measured
from leakbound.core.wording import listing, printable
from leakbound.inputs.options import Options
from leakbound.scoring.outcomes import Scorer
from leakbound.stats.intervals import Bounds, bounds
from leakbound.stats.sums import Sums


@dataclass(frozen=True)
class Series:
    """The hits and totals of one share, for each sampling unit."""

    hits: Floats
    total: Floats
    k: Floats  # the hits, weighted
    m: Floats  # the total, weighted
    mw: Floats  # the total, times the squared weight
    unmeasured: float  # as in `Units`

    @classmethod
    def of(cls, hits: Floats, total: Floats, units: Units, chosen: Flags | None = None) -> "Series":
        """Sum per-document counts by unit, for the units that have a chosen document."""
        chosen = np.ones(len(hits), bool) if chosen is None else chosen
        weight = np.ones(len(hits)) if units.weights is None else units.weights
        columns = (hits, total, hits * weight, total * weight, total * weight**2)
        unit = unit_of_chosen(units, chosen)
        hits, total, k, m, mw = (add_up(unit, column[chosen], 0) for column in columns)
        return cls(hits, total, k, m, mw, units.unmeasured)

    def sums(self) -> Sums:
        return Sums.of(self.k, self.m).at_effective_size(self.mw.sum())

    def running(self, order: Ints) -> Sums:
        """Return the cumulative sums after each unit, taken in this order."""
        k, m = self.k[order], self.m[order]
        sums = Sums(*(np.cumsum(term) for term in (k, m, k * k, k * m, m * m)))
        return sums.at_effective_size(np.cumsum(self.mw[order]))


def estimate_of(series: Mapping[str, Series], metric: str, options: Options) -> Estimate:
    """Estimate the metric on all units. The bootstrap is replaced by the `guarded` interval."""
    interval = "guarded" if options.interval == "bootstrap" else options.interval

    def of_share(share: str) -> Bounds:
        found = bounds(series[share].sums(), interval, options.confidence)
        return with_unmeasured(share, found, series[share].unmeasured)

    value, low, high = map(number, metric_bounds(metric, options, of_share))
    if metric not in series:
        return Estimate(value, low, high)
    counts = series[metric]
    return Estimate(value, low, high, int(counts.hits.sum()), int(counts.total.sum()))


def unit_of_chosen(units: Units, chosen: Flags) -> Ints:
    """Return, for each chosen document, its unit's index among the units that have one."""
    if units.of is None:
        return np.arange(chosen.sum())
    return np.unique(units.of[chosen], return_inverse=True)[1]


class SliceChoice:
    """Finds the label or slice that `where` names, and counts it by document."""

    def __init__(self, scorer: Scorer, where: Mapping[str, str]) -> None:
        require_whole_documents(scorer.gold, "a curve or a plan")
        self._scorer = scorer
        known = [*scorer.gold.meta.fields, *BUILT_IN]
        for field in where:
            if field.removeprefix("meta.") not in known and field not in known:
                raise InputError(unknown_name("--where field", field, known))
        self._slicing = slicing = Slicing(scorer.gold, list(where), scorer.rows)
        label = _find_label(scorer, where["label"]) if "label" in where else None
        self.where = {name: label if name == "label" and label else where[name] for name in where}
        part, kind = (_index_of(choices, where) for choices in (slicing.parts, slicing.kinds))
        self._group = kind * slicing.width + (0 if label is None else 1 + scorer.rows.index(label))
        self._has_gold = label is None or label in scorer.gold_rows
        self.chosen: Flags = slicing.part == part

    def counts(self, shares: Sequence[str]) -> dict[str, tuple[Floats, Floats]]:
        """Return each share's hits and total for every document of the gold."""
        gold = self._scorer.gold
        found = {share: (np.zeros(len(gold)), np.zeros(len(gold))) for share in shares}
        for page in pages(gold, [self._slicing]):
            counts = count_page(page, self._scorer.score(page.block), self._slicing)
            for share in shares:
                require_measured(share, counts.shares)
            entries = np.flatnonzero(counts.group == self._group)
            for share in (one for one in shares if self._has_gold or one == "precision"):
                (hits, total, base), (k, m) = counts.shares[share], found[share]
                documents = counts.document[entries]
                k[documents], m[documents] = hits[entries], total[entries]
                m[counts.documents] += 0 if base is None else base
        return found

    def series(self, shares: Sequence[str], units: Units) -> dict[str, Series]:
        counts = self.counts(shares).items()
        return {share: Series.of(*pair, units, self.chosen) for share, pair in counts}


def checked_where(where: Any, label: str | None) -> dict[str, str]:
    """Validate `--where` and `--label`, and return them as one dict of field to value."""
    if label is not None and not isinstance(label, str):
        raise InputError(Fault("label is not one name", "Run once for each."))
    chosen = selection_of(None, label, where)
    if len(chosen.label or ()) > 1:
        raise InputError(Fault("several labels are named", "Run once for each."))
    slices = {field: _value_name(one) for field, one in chosen.where.items()}
    return ({"label": chosen.label[0]} if chosen.label else {}) | slices


def one_target(
    metric: str | None,
    floor: Mapping[str, float] | None,
    ceiling: Mapping[str, float] | None,
    options: Options,
) -> tuple[str, float | None]:
    """Return the one metric that the arguments name, and its limit if it has one."""
    limits = checked_limits(floor, ceiling, options.beta)
    named = list(dict.fromkeys([*limits, *([] if metric is None else [metric])])) or ["recall"]
    shares_of(named[-1], options)
    if len(named) > 1:
        cause = f"several metrics are named ({listing(named)})"
        raise InputError(Fault(cause, "Run once for each."))
    return named[0], limits.get(named[0])


def refuse_by(options: Options) -> None:
    if options.by:
        remedy = "Pick one slice with --where FIELD=VALUE, or one label with --label."
        raise InputError(Fault("--by does not apply here", remedy))


def _find_label(scorer: Scorer, name: str) -> str:
    for row in scorer.rows:
        if scorer.labels.key(row) == scorer.labels.key(name):
            return row
    raise InputError(unknown_name("label", name, scorer.rows))


def _value_name(value: str | None) -> str:
    return ABSENT if value is None else value


def _index_of(choices: Sequence[Mapping[str, str | None]], where: Mapping[str, str]) -> int:
    for place, choice in enumerate(choices):
        if all(is_same_value(where[field], _value_name(one)) for field, one in choice.items()):
            return place
    for field in choices[0]:
        values = sorted({_value_name(choice[field]) for choice in choices})
        if not any(is_same_value(where[field], value) for value in values):
            raise InputError(unknown_name(f"{printable(field)} value", where[field], values))
    raise InputError(Fault("no document has all these values", "Leave one --where out."))
