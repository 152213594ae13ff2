"""Check `--floor` and `--ceiling` targets, and judge them by the confidence interval."""

from collections.abc import Mapping

import msgspec

from leakbound.analysis.shared.measurement import Measurement
from leakbound.core.errors import Fault, Faults, is_within, unknown_name
from leakbound.core.metrics import LOWER_IS_BETTER, METRICS, PERSON_RECALL, require_measured
from leakbound.stats.verdicts import Verdict, judge


class Judgement(msgspec.Struct, frozen=True, omit_defaults=True):
    verdict: Verdict
    documents_needed: int | None  # the total that would settle "insufficient"; None if none would
    doubted: bool = False  # it would pass but for a doubt


class Target(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A floor or ceiling on the overall figure, with the verdict that each label would get."""

    metric: str
    at_least: float | None = None
    at_most: float | None = None
    verdict: Verdict
    documents_needed: int | None
    labels: dict[str, Judgement]
    doubted: bool = False  # it would pass but for a doubt


def checked_limits(
    floor: Mapping[str, float] | None, ceiling: Mapping[str, float] | None, beta: float | None
) -> dict[str, float]:
    """Validate the floors and ceilings, and return each metric's limit."""
    faults, limits = Faults(), {}
    for option, given in (("floor", floor), ("ceiling", ceiling)):
        if not isinstance(given or {}, Mapping):
            faults.add(Fault(f"{option} is not a dict", 'Write it as {"recall": 0.9}.'))
            continue
        for metric, limit in (given or {}).items():
            if fault := _limit_fault(option, metric, limit, beta):
                faults.add(fault)
            limits[metric] = limit
    faults.raise_any()
    return {metric: float(limit) for metric, limit in limits.items()}


def judge_cell(measured: Measurement, metric: str, cell: int, limit: float) -> Judgement:
    figure = measured.estimate(metric, cell)
    verdict = judge(figure.low, figure.high, limit, at_least=metric not in LOWER_IS_BETTER)
    undecided = verdict == "insufficient" and figure.value is not None
    needed = measured.documents_needed(metric, cell, limit) if undecided else None
    return Judgement(verdict, needed)


def judge_target(measured: Measurement, metric: str, limit: float, gold_rows: int) -> Target:
    require_measured(metric, measured.bounds)
    overall = judge_cell(measured, metric, 0, limit)
    rows = measured.slicing.rows if metric == "precision" else measured.slicing.rows[:gold_rows]
    is_ceiling = metric in LOWER_IS_BETTER
    return Target(
        metric=metric,
        at_least=None if is_ceiling else limit,
        at_most=limit if is_ceiling else None,
        verdict=overall.verdict,
        documents_needed=overall.documents_needed,
        labels={
            row: judge_cell(measured, metric, at, limit)
            for at, row in enumerate(rows, 1)
            # Only a direct identifier exposes a person alone, so only those have a figure.
            if metric != PERSON_RECALL or measured.sums[metric].m[at]
        },
    )


def _limit_fault(option: str, metric: str, limit: object, beta: float | None) -> Fault | None:
    if metric not in METRICS:
        return unknown_name("metric", metric, METRICS)
    expected = "ceiling" if metric in LOWER_IS_BETTER else "floor"
    if option != expected:
        better = "less" if expected == "ceiling" else "more"
        return Fault(f"{better} {metric} is better, so it takes no {option}", f"Use --{expected}.")
    if not is_within(limit, 0, 1):
        return Fault(f"the {option} for {metric} is not from 0 to 1", "Write 90% as 0.9.")
    if metric == "f_beta" and beta is None:
        return Fault("f_beta needs a beta", "Add --beta, such as --beta 2.")
    return None
