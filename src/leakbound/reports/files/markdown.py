"""Write a check as Markdown, for a pull request."""

import re
from collections.abc import Sequence

from leakbound.core.wording import printable
from leakbound.gates.evidence import Check, RuleOutcome
from leakbound.reports.content import check as words

# An underscore inside a word is no markup, and labels are full of them.
_MARKUP = re.compile(r"[\\`*\[\]|#~!$]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?= )|(?<=^\d)[.)](?= )")
# A word joiner after these stops a site from turning a user's text into a mention or a link.
_AUTOLINKED = re.compile(r"@|:(?=//)|(?<=www)\.", re.IGNORECASE)
_MOST_CELLS = 50


def markdown(result: Check) -> str:
    domains, rows = words.matrix_grid(result)
    matrix = [
        [label, *(words.matrix_word(row.get(name)) for name in domains)]
        for label, row in rows.items()
    ]
    cells = [
        [cell.verdict, rule.name, words.cell_name(cell), words.finding(cell, rule.requirement)]
        for rule in result.rules
        for cell in words.worst_cells(rule.cells)[:_MOST_CELLS]
        if not words.is_met(cell) or len(rule.cells) == 1 or rule.requirement.kind == "no_leaks"
    ]
    blocks = [
        f"## leakbound: {result.verdict}",
        *map(_text, words.what_leaks(result)),
        _text(words.headline(result)),
        *(f"> {_text(caution)}" for caution in words.cautions(result)),
        _table(["label", *domains], matrix),
        _text(words.matrix_legend(result)),
        _section("Rules", [_rule(result, rule) for rule in result.rules]),
        _table(["verdict", "rule", "where", "found"], cells),
        _section("May be claimed", words.may_claim(result) or ["Nothing yet."]),
        _section("May not be claimed", words.may_not_claim(result)),
        _section("Notices", result.notices),
        _section("How it was counted", words.signature_lines(result)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _rule(result: Check, rule: RuleOutcome) -> str:
    said, remark = f"{rule.verdict}: {words.rule_title(rule)}", words.rule_remark(result, rule)
    return f"{said} ({remark})" if remark else said


def _text(words: str) -> str:
    escaped = _MARKUP.sub(lambda found: f"\\{found[0]}", printable(words))
    escaped = escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _AUTOLINKED.sub(lambda found: f"{found[0]}&#8288;", escaped)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(map(_text, row)) + " |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) if rows else ""


def _section(title: str, items: Sequence[str]) -> str:
    return f"### {title}\n\n" + "\n".join(f"- {_text(item)}" for item in items) if items else ""
