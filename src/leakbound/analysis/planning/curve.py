"""Track a metric and its interval as documents are added, to tell when annotation can stop."""

from collections.abc import Mapping

import msgspec
import numpy as np

from leakbound.analysis.planning.series import Series, SliceChoice, unit_of_chosen
from leakbound.analysis.shared.figures import Estimate, number
from leakbound.analysis.shared.notices import input_notices
from leakbound.analysis.shared.population import with_unmeasured
from leakbound.analysis.shared.projection import metric_bounds, shares_of
from leakbound.analysis.shared.signature import Header, scorer_for, settings_of, signature_of
from leakbound.analysis.shared.units import Units, is_synthetic, units_of
from leakbound.core.arrays import Flags, Floats, Ints
from leakbound.core.corpus import Corpus, Predictions
from leakbound.core.doubts import Doubt
from leakbound.core.errors import Fault, InputError
from leakbound.core.metrics import LOWER_IS_BETTER
from leakbound.inputs.options import Options
from leakbound.stats.intervals import Bounds, bounds
from leakbound.stats.sequences import anytime_confidence
from leakbound.stats.verdicts import Verdict, judge

# A curve has levelled off if its second half drifts, and its interval spans, no more than these.
MOST_DRIFT, WIDEST_LEVEL = 0.02, 0.1
_POINTS = 60
# A "look" computes the bounds after so many units. Above this number, looks are spaced out, which
# still places a crossing to a fraction of a percent.
_MAX_LOOKS = 10_000


class Point(msgspec.Struct, frozen=True):
    """The metric on the first `documents` documents, in an order shuffled by the seed."""

    documents: int
    value: float | None
    low: float | None
    high: float | None
    anytime_low: float | None  # the anytime bounds hold at all points at once
    anytime_high: float | None
    hits: int | None  # F scores have no counts
    total: int | None


class Curve(Header, frozen=True, kw_only=True, tag_field="kind", tag="curve"):
    """The result of `curve`. It holds only aggregates: no text, document id or file name."""

    metric: str
    where: dict[str, str]  # empty for the overall figure
    at_least: float | None
    at_most: float | None
    verdict: Verdict | None  # by the anytime bounds on all the documents; None without a target
    crosses_at: int | None  # from this many documents on, the ordinary bound meets the target
    settled_at: int | None  # from this many on, the anytime bounds give the final verdict
    drift: float | None  # how far the figure strayed from its last value in the second half
    levelled_off: bool
    points: list[Point]
    notices: list[str]
    doubts: list[Doubt] = msgspec.field(default_factory=list)
    doubted: bool = False  # it would pass but for a doubt
    masked_recall: Estimate | None = None  # what still leaks, where a floor on recall is met


