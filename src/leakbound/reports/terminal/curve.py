"""Print how a metric settles as documents are added: a summary, a text chart and a table."""

from rich.text import Text

from leakbound.analysis.planning.curve import Curve, Point
from leakbound.core.wording import counted
from leakbound.reports.content.curve import curve_note, curve_sentences, nearest_point
from leakbound.reports.content.numbers import interval, level, places_for, share
from leakbound.reports.terminal.layout import (
    Cell,
    doubt_lines,
    join_sections,
    paragraph,
    paragraphs,
    styled,
    table,
    verdict,
)

_ROWS = 10
_HEIGHT, _COLUMNS = 11, 66
_LEGEND = "* value   : interval"


def curve_lines(result: Curve) -> list[Text]:
    first, *rest = curve_sentences(result)
    lead = Text.assemble(verdict(result.verdict), ": ") if result.verdict else Text()
    sections = [
        paragraph(lead + styled(first, "bold")) + doubt_lines(result.doubts) + paragraphs(rest),
        _chart(result),
        _table(result),
        paragraphs([curve_note(result), result.signature], "dim"),
    ]
    return join_sections(sections)


def _table(result: Curve) -> list[Text]:
    places = places_for(result.metric)

    def row(point: Point) -> list[Cell]:
        marks = {"crosses": result.crosses_at, "settled": result.settled_at}
        return [
            f"{point.documents:,}",
            "" if point.total is None else f"{point.hits:,}/{point.total:,}",
            share(point.value, places),
            interval(point.low, point.high, places),
            styled(interval(point.anytime_low, point.anytime_high, places), "dim"),
            ", ".join(name for name, at in marks.items() if at == point.documents),
        ]

    sizes = [result.documents * step / _ROWS for step in (0.25, 0.5, *range(1, _ROWS + 1))]
    shown = {nearest_point(result, size).documents for size in sizes}
    shown |= {result.crosses_at or 0, result.settled_at or 0}
    confidence = f"{level(result.settings.confidence)} interval"
    header = ["documents", "counts", result.metric, confidence, "anytime", ""]
    return table(header, [row(one) for one in result.points if one.documents in shown], ">><<<<")


def _chart(result: Curve) -> list[Text]:
    target = result.at_least if result.at_least is not None else result.at_most
    columns = [
        nearest_point(result, result.documents * (at + 1) / _COLUMNS) for at in range(_COLUMNS)
    ]
    # The first few intervals are so wide that they would flatten the rest.
    ends = [end for one in columns[_COLUMNS // 8 :] for end in (one.low, one.high)]
    seen = [end for end in (*ends, target) if end is not None]
    if len(result.points) < 2 or columns[-1].value is None or min(seen) == max(seen):
        return []
    bottom, step = min(seen), (max(seen) - min(seen)) / (_HEIGHT - 1)

    def row_of(value: float | None) -> int | None:
        return None if value is None else round((value - bottom) / step)

    def mark(point: Point, row: int) -> Text:
        low, high = row_of(point.low), row_of(point.high)
        if row == row_of(point.value):
            return Text("*", "bold")
        if row == row_of(target):
            return Text("-", "yellow")
        inside = low is not None and high is not None and low <= row <= high
        return Text(":", "dim") if inside else Text(" ")

    lines, places = [], 3 if step >= 0.001 else 5
    for row in reversed(range(_HEIGHT)):
        value = target if row == row_of(target) else bottom + row * step
        named = row in (0, _HEIGHT // 2, _HEIGHT - 1, row_of(target))
        line = Text(f"{share(value, places) if named else '':>7} |")
        lines.append(Text.assemble(line, *(mark(point, row) for point in columns)))
        lines[-1].rstrip()
    legend = _LEGEND if target is None else f"{_LEGEND}   - target"
    last = counted(result.documents, "document")
    axis = f"{'':8}0{legend:^{_COLUMNS - len(last)}}{last}"
    return [*lines, Text(f"{'':8}+{'-' * _COLUMNS}"), styled(axis, "dim")]
