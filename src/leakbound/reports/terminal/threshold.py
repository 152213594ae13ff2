"""A sweep on the screen: the threshold to use, the curve, costs, traffic and calibration."""

from collections.abc import Sequence
from decimal import ROUND_FLOOR, Context
from typing import TYPE_CHECKING, Any

import msgspec
from rich.text import Text

from leakbound.analysis.shared.figures import Estimate
from leakbound.analysis.threshold.result import Calibration, Choice, Point, Rates, Sweep, Traffic
from leakbound.core.wording import counted
from leakbound.reports.content import sentences
from leakbound.reports.content.numbers import NOT_MEASURED, level, percent, percent_range, share
from leakbound.reports.terminal.evaluation import figure_cell
from leakbound.reports.terminal.layout import Cell, paragraph, styled, table, verdict

if TYPE_CHECKING:
    import polars

_ROWS = 11
_CALIBRATION = {
    "calibrated": "The scores are calibrated",
    "overconfident": "The scores are not calibrated: some are higher than their precision",
    "underconfident": "The scores are not calibrated: some are lower than their precision",
    "mixed": "The scores are not calibrated: some are too high and some too low",
    "insufficient": "There are too few predictions to say whether the scores are calibrated",
}
_MISSES = {"recall": "a miss", "masked_recall": "a leak", "document_recall": "a leaking document"}


def sweep_lines(result: Sweep, *, all_labels: bool = False) -> list[Text]:
    marks = {result.threshold: "*"}
    if result.costs:
        cheapest = result.costs.cheapest_threshold
        marks[cheapest] = marks.get(cheapest, "") + "$"
    curves = result.labels.items() if all_labels else ()
    return _joined(
        _headline(result),
        _curve(result.curve, marks) + _legend(result),
        *(paragraph(name, "bold") + _curve(points, marks) for name, points in curves),
        _choices(result),
        _costs(result),
        _traffic(result.traffic, "documents") if result.traffic else [],
        _calibration(result.calibration) if result.calibration else [],
        paragraph(_guarantee(result), "dim") + paragraph(result.signature, "dim"),
    )


def rates_lines(result: Rates) -> list[Text]:
    rows = [
        [name, _percent(figure), _percent_range(figure), _counts(figure)]
        for name in ("recall", "precision", "false_alarm_rate")
        if (figure := getattr(result, name)).total is not None
    ]
    header = ["as counted", "value", f"{level(result.confidence)} interval", ""]
    costs: list[list[Cell]] = []
    if result.cost is not None:
        costs = [
            ["this test", *_amounts(result.cost)],
            ["masking nothing", amount(result.masking_nothing), ""],
            ["masking everything", amount(result.masking_everything), ""],
        ]
    total = f"These misses and false alarms cost {amount(result.total_cost)} in all."
    return _joined(
        table(header, rows, "<><<") if rows else [],
        _traffic(result.traffic, "cases") if result.traffic else [],
        table(["cost per 1,000 cases", "expected", ""], costs, "<><") if costs else [],
        paragraph(total) if result.total_cost is not None else [],
        paragraph(result.signature, "dim"),
    )


def sweep_frame(result: Sweep) -> "polars.DataFrame":
    import polars

    schema: dict[str, Any] = {"label": polars.String, "threshold": polars.Float64}
    schema |= {"metric": polars.String} | dict.fromkeys(("value", "low", "high"), polars.Float64)
    schema |= dict.fromkeys(("hits", "total"), polars.Int64)
    rows = [
        (label, point.threshold, metric, *msgspec.structs.astuple(figure)[:5])
        for label, points in [(None, result.curve), *result.labels.items()]
        for point in points
        for metric, figure in msgspec.structs.asdict(point).items()
        if isinstance(figure, Estimate)
    ]
    return polars.DataFrame(rows, schema=schema, orient="row")


def score(threshold: float, digits: int = 17) -> str:
    """Rounded down, if at all: a higher threshold would drop what this one keeps."""
    rounded = Context(digits, ROUND_FLOOR).create_decimal(repr(threshold))
    return repr(float(rounded)).removesuffix(".0")


