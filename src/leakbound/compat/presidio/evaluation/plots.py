"""Build the Altair charts for `Plotter`. Labels and tokens enter them only as data."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from math import isnan
from typing import Any

import altair as alt
import vl_convert

from leakbound.reports.charts.chart import Chart
from leakbound.reports.charts.theme import INK, PAPER, label_text
from leakbound.reports.content.numbers import share

_WIDTH = 420
_COMMONEST = 20
_PAGE = """<!doctype html>
<meta charset="utf-8">
<title>Plot</title>
<div id="plot"></div>
<script>{bundle}</script>
<script>vegaEmbed("#plot", {spec}, {{actions: false, renderer: "svg"}});</script>
"""


def score_bars(title: str, model: str, scores: Sequence[tuple[str, float, int]]) -> Chart:
    """Draw a bar for each label, annotated with its score and denominator."""
    rows = [
        {
            "label": label_text(label),
            "score": 0 if isnan(score) else score,
            "shown": f"{share(None if isnan(score) else score, 2)}  (n = {count:,})",
        }
        for label, score, count in scores
    ]
    x = alt.X("score:Q", title=None, scale=alt.Scale(domain=[0, 1]), axis=alt.Axis(tickCount=5))
    return _bars(rows, x, _title(title, model))


def token_bars(title: str, model: str, errors: Sequence[tuple[str, str]]) -> Chart:
    """Draw a bar for each of the commonest (token, label) pairs."""
    names = Counter(f"“{label_text(token)}”  {label_text(label)}" for token, label in errors)
    rows = [
        {"label": name, "errors": count, "shown": f"{count:,}"}
        for name, count in names.most_common(_COMMONEST)
    ]
    x = alt.X("errors:Q", axis=alt.Axis(format=",d", tickMinStep=1, tickCount=5))
    return _bars(rows, x, _title(title if rows else f"{title}: none", model))


def confusion_grid(model: str, labels: Sequence[str], matrix: Sequence[Sequence[int]]) -> Chart:
    """Draw the matrix, shaded within each row so that the O/O cell does not dominate."""
    names = [label_text(label) for label in labels]
    totals = [sum(row) or 1 for row in matrix]
    cells = [
        {"annotated": gold, "predicted": found, "count": int(n), "share": float(n / total)}
        for gold, row, total in zip(names, matrix, totals, strict=True)
        for found, n in zip(names, row, strict=True)
    ]
    base = alt.Chart({"values": cells}).encode(
        alt.X("predicted:N", sort=None, axis=alt.Axis(labelAngle=-40)),
        alt.Y("annotated:N", sort=None),
        tooltip=["annotated:N", "predicted:N", "count:Q"],
    )
    shade = alt.Color("share:Q", scale=alt.Scale(domain=[0, 1]), title="share of row")
    counts = base.mark_text().encode(
        text=alt.Text("count:Q", format=","),
        color=alt.condition("datum.share > 0.6", alt.value(PAPER), alt.value(INK)),
    )
    grid = base.mark_rect(stroke=PAPER).encode(shade) + counts.transform_filter("datum.count > 0")
    title = _title("Confusion matrix", model)
    return Chart(grid.properties(width=alt.Step(48), height=alt.Step(30), title=title))


def interactive_page(chart: Chart) -> str:
    """Return an HTML page with tooltips, whose scripts are inline so that it works offline."""
    spec = json.dumps(chart.to_dict()).replace("<", "\\u003c")
    return _PAGE.format(bundle=_scripts(), spec=spec)


def _bars(rows: Sequence[Mapping[str, Any]], x: alt.X, title: alt.TitleParams) -> Chart:
    y = alt.Y("label:N", sort=None, title=None, axis=alt.Axis(labelLimit=480, ticks=False))
    tooltip = [alt.Tooltip("label:N"), alt.Tooltip("shown:N", title="value")]
    base = alt.Chart({"values": list(rows)}).encode(x, y, tooltip=tooltip)
    layers = base.mark_bar() + base.mark_text(align="left", dx=4).encode(text="shown:N")
    return Chart(layers.properties(width=_WIDTH, height=alt.Step(22), title=title))


def _title(text: str, model: str) -> alt.TitleParams:
    return alt.TitleParams(text, subtitle=label_text(model))


@cache
def _scripts() -> str:
    return vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
