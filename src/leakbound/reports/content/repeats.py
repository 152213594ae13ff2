"""Choose and word what is shown of a detector's repeated runs."""

from leakbound.analysis.shared.repeats import Repeats
from leakbound.core.metrics import REPORT_ORDER
from leakbound.core.wording import counted
from leakbound.reports.content.numbers import share

SPREAD_HEADINGS = ["lowest", "mean", "highest"]
LEAK_HEADINGS = ["label", "leak in every run", "in only some"]
NOTE = (
    "Repeats add no documents, so they narrow no interval. A target must hold in every run, so its "
    "verdict may come from another run than the figure beside it."
)


def headline(repeats: Repeats) -> str:
    always = counted(repeats.always_leak, "gold span leaks", "gold spans leak")
    return (
        f"Over {repeats.runs} runs, {always} every time and {repeats.sometimes_leak:,} only "
        f"sometimes. The figures are those of run {repeats.shown_run}, which leaks most."
    )


def spread_rows(repeats: Repeats) -> list[list[str]]:
    spreads = ((metric, repeats.spread.get(metric.name)) for metric in REPORT_ORDER)
    return [
        [metric.name, *(share(value, metric.places) for value in (one.min, one.mean, one.max))]
        for metric, one in spreads
        if one is not None
    ]


def leak_rows(repeats: Repeats) -> list[list[str]]:
    """Return the labels that ever leak, those that vary most first."""
    rows = sorted(repeats.labels.items(), key=lambda r: (-r[1].sometimes_leak, -r[1].always_leak))
    return [[name, f"{one.always_leak:,}", f"{one.sometimes_leak:,}"] for name, one in rows]
