"""Build the section of an evaluation's page that shows how a detector's repeated runs differ."""

from leakbound.analysis.shared.repeats import Repeats
from leakbound.reports.charts.specs import Cell
from leakbound.reports.content import repeats as words
from leakbound.reports.html.blocks import MOST_ROWS, Block, Section, Table


def repeats_section(repeats: Repeats | None) -> Section:
    blocks: list[Block] = []
    if repeats is not None:
        spread = [list(map(Cell, row)) for row in words.spread_rows(repeats)]
        blocks.append(Table("", ["metric", *words.SPREAD_HEADINGS], spread, words.NOTE))
        if leaks := [list(map(Cell, row)) for row in words.leak_rows(repeats)[:MOST_ROWS]]:
            blocks.append(Table("", words.LEAK_HEADINGS, leaks, words.headline(repeats)))
    return Section("repeats", "Repeated runs", blocks)
