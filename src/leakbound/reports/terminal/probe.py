"""Print what the robustness probes found: a summary, then a row for each, worst first."""

from rich.text import Text

from leakbound.analysis.probe.change import Change
from leakbound.analysis.probe.findings import Finding, Position, Probing
from leakbound.core.wording import counted
from leakbound.reports.content import sentences
from leakbound.reports.content.numbers import level, share, signed, signed_interval, with_interval
from leakbound.reports.content.probe import reasons, summary, unchanged_notes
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


def probe_lines(result: Probing, *, all_labels: bool = False) -> list[Text]:
    sections = [
        _headline(result),
        _findings(result, all_labels),
        _position(result.position, result.settings.confidence) if result.position else [],
        _footer(result),
    ]
    return join_sections(sections)


def _headline(result: Probing) -> list[Text]:
    lines = paragraphs(summary(result), "bold")
    documents = counted(result.documents, "document")
    lines += paragraph(
        f"Unchanged: {result.metric} {with_interval(result.baseline)} on {documents}."
    )
    if result.synthetic:
        lines += paragraph(sentences.SYNTHETIC, "yellow")
    if result.verdict:
        limit = f": no probe may lower {result.metric} by more than {result.max_drop:g}."
        lines += paragraph(Text.assemble(verdict(result.verdict), limit), hang=2)
        lines += paragraphs(reasons(result), hang=2)
    return lines + doubt_lines(result.doubts)


def _cells(change: Change, alarming: bool = False) -> list[Cell]:
    return [
        f"{change.before.total:,}",
        share(change.before.value),
        share(change.after.value),
        styled(signed(change.difference.value), "red" if alarming else ""),
        styled(signed_interval(change.difference), "dim"),
    ]


def _header(first: str, confidence: float) -> list[str]:
    return [first, "spans", "before", "after", "change", f"{level(confidence)} interval"]


def _findings(result: Probing, all_labels: bool) -> list[Text]:
    def last(finding: Finding) -> Cell:
        if finding.overall.verdict:
            return verdict(finding.overall.verdict)
        return "clear drop" if finding.clear_drop else ""

    rows: list[list[Cell]] = []
    for name, finding in result.probes.items():
        rows.append([name, *_cells(finding.overall, finding.clear_drop), last(finding)])
        if all_labels:
            rows += [[f"  {label}", *_cells(one), ""] for label, one in finding.labels.items()]
    header = [*_header("probe, worst first", result.settings.confidence), ""]
    return table(header, rows, "<>>>><<") if rows else []


def _position(position: Position, confidence: float) -> list[Text]:
    rows = [[f"{step.filler:,}", *_cells(step.change)] for step in position.steps]
    return table(_header("characters of filler", confidence), rows, "<>>>><")


def _footer(result: Probing) -> list[Text]:
    notes = [
        "A row counts only the gold spans that its probe bears on; --all-labels splits it by "
        "label. A clear drop is more than chance, allowing for the number of probes.",
        *unchanged_notes(result),
        sentences.interval_note(result.settings),
        result.signature,
    ]
    return paragraphs(notes, "dim")
