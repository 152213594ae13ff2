"""Build a threshold sweep's part of the page: curves, costs, traffic and calibration."""

from collections.abc import Iterator, Sequence

from leakbound.analysis.shared.figures import Estimate
from leakbound.analysis.threshold.result import Calibration, Costs, Point, Sweep, Traffic
from leakbound.reports.charts.specs import Axis, Cell, Lines, Series, axis_over
from leakbound.reports.content import sentences
from leakbound.reports.content import threshold as words
from leakbound.reports.content.numbers import amount, amount_range, level, score, share
from leakbound.reports.html import basis
from leakbound.reports.html.blocks import (
    Block,
    Folded,
    Panels,
    Part,
    Section,
    Table,
    Words,
    figure_cell,
    first_of,
    verdict_cell,
)
from leakbound.reports.html.evaluation import PLAIN_NAMES, tile

_MOST_LABEL_CHARTS, _FEW_POINTS = 12, 20


def sweep_part(result: Sweep) -> Part:
    said = list(_sentences(result))
    point = None if result.threshold is None else result.at(result.threshold)
    panels = [_panel(result, metric) for metric in dict.fromkeys([*PLAIN_NAMES, *result.floor])]
    blocks: list[Block] = [
        Words(" ".join(said), "summary"),
        Panels(panels),
        Words(words.guarantee(result), "note"),
        Folded("The curves as a table", [_table(result)]),
        *_by_label(result),
        *(_costs(result, result.costs) if result.costs else ()),
        *([_traffic(result.traffic)] if result.traffic else ()),
        *(_calibration(result.calibration) if result.calibration else ()),
    ]
    goal = words.floors_name(result)
    certified = None if result.doubted else point
    uncertified = "a higher" if certified else "any"
    return Part(
        title="Threshold",
        verdict=result.verdict,
        target=goal,
        headline=said[0],
        sentences=said[1:],
        tiles=[tile(metric, getattr(point, metric)) for metric in PLAIN_NAMES] if point else [],
        may_claim=[f"At threshold {score(certified.threshold)}, {goal}."] if certified else [],
        may_not_claim=[f"That {goal} at {uncertified} threshold."] if goal else [],
        sections=[Section("threshold", "Choosing the threshold", blocks)],
        **basis.common(result),
    )


def _sentences(result: Sweep) -> Iterator[str]:
    goal, first = words.floors_name(result), result.curve[0]
    if result.threshold is not None:
        yield words.certified_sentence(result, result.threshold)
    elif result.verdict is not None:
        yield f"No threshold is certified for {goal}: {result.reason}."
        if needed := result.documents_needed:
            yield f"{sentences.needed_by(result, first.recall, needed).capitalize()}."
    elif not result.costs:
        yield (
            f"At the lowest threshold, {score(first.threshold, 4)}, recall is "
            f"{share(first.recall.value)} and precision {share(first.precision.value)}."
        )
        yield "No floor was given, so no threshold is certified."
    if result.costs:
        yield from words.cost_sentences(result.costs)


def _marks(result: Sweep) -> list[tuple[float, str]]:
    cheapest = result.costs.cheapest_threshold if result.costs else None
    named = ((result.threshold, words.chosen_word(result)), (cheapest, "cheapest"))
    return [(at, name) for at, name in named if at is not None]


def _series(points: Sequence[Point], metric: str, style: str = "line") -> Series:
    figures = ((point.threshold, getattr(point, metric, None)) for point in points)
    return Series([(at, figure) for at, figure in figures if figure is not None], style)


def _panel(result: Sweep, metric: str) -> Lines:
    series, floor = _series(result.curve, metric), result.floor.get(metric)
    return Lines(
        f"threshold-{metric}",
        f"{metric}: {sentences.describe_metric(metric)}",
        "threshold",
        [series],
        f"The band is the {level(result.settings.confidence)} interval."
        + ("" if floor is None else " The dashed line is the floor."),
        target=floor,
        marks=_marks(result),
        y_axis=_zoomed_axis(result, series, floor),
        steps=True,
    )


