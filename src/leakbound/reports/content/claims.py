"""Say what a check allows to be claimed, and arrange its matrix of verdicts."""

from collections import defaultdict
from collections.abc import Sequence

from leakbound.analysis.shared.signature import ANYTIME
from leakbound.core.metrics import LOWER_IS_BETTER, METRIC_TABLE
from leakbound.core.wording import counted, listing
from leakbound.gates.evidence import Cell, Check, Claim
from leakbound.reports.content import sentences
from leakbound.reports.content.check import finding, is_on_review, requirement
from leakbound.stats.verdicts import WORST_FIRST

_LEGEND = "A dash is not measured. Each cell applies the recall floors to that domain and label"


def claim_verdict(claim: Claim) -> str:
    return f"{claim.verdict} (point)" if is_judged_by_point(claim) else claim.verdict


def is_judged_by_point(claim: Claim) -> bool:
    return any(cell.judge == "point" for cell in claim.grounds)


def may_claim(result: Check) -> list[str]:
    """Write one sentence for each domain and each set of rules that its labels met."""
    synthetic = {suite.name for suite in result.suites if suite.synthetic}
    reviews = {one.name for one in result.suites if is_on_review(one.signature)}
    held = [
        (suite.name, "all labels together", _floors_met_overall(result, suite.name))
        for suite in result.suites
    ]
    held += [
        (c.domain, c.label, c.grounds) for c in _reported_claims(result) if c.verdict == "pass"
    ]
    labels = defaultdict(list)
    for domain, label, grounds in (one for one in held if one[2]):
        met = " and ".join(_statement(result, cell) for cell in _highest_floors(result, grounds))
        unit = "reviewed passage" if grounds[0].suite in reviews else "document"
        basis = f"On {domain} ({counted(grounds[0].documents, unit)}"
        basis += ", synthetic, so diagnostic only)" if grounds[0].suite in synthetic else ")"
        labels[basis, met].append(label)
    return [f"{basis}, for {listing(names, 50)}: {met}." for (basis, met), names in labels.items()]


def _floors_met_overall(result: Check, suite: str) -> list[Cell]:
    """Return the floors that the whole suite met, or none if it met them by over-masking."""
    cells = [(rule, cell) for rule in result.rules for cell in rule.cells if cell.suite == suite]
    if any(r.requirement.metric in LOWER_IS_BETTER and c.verdict == "fail" for r, c in cells):
        return []
    return [
        cell
        for rule, cell in cells
        if rule.requirement.kind == "at_least"
        and (cell.verdict, cell.where) == ("pass", {})
        and " only=" not in rule.signatures[suite]
    ]


def may_not_claim(result: Check) -> list[str]:
    """List the failures first, then what needs more documents, then what was not measured."""
    claims = [claim for claim in _reported_claims(result) if claim.verdict != "pass"]
    said, without = [], defaultdict(list)
    for claim in sorted(claims, key=lambda claim: WORST_FIRST.index(claim.verdict)):
        against = [c for c in claim.grounds if c.verdict == claim.verdict and not c.doubted]
        if not against:
            reason = "no rule sets a floor on recall" if claim.spans else "not measured"
            reason = "a doubt stands" if claim.doubted else reason
            without[claim.domain, reason].append(claim.label)
            continue
        cell = max(against, key=_growth_needed)
        rule = result.rules[cell.rule - 1]
        part = sentences.slice_name(
            {k: v for k, v in cell.where.items() if k not in ("label", "domain")}
        )
        outcome = "fails" if cell.verdict == "fail" else "is not shown"
        if "domain" not in cell.where and any("domain" in one.where for one in claim.grounds):
            outcome += " over the whole suite"
        said.append(
            f"{claim.label} on {claim.domain}{f' ({part})' if part else ''}: "
            f'"{requirement(rule.requirement)}" {outcome}: {finding(cell, rule)}.'
        )
    return said + [f"{listing(names, 50)} on {on}: {why}." for (on, why), names in without.items()]


def _growth_needed(cell: Cell) -> float:
    """Return how many times more documents are needed, so that cells of any size compare."""
    return (cell.documents_needed or float("inf")) / max(cell.documents, 1)


def _reported_claims(result: Check) -> list[Claim]:
    """Return the policy's claims, or every cell of the matrix if it lists none."""
    return [claim for claim in result.matrix if claim.claimed] or result.matrix


def _highest_floors(result: Check, grounds: Sequence[Cell]) -> list[Cell]:
    """Among floors that differ only in their limit, keep the highest."""
    best = {}
    for cell in sorted(grounds, key=lambda one: result.rules[one.rule - 1].requirement.limit or 0):
        rule = result.rules[cell.rule - 1]
        required = rule.requirement
        best[required.kind, required.metric, required.judge, rule.signatures[cell.suite]] = cell
    return list(best.values())


def _statement(result: Check, cell: Cell) -> str:
    rule = result.rules[cell.rule - 1]
    required = rule.requirement
    if required.kind == "no_leaks":
        return finding(cell, rule)
    counted_by = dict(part.partition("=")[::2] for part in rule.signatures[cell.suite].split())
    labelled = ", labels ignored" if "ignore_labels" in counted_by else ""
    is_masking = required.metric in METRIC_TABLE and METRIC_TABLE[required.metric].is_masking
    how = "" if is_masking else f" ({counted_by['match']} match{labelled})"
    if required.judge == "point":
        return (
            f"{required.metric}{how} was at least {required.limit:g} on these [point estimate only]"
        )
    kind, _, confidence = counted_by["interval"].partition(":")
    caveats = {"guarded": "", ANYTIME: ", allowing for what the reviewers miss"}
    caveat = caveats.get(kind, f" by the {kind} interval, which can overclaim")
    floor = f"{required.metric}{how} is at least {required.limit:g}"
    return f"{floor}, with {confidence}% confidence{caveat}"


def matrix_grid(result: Check) -> tuple[list[str], dict[str, dict[str, Claim]]]:
    """Return the matrix's domains, and its claims by label and then by domain."""
    rows: dict[str, dict[str, Claim]] = {}
    for claim in sorted(result.matrix, key=lambda claim: claim.label):
        rows.setdefault(claim.label, {})[claim.domain] = claim
    return list(dict.fromkeys(claim.domain for claim in result.matrix)), rows


def matrix_word(claim: Claim | None) -> str:
    if claim is None or not (claim.spans or claim.claimed):
        return "-"
    if not claim.grounds and not claim.claimed:
        return "no floor"
    return claim_verdict(claim) + ("*" if claim.claimed else "")


def matrix_legend(result: Check) -> str:
    if any(claim.claimed for claim in result.matrix):
        return f"{_LEGEND}; those with * are claimed, and count towards the verdict."
    return f"{_LEGEND}; only the rules decide the verdict, as the policy lists no claims."
