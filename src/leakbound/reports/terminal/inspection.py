"""Print what `inspect` found in a file: its format, labels, meta fields and faults."""

from rich.text import Text

from leakbound.analysis.inspect import Inspection
from leakbound.core.wording import counted
from leakbound.reports.terminal.layout import (
    join_sections,
    paragraph,
    styled,
    table,
)


def inspection_lines(result: Inspection) -> list[Text]:
    labels = [[n, f"{one.spans:,}", f"{one.documents:,}"] for n, one in result.labels.items()]
    meta = [[n, f"{one.documents:,}", f"{one.values:,}"] for n, one in result.meta.items()]
    annotators = [[name, f"{documents:,}"] for name, documents in result.annotators.items()]
    sections = [
        _summary(result),
        table(["label", "spans", "documents"], labels, "<>>") if labels else [],
        table(["meta field", "documents", "values"], meta, "<>>") if meta else [],
        table(["annotator", "documents"], annotators, "<>") if annotators else [],
        _faults(result),
    ]
    return join_sections(sections)


def _summary(result: Inspection) -> list[Text]:
    headline = f"{counted(result.documents, 'document')} with {counted(result.spans, 'span')}"
    rows = {"format": result.format or "not recognised"}
    if result.documents:
        text = (
            f"{counted(result.characters, 'character')} in {counted(result.with_text, 'document')}"
        )
        rows |= {
            "ids": "given" if result.has_ids else "none; positions from 0 stand in",
            "text": text if result.with_text else "none, so these can only be predictions",
            "spans": f"in {counted(result.with_spans, 'document')}; {result.scored_spans:,} scored",
        }
    if result.unannotated:
        rows["left out"] = f"{counted(result.unannotated, 'document')}, not annotated"
    lines = [styled(f"{name:<10}{value}") for name, value in rows.items()]
    return [styled(headline + (" could be read." if result.faults else "."), "bold"), *lines]


def _faults(result: Inspection) -> list[Text]:
    if not result.faults:
        return [styled("No faults.", "green")]
    headline = counted(len(result.faults), "fault")
    headline = (
        f"Stopped after {headline}; there are more:" if result.more_faults else f"{headline}:"
    )
    # Unwrapped, so that an editor or grep finds each by its file and line.
    return [*paragraph(headline, "bold red"), *map(styled, result.faults)]
