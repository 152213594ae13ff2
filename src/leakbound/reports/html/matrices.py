"""Build the page's two matrices: a metric by slice and label, and the confusion of labels."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from leakbound.analysis.evaluate import Evaluation, Slice
from leakbound.analysis.extras import MOST_MATRIX_COLUMNS
from leakbound.analysis.shared.confusion import Confusion
from leakbound.analysis.shared.figures import Estimate, Metrics
from leakbound.core.metrics import LOWER_IS_BETTER
from leakbound.core.wording import counted
from leakbound.reports.charts.specs import Cell, Grid, Square
from leakbound.reports.content import sentences
from leakbound.reports.html.blocks import (
    Block,
    Folded,
    Section,
    Table,
    figure_cell,
    first_of,
    limit_of,
)
from leakbound.stats.verdicts import judge

MOST_LABELS = 60
_COLUMNS = 7
_MOST_GROUPINGS = 6
_CONFUSED_ROWS, _OTHER_COLUMNS = 30, 8


def matrix_section(result: Evaluation) -> Section:
    groupings = [
        (fields, list(slices))
        for fields, slices in groupby(result.slices, lambda one: tuple(one.where))
        if fields != ("label",)
    ]
    blocks = [
        block
        for grouping in groupings[:_MOST_GROUPINGS]
        for block in _slice_blocks(result, *grouping)
    ]
    fields = dict.fromkeys(name for own, _ in groupings for name in own if name != "label")
    return Section("matrix", f"By {', '.join(fields)}", blocks)


def in_columns(names: Sequence[str]) -> Iterator[tuple[str, Sequence[str]]]:
    """Split columns into groups that fit on paper, each with a suffix for its chart's name."""
    tables = math.ceil(len(names) / _COLUMNS)
    for at in range(tables):
        size = math.ceil(len(names) / tables)
        yield f"-{at + 1}" if at else "", names[at * size : (at + 1) * size]


def _slice_blocks(
    result: Evaluation, fields: Sequence[str], slices: list[Slice]
) -> Iterator[Block]:
    # A slice is a column, whether or not `label` is one of its fields.
    columns: dict[str, dict[str | None, Metrics]] = {}
    documents: dict[str, str] = {}
    for one in slices:
        name = sentences.slice_name({k: v for k, v in one.where.items() if k != "label"})
        columns.setdefault(name, {})[one.where.get("label")] = one.overall
        if "label" not in one.where:
            columns[name].update(one.labels.items())
            documents[name] = counted(one.documents, "document")
    target = result.targets[0] if result.targets else None
    metric = target.metric if target else "masked_recall"
    limit = limit_of(target) if target else None
    labels, more_labels = first_of(sentences.worst_first(result.labels), "label", MOST_LABELS)
    shown, more = first_of(list(columns), "slice", MOST_MATRIX_COLUMNS)
    by = ", ".join(field for field in fields if field != "label")
    caption = (
        f"Each cell has {metric}, its interval and its counts; a redder one is worse. An empty "
        f"cell was not measured, so nothing may be claimed for it.{more}{more_labels}"
    )
    for ending, names in in_columns(shown):
        rows = [
            (
                "All labels" if label is None else label,
                [_square(columns[name].get(label), metric, limit) for name in names],
            )
            for label in [*([None] if documents else []), *labels]
        ]
        yield Grid(
            f"matrix-{by}{ending}",
            f"{sentences.target_name(target) if target else metric}, by {by} and label",
            "label",
            [Cell(name, documents.get(name, "")) for name in names],
            rows,
            caption,
        )
    if documents:
        yield Folded(f"More figures for each {by}", [_slice_table(by, slices)])


def _square(row: Metrics | None, metric: str, limit: float | None) -> Square | None:
    figure = Estimate(None, None, None) if row is None else row[metric]
    if figure.value is None:
        return None
    higher = metric not in LOWER_IS_BETTER
    verdict = None if limit is None else judge(figure.low, figure.high, limit, at_least=higher)
    text, bounds, _ = figure_cell(figure, metric)
    cell = Cell(
        text, bounds + (f" ({figure.hits:,}/{figure.total:,})" if figure.total else ""), verdict
    )
    return Square(cell, 1 - figure.value if higher else figure.value)


def _slice_table(by: str, slices: Sequence[Slice]) -> Table:
    metrics = ("recall", "masked_recall", "precision", "over_masking")
    shown, rest = first_of(slices, "slice")
    rows = [
        [Cell(sentences.slice_name(one.where)), Cell(f"{one.documents:,}")]
        + [figure_cell(one.overall[metric], metric) for metric in metrics]
        for one in shown
    ]
    return Table("", [by, "documents", *metrics], rows, rest)


def confusion_section(confusion: Confusion) -> Section:
    def errors(label: str) -> int:
        others = (n for name, n in confusion.cells[label].items() if name != label)
        return sum(others) + confusion.missed[label] + confusion.wrong_boundary[label]

    worst = sorted(confusion.cells, key=lambda label: -errors(label))
    labels, rest = first_of(worst, "label", _CONFUSED_ROWS)
    table = [confusion.cells[label] for label in labels] + [confusion.spurious]
    others: Counter[str] = Counter()
    for row in table:
        others.update({name: n for name, n in row.items() if n and name not in labels})
    columns = [*labels, *(name for name, _ in others.most_common(_OTHER_COLUMNS))]
    counts = {name: [row.get(name, 0) for row in table] for name in columns}
    heads, lines = [Cell(name) for name in columns], list(counts.values())
    if unnamed := others.keys() - counts.keys():
        heads.append(Cell(f"({counted(len(unnamed), 'other label')})"))
        lines.append([sum(n for name, n in row.items() if name in unnamed) for row in table])
    for name, margin in (
        ("wrong boundary", confusion.wrong_boundary),
        ("missed", confusion.missed),
    ):
        if name == "missed" or any(margin.values()):
            heads.append(Cell(f"({name})"))
            lines.append([*(margin[label] for label in labels), 0])
    largest = max(count for line in lines for count in line)
    rows = [
        (name, [_count(line[y], largest, x == y < len(labels)) for x, line in enumerate(lines)])
        for y, name in enumerate([*labels, "(spurious)"])
    ]
    caption = (
        "A row is a gold label, and a column what the detector took it for; the diagonal is right. "
        "Missed spans have no prediction on them, and spurious predictions lie on no gold span."
    )
    title = "Gold spans by label and prediction, most errors first"
    grid = Grid("confusion", title, "gold label", heads, rows, caption + rest, dense=True)
    return Section("confusion", "Confusion of labels", [grid] if labels else [])


def _count(count: int, largest: int, right: bool) -> Square:
    if not count:
        return Square(Cell())
    shade = math.log1p(count) / math.log1p(max(largest, count))
    return Square(Cell(f"{count:,}"), shade, "plain" if right else "bad")
