"""Choose and word a comparison's headline, regressions, recall rows and running costs."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from leakbound.analysis.compare.contrasts import Change, Comparison, Contrast
from leakbound.analysis.compare.seeds import MeanDifference, SeedRange
from leakbound.core.wording import counted
from leakbound.reports.content.numbers import NOT_MEASURED, percent, share
from leakbound.reports.content.sentences import slice_name

VERDICT_ORDER = ("worse", "better", "not distinguishable")
LEGEND = (
    'Differences are the candidate less the baseline. "unclear" is not distinguishable, '
    "after Holm's correction across all rows; it does not mean equal."
)
# Each heading has its key in a run's cost, and the divisor that gives its unit.
COST_COLUMNS = {
    "median ms": ("latency_median_ms", 1),
    "p95 ms": ("latency_p95_ms", 1),
    "size MB": ("model_bytes", 1e6),
}


def pair_name(contrast: Contrast) -> str:
    return f"{contrast.candidate} against {contrast.baseline}"


def leading_pairs(result: Comparison) -> list[Contrast]:
    """Return every contrast, apart from those that set one seed against another's partner."""
    return [one for one in result.contrasts if not one.crosses_seeds]


def seed_sentences(result: Comparison) -> list[str]:
    said = []
    if crossed := [one for one in result.contrasts if one.crosses_seeds]:
        worse = sum(verdict_counts(one)["worse"] > 0 for one in crossed)
        said.append(
            f"Seeds are paired in the order given. The JSON also has {len(crossed)} contrasts "
            f"between different seeds, {worse} with a worse row; those mix the systems' "
            "difference with that of their seeds."
        )
    if result.mean_differences:
        said.append("A mean's interval holds for these runs, and not for others yet to be made.")
    return said


def mean_name(mean: MeanDifference) -> str:
    return f"{mean.candidate} against {mean.baseline}, mean of {mean.pairs} pairs"


def seeds_name(result: Comparison, system: str) -> str:
    runs = sum(run.system == system for run in result.runs)
    return f"{system}, mean of {runs} {range_noun(result, system)}"


def mean_and_range(figures: SeedRange | None, places: int = 3) -> str:
    if figures is None:
        return NOT_MEASURED
    ends = f"{share(figures.min, places)} to {share(figures.max, places)}"
    return f"{share(figures.mean, places)} ({ends})"


def verdict_word(change: Change) -> str:
    if change.difference.value is None:
        return ""
    return "unclear" if change.verdict == "not distinguishable" else change.verdict


def verdict_counts(contrast: Contrast) -> Counter[str]:
    """Count the measured rows that have each verdict."""
    changes = (change for *_, change in contrast.changes())
    return Counter(one.verdict for one in changes if one.difference.value is not None)


def headline(contrast: Contrast) -> str:
    counts = verdict_counts(contrast)
    return (
        f"{pair_name(contrast)}: {counted(counts['worse'], 'row')} worse, "
        f"{counts['better']:,} better, {counts['not distinguishable']:,} not distinguishable."
    )


def union_sentences(result: Comparison) -> list[str]:
    """Say how many leaks each union stops, and what it adds in over-masking and time."""
    inputs = {run.name: run.inputs for run in result.runs}
    return [
        _union_sentence(one, inputs[one.baseline].get("cost"), inputs[one.candidate].get("cost"))
        for one in leading_pairs(result)
        if "members" in inputs[one.candidate].get("identity", {})
        and inputs[one.baseline].get("identity", {}).get("filters", [])
        == inputs[one.candidate]["identity"].get("filters", [])
    ]


def _union_sentence(
    contrast: Contrast, old: Mapping[str, Any] | None, new: Mapping[str, Any] | None
) -> str:
    masked, other = contrast.overall["masked_recall"], contrast.overall["over_masking"]
    leaks = counted((masked.baseline.total or 0) - (masked.baseline.hits or 0), "leak")
    parts = [f"{contrast.candidate} stops {masked.gained or 0:,} of {contrast.baseline}'s {leaks}"]
    if masked.lost:
        parts[0] += f" and has {masked.lost:,} new"
    if other.baseline.value is not None and other.candidate.value is not None:
        before, after = percent(other.baseline.value), percent(other.candidate.value)
        parts.append(f"over-masking goes from {before} to {after}")
    times = [(cost or {}).get("latency_median_ms") for cost in (old, new)]
    if None in times:
        parts.append("the time added is not known")
    else:
        parts.append(
            "a document takes {} ms instead of {}".format(*(_scaled(t, 1) for t in times[::-1]))
        )
    return "; ".join(parts) + "."


def range_noun(result: Comparison, system: str) -> str:
    """Say what a system's range is over: its training seeds, or its repeated runs."""
    names = (run.name.removeprefix(system) for run in result.runs if run.system == system)
    return "runs" if any(" run " in name for name in names) else "seeds"


def token_sentences(result: Comparison) -> list[str]:
    costs = {run.name: run.inputs.get("cost") or {} for run in result.runs}
    return [
        f"{name} read {counted(cost['input_tokens'], 'token')} and wrote {cost['output_tokens']:,}."
        for name, cost in costs.items()
        if cost.get("input_tokens") is not None and not name.endswith("+filter")
    ]


def regressions(contrast: Contrast) -> list[tuple[str, str, Change]]:
    """Return (slice, metric, change) of what got worse: recall first, then the largest."""
    worse = [
        (slice_name(where) or "overall", metric, change)
        for where, metric, change in contrast.changes()
        if change.verdict == "worse"
    ]
    return sorted(worse, key=lambda row: (row[1] != "recall", -abs(row[2].difference.value or 0)))


def recall_rows(contrast: Contrast) -> list[tuple[str, Change]]:
    """Return the change in recall of each label and slice where it was measured."""
    return [
        (slice_name(where), change)
        for where, metric, change in contrast.changes()
        if metric == "recall" and where and change.difference.value is not None
    ]


def cost_cells(cost: Mapping[str, object]) -> list[str]:
    """Format a run's cost under `COST_COLUMNS`."""
    return [_scaled(cost.get(key), divisor) for key, divisor in COST_COLUMNS.values()]


def _scaled(value: object, divisor: float) -> str:
    if not isinstance(value, int | float):
        return NOT_MEASURED
    return f"{value / divisor:,.{2 if value / divisor < 10 else 0}f}"
