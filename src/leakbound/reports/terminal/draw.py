"""Print how a sample of documents was drawn, with the size and weight of each stratum."""

from rich.text import Text

from leakbound.analysis.planning.sample import Draw
from leakbound.core.wording import counted
from leakbound.reports.content.sentences import slice_name
from leakbound.reports.terminal.layout import (
    paragraph,
    table,
)

_MOST_STRATA = 30


def draw_lines(result: Draw) -> list[Text]:
    how = f"stratified by {', '.join(result.by)}" if result.by else "at random"
    drew = f"Drew {result.documents:,} of {counted(result.population, result.unit)}"
    lines = paragraph(f"{drew}, {how}, with seed {result.seed}.", "bold")
    if not result.by:
        return lines
    rows = [
        [slice_name(one.where), f"{one.population:,}", f"{one.drawn:,}", f"{one.weight:,.2f}"]
        for one in result.strata[:_MOST_STRATA]
    ]
    lines += [Text(), *table([", ".join(result.by), "population", "drawn", "weight"], rows, "<>>>")]
    if hidden := len(result.strata) - len(rows):
        lines += paragraph(f"... and {hidden:,} more in the record", "dim")
    return lines