class RunningBounds:
    """A metric's ordinary and anytime-valid bounds as sampling units are added in random order."""

    def __init__(self, series: Mapping[str, Series], metric: str, options: Options) -> None:
        units = len(next(iter(series.values())).m)
        self.order = np.random.default_rng(options.seed).permutation(units)
        self.looks = _spaced_indices(units, _MAX_LOOKS) if units > _MAX_LOOKS else np.arange(units)
        sums = {name: one.running(self.order)[self.looks] for name, one in series.items()}

        def bounded(share: str, interval: str, level: float | Floats) -> Bounds:
            found = bounds(sums[share], interval, level)
            return with_unmeasured(share, found, series[share].unmeasured)

        def anytime(share: str) -> Bounds:
            informative = np.cumsum(series[share].m[self.order] > 0)[self.looks]
            level = anytime_confidence(informative.astype(np.float64), options.confidence)
            return bounded(share, "guarded", level)

        interval = "guarded" if options.interval == "bootstrap" else options.interval
        confidence = options.confidence
        self.fixed = metric_bounds(metric, options, lambda s: bounded(s, interval, confidence))
        self.anytime = metric_bounds(metric, options, anytime)

    def running(self, by_unit: Floats | Ints) -> Ints:
        return np.cumsum(by_unit[self.order])[self.looks].astype(np.int64)

    @property
    def drift(self) -> float | None:
        late = self.fixed.value[self.looks >= (len(self.order) - 1) // 2]
        return number(np.abs(late - late[-1]).max())

    @property
    def levelled_off(self) -> bool:
        # A few flawless documents also give a flat curve, so the interval must be narrow too.
        narrow = self.fixed.high[-1] - self.fixed.low[-1] <= WIDEST_LEVEL
        return bool(narrow and self.drift is not None and self.drift <= MOST_DRIFT)


def curve(
    gold: Corpus,
    predictions: Predictions,
    options: Options,
    metric: str,
    target: float | None,
    where: Mapping[str, str],
    units: Units | None = None,
) -> Curve:
    if options.interval == "bootstrap":
        raise InputError(Fault("a curve cannot use --interval bootstrap", "Use guarded."))
    scorer = scorer_for(gold, predictions, options)
    units = units or units_of(gold, options.cluster, options.weight)
    choice = SliceChoice(scorer, where)
    series = choice.series(shares_of(metric, options), units)
    trend = RunningBounds(series, metric, options)
    documents = trend.running(np.bincount(unit_of_chosen(units, choice.chosen)))
    at_least = metric not in LOWER_IS_BETTER
    verdict, crosses, settled = _judge_target(trend, target, at_least)
    marked = [look for look in (crosses, settled) if look is not None]
    settings = settings_of(scorer, units, options)
    settings.options["seed"] = options.seed
    return Curve(
        signature=signature_of(settings, scorer.labels.digest),
        settings=settings,
        inputs={"gold": gold.provenance, "predictions": predictions.provenance},
        documents=int(documents[-1]),
        synthetic=is_synthetic(gold),
        metric=metric,
        where=choice.where,
        at_least=target if at_least else None,
        at_most=None if at_least else target,
        verdict=verdict,
        crosses_at=None if crosses is None else int(documents[crosses]),
        settled_at=None if settled is None else int(documents[settled]),
        drift=trend.drift,
        levelled_off=trend.levelled_off,
        points=_points(trend, documents, series.get(metric), marked),
        notices=input_notices(scorer, units),
    )


def _judge_target(
    trend: RunningBounds, target: float | None, at_least: bool
) -> tuple[Verdict | None, int | None, int | None]:
    """Return the verdict, and the looks that give `Curve.crosses_at` and `Curve.settled_at`."""
    if target is None:
        return None, None, None

    def meets(reached: Bounds) -> Flags:
        return reached.low >= target if at_least else reached.high <= target

    # Only the last look decides: an earlier one depends on the seed, which a user could retry.
    _, low, high = trend.anytime
    verdict = judge(number(low[-1]), number(high[-1]), target, at_least=at_least)
    fails = high < target if at_least else low > target
    settled = _true_from(fails if verdict == "fail" else meets(trend.anytime))
    return verdict, _true_from(meets(trend.fixed)), settled


def _true_from(holds: Flags) -> int | None:
    """Return the first index from which all flags are true, or None if the last is false."""
    return int(np.flatnonzero(~holds).max(initial=-1)) + 1 if holds[-1] else None


def _spaced_indices(size: int, number: int) -> Ints:
    """Return about `number` indices below `size`: evenly spaced, plus more near the start."""
    even, early = np.linspace(0, size, number // 2 + 1)[1:], np.geomspace(1, size, number // 2)
    return np.unique(np.ceil(np.concatenate([even, early]).round(6)).astype(np.int64) - 1)


def _points(
    trend: RunningBounds, documents: Ints, counts: Series | None, marked: list[int]
) -> list[Point]:
    looks = np.searchsorted(trend.looks, _spaced_indices(len(trend.order), _POINTS))
    columns = [*trend.fixed, trend.anytime.low, trend.anytime.high]
    hits, total = (
        (trend.running(one) for one in (counts.hits, counts.total)) if counts else ((), ())
    )
    points = []
    for at in sorted({*looks.tolist(), *marked}):
        value, low, high, anytime_low, anytime_high = (number(column[at]) for column in columns)
        k, m = (int(hits[at]), int(total[at])) if counts else (None, None)
        points.append(Point(int(documents[at]), value, low, high, anytime_low, anytime_high, k, m))
    return points
