"""Put several releases on one page: the newest first, then the leak rate across them all."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from leakbound.analysis.evaluate import Evaluation
from leakbound.analysis.shared.figures import Estimate
from leakbound.core.wording import counted
from leakbound.gates.evidence import Check
from leakbound.reports.charts.specs import Cell, Lines, Series, axis_over
from leakbound.reports.content import releases as words
from leakbound.reports.content.releases import UNMEASURED, Point
from leakbound.reports.html.blocks import (
    Block,
    Folded,
    Panels,
    Part,
    Section,
    Table,
    Words,
    counts_cell,
    first_of,
    verdict_cell,
)

_MOST_SUITES, _MOST_CHARTS = 12, 36  # the suites share the charts of labels
_LEGEND = (
    "A dot is the share of gold spans that leak, and its bar the interval. An upright line marks "
    "a change of gold or of counting, across which the figures may not be comparable."
)


def with_history(newest: Part, releases: Sequence[tuple[Evaluation | Check, str]]) -> Part:
    """Add the leak rate across the releases, given oldest first, to the newest one's part."""
    every = {suite: one for suite, one in words.histories(releases).items() if len(one) > 1}
    suites, rest = first_of(list(every), "suite", _MOST_SUITES)
    blocks: list[Block] = [Words(_order_note(releases), "note")]
    for suite in suites:
        blocks += _history(suite, every[suite], _MOST_CHARTS // len(suites))
    if rest or not every:
        blocks.append(
            Words(rest or "No two of these checks have a suite of the same name.", "note")
        )
    said = [words.since_the_last(suite, every[suite]) for suite in suites]
    section = Section("releases", "Across releases", blocks)
    return replace(
        newest, sentences=[*newest.sentences, *said], sections=[section, *newest.sections]
    )


def as_earlier(part: Part) -> Part:
    """Fold an earlier release away, so that none of its warnings is taken for the newest one's."""
    said = [*part.warnings, *part.notices]
    blocks: list[Block] = [Folded(section.title, section.blocks) for section in part.sections]
    if said:
        blocks.insert(0, Folded("Read with care", [Words(one) for one in said]))
    return replace(
        part,
        sentences=[*part.sentences, *part.warnings],
        warnings=(),
        notices=(),
        sections=[Section("earlier", "Earlier", blocks)],
    )


def _order_note(releases: Sequence[tuple[Evaluation | Check, str]]) -> str:
    order = "Releases are in the order in which they were measured."
    if not all(result.release for result, _ in releases):
        order = (
            "A result without --name has no date, so it stands where it was given, oldest first."
        )
    return f"{order} To test whether two of them differ, use leakbound compare."


def _history(suite: str, points: Sequence[Point], most_charts: int) -> Iterator[Block]:
    stem = f"releases-{suite}" if suite else "releases"
    on = f" on {suite}" if suite else ""
    overall = _chart(stem, f"Leak rate{on}, all labels", points, lambda one: one.overall)
    yield Panels([replace(overall, caption=_LEGEND)])
    yield _releases_table(points)
    labels = _worst_first(points)
    charted = labels[:most_charts]
    if labels:
        yield Words(f"By label{on}, worst first", "heading")
        yield Panels([_label_chart(stem, label, points) for label in charted])
        yield Folded(f"Every label{on}, as a table", [_labels_table(labels, points)])
    if len(charted) < len(labels):
        yield Words(f"The table has {counted(len(labels) - len(charted), 'more label')}.", "note")


def _worst_first(points: Sequence[Point]) -> list[str]:
    """Sort labels by their latest figure. Those that the newest gold lacks come last."""
    latest = {label: figure for point in points for label, figure in point.labels.items()}
    return sorted(latest, key=lambda one: (one not in points[-1].labels, latest[one].value, one))


def _label_chart(stem: str, label: str, points: Sequence[Point]) -> Lines:
    title = f"{label}: leak rate"
    return _chart(f"{stem}-{label}", title, points, lambda one: one.labels.get(label, UNMEASURED))


def _chart(
    name: str, title: str, points: Sequence[Point], masked_in: Callable[[Point], Estimate]
) -> Lines:
    rates = [(float(at), words.leak_rate(masked_in(one))) for at, one in enumerate(points)]
    marks = {at: step.mark for at, step in enumerate(words.steps_of(points)) if step.mark}
    # A line joins only the releases that can be compared.
    runs = [rates[first:end] for first, end in pairwise([0, *marks, len(points)])]
    return Lines(
        name,
        title,
        "release",
        [Series(run, "joined") for run in runs],
        marks=[(at - 0.5, mark) for at, mark in marks.items()],
        y_axis=axis_over([0, *(rate.high for _, rate in rates)]),
        x_names=[one.name for one in points],
        in_percent=True,
    )


def _releases_table(points: Sequence[Point]) -> Table:
    rows = [
        [
            Cell(one.name, one.day),
            Cell(*words.rate_in_words(one.overall)),
            counts_cell(words.leak_rate(one.overall)),
            Cell(f"{one.documents:,}"),
            verdict_cell(one.verdict),
            Cell(step.mark, words.step_details(step)),
        ]
        for one, step in zip(points, words.steps_of(points), strict=True)
    ]
    header = ["release", "leak rate", "leaks", "documents", "verdict", "since the one before"]
    return Table("", header, rows[::-1], wraps=True)


def _labels_table(labels: Sequence[str], points: Sequence[Point]) -> Table:
    shown, rest = first_of(labels, "label")
    rows = [
        [Cell(label)]
        + [Cell(*words.rate_in_words(one.labels.get(label, UNMEASURED))) for one in points]
        for label in shown
    ]
    return Table("", ["label", *(one.name for one in points)], rows, rest, wraps=True)
