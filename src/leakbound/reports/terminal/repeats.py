"""Show on the screen how a detector's repeated runs differ."""

from rich.text import Text

from leakbound.analysis.shared.repeats import Repeats
from leakbound.core.wording import counted
from leakbound.reports.content import repeats as words
from leakbound.reports.terminal.layout import paragraph, table

_MAX_LABELS = 8


def repeats_sections(repeats: Repeats | None, all_labels: bool) -> list[list[Text]]:
    if repeats is None:
        return []
    headings = [f"over {repeats.runs} runs", *words.SPREAD_HEADINGS]
    spread = table(headings, words.spread_rows(repeats), "<>>>")
    rows = words.leak_rows(repeats)
    shown = rows if all_labels else rows[:_MAX_LABELS]
    leaks = table(words.LEAK_HEADINGS, shown, "<>>") if rows else []
    if hidden := len(rows) - len(shown):
        leaks += paragraph(f"... and {counted(hidden, 'more label')}: see --all-labels", "dim")
    opening = paragraph(words.headline(repeats), "bold")
    return [[*opening, *spread, *paragraph(words.NOTE, "dim")], leaks]
