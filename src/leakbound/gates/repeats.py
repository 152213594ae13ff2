"""Keep the worst of each of a rule's cells over the repeated runs of a suite's detector."""

from collections.abc import Iterable

from leakbound.core.metrics import LOWER_IS_BETTER
from leakbound.gates.evidence import Cell, Requirement
from leakbound.stats.verdicts import WORST_FIRST


def worst_cells(requirement: Requirement, by_run: Iterable[Iterable[Cell]]) -> list[Cell]:
    """Return each cell from the run in which its verdict, and then its figure, is worst."""
    sign = -1 if requirement.metric in LOWER_IS_BETTER else 1

    def rank(cell: Cell) -> tuple[int, float]:
        figure = cell.difference or cell.figure
        return WORST_FIRST.index(cell.verdict), sign * (figure.value or 0)

    worst: dict[object, Cell] = {}
    for cell in (cell for cells in by_run for cell in cells):
        where = frozenset(cell.where.items())
        worst[where] = min(worst.get(where, cell), cell, key=rank)
    return list(worst.values())
