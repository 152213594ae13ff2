"""Draw chart specs with Altair. Users' text goes into marks only, never into keys or fields."""

import textwrap
from collections.abc import Sequence
from typing import Any

import altair as alt
from rich.cells import cell_len

from leakbound.reports.charts import theme
from leakbound.reports.charts.chart import Chart
from leakbound.reports.charts.specs import (
    STATUSES,
    ChartSpec,
    Dots,
    Grid,
    Lines,
    Series,
    Square,
    axis_over,
)
from leakbound.reports.charts.theme import label_text, plain_text

_COLOURS = {"good": theme.GREEN, "bad": theme.RED, "open": theme.AMBER, "plain": theme.BLUE}
_SYMBOLS = {"good": "circle", "bad": "square", "open": "diamond", "plain": "circle"}
_DOTS_WIDTH, _ROW = 380, 22
_LONGEST_NOTE = 600
_DASH = [5, 4]
_LETTERS_ACROSS = 44  # names that need more than this in all are set at a slant


def drawn(spec: ChartSpec, footnotes: Sequence[str] = ()) -> Chart:
    """Draw a chart that stands alone, with its title, caption and footnotes."""
    if isinstance(spec, Lines):
        chart = _lines(spec).properties(width=480, height=280)
    else:
        chart = _dots(spec) if isinstance(spec, Dots) else _grid(spec)
    notes = (plain_text(note[:_LONGEST_NOTE]) for note in (spec.caption, *footnotes))
    lines = [line for note in notes for line in textwrap.wrap(note, 100)]
    title = alt.Title(plain_text(spec.title[:120]), subtitle=lines)
    return Chart(chart.properties(title=title))


def panel(spec: Lines) -> Chart:
    """Draw a chart without a title, for the page. It stays legible at a phone's width."""
    fitted = alt.AutoSizeParams(type="fit", contains="padding")
    return Chart(_lines(spec).properties(width=380, height=250, autosize=fitted))


def _layer(rows: list[dict[str, Any]]) -> Any:
    return alt.Chart({"values": rows})


def _literal(channel: Any, field: str) -> Any:
    return channel(field=field, type="nominal", scale=None, legend=None)


def _dots(spec: Dots) -> Any:
    repeated = len({row.name.text for row in spec.rows}) < len(spec.rows)
    rows = []
    for at, (name, figure, status, (first, *_)) in enumerate(spec.rows):
        tone = STATUSES[status][0] if status else "plain"
        words = " ".join(filter(None, [first.text, first.note and f"({first.note})", status]))
        label = label_text(name.text)
        if repeated and name.note:
            label += f": {label_text(name.note)}"
        rows.append(
            {"at": at, "name": label, "words": words}
            | {"value": figure.value, "low": figure.low, "high": figure.high}
            | {"colour": _COLOURS[tone], "symbol": _SYMBOLS[tone]}
        )
    axis = spec.axis
    scale = alt.Scale(domain=[axis.low, axis.high], nice=False, zero=False)
    x = alt.X(
        "value:Q",
        scale=scale,
        axis=alt.Axis(values=axis.ticks, title=None, format="~f", tickCount=10),
    )
    base = _layer(rows).encode(y=alt.Y("at:O", axis=None))
    coloured = base.encode(color=_literal(alt.Color, "colour"))
    layers = [
        coloured.mark_point(filled=True, size=70, opacity=1).encode(
            x=x, shape=_literal(alt.Shape, "symbol")
        ),
        coloured.mark_rule(strokeWidth=2).encode(x="low:Q", x2="high:Q"),
        base.mark_text(align="right").encode(x=alt.value(-12), text="name:N"),
        base.mark_text(align="left", color=theme.MUTED).encode(
            x=alt.value(_DOTS_WIDTH + 12), text="words:N"
        ),
    ]
    if spec.line is not None:
        line = _layer([{"value": spec.line}]).mark_rule(color=theme.INK, strokeDash=_DASH)
        layers.append(line.encode(x="value:Q"))
    return alt.layer(*layers).properties(width=_DOTS_WIDTH, height=_ROW * max(len(rows), 1))


def _square(square: Square | None) -> dict[str, Any]:
    if square is None:
        return {"words": "–", "note": "not measured", "shade": 0.6, "colour": theme.GRID}
    text, note, status = square.cell
    words = " ".join(filter(None, [text, status]))
    return {
        "words": words,
        "note": note,
        "shade": 0.5 * square.shade,
        "colour": _COLOURS[square.tone],
    }


def _grid(spec: Grid) -> Any:
    cells = [
        {"x": x, "y": y, **_square(square)}
        for y, (_, squares) in enumerate(spec.rows)
        for x, square in enumerate(squares)
    ]
    names = [{"y": y, "name": label_text(name)} for y, (name, _) in enumerate(spec.rows)]
    heads = [{"x": x, "name": label_text(head.text)} for x, head in enumerate(spec.columns)]
    across, down = alt.X("x:O", axis=None), alt.Y("y:O", axis=None)
    base = _layer(cells).encode(x=across, y=down)
    longest = max((len(cell[key]) for cell in cells for key in ("words", "note")), default=0)
    width, height = max(30, 6 * longest + 10), 24 if spec.dense else 36
    return alt.layer(
        base.mark_rect(stroke=theme.GRID).encode(
            fill=_literal(alt.Fill, "colour"), fillOpacity=alt.FillOpacity("shade:Q", scale=None)
        ),
        base.mark_text(fontSize=11, dy=0 if spec.dense else -7).encode(text="words:N"),
        base.mark_text(fontSize=10, dy=8).encode(text="note:N"),
        _layer(names).mark_text(align="right").encode(x=alt.value(-8), y=down, text="name:N"),
        _layer(heads)
        .mark_text(align="left", angle=315)
        .encode(x=across, y=alt.value(-8), text="name:N"),
    ).properties(width=width * len(heads), height=height * len(names))


