"""Print a check's verdict overall, by label and domain, and by rule, and what may be claimed."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.text import Text

from leakbound.core.wording import counted
from leakbound.gates.evidence import Check, Claim, RuleOutcome
from leakbound.gates.lock import lock_sentence
from leakbound.reports.content import check as words
from leakbound.reports.content.claims import (
    matrix_grid,
    matrix_legend,
    matrix_word,
    may_claim,
    may_not_claim,
)
from leakbound.reports.content.sentences import release_lines
from leakbound.reports.terminal.layout import (
    WIDTH,
    Cell,
    doubt_lines,
    join_sections,
    paragraph,
    paragraphs,
    styled,
    table,
    verdict,
)

_MOST = 8
_NARROWEST_COLUMN = len("pass (point)*") + 2


def check_lines(result: Check, *, all_labels: bool = False) -> list[Text]:
    most = None if all_labels else _MOST
    sections = [
        paragraphs(words.what_leaks(result), "bold"),
        paragraph(Text.assemble(verdict(result.verdict), f": {words.headline(result)}"))
        + doubt_lines(result.doubts),
        _lock(result),
        _matrix(result),
        [line for rule in result.rules for line in _rule(result, rule, most)],
        _list("May be claimed", may_claim(result) or ["Nothing yet."], None),
        _list("May not be claimed", may_not_claim(result), most),
        paragraphs(release_lines(result.release), "")
        + paragraphs(words.signature_lines(result), "dim", hang=2),
    ]
    return join_sections(sections)


def _lock(result: Check) -> list[Text]:
    lock = result.inputs.get("lock")
    if lock and not lock["changed"]:
        return paragraph(lock_sentence(lock), "dim")
    return paragraphs(words.broken_lock(result), "yellow")


def _matrix(result: Check) -> list[Text]:
    def cell(claim: Claim | None) -> Cell:
        word = matrix_word(claim)
        if claim and word.startswith(claim.verdict):
            return Text.assemble(verdict(claim.verdict), word.removeprefix(claim.verdict))
        return styled(word, "dim")

    domains, rows = matrix_grid(result)
    if not rows:
        return []
    room = WIDTH - min(max(map(cell_len, rows)), 30)
    step = max(1, room // max(_NARROWEST_COLUMN, *(cell_len(name) + 2 for name in domains)))
    lines = []
    for some in (domains[at : at + step] for at in range(0, len(domains), step)):
        cells = [[label, *(cell(row.get(name)) for name in some)] for label, row in rows.items()]
        lines += table(["label", *some], cells, "<" * (len(some) + 1))
    return lines + paragraph(matrix_legend(result), "dim")


def _rule(result: Check, rule: RuleOutcome, most: int | None) -> list[Text]:
    cells = words.worst_cells(rule.cells)
    passed = words.rule_remark(result, rule)
    tally = f" ({passed})" if passed else ""
    title = Text.assemble(
        verdict(rule.verdict), " ", styled(words.rule_title(rule) + tally, "bold")
    )
    if most and len(cells) > 1 and rule.requirement.kind != "no_leaks":
        cells = [cell for cell in cells if not words.is_met(cell)]
    said = [
        f"{words.cell_name(cell)}: {cell.verdict}: {words.finding(cell, rule)}" for cell in cells
    ]
    return [*paragraph(title, hang=2), *_items(said, most)]


def _list(title: str, items: Sequence[str], most: int | None) -> list[Text]:
    return [styled(title, "bold"), *_items(items, most)] if items else []


def _items(items: Sequence[str], most: int | None) -> list[Text]:
    lines = [line for item in items[:most] for line in paragraph(f"  {item}", hang=4)]
    if most and len(items) > most:
        lines.append(
            styled(f"  ... and {counted(len(items) - most, 'other')}: see --all-labels", "dim")
        )
    return lines
