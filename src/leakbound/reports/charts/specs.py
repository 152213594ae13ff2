"""Define the data of each kind of chart, apart from how it is drawn.

The page sets `Dots` and `Grid` as tables, which reflow on a phone and can be searched and read
aloud. Altair draws `Lines` for the page, and all three for files and notebooks.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from leakbound.analysis.shared.figures import Estimate

# Every status has a sign as well as a colour: (tone, sign).
_GOOD, _BAD, _OPEN = ("good", "✓"), ("bad", "✗"), ("open", "?")
STATUSES = {
    **dict.fromkeys(("pass", "met", "better"), _GOOD),
    **dict.fromkeys(("fail", "not met", "worse", "clear drop"), _BAD),
    **dict.fromkeys(("insufficient", "unknown"), _OPEN),
    "not distinguishable": ("plain", "~"),
}


class Cell(NamedTuple):
    text: str = ""
    note: str = ""  # in small type
    status: str | None = None  # a key of `STATUSES`


class Axis(NamedTuple):
    low: float
    high: float
    ticks: list[float]

    def place(self, value: float) -> float:
        """Return a value's position on the axis, from 0 to 100."""
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 2)


class Dot(NamedTuple):
    name: Cell
    figure: Estimate
    status: str | None
    cells: Sequence[Cell]  # the first is the figure in words


@dataclass(frozen=True)
class Dots:
    """A dot plot: each row has a value and its interval, beside an optional reference line."""

    name: str  # of its file
    title: str
    header: Sequence[str]  # for the names, then for `cells`
    rows: Sequence[Dot]
    line: float | None = None
    caption: str = ""

    @property
    def axis(self) -> Axis:
        ends = (end for row in self.rows for end in (row.figure.low, row.figure.high))
        return axis_over([*ends, self.line])


class Square(NamedTuple):
    cell: Cell
    shade: float = 0  # from 0 to 1
    tone: str = "bad"


@dataclass(frozen=True)
class Grid:
    """A matrix. None stands for a cell that was not measured."""

    name: str
    title: str
    corner: str
    columns: Sequence[Cell]
    rows: Sequence[tuple[str, Sequence[Square | None]]]
    caption: str = ""
    dense: bool = False  # small counts under upright headings


class Series(NamedTuple):
    points: Sequence[tuple[float, Estimate]]
    style: str = (
        "line"  # line (with its band), second (dashed), bounds (alone), dots or joined (dots)
    )


@dataclass(frozen=True)
class Lines:
    name: str
    title: str
    x_title: str
    series: Sequence[Series]
    caption: str = ""
    target: float | None = None
    marks: Sequence[tuple[float, str]] = ()  # named places on the x axis
    y_axis: Axis | None = None  # by default, over every interval
    steps: bool = False  # a value holds back to the point before it
    diagonal: bool = False
    x_names: Sequence[str] = ()  # stand at 0, 1, 2 and so on, in place of the x axis's numbers
    in_percent: bool = False


ChartSpec: TypeAlias = Dots | Grid | Lines


def axis_over(values: Iterable[float | None]) -> Axis:
    """Return an axis with round ends that covers every value in about five steps or fewer."""
    seen = [value for value in values if value is not None and math.isfinite(value)]
    low, high = min(seen, default=0), max(seen, default=1)
    if high - low < 1e-9 * max(1, abs(high)):
        low, high = min(low, 0), max(high, 1)
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next((unit * n for n in (1, 2, 5) if unit * n * 5 >= high - low), unit * 10)
    first, last = math.floor(round(low / step, 9)), math.ceil(round(high / step, 9))
    ticks = [float(f"{at * step:.12g}") for at in range(first, last + 1)]
    return Axis(ticks[0], ticks[-1], ticks)
