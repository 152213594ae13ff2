"""A curve on one screen: what it settles, a small chart and a table."""

from collections.abc import Mapping

from rich.text import Text

from leakbound.analysis.planning.curve import MOST_DRIFT, WIDEST_LEVEL, Curve, Point
from leakbound.core.wording import counted
from leakbound.reports.content.numbers import interval, level, places_for, share
from leakbound.reports.terminal.layout import Cell, paragraph, styled, table, verdict

_ROWS = 10
_HEIGHT, _COLUMNS = 11, 66
_LEGEND = "* value   : interval"


def curve_lines(result: Curve) -> list[Text]:
    first, *rest = curve_sentences(result)
    lead = Text.assemble(verdict(result.verdict), ": ") if result.verdict else Text()
    sections = [
        [
            *paragraph(lead + styled(first, "bold")),
            *(line for sentence in rest for line in paragraph(sentence)),
        ],
        _chart(result),
        _table(result),
        [*paragraph(curve_note(result), "dim"), *paragraph(result.signature, "dim")],
    ]
    return [line for section in sections if section for line in (*section, Text())][:-1]


def subject(metric: str, where: Mapping[str, str]) -> str:
    """`recall`, or `recall (label PERSON, domain legal)`."""
    parts = ", ".join(f"{field} {value}" for field, value in where.items())
    return f"{metric} ({parts})" if parts else metric


def limit(at_least: float | None, at_most: float | None) -> str:
    return f">= {at_least:g}" if at_least is not None else f"<= {at_most:g}"


def curve_sentences(result: Curve) -> list[str]:
    """What the curve shows, the first sentence to follow the verdict."""
    last, name = result.points[-1], subject(result.metric, result.where)
    documents = counted(result.documents, "document")
    if last.value is None:
        return [f"{name} was not measured: there is nothing to count in {documents}."]
    places = places_for(result.metric)
    figure = f"{share(last.value, places)} ({interval(last.low, last.high, places)}) on {documents}"
    if result.verdict is None:
        return [f"{name} is {figure}.", _levelling(result)]
    target = f"{name} {limit(result.at_least, result.at_most)}; it is {figure}."
    return [target, _stopping(result), _crossing(result), _levelling(result)]


def curve_note(result: Curve) -> str:
    return (
        f"The {level(result.settings.confidence)} interval holds at one size chosen beforehand. "
        "The anytime interval holds at all sizes at once, so it stays valid if you look after "
        "every batch and stop when it passes. Documents must be added at random."
    )


def _stopping(result: Curve) -> str:
    last, places = result.points[-1], places_for(result.metric)
    reach = f"The anytime interval, {interval(last.anytime_low, last.anytime_high, places)},"
    if result.settled_at is None:
        return f"{reach} still holds the target: add documents and look again."
    return f"{reach} has settled it since document {result.settled_at:,}: you may stop."


def _crossing(result: Curve) -> str:
    bound = f"The ordinary {'lower' if result.at_least is not None else 'upper'} bound"
    if result.crosses_at is None:
        return f"{bound} does not meet the target."
    crosses = f"{bound} crosses the target at document {result.crosses_at:,} and stays there"
    if result.verdict == "pass":
        return f"{crosses}."
    return f"{crosses}, which counts only if the number of documents was fixed beforehand."


def _levelling(result: Curve) -> str:
    if result.drift is None:
        return "It has not levelled off: half of the documents were not enough to measure it."
    moved = f"the second half of the documents moved it by up to {share(result.drift)}"
    if result.levelled_off:
        return f"It has levelled off: {moved}."
    if result.drift > MOST_DRIFT:
        return f"It has not levelled off: {moved}, over {MOST_DRIFT}."
    return f"It is too early to call it level: the interval is wider than {WIDEST_LEVEL}."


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
    shown = {_nearest(result, size).documents for size in sizes}
    shown |= {result.crosses_at or 0, result.settled_at or 0}
    confidence = f"{level(result.settings.confidence)} interval"
    header = ["documents", "counts", result.metric, confidence, "anytime", ""]
    return table(header, [row(one) for one in result.points if one.documents in shown], ">><<<<")


def _nearest(result: Curve, documents: float) -> Point:
    return min(result.points, key=lambda point: abs(point.documents - documents))


def _chart(result: Curve) -> list[Text]:
    target = result.at_least if result.at_least is not None else result.at_most
    columns = [_nearest(result, result.documents * (at + 1) / _COLUMNS) for at in range(_COLUMNS)]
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
    legend, last = (
        _LEGEND + "   - target" * (target is not None),
        counted(result.documents, "document"),
    )
    axis = f"{'':8}0{legend:^{_COLUMNS - len(last)}}{last}"
    return [*lines, Text(f"{'':8}+{'-' * _COLUMNS}"), styled(axis, "dim")]
