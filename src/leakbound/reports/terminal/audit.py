"""Print an audit of a test set: its checks, its near-duplicates and its suspect gold spans."""

from rich.text import Text

from leakbound.analysis.audit.result import Audit, Check, SuspectGold
from leakbound.reports.content import audit as words
from leakbound.reports.terminal.layout import (
    Cell,
    figure_cell,
    join_sections,
    paragraph,
    styled,
    table,
)

_STYLES = {"met": "bold green", "not_met": "bold red", "unknown": "bold yellow"}
_INDENT = "    "
_FEW_POSITIONS = 3


def audit_lines(result: Audit, *, all_positions: bool = False) -> list[Text]:
    sections = [
        paragraph(words.headline(result), "bold"),
        [line for name, check in result.checks.items() for line in _check(name, check)],
        _padding(result),
        _suspects(result.suspect_gold, all_positions),
        paragraph(result.signature, "dim"),
    ]
    return join_sections(sections)


def _indented(sentence: str, style: str = "") -> list[Text]:
    # `hang` narrows the first line too, which leaves room to indent it.
    first, *rest = paragraph(sentence, style, hang=len(_INDENT))
    return [Text(_INDENT) + first, *rest]


def _next(step: str | None) -> list[Text]:
    return _indented(f"Next: {step}", "dim") if step else []


def _check(name: str, check: Check) -> list[Text]:
    status = styled(check.status, _STYLES[check.status])
    declared = " (declared)" if check.declared else ""
    title = Text.assemble(styled(name, "bold"), ": ", status, declared)
    return [title, *_indented(check.finding), *_next(check.next_step)]


def _padding(result: Audit) -> list[Text]:
    padding = result.padding
    said = words.padding_sentences(padding, result.documents)
    lines = [styled("padding", "bold"), *_indented(" ".join(said))]
    if scores := words.padding_rows(result):
        rows: list[list[Cell]] = [[name, *map(figure_cell, row)] for name, row in scores.items()]
        header = ["", *words.PADDING_COLUMNS]
        lines += [Text(_INDENT) + line for line in table(header, rows, "<<<<")]
    return lines + _next(padding.next_step)


def _suspects(suspects: SuspectGold, show_all: bool) -> list[Text]:
    lines = [styled("suspect gold", "bold")]
    if not any(suspects.counts.values()):
        return lines + _indented("Nothing suspect was found.")
    hidden = False
    for kind, number in suspects.counts.items():
        places = [one for one in suspects.positions if one.kind == kind]
        shown = places if show_all else places[:_FEW_POSITIONS]
        hidden |= len(shown) < len(places)
        if number:
            listed = (
                f" (the first {len(places):,} follow)" if show_all and len(places) < number else ""
            )
            lines += _indented(f"{number:,} {kind}: {words.SUSPECTS.get(kind, '')}{listed}")
        lines += [
            styled(f"{_INDENT}  {one.document}:{one.start}-{one.end} {one.label}", "dim")
            for one in shown
        ]
    step = "Look at each place; mend the gold without regard to what the detector found there."
    return lines + _next(f"{step} --all-positions lists more." if hidden else step)