def amount(value: float | None) -> str:
    if value is None:
        return NOT_MEASURED
    if value >= 100 or value == round(value):
        return f"{value:,.0f}"
    return f"{value:,.2f}" if value >= 0.1 else f"{value:.2g}"


def floors_name(result: Sweep) -> str:
    return " and ".join(f"{metric} >= {floor:g}" for metric, floor in result.floor.items())


def _joined(*sections: list[Text]) -> list[Text]:
    return [line for section in sections if section for line in (*section, Text())][:-1]


def _headline(result: Sweep) -> list[Text]:
    lines = []
    if result.threshold is not None:
        words = f"The highest threshold certified for {floors_name(result)} is "
        lines += paragraph(words + f"{score(result.threshold)}.", "bold")
    elif result.verdict is not None:
        words = f": no threshold is certified for {floors_name(result)}: {result.reason}"
        if result.documents_needed:
            figure, needed = result.curve[0].recall, result.documents_needed
            words += f"; {sentences.still_needed(figure, needed, result.documents)}"
        lines += paragraph(Text.assemble(verdict(result.verdict), words + "."), hang=2)
    if costs := result.costs:
        words = f"The cheapest threshold is {score(costs.cheapest_threshold)}"
        lines += paragraph(
            f"{words}, at {amount(costs.cheapest.value)} per 1,000 documents.", "bold"
        )
        plain = {
            "nothing": costs.masking_nothing.value,
            "everything": costs.masking_everything.value,
        }
        value, what = min((value or 0, what) for what, value in plain.items())
        if value < (costs.cheapest.value or 0):
            lines += paragraph(f"At these costs, masking {what} is cheaper still: {amount(value)}.")
    if result.synthetic:
        lines += paragraph("Synthetic gold: diagnostic, not a rate for real documents.", "yellow")
    if "weight" in result.settings.options:
        lines += paragraph("Weighted: shares are for the population, counts as sampled.", "yellow")
    return lines


def _shown(points: Sequence[Point], marks: dict[float | None, str]) -> list[Point]:
    """The ends, the marked points, and the tenths if the curve has them."""
    if len(points) <= _ROWS + len(marks):
        return list(points)
    some = [one for one in points if one.threshold == round(one.threshold, 1)]
    if not _ROWS // 2 <= len(some) <= _ROWS:
        some = [points[round(at * (len(points) - 1) / (_ROWS - 1))] for at in range(_ROWS)]
    kept = {one.threshold for one in (points[0], *some, points[-1])} | marks.keys()
    return [one for one in points if one.threshold in kept]


def _curve(points: Sequence[Point], marks: dict[float | None, str]) -> list[Text]:
    def row(point: Point) -> list[Cell]:
        mark = marks.get(point.threshold, "")
        first = styled(f"{score(point.threshold, 4)} {mark}".rstrip(), "bold" if mark else "")
        figures = point.recall, point.masked_recall, point.precision
        return [first, *map(figure_cell, figures), share(point.over_masking.value, 4)]

    header = ["threshold", "recall", "masked_recall", "precision", "over_masking"]
    return table(header, map(row, _shown(points, marks)), "<<<<<")


def _legend(result: Sweep) -> list[Text]:
    keys = ["* certified"] * (result.threshold is not None) + ["$ cheapest"] * bool(result.costs)
    if not result.floor:
        keys.append("--floor recall=0.9 finds the highest threshold that is certified")
    return paragraph("; ".join(keys), "dim") if keys else []


def _choices(result: Sweep) -> list[Text]:
    if not result.label_choices:
        return []
    metric = next(iter(result.floor))

    def row(name: str, choice: Choice) -> list[Cell]:
        chosen = verdict(choice.verdict) if choice.threshold is None else score(choice.threshold, 6)
        needed = f"{choice.documents_needed:,}" if choice.documents_needed else ""
        return [name, chosen, figure_cell(choice.figures[metric]), needed]

    def rank(name: str) -> tuple[int, float, str]:
        choice = result.label_choices[name]
        return (
            ("pass", "insufficient", "fail").index(choice.verdict),
            -(choice.threshold or 0),
            name,
        )

    rows = [
        row(name, result.label_choices[name]) for name in sorted(result.label_choices, key=rank)
    ]
    note = (
        "Each label is certified alone, on the predictions that may match it. "
        "--threshold takes the file of them that --save-thresholds writes."
    )
    header = ["by label", "threshold", metric, "docs needed"]
    return table(header, rows, "<<<>") + paragraph(note, "dim")


