"""Write a check as JUnit XML, for a CI system."""

import re
from collections.abc import Iterable, Sequence
from xml.etree import ElementTree

from leakbound.core.wording import printable
from leakbound.gates.evidence import Check
from leakbound.reports.content import check as words
from leakbound.reports.content.claims import claim_verdict
from leakbound.reports.content.doubts import doubt_advice, doubt_name

_NOT_XML = re.compile("[\ufffe\uffff]")


def junit(result: Check) -> bytes:
    """Write a test case for each cell. Too little evidence fails, as a skip would pass in CI."""
    root = ElementTree.Element("testsuites", name="leakbound")
    for rule in result.rules:
        cases = [
            (words.cell_name(cell), cell.verdict, words.finding(cell, rule)) for cell in rule.cells
        ]
        _suite(root, words.rule_title(rule), cases, rule.signatures.values())
        if remark := words.rule_remark(result, rule):
            ElementTree.SubElement(root[-1][0], "property", name="summary", value=_safe(remark))
    if claims := [claim for claim in result.matrix if claim.claimed]:
        cases = [
            (
                f"{c.domain}, {c.label}{claim_verdict(c).removeprefix(c.verdict)}",
                c.verdict,
                f"{c.spans} gold spans",
            )
            for c in claims
        ]
        _suite(root, "claims", cases, [result.signature])
    if cases := [
        (doubt_name(one), "pass" if one.accepted else "insufficient", doubt_advice(one))
        for one in result.doubts
    ]:
        _suite(root, "doubts", cases, [result.signature])
    _add_summary(root[0], result)
    for key in ("tests", "failures"):
        root.set(key, str(sum(int(suite.get(key, 0)) for suite in root)))
    ElementTree.indent(root)
    content: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return content + b"\n"


def _add_summary(suite: ElementTree.Element, result: Check) -> None:
    """Put what leaks and the cautions first, as properties, and again where CI shows output."""
    summary = [("leaks", said) for said in words.what_leaks(result)]
    summary += [("caution", said) for said in words.cautions(result)]
    for at, (name, said) in enumerate(summary):
        suite[0].insert(at, ElementTree.Element("property", name=name, value=_safe(said)))
    lines = [*(said for _, said in summary), *result.notices]
    ElementTree.SubElement(suite, "system-out").text = "\n".join(map(_safe, lines))


def _safe(value: object) -> str:
    return _NOT_XML.sub("?", printable(str(value)))


def _suite(
    root: ElementTree.Element, name: str, cases: Sequence[tuple[str, str, str]], how: Iterable[str]
) -> None:
    def element(parent: ElementTree.Element, tag: str, /, **values: object) -> ElementTree.Element:
        safe = {key: _safe(value) for key, value in values.items()}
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
        else:
            element(case, "system-out").text = _safe(found)
