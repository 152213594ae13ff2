"""Choose and word a comparison's headline, regressions, recall rows and running costs."""

from collections import Counter
from collections.abc import Mapping

from leakbound.analysis.compare.contrasts import Change, Contrast
from leakbound.core.wording import counted
from leakbound.reports.content.numbers import NOT_MEASURED
from leakbound.reports.content.sentences import slice_name

VERDICT_ORDER = ("worse", "better", "not distinguishable")
# Each heading has its key in a run's cost, and the divisor that gives its unit.
COST_COLUMNS = {
    "median ms": ("latency_median_ms", 1),
    "p95 ms": ("latency_p95_ms", 1),
    "size MB": ("model_bytes", 1e6),
}


def pair_name(contrast: Contrast) -> str:
    return f"{contrast.candidate} against {contrast.baseline}"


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
