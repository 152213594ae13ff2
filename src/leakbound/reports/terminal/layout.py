"""Wrap paragraphs and align tables for a terminal. Users' text never acts as markup or escapes."""

import io
from collections.abc import Iterable, Sequence

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.text import Text

from leakbound.analysis.shared.figures import Estimate
from leakbound.core.doubts import Doubt
from leakbound.core.wording import counted, printable
from leakbound.reports.content.doubts import doubt_advice, doubt_name
from leakbound.reports.content.numbers import interval, share

WIDTH = 80
VERDICT_STYLES = {"pass": "bold green", "fail": "bold red", "insufficient": "bold yellow"}
_GAP = "  "
_WRAPPER = Console(file=io.StringIO(), width=WIDTH)

Cell = str | Text


def styled(words: str, style: str = "") -> Text:
    return Text(printable(words), style)


def verdict(word: str) -> Text:
    return styled(word, VERDICT_STYLES[word])


def paragraph(words: Cell, style: str = "", hang: int = 0) -> list[Text]:
    """Wrap text to the screen's width, indenting the lines after the first by `hang`."""
    text = words if isinstance(words, Text) else styled(words, style)
    lines = list(text.wrap(_WRAPPER, WIDTH - hang, overflow="fold"))
    for line in lines:
        line.rstrip()
    return [lines[0], *(Text(" " * hang) + line for line in lines[1:])]


def table(header: Sequence[str], rows: Iterable[Sequence[Cell]], align: str) -> list[Text]:
    """Align each column by its `<` or `>` in `align`. The first folds if it is too wide."""
    cells = [[styled(name, "bold") for name in header]]
    cells += [[one if isinstance(one, Text) else styled(one) for one in row] for row in rows]
    widths = [max(cell_len(row[at].plain) for row in cells) for at in range(len(header))]
    widths[0] = min(widths[0], max(8, WIDTH - sum(widths[1:]) - len(_GAP) * (len(widths) - 1)))
    lines = []
    for name, *rest in cells:
        *above, last = _folded(name.plain, widths[0])
        lines += [Text(piece, name.style) for piece in above]
        padded = map(_pad, [Text(last, name.style), *rest], widths, align)
        lines.append(Text(_GAP).join(padded))
        lines[-1].rstrip()
        if above and not lines[-1]:  # a long heading row has no figures to put under it
            lines.pop()
    return lines


def plain(lines: Iterable[Text]) -> str:
    return "\n".join(line.plain for line in lines)


def _folded(name: str, width: int) -> list[str]:
    """A name too long for its column gets a line of its own, where it can still be found whole."""
    return [name] if cell_len(name) <= width else [*chop_cells(name, WIDTH), ""]


def _pad(cell: Text, width: int, align: str) -> Text:
    space = " " * (width - cell_len(cell.plain))
    return Text.assemble(cell, space) if align == "<" else Text.assemble(space, cell)


def figure_cell(figure: Estimate, places: int = 3) -> Text:
    """Format a figure, followed by its interval in dim type."""
    bounds = interval(figure.low, figure.high, places)
    return Text.assemble(share(figure.value, places), " " if bounds else "", styled(bounds, "dim"))


def paragraphs(sentences: Iterable[str], style: str = "", hang: int = 0) -> list[Text]:
    """Wrap each sentence, starting it on a new line."""
    return [line for sentence in sentences for line in paragraph(sentence, style, hang)]


def doubt_lines(doubts: Iterable[Doubt]) -> list[Text]:
    """Show each doubt with its remedy, or that it was accepted. They go right under the verdict."""
    each = (
        Text.assemble(styled(doubt_name(one), "bold yellow"), styled(f": {doubt_advice(one)}"))
        for one in doubts
    )
    return [line for text in each for line in paragraph(text, hang=2)]


def hidden_note(hidden: int, noun: str) -> list[Text]:
    """Say how many rows a table left out, if any."""
    note = f"... and {counted(hidden, f'more {noun}')}: see --all-labels"
    return paragraph(note, "dim") if hidden else []


def join_sections(sections: Iterable[Sequence[Text]]) -> list[Text]:
    """Put a blank line between sections, and skip the empty ones."""
    return [line for section in sections if section for line in (*section, Text())][:-1]
