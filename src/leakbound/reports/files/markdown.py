"""Write a check as Markdown, for a pull request."""

from collections.abc import Sequence

from leakbound.gates.evidence import Check, RuleOutcome
from leakbound.reports.content import check as words
from leakbound.reports.content.claims import (
    matrix_grid,
    matrix_legend,
    matrix_word,
    may_claim,
    may_not_claim,
)
from leakbound.reports.content.sentences import release_lines
from leakbound.reports.files.markup import markdown_table, markdown_text

_MOST_CELLS = 50


def markdown(result: Check) -> str:
    domains, rows = matrix_grid(result)
    matrix = [
        [label, *(matrix_word(row.get(name)) for name in domains)] for label, row in rows.items()
    ]
    cells = [
        [cell.verdict, rule.name, words.cell_name(cell), words.finding(cell, rule)]
        for rule in result.rules
        for cell in words.worst_cells(rule.cells)[:_MOST_CELLS]
        if not words.is_met(cell) or len(rule.cells) == 1 or rule.requirement.kind == "no_leaks"
    ]
    blocks = [
        f"## leakbound: {result.verdict}",
        *map(markdown_text, words.what_leaks(result)),
        markdown_text(words.headline(result)),
        *map(markdown_text, release_lines(result.release)),
        *(f"> {markdown_text(caution)}" for caution in words.cautions(result)),
        markdown_table(["label", *domains], matrix),
        markdown_text(matrix_legend(result)),
        _section("Rules", [_rule(result, rule) for rule in result.rules]),
        markdown_table(["verdict", "rule", "where", "found"], cells),
        _section("May be claimed", may_claim(result) or ["Nothing yet."]),
        _section("May not be claimed", may_not_claim(result)),
        _section("Notices", result.notices),
        _section("How it was counted", words.signature_lines(result)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _rule(result: Check, rule: RuleOutcome) -> str:
    said, remark = f"{rule.verdict}: {words.rule_title(rule)}", words.rule_remark(result, rule)
    return f"{said} ({remark})" if remark else said


def _section(title: str, items: Sequence[str]) -> str:
    return (
        f"### {title}\n\n" + "\n".join(f"- {markdown_text(item)}" for item in items)
        if items
        else ""
    )
