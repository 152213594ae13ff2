"""How do the figure and its interval move as documents are added, and may one stop?"""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from leakbound.analysis.planning.series import Series, SliceChoice, unit_of_chosen
from leakbound.analysis.shared.figures import number
from leakbound.analysis.shared.notices import scorer_notices
from leakbound.analysis.shared.projection import combined, shares_of
from leakbound.analysis.shared.signature import Settings, scorer_for, settings_of, signature_of
from leakbound.analysis.shared.units import is_synthetic, unit_notices, units_of
from leakbound.core.arrays import Flags, Floats, Ints
from leakbound.core.corpus import Corpus, Predictions
from leakbound.core.errors import Fault, InputError
from leakbound.core.metrics import LOWER_IS_BETTER
from leakbound.inputs.options import Options
from leakbound.stats.intervals import Bounds, bounds
from leakbound.stats.sequences import anytime_confidence
from leakbound.stats.verdicts import Verdict, judge

# Levelled off: the second half moved the figure no more than this, and it is known that closely.
MOST_DRIFT, WIDEST_LEVEL = 0.02, 0.1
_POINTS = 60
# Up to here every unit is a look; beyond, crossings are placed to a fraction of a percent.
_MOST_LOOKS = 10_000


class Point(msgspec.Struct, frozen=True):
    """The figure on the first `documents` of the seeded order."""

    documents: int
    value: float | None
    low: float | None
    high: float | None
    anytime_low: float | None  # these two hold at all points at once
    anytime_high: float | None
    hits: int | None  # F scores have no counts
    total: int | None


class Curve(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag="curve"):
    """Aggregates only: no text, document id or file name."""

    format_version: int = 1
    signature: str
    settings: Settings
    inputs: dict[str, Any]
    documents: int
    synthetic: bool
    metric: str
    where: dict[str, str]  # empty for the overall figure
    at_least: float | None
    at_most: float | None
    verdict: Verdict | None  # by the anytime bounds on all the documents; None without a target
    crosses_at: int | None  # the documents from which the ordinary bound meets the target for good
    settled_at: int | None  # the same for the anytime bounds and the verdict, pass or fail
    drift: float | None  # how far the figure strayed from its last value in the second half
    levelled_off: bool
    points: list[Point]
    notices: list[str]


class Path:
    """A metric's bounds after each of a growing number of units."""

    def __init__(self, series: Mapping[str, Series], metric: str, options: Options) -> None:
        units = len(next(iter(series.values())).m)
        self.order = np.random.default_rng(options.seed).permutation(units)
        self.looks = _spread(units, _MOST_LOOKS) if units > _MOST_LOOKS else np.arange(units)
        sums = {name: one.running(self.order)[self.looks] for name, one in series.items()}

        def anytime(share: str) -> Bounds:
            informative = np.cumsum(series[share].m[self.order] > 0)[self.looks]
            level = anytime_confidence(informative.astype(np.float64), options.confidence)
            return bounds(sums[share], "guarded", level)

        interval = "guarded" if options.interval == "bootstrap" else options.interval
        self.fixed = combined(
            metric, options, lambda s: bounds(sums[s], interval, options.confidence)
        )
        self.anytime = combined(metric, options, anytime)

    def running(self, by_unit: Floats | Ints) -> Ints:
        return np.cumsum(by_unit[self.order])[self.looks].astype(np.int64)

    @property
    def drift(self) -> float | None:
        late = self.fixed.value[self.looks >= (len(self.order) - 1) // 2]
        return number(np.abs(late - late[-1]).max())

    @property
    def levelled_off(self) -> bool:
        # Five flawless documents draw a flat line too.
        narrow = self.fixed.high[-1] - self.fixed.low[-1] <= WIDEST_LEVEL
        return bool(narrow and self.drift is not None and self.drift <= MOST_DRIFT)


def curve(
    gold: Corpus,
    predictions: Predictions,
    options: Options,
    metric: str,
    target: float | None,
    where: Mapping[str, str],
) -> Curve:
    if options.interval == "bootstrap":
        raise InputError(Fault("a curve cannot use --interval bootstrap", "Use guarded."))
    scorer, units = (
        scorer_for(gold, predictions, options),
        units_of(gold, options.cluster, options.weight),
    )
    cell = SliceChoice(scorer, where)
    series = cell.series(shares_of(metric, options), units)
    path = Path(series, metric, options)
    documents = path.running(np.bincount(unit_of_chosen(units, cell.chosen)))
    at_least = metric not in LOWER_IS_BETTER
    verdict, crosses, settled = _judged(path, target, at_least)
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
        where=cell.where,
        at_least=target if at_least else None,
        at_most=None if at_least else target,
        verdict=verdict,
        crosses_at=None if crosses is None else int(documents[crosses]),
        settled_at=None if settled is None else int(documents[settled]),
        drift=path.drift,
        levelled_off=path.levelled_off,
        points=_points(path, documents, series.get(metric), marked),
        notices=[
            *gold.notices,
            *predictions.notices,
            *unit_notices(gold, units),
            *scorer_notices(scorer),
        ],
    )


def _judged(
    path: Path, target: float | None, at_least: bool
) -> tuple[Verdict | None, int | None, int | None]:
    """The verdict, and the looks from which the ordinary bound passes and the verdict holds."""
    if target is None:
        return None, None, None

    def meets(reached: Bounds) -> Flags:
        return reached.low >= target if at_least else reached.high <= target

    # Only the last look decides. One part-way would depend on the seed, which can be tried again.
    _, low, high = path.anytime
    verdict = judge(number(low[-1]), number(high[-1]), target, at_least=at_least)
    fails = high < target if at_least else low > target
    settled = _for_good(fails if verdict == "fail" else meets(path.anytime))
    return verdict, _for_good(meets(path.fixed)), settled


def _for_good(holds: Flags) -> int | None:
    """The first place from which all are true."""
    return int(np.flatnonzero(~holds).max(initial=-1)) + 1 if holds[-1] else None


def _spread(size: int, number: int) -> Ints:
    """About `number` places in `range(size)`: even ones, and more near the start."""
    even, early = np.linspace(0, size, number // 2 + 1)[1:], np.geomspace(1, size, number // 2)
    return np.unique(np.ceil(np.concatenate([even, early]).round(6)).astype(np.int64) - 1)


def _points(path: Path, documents: Ints, counts: Series | None, marked: list[int]) -> list[Point]:
    looks = np.searchsorted(path.looks, _spread(len(path.order), _POINTS))
    columns = [*path.fixed, path.anytime.low, path.anytime.high]
    hits, total = (path.running(one) for one in (counts.hits, counts.total)) if counts else ((), ())
    points = []
    for at in sorted({*looks.tolist(), *marked}):
        value, low, high, anytime_low, anytime_high = (number(column[at]) for column in columns)
        k, m = (int(hits[at]), int(total[at])) if counts else (None, None)
        points.append(Point(int(documents[at]), value, low, high, anytime_low, anytime_high, k, m))
    return points