def _amounts(figure: Estimate) -> list[Cell]:
    reach = "" if figure.low is None else f"{amount(figure.low)} to {amount(figure.high)}"
    return [amount(figure.value), styled(reach, "dim")]


def _costs(result: Sweep) -> list[Text]:
    if (costs := result.costs) is None:
        return []
    rows = {f"cheapest, {score(costs.cheapest_threshold, 6)}": costs.cheapest}
    if result.threshold is not None and (certified := result.at(result.threshold).cost):
        rows[f"certified, {score(result.threshold, 6)}"] = certified
    rows |= {
        "masking nothing": costs.masking_nothing,
        "masking everything": costs.masking_everything,
    }
    header = [
        "cost per 1,000 documents",
        "expected",
        f"{level(result.settings.confidence)} interval",
    ]
    where = f", where {_share(result.traffic.prevalence)} have PII" if result.traffic else ""
    note = (
        f"At {costs.miss_cost:g} for {_MISSES[costs.miss_metric]} and {costs.false_alarm_cost:g} "
        f"for a false alarm{where}. The cheapest was picked on these documents, so its cost is "
        "a little optimistic."
    )
    lines = table(header, ([name, *_amounts(one)] for name, one in rows.items()), "<><")
    return lines + paragraph(note, "dim")


def _traffic(traffic: Traffic, noun: str) -> list[Text]:
    at = "" if traffic.threshold is None else f", at threshold {score(traffic.threshold)}"
    title = f"In {traffic.population:,} {noun} of which {_share(traffic.prevalence)} have PII{at}:"
    rows: list[list[Cell]] = [
        ["true positives", *_amounts(traffic.true_positives)],
        ["false positives", *_amounts(traffic.false_positives)],
        ["misses", *_amounts(traffic.misses)],
        *([["not fully masked", *_amounts(traffic.leaking)]] if traffic.leaking else []),
        ["recall", _percent(traffic.recall), _percent_range(traffic.recall)],
        ["precision", _percent(traffic.precision), _percent_range(traffic.precision)],
    ]
    header = [noun, "expected", "" if traffic.recall.low is None else "interval"]
    return paragraph(title, "bold") + table(header, rows, "<><")


def _calibration(found: Calibration) -> list[Text]:
    rows: list[list[Cell]] = [
        [
            f"{band.low:.1f}-{band.high:.1f}",
            f"{band.precision.total:,}",
            share(band.mean_score),
            figure_cell(band.precision),
        ]
        for band in found.bands
    ]
    words = f"{_CALIBRATION[found.verdict]}. The mean gap is {share(found.error)}."
    return paragraph(words) + table(["score", "predictions", "mean", "precision"], rows, "<><<")


def _guarantee(result: Sweep) -> str:
    settings = result.settings
    if not result.floor or settings.interval != "guarded":
        return sentences.interval_note(settings)
    risk = level((1 - settings.confidence) / 2)
    units = counted(
        settings.units, f"{settings.cluster} cluster" if settings.cluster else "document"
    )
    return (
        f"{level(settings.confidence)} intervals: guarded, over {units}. Thresholds are tested "
        f"from the lowest up to the first that does not pass, so at most {risk} of samples certify "
        "one that misses the floor. That holds for more documents from this source, not for "
        "another domain or a much larger kind of document."
    )


def _share(value: float) -> str:
    return f"{100 * value:.6g}%"


def _percent(figure: Estimate) -> str:
    return NOT_MEASURED if figure.value is None else percent(figure.value)


def _percent_range(figure: Estimate) -> Text:
    if figure.low is None or figure.high is None:
        return Text()
    return styled(percent_range(figure.low, figure.high), "dim")


def _counts(figure: Estimate) -> str:
    return f"{figure.hits:,}/{figure.total:,}"