def _lines(spec: Lines) -> Any:
    figures = [figure for series in spec.series for _, figure in series.points]
    ends = [end for one in figures for end in (one.value, one.low, one.high)]
    axis = spec.y_axis or axis_over([*ends, spec.target])
    places = [x for series in spec.series for x, _ in series.points]
    across = [0, 1] if spec.diagonal else [min(places, default=0), max(places, default=1)]
    ticks: Any = alt.Axis(title=spec.x_title, tickCount=5, grid=False)
    if spec.x_names:
        across, ticks = [-0.5, len(spec.x_names) - 0.5], None
    x = alt.X("x:Q", scale=alt.Scale(domain=across, nice=False, zero=False), axis=ticks)
    numbers = ".3~%" if spec.in_percent else ",~f"
    y = alt.Y(
        "y:Q",
        scale=alt.Scale(domain=[axis.low, axis.high], nice=False, zero=False),
        axis=alt.Axis(title=None, values=axis.ticks, format=numbers, tickCount=len(axis.ticks)),
    )
    # An empty first layer holds the axes for all the others.
    layers = [_layer([]).mark_point().encode(x=x, y=y)]
    layers += [layer for series in spec.series for layer in _series(series, spec.steps)]
    layers += [_names_along(spec.x_names)] if spec.x_names else []
    guide = {"color": theme.INK, "strokeDash": _DASH, "strokeWidth": 1, "clip": True}
    if spec.diagonal:
        ideal = _layer([{"x": 0, "y": 0}, {"x": 1, "y": 1}])
        layers.append(ideal.mark_line(**guide).encode(x="x:Q", y="y:Q"))
    if spec.target is not None:
        layers.append(_layer([{"y": spec.target}]).mark_rule(**guide).encode(y="y:Q"))
    for at, (place, words) in enumerate(spec.marks):
        mark = _layer([{"x": place, "words": words}]).encode(x="x:Q")
        if spec.x_names:  # marks may then be many and close, so the words run along the line
            words_along = mark.mark_text(
                angle=270, align="right", baseline="top", dy=3, fontSize=11
            )
            layers.append(mark.mark_rule(color=theme.MUTED))
            layers.append(words_along.encode(y=alt.value(2), text="words:N"))
            continue
        align, dx = ("right", -4) if place > sum(across) / 2 else ("left", 4)
        label = mark.mark_text(align=align, dx=dx, dy=-8 - 13 * at, fontSize=11)
        layers.append(
            mark.mark_rule(color=theme.MUTED).encode(
                y=alt.value(-14 - 13 * at), y2=alt.value("height")
            )
        )
        layers.append(label.encode(y=alt.value(0), text="words:N"))
    return alt.layer(*layers)


def _names_along(names: Sequence[str]) -> Any:
    rows = [{"x": at, "name": label_text(name)} for at, name in enumerate(names)]
    is_crowded = len(names) * (max(map(cell_len, names)) + 1) > _LETTERS_ACROSS
    setting = {"angle": 320, "align": "right", "limit": 130} if is_crowded else {}
    return (
        _layer(rows)
        .mark_text(color=theme.MUTED, baseline="top", dy=8, **setting)
        .encode(x="x:Q", y=alt.value("height"), text="name:N")
    )


def _series(series: Series, steps: bool) -> list[Any]:
    rows = [
        {"x": x, "y": one.value, "low": one.low, "high": one.high}
        for x, one in series.points
        if one.value is not None
    ]
    base = _layer(rows).encode(x="x:Q")
    if series.style in ("dots", "joined") or len(rows) == 1:
        line = base.mark_line(strokeWidth=1).encode(y="y:Q")
        return [
            *([line] if series.style == "joined" else []),
            base.mark_rule(color=theme.BLUE, strokeWidth=2).encode(y="low:Q", y2="high:Q"),
            base.mark_point(filled=True, size=50, opacity=1).encode(y="y:Q"),
        ]
    path = {"clip": True, "interpolate": "step-before" if steps else "linear"}
    if series.style == "bounds":
        edge = base.mark_line(**path, color=theme.MUTED, strokeDash=[1.5, 3], strokeWidth=1.5)
        return [edge.encode(y="low:Q"), edge.encode(y="high:Q")]
    colour, dash = (theme.BLUE, [1, 0]) if series.style == "line" else (theme.ORANGE, [7, 3])
    return [
        base.mark_area(**path, color=colour, opacity=0.18).encode(y="low:Q", y2="high:Q"),
        base.mark_line(**path, color=colour, strokeDash=dash, strokeWidth=2).encode(y="y:Q"),
    ]
