"""Build the probes' part of the page: how far each change to the documents moved the metric."""

from leakbound.analysis.probe.change import Change
from leakbound.analysis.probe.findings import Finding, Position, Probing
from leakbound.analysis.shared.figures import Estimate
from leakbound.core.wording import counted
from leakbound.reports.charts.specs import Cell, Dot, Dots
from leakbound.reports.content.numbers import level, share
from leakbound.reports.content.probe import reasons, summary, unchanged_notes
from leakbound.reports.html import basis
from leakbound.reports.html.blocks import (
    Block,
    Folded,
    Part,
    Section,
    Table,
    Words,
    difference_cell,
    first_of,
    in_words,
    verdict_cell,
)


def probe_part(result: Probing) -> Part:
    headline, *rest = summary(result)
    blocks: list[Block] = [_findings(result)] if result.probes else []
    if result.position:
        blocks.append(_position(result.position, result.metric))
    if result.probes:
        blocks.append(Folded("Each probe by label", [_by_label(result)]))
    blocks += [Words(note, "note") for note in unchanged_notes(result)]
    goal = (
        f"no probe lowers {result.metric} by more than {result.max_drop:g}"
        if result.verdict
        else ""
    )
    return Part(
        title="Blind spots",
        verdict=result.verdict,
        target=goal,
        headline=headline,
        sentences=[
            *rest,
            f"On the unchanged documents, {result.metric} is {in_words(result.baseline)}.",
            *(reasons(result) if result.verdict else ()),
        ],
        may_claim=[f"Of those tried, {goal}."] if result.verdict == "pass" else [],
        may_not_claim=[f"That {goal}."] if goal and result.verdict != "pass" else [],
        sections=[Section("probes", "Blind spots", blocks)],
        **basis.common(result),
    )


def _cells(change: Change) -> tuple[Estimate, list[Cell]]:
    figure = change.difference
    return figure, [
        difference_cell(figure),
        Cell(
            f"{share(change.before.value)} → {share(change.after.value)}",
            counted(change.before.total or 0, "span"),
        ),
    ]


def _findings(result: Probing) -> Dots:
    def dot(name: str, finding: Finding) -> Dot:
        figure, cells = _cells(finding.overall)
        status = finding.overall.verdict or ("clear drop" if finding.clear_drop else None)
        cells.append(verdict_cell(status, finding.overall.documents_needed))
        return Dot(Cell(name, finding.description), figure, status, cells)

    return Dots(
        "probes",
        f"Change in {result.metric} under each probe, worst first",
        ["probe", "change", "before → after", "finding"],
        [dot(*item) for item in result.probes.items()],
        -(result.max_drop or 0),
        f"A bar is the {level(result.settings.confidence)} interval, and the dashed line is "
        f"{'the largest drop allowed' if result.max_drop else 'no change'}. A row counts only the "
        "gold spans that its probe bears on. A clear drop is more than chance, allowing for the "
        "number of probes.",
    )


def _position(position: Position, metric: str) -> Dots:
    changes = ((step.filler, *_cells(step.change)) for step in position.steps)
    return Dots(
        "probes-position",
        f"Change in {metric} as values move further into the text",
        ["characters put before", "change", "before → after"],
        [Dot(Cell(f"{filler:,}"), figure, None, cells) for filler, figure, cells in changes],
        0,
        "A cliff means that the detector reads only the start of a text.",
    )


def _by_label(result: Probing) -> Table:
    moved = [
        [Cell(label, name), *_cells(change)[1]]
        for name, finding in result.probes.items()
        for label, change in finding.labels.items()
        if change.lost or change.gained
    ]
    rows, rest = first_of(moved, "row")
    caption = f"Only labels that gained or lost a span are listed.{rest}"
    return Table("", ["label and probe", "change", "before → after"], rows, caption)
