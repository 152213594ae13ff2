"""A check as Markdown for a pull request, and as JUnit XML for a CI system."""

import re
from collections.abc import Iterable, Sequence
from xml.etree import ElementTree

from leakbound.core.wording import printable
from leakbound.gates.evidence import Check
from leakbound.reports.content import check_sentences as words
from leakbound.reports.terminal.check import (
    matrix_grid,
    matrix_legend,
    matrix_word,
    signature_lines,
)

# An underscore inside a word is no markup, and labels are full of them.
_MARKUP = re.compile(r"[\\`*\[\]|#~!$]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?= )|(?<=^\d)[.)](?= )")
# A joiner after these keeps a host from making a mention or a link of a user's words.
_LIVE = re.compile(r"@|:(?=//)|(?<=www)\.", re.IGNORECASE)
_NOT_XML = re.compile("[\ufffe\uffff]")
_MOST_CELLS = 50


def markdown(result: Check) -> str:
    domains, rows = matrix_grid(result)
    matrix = [
        [label, *(matrix_word(row.get(name)) for name in domains)] for label, row in rows.items()
    ]
    cells = [
        [cell.verdict, rule.name, words.cell_name(cell), words.finding(cell, rule.requirement)]
        for rule in result.rules
        for cell in words.worst_cells(rule.cells)[:_MOST_CELLS]
        if cell.verdict != "pass" or len(rule.cells) == 1 or rule.requirement.kind == "no_leaks"
    ]
    blocks = [
        f"## leakbound: {result.verdict}",
        _text(words.headline(result)),
        _table(["label", *domains], matrix),
        _text(matrix_legend(result)),
        _section("Rules", [f"{rule.verdict}: {words.rule_title(rule)}" for rule in result.rules]),
        _table(["verdict", "rule", "where", "found"], cells),
        _section("May be claimed", words.may_claim(result) or ["Nothing yet."]),
        _section("May not be claimed", words.may_not_claim(result)),
        _section("Notices", result.notices),
        _section("How it was counted", signature_lines(result)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def junit(result: Check) -> bytes:
    """Too little evidence is a failure here too: a skipped test would leave the build green."""
    root = ElementTree.Element("testsuites", name="leakbound")
    for rule in result.rules:
        cases = [
            (words.cell_name(cell), cell.verdict, words.finding(cell, rule.requirement))
            for cell in rule.cells
        ]
        _suite(root, words.rule_title(rule), cases, rule.signatures.values())
    if claims := [claim for claim in result.matrix if claim.claimed]:
        cases = [
            (
                f"{c.domain}, {c.label}{words.claim_verdict(c).removeprefix(c.verdict)}",
                c.verdict,
                f"{c.spans} gold spans",
            )
            for c in claims
        ]
        _suite(root, "claims", cases, [result.signature])
    for key in ("tests", "failures"):
        root.set(key, str(sum(int(suite.get(key, 0)) for suite in root)))
    ElementTree.indent(root)
    content: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return content + b"\n"


def _suite(
    root: ElementTree.Element, name: str, cases: Sequence[tuple[str, str, str]], how: Iterable[str]
) -> None:
    def element(parent: ElementTree.Element, tag: str, /, **values: object) -> ElementTree.Element:
        safe = {key: _NOT_XML.sub("?", printable(str(value))) for key, value in values.items()}
        return ElementTree.SubElement(parent, tag, safe)

    failures = sum(verdict != "pass" for _, verdict, _ in cases)
    suite = element(root, "testsuite", name=name, tests=len(cases), failures=failures, errors=0)
    properties = element(suite, "properties")
    for signature in dict.fromkeys(how):
        element(properties, "property", name="signature", value=signature)
    for case_name, verdict, found in cases:
        case = element(suite, "testcase", classname=name, name=case_name)
        if verdict != "pass":
            element(case, "failure", type=verdict, message=f"{verdict}: {found}")


def _text(words: str) -> str:
    escaped = _MARKUP.sub(lambda found: f"\\{found[0]}", printable(words))
    escaped = escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _LIVE.sub(lambda found: f"{found[0]}&#8288;", escaped)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(map(_text, row)) + " |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) if rows else ""


def _section(title: str, items: Sequence[str]) -> str:
    return f"### {title}\n\n" + "\n".join(f"- {_text(item)}" for item in items) if items else ""
