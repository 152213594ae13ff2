"""What the probes found: in words, then a line for each, worst first."""

from typing import TYPE_CHECKING, Any

from rich.text import Text

from leakbound.analysis.probe.change import Change
from leakbound.analysis.probe.findings import Finding, Position, Probing
from leakbound.core.wording import counted, listing
from leakbound.reports.content import sentences
from leakbound.reports.content.numbers import level, share, signed, signed_interval, with_interval
from leakbound.reports.terminal.layout import Cell, paragraph, styled, table, verdict

if TYPE_CHECKING:
    import polars


def probe_lines(result: Probing, *, all_labels: bool = False) -> list[Text]:
    sections = [
        _headline(result),
        _findings(result, all_labels),
        _position(result.position, result.settings.confidence) if result.position else [],
        _footer(result),
    ]
    return [line for section in sections if section for line in (*section, Text())][:-1]


def summary(result: Probing) -> list[str]:
    """The findings in plain words, for any kind of report."""
    harmful = [name for name, finding in result.probes.items() if finding.clear_drop]
    tried = counted(len(result.probes), "probe")
    if not result.probes:
        said = ["No probe found anything to change in these documents."]
    elif not result.baseline.hits:
        said = [
            "The detector finds nothing in the unchanged documents, so it has nothing to lose. "
            "If its labels are not the gold's, try --ignore-labels."
        ]
    elif not harmful:
        said = [f"No clear drop in {result.metric} under {tried}."]
    else:
        first = result.probes[harmful[0]]
        said = [
            f"A clear drop in {result.metric} under {len(harmful)} of {tried}. The worst is with "
            f"{first.description}: from {share(first.overall.before.value)} to "
            f"{share(first.overall.after.value)}."
        ]
    if result.position and result.position.reach is not None:
        said.append(
            f"The detector goes blind after about {result.position.reach:,} characters: "
            "values further into a text are not found."
        )
    elif result.position and result.position.blind_at is not None:
        said.append(
            f"The detector is blind after {result.position.blind_at:,} characters of filler."
        )
    return said


def frame(result: Probing) -> "polars.DataFrame":
    import polars

    schema: dict[str, Any] = dict.fromkeys(("probe", "label"), polars.String)
    schema |= dict.fromkeys(("before", "after", "difference", "low", "high"), polars.Float64)
    schema |= dict.fromkeys(("gained", "lost", "total"), polars.Int64)
    rows = [
        (
            *(name, label, one.before.value, one.after.value),
            *(one.difference.value, one.difference.low, one.difference.high),
            *(one.gained, one.lost, one.before.total),
        )
        for name, finding in result.probes.items()
        for label, one in [(None, finding.overall), *finding.labels.items()]
    ]
    return polars.DataFrame(rows, schema=schema, orient="row")


def _headline(result: Probing) -> list[Text]:
    lines = [line for sentence in summary(result) for line in paragraph(sentence, "bold")]
    documents = counted(result.documents, "document")
    lines += paragraph(
        f"Unchanged: {result.metric} {with_interval(result.baseline)} on {documents}."
    )
    if result.synthetic:
        lines += paragraph("Synthetic gold: diagnostic, not a rate for real documents.", "yellow")
    if result.verdict:
        limit = f": no probe may lower {result.metric} by more than {result.max_drop:g}."
        lines += paragraph(Text.assemble(verdict(result.verdict), limit), hang=2)
        lines += [line for said in reasons(result) for line in paragraph(said, hang=2)]
    return lines


def reasons(result: Probing) -> list[str]:
    """Which probes fail; or else which are open, and what would settle them."""
    changes = {name: finding.overall for name, finding in result.probes.items()}
    if failed := [name for name, one in changes.items() if one.verdict == "fail"]:
        return [f"Failed: {listing(failed, most=8)}."]
    unsettled = [
        f"{name} (has {one.documents:,}, needs about {one.documents_needed:,})"
        if one.documents_needed
        else f"{name} (too near the limit to settle)"
        for name, one in changes.items()
        if one.verdict == "insufficient"
    ]
    if result.verdict == "insufficient" and not unsettled:
        unsettled = [f"{name} (has none)" for name in result.unchanged]
    return [f"Too few changed documents for: {listing(unsettled)}."] if unsettled else []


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
        *([f"Nothing to change for: {listing(result.unchanged, 30)}."] if result.unchanged else []),
        sentences.interval_note(result.settings),
        result.signature,
    ]
    return [line for note in notes for line in paragraph(note, "dim")]