def _zoomed_axis(result: Sweep, series: Series, floor: float | None) -> Axis:
    """Fit the axis without the curve's end, whose drop or wide intervals would flatten it."""
    first, last = result.curve[0].threshold, result.curve[-1].threshold
    last_shown = max([first + 0.9 * (last - first), *(at for at, _ in _marks(result))])
    few = len(series.points) <= _FEW_POINTS
    figures = [figure for at, figure in series.points if few or at <= last_shown]
    return axis_over([floor, *(end for one in figures for end in (one.low, one.high))])


def _table(result: Sweep) -> Table:
    marks: dict[float | None, str] = {}
    for at, name in _marks(result):
        marks[at] = f"{marks.get(at, '')} {name}".strip()
    rows = [
        [Cell(score(point.threshold, 4), marks.get(point.threshold, ""))]
        + [figure_cell(getattr(point, metric), metric) for metric in PLAIN_NAMES]
        for point in words.table_points(result.curve, marks)
    ]
    return Table("", ["threshold", *PLAIN_NAMES], rows)


def _by_label(result: Sweep) -> Iterator[Block]:
    if result.label_choices:
        metric = next(iter(result.floor))
        ranked = sorted(result.label_choices.items(), key=lambda item: -(item[1].threshold or 0))
        shown, rest = first_of(ranked, "label")
        rows = [
            [
                Cell(name),
                Cell("none" if choice.threshold is None else score(choice.threshold, 6)),
                figure_cell(choice.figures[metric]),
                verdict_cell(choice.verdict, choice.documents_needed),
            ]
            for name, choice in shown
        ]
        caption = words.PER_LABEL_NOTE + rest
        table = Table("", ["label", "threshold", metric, "verdict"], rows, caption)
        yield Folded("A threshold for each label", [table])
    spans = {name: points[0].recall.total or 0 for name, points in result.labels.items() if points}
    names = sorted((name for name in spans if spans[name]), key=lambda name: -spans[name])
    charts = [
        Lines(
            f"threshold-label-{name}",
            name,
            "threshold",
            [_series(points, "recall"), _series(points, "precision", "second")],
            "Solid: recall. Dashed: precision.",
            y_axis=axis_over([0, 1]),
            steps=True,
        )
        for name, points in ((name, result.labels[name]) for name in names[:_MOST_LABEL_CHARTS])
    ]
    if len(charts) > 1:
        which = "each label" if len(names) == len(charts) else f"the {len(charts)} commonest labels"
        yield Folded(f"Curves for {which}", [Panels(charts)])


def _amount_rows(figures: dict[str, Estimate]) -> list[list[Cell]]:
    return [
        [Cell(name), Cell(amount(one.value), amount_range(one))] for name, one in figures.items()
    ]


def _costs(result: Sweep, costs: Costs) -> Iterator[Block]:
    title, series = "Expected cost per 1,000 documents", _series(result.curve, "cost")
    axis = _zoomed_axis(result, series, None)
    chart = Lines(
        "threshold-cost",
        title,
        "threshold",
        [series],
        marks=_marks(result),
        y_axis=axis,
        steps=True,
    )
    rows = _amount_rows(words.cost_rows(result, costs))
    yield Panels([chart, Table("", ["choice", "cost"], rows, words.cost_note(costs))])


def _traffic(traffic: Traffic) -> Table:
    title = words.traffic_title(traffic, "documents", level(traffic.prevalence))
    rows = [
        *_amount_rows(words.traffic_counts(traffic)),
        [Cell("recall"), figure_cell(traffic.recall)],
        [Cell("precision"), figure_cell(traffic.precision)],
    ]
    return Table(title, ["documents", "expected"], rows)


def _calibration(found: Calibration) -> Iterator[Block]:
    chart = Lines(
        "calibration",
        "Calibration: precision against score",
        "mean score",
        [Series([(band.mean_score, band.precision) for band in found.bands], "dots")],
        "Scores that are probabilities lie on the dashed line.",
        y_axis=axis_over([0, 1]),
        diagonal=True,
    )
    rows = [
        [
            Cell(f"{band.low:.1f}-{band.high:.1f}"),
            Cell(f"{band.precision.total or 0:,}"),
            figure_cell(band.precision),
        ]
        for band in found.bands
    ]
    caption = words.calibration_sentence(found)
    yield Panels([chart, Table("", ["score", "predictions", "precision"], rows, caption)])
