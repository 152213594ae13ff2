"""Compute recall, precision and cost from counts or rates that the user gives, without a corpus."""

import msgspec
import numpy as np

from leakbound.analysis.shared.figures import Estimate, estimates_of
from leakbound.analysis.threshold.costs import LARGEST, PER, Stakes, bounds_of, traffic_of
from leakbound.analysis.threshold.result import Rates
from leakbound.core.errors import Fault, InputError, is_whole, is_within, require
from leakbound.core.version import __version__
from leakbound.stats.amounts import complement, times
from leakbound.stats.intervals import Bounds, bounds
from leakbound.stats.sums import Sums

_UNKNOWN = Estimate(None, None, None)


class Bare(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    found: int | None = None
    missed: int | None = None
    false_alarms: int | None = None
    negatives: int | None = None  # cases without PII, flagged or not
    recall: float | None = None
    false_alarm_rate: float | None = None


def rates_of(bare: Bare, stakes: Stakes, confidence: float) -> Rates:
    _check(bare, stakes)
    found, missed, false = (int(n or 0) for n in (bare.found, bare.missed, bare.false_alarms))
    has_counts = bare.found is not None

    def share(hits: int, total: int) -> Estimate:
        sums = Sums(*(np.asarray(float(n)) for n in (hits, total, hits, hits, total)))
        return estimates_of(bounds(sums, "clopper-pearson", confidence), sums)[0]

    recall = share(found, found + missed) if has_counts else _given_rate(bare.recall)
    alarms = share(false, bare.negatives) if bare.negatives else _given_rate(bare.false_alarm_rate)
    traffic = None if stakes.prevalence is None else traffic_of(recall, alarms, stakes)
    prevalence = stakes.prevalence
    if prevalence is None and bare.negatives:
        prevalence = (found + missed) / (found + missed + bare.negatives)
    miss_cost, alarm_cost = stakes.miss_cost, stakes.false_alarm_cost or 0
    cost = nothing = everything = total = None
    if miss_cost is not None and prevalence is not None:
        nothing, everything = PER * prevalence * miss_cost, PER * (1 - prevalence) * alarm_cost
        terms = times(complement(bounds_of(recall)), nothing), times(bounds_of(alarms), everything)
        cost = estimates_of(Bounds(*(a + b for a, b in zip(*terms, strict=True))))[0]
    if miss_cost is not None and has_counts:
        total = float(miss_cost * missed + alarm_cost * false)
    precision = traffic.precision if traffic else _UNKNOWN
    if has_counts:
        precision = share(found, found + false)
    interval = f"clopper-pearson:{round(100 * confidence, 8):.10g}" if has_counts else "none"
    given = (f"{name}={value}" for one in (bare, stakes) for name, value in stated(one).items())
    return Rates(
        signature=" ".join([f"leakbound={__version__}", f"interval={interval}", *given]),
        confidence=confidence,
        recall=recall,
        precision=precision,
        false_alarm_rate=alarms,
        traffic=traffic,
        cost=cost,
        masking_nothing=None if nothing is None else float(nothing),
        masking_everything=None if everything is None else float(everything),
        total_cost=total,
        notices=[],
    )


def stated(given: msgspec.Struct) -> dict[str, object]:
    """Return the fields that the user set."""
    fields = msgspec.structs.asdict(given)
    return {name: value for name, value in fields.items() if value is not None}


def _given_rate(rate: float | None) -> Estimate:
    return Estimate(None if rate is None else float(rate), None, None)


def _check(bare: Bare, stakes: Stakes) -> None:
    counts = [n for n in (bare.found, bare.missed, bare.false_alarms) if n is not None]
    rates = [rate for rate in (bare.recall, bare.false_alarm_rate) if rate is not None]
    if (len(counts), len(rates)) not in ((3, 0), (0, 2)) or (rates and bare.negatives is not None):
        remedy = (
            "Give GOLD and PREDICTIONS; or --found, --missed and --false-alarms; "
            "or --recall, --false-alarm-rate and --prevalence."
        )
        cause = "it takes either a corpus, or three counts, or two rates"
        raise InputError(Fault(cause, remedy))
    if not all(is_whole(n) and is_within(n, 0, LARGEST) for n in [*counts, bare.negatives or 0]):
        raise InputError(Fault("a count must be a whole number from 0 to 1e15", ""))
    negatives, has_prevalence = bare.negatives, stakes.prevalence is not None
    rules = {
        "a rate must be from 0 to 1: write 99.8% as 0.998": all(is_within(r, 0, 1) for r in rates),
        "rates need --prevalence, the share of cases with PII": has_prevalence or not rates,
        "--found and --missed are both 0, so there is no recall": not counts or any(counts[:2]),
        "--prevalence needs --negatives, the number of cases without PII": not (
            has_prevalence and counts and negatives is None
        ),
        "--negatives must be at least 1, and at least --false-alarms": negatives is None
        or negatives >= max(1, bare.false_alarms or 0),
        "--miss-metric needs a corpus": stakes.miss_metric is None,
    }
    require(rules)
