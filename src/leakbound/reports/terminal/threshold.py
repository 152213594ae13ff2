"""Print a threshold sweep, or expected rates: the choice, costs, traffic and calibration."""

from collections.abc import Sequence

from rich.text import Text

from leakbound.analysis.shared.figures import Estimate
from leakbound.analysis.threshold.result import Calibration, Choice, Point, Rates, Sweep, Traffic
from leakbound.reports.content import sentences
from leakbound.reports.content import threshold as words
from leakbound.reports.content.numbers import (
    NOT_MEASURED,
    amount,
    amount_range,
    level,
    percent,
    percent_range,
    score,
    share,
)
from leakbound.reports.terminal.layout import (
    Cell,
    doubt_lines,
    figure_cell,
    join_sections,
    paragraph,
    paragraphs,
    styled,
    table,
    verdict,
)


def sweep_lines(result: Sweep, *, all_labels: bool = False) -> list[Text]:
    marks = {result.threshold: "*"}
    if result.costs:
        cheapest = result.costs.cheapest_threshold
        marks[cheapest] = marks.get(cheapest, "") + "$"
    curves = result.labels.items() if all_labels else ()
    sections = [
        _headline(result),
        _curve(result.curve, marks) + _legend(result),
        *(paragraph(name, "bold") + _curve(points, marks) for name, points in curves),
        _choices(result),
        _costs(result),
        _traffic(result.traffic, "documents") if result.traffic else [],
        _calibration(result.calibration) if result.calibration else [],
        paragraphs([words.guarantee(result), result.signature], "dim"),
    ]
    return join_sections(sections)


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
    sections = [
        table(header, rows, "<><<") if rows else [],
        _traffic(result.traffic, "cases") if result.traffic else [],
        table(["cost per 1,000 cases", "expected", ""], costs, "<><") if costs else [],
        paragraph(total) if result.total_cost is not None else [],
        paragraph(result.signature, "dim"),
    ]
    return join_sections(sections)


def _headline(result: Sweep) -> list[Text]:
    lines = []
    if result.threshold is not None:
        lead = Text.assemble(verdict("insufficient"), ": ") if result.doubted else Text()
        lines += paragraph(
            lead + styled(words.certified_sentence(result, result.threshold), "bold")
        )
    elif result.verdict is not None:
        said = f": no threshold is certified for {words.floors_name(result)}: {result.reason}"
        if result.documents_needed:
            figure, needed = result.curve[0].recall, result.documents_needed
            said += f"; {sentences.needed_by(result, figure, needed)}"
        lines += paragraph(Text.assemble(verdict(result.verdict), said + "."), hang=2)
    lines += doubt_lines(result.doubts)
    if result.costs:
        cheapest, *rest = words.cost_sentences(result.costs)
        lines += paragraph(cheapest, "bold") + paragraphs(rest)
    return lines + paragraphs(sentences.warnings(result.settings, result.synthetic), "yellow")


def _curve(points: Sequence[Point], marks: dict[float | None, str]) -> list[Text]:
    def row(point: Point) -> list[Cell]:
        mark = marks.get(point.threshold, "")
        first = styled(f"{score(point.threshold, 4)} {mark}".rstrip(), "bold" if mark else "")
        figures = point.recall, point.masked_recall, point.precision
        return [first, *map(figure_cell, figures), share(point.over_masking.value, 4)]

    header = ["threshold", "recall", "masked_recall", "precision", "over_masking"]
    return table(header, map(row, words.table_points(points, marks)), "<<<<<")


def _legend(result: Sweep) -> list[Text]:
    keys = [] if result.threshold is None else [f"* {words.chosen_word(result)}"]
    if result.costs:
        keys.append("$ cheapest")
    if not result.floor:
        keys.append("--floor recall=0.9 finds the highest threshold that is certified")
    return paragraph("; ".join(keys), "dim") if keys else []


def _choices(result: Sweep) -> list[Text]:
    if not result.label_choices:
        return []
    metric = next(iter(result.floor))

    def row(name: str, choice: Choice) -> list[Cell]:
        chosen = verdict(choice.verdict) if choice.threshold is None else score(choice.threshold, 6)
        if choice.doubted:
            chosen = f"{chosen} in doubt"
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
    saving = "--threshold takes the file of them that --save-thresholds writes."
    header = ["by label", "threshold", metric, f"{sentences.size_heading(result.settings)} needed"]
    return table(header, rows, "<<<>") + paragraph(f"{words.PER_LABEL_NOTE} {saving}", "dim")


def _amounts(figure: Estimate) -> list[Cell]:
    return [amount(figure.value), styled(amount_range(figure), "dim")]


def _costs(result: Sweep) -> list[Text]:
    if (costs := result.costs) is None:
        return []
    rows = ([name, *_amounts(one)] for name, one in words.cost_rows(result, costs).items())
    confidence = level(result.settings.confidence)
    header = ["cost per 1,000 documents", "expected", f"{confidence} interval"]
    note = words.cost_note(costs, _prevalence(result.traffic) if result.traffic else "")
    return table(header, rows, "<><") + paragraph(note, "dim")


def _traffic(traffic: Traffic, noun: str) -> list[Text]:
    title = words.traffic_title(traffic, noun, _prevalence(traffic)) + ":"
    rows: list[list[Cell]] = [
        *([name, *_amounts(one)] for name, one in words.traffic_counts(traffic).items()),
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
    lines = table(["score", "predictions", "mean", "precision"], rows, "<><<")
    return paragraph(words.calibration_sentence(found)) + lines


def _prevalence(traffic: Traffic) -> str:
    return f"{100 * traffic.prevalence:.6g}%"


def _percent(figure: Estimate) -> str:
    return NOT_MEASURED if figure.value is None else percent(figure.value)


def _percent_range(figure: Estimate) -> Text:
    if figure.low is None or figure.high is None:
        return Text()
    return styled(percent_range(figure.low, figure.high), "dim")


def _counts(figure: Estimate) -> str:
    return f"{figure.hits:,}/{figure.total:,}"
