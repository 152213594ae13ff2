"""Define the tables, tiles and sections from which each result builds its `Part` of a page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias, TypeVar

from leakbound.analysis.planning.curve import Curve
from leakbound.analysis.shared.figures import Estimate
from leakbound.analysis.shared.targets import Target
from leakbound.core.release import Release
from leakbound.core.wording import counted
from leakbound.reports.charts.specs import Cell, ChartSpec, Dots, Grid, Lines
from leakbound.reports.content.numbers import interval, places_for, share, signed, signed_interval

# Sections of all results are set in this order.
ORDER = (
    "releases",
    "gates",
    "labels",
    "matrix",
    "repeats",
    "metrics",
    "differences",
    "curve",
    "threshold",
    "confusion",
    "probes",
    "audit",
    "other",
    "earlier",
)
MOST_ROWS = 200
_Row = TypeVar("_Row")


@dataclass(frozen=True)
class Words:
    text: str
    style: str = ""  # note, heading, or summary (left out if it repeats the page's headline)


@dataclass(frozen=True)
class Screen:
    """A block of preformatted terminal text."""

    text: str


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    prose: bool = False  # sentences, not figures
    wraps: bool = False  # figures, whose notes may take several lines


@dataclass(frozen=True)
class Panels:
    """Blocks that are set side by side, where there is room."""

    blocks: Sequence[Lines | Table]


@dataclass(frozen=True)
class Folded:
    """Blocks that are collapsed on a screen, and expanded in print."""

    title: str
    blocks: "Sequence[Block]"


Block: TypeAlias = Words | Screen | Table | Panels | Folded | Dots | Grid


class Section(NamedTuple):
    kind: str  # one of `ORDER`
    title: str
    blocks: Sequence[Block]


class Tile(NamedTuple):
    name: str
    value: str
    bounds: str
    note: str


@dataclass(frozen=True, kw_only=True)
class Part:
    title: str
    headline: str
    verdict: str | None = None
    target: str = ""  # what the verdict is about
    sentences: Sequence[str] = ()
    warnings: Sequence[str] = ()
    tiles: Sequence[Tile] = ()
    may_claim: Sequence[str] = ()
    may_not_claim: Sequence[str] = ()
    basis: Sequence[tuple[str, str]] = ()  # on which documents, counted how
    notices: Sequence[str] = ()
    sections: Sequence[Section] = ()
    identity: Sequence[tuple[str, str]] = ()
    gold: str | None = None  # its hash
    release: Release | None = None
    sheet: Sequence[tuple[str, Sequence[str]]] = ()  # the topics of a first printed page, to sign


def charts_in(blocks: Sequence[Block | Lines]) -> Iterator[ChartSpec]:
    for block in blocks:
        if isinstance(block, Panels | Folded):
            yield from charts_in(block.blocks)
        elif isinstance(block, Dots | Grid | Lines):
            yield block


def first_of(rows: Sequence[_Row], noun: str, most: int = MOST_ROWS) -> tuple[Sequence[_Row], str]:
    """Return the rows that a page has room for, and a sentence that counts the rest."""
    if len(rows) <= most:
        return rows, ""
    return rows[:most], f" {counted(len(rows) - most, f'more {noun}')} in the JSON result."


def limit_of(target: Target | Curve) -> float | None:
    return target.at_most if target.at_least is None else target.at_least


def figure_cell(figure: Estimate, metric: str = "") -> Cell:
    places = places_for(metric)
    return Cell(share(figure.value, places), interval(figure.low, figure.high, places))


def difference_cell(difference: Estimate) -> Cell:
    return Cell(signed(difference.value), signed_interval(difference).replace("..", " to "))


def in_words(figure: Estimate, metric: str = "") -> str:
    value, bounds, _ = figure_cell(figure, metric)
    return f"{value} ({bounds})" if bounds else value


def counts_cell(figure: Estimate) -> Cell:
    return Cell(f"{figure.hits:,} / {figure.total:,}" if figure.total else "")


def verdict_cell(verdict: str | None, needed: int | None = None) -> Cell:
    return Cell(status=verdict, note=f"{counted(needed, 'document')} to settle" if needed else "")
