"""A comparison on the screen: regressions first, then the systems, then each pair's rows."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace
from rich.text import Text

from leakbound.analysis.compare.contrasts import Change, Comparison, Contrast, Run
from leakbound.core.wording import counted
from leakbound.reports.content import sentences
from leakbound.reports.content.numbers import share, signed, signed_interval
from leakbound.reports.terminal.layout import Cell, paragraph, styled, table

_STYLES = {"better": "green", "worse": "bold red", "not distinguishable": "dim"}
_MOST_ROWS = 10
_SIDE_BY_SIDE = ("recall", "masked_recall", "precision", "false_alarm_rate", "over_masking")
_Named = tuple[str, str, Change]  # the row's name, its metric, and its figures


def comparison_lines(result: Comparison, *, all_labels: bool = False) -> list[Text]:
    single = len(result.contrasts) == 1
    sections = [
        [line for contrast in result.contrasts for line in _headline(contrast)],
        *(_regressions(contrast, all_labels, single) for contrast in result.contrasts),
        [] if single else _systems(result),
        _costs(result.runs),
    ]
    for contrast in result.contrasts:
        sections.append(_overall(contrast, single or all_labels))
        if single or all_labels:
            sections.append(_recall_rows(contrast, all_labels))
    legend = (
        'Differences are the candidate less the baseline. "unclear" is not distinguishable, '
        "after Holm's correction across all rows; it does not mean equal."
    )
    notes = (
        legend,
        sentences.interval_note(replace(result.settings, interval="guarded")),
        result.signature,
    )
    sections.append([line for note in notes for line in paragraph(note, "dim")])
    return [line for section in sections if section for line in (*section, Text())][:-1]


def _headline(contrast: Contrast) -> list[Text]:
    measured = (change for *_, change in contrast.changes() if change.difference.value is not None)
    found = Counter(change.verdict for change in measured)
    said = (
        f"{contrast.candidate} against {contrast.baseline}: "
        f"{counted(found['worse'], 'row')} worse, {found['better']:,} better, "
        f"{found['not distinguishable']:,} not distinguishable."
    )
    return paragraph(said, "bold red" if found["worse"] else "bold", hang=2)


def _regressions(contrast: Contrast, every: bool, single: bool) -> list[Text]:
    worse = [
        (f"{metric}: {sentences.slice_name(where) or 'overall'}", metric, change)
        for where, metric, change in contrast.changes()
        if change.verdict == "worse"
    ]
    worse.sort(key=lambda row: (row[1] != "recall", -abs(row[2].difference.value or 0)))
    title = [] if single else paragraph(f"{contrast.candidate} against {contrast.baseline}", "bold")
    return [*title, *_changes("regressions", worse, every)] if worse else []


def _overall(contrast: Contrast, every_metric: bool) -> list[Text]:
    metrics = contrast.overall if every_metric else _SIDE_BY_SIDE
    rows = [(metric, metric, contrast.overall[metric]) for metric in metrics]
    title = paragraph(f"old: {contrast.baseline}; new: {contrast.candidate}", "bold")
    return [*title, *_changes("overall", rows, every=True)]


def _recall_rows(contrast: Contrast, every: bool) -> list[Text]:
    rows = [
        (sentences.slice_name(where), metric, change)
        for where, metric, change in contrast.changes()
        if metric == "recall" and where and change.difference.value is not None
    ]
    order = ("worse", "better", "not distinguishable")
    rows.sort(
        key=lambda row: (order.index(row[2].verdict), -(row[2].lost or 0) - (row[2].gained or 0))
    )
    return _changes("recall", rows, every) if rows else []


def _changes(title: str, rows: Sequence[_Named], every: bool) -> list[Text]:
    def cells(name: str, metric: str, change: Change) -> list[Cell]:
        difference = change.difference
        verdict = "unclear" if change.verdict == "not distinguishable" else change.verdict
        return [
            name,
            share(change.baseline.value),
            share(change.candidate.value),
            Text.assemble(
                signed(difference.value), " ", styled(signed_interval(difference), "dim")
            ),
            "" if change.gained is None else f"+{change.gained:,} -{change.lost:,}",
            "" if difference.value is None else styled(verdict, _STYLES[change.verdict]),
        ]

    shown = rows if every else rows[:_MOST_ROWS]
    header = [title, "old", "new", "difference", "hits +/-", ""]
    lines = table(header, [cells(*row) for row in shown], "<<<<><")
    if len(rows) > len(shown):
        lines += paragraph(
            f"... and {counted(len(rows) - len(shown), 'more row')}: see --all-labels", "dim"
        )
    return lines


def _systems(result: Comparison) -> list[Text]:
    rows: list[list[Cell]] = []
    for system, run in {run.system: run for run in result.runs}.items():
        ranges = result.seed_ranges.get(system)
        if ranges is None:
            rows.append([system, *(share(run.overall[metric].value) for metric in _SIDE_BY_SIDE)])
            continue
        seeds = sum(other.system == system for other in result.runs)
        rows.append([f"{system}, range of {seeds} seeds", *[""] * len(_SIDE_BY_SIDE)])
        for end, name in (("min", "  lowest"), ("max", "  highest")):
            values = (getattr(ranges.get(metric), end, None) for metric in _SIDE_BY_SIDE)
            rows.append([name, *map(share, values)])
    header = ["system", "recall", "masked", "precision", "false alarms", "over-masking"]
    return table(header, rows, "<>>>>>")


def _costs(runs: Sequence[Run]) -> list[Text]:
    def cell(cost: dict[str, float | None], key: str, scale: float = 1) -> str:
        value = cost.get(key)
        return "n/a" if value is None else f"{value / scale:,.{2 if value / scale < 10 else 0}f}"

    costs = {run.name: run.inputs["cost"] for run in runs if run.inputs.get("cost")}
    rows = [
        [
            name,
            cell(cost, "latency_median_ms"),
            cell(cost, "latency_p95_ms"),
            cell(cost, "model_bytes", 1e6),
            "in turns" if cost.get("interleaved") else "alone",
        ]
        for name, cost in costs.items()
        if name.removesuffix("+filter") == name or name.removesuffix("+filter") not in costs
    ]
    return table(["cost", "median ms", "p95 ms", "size MB", "timed"], rows, "<>>><") if rows else []
