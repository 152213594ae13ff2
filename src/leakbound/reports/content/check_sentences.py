"""A check's evidence in plain words, for every kind of report."""

from collections import defaultdict
from collections.abc import Sequence

from leakbound.core.metrics import LOWER_IS_BETTER, METRIC_TABLE
from leakbound.core.wording import counted, listing
from leakbound.gates.evidence import Cell, Check, Claim, Requirement, RuleOutcome
from leakbound.reports.content import numbers, sentences
from leakbound.stats.verdicts import WORST_FIRST


def requirement(asks: Requirement) -> str:
    moves = "rises" if asks.metric in LOWER_IS_BETTER else "drops"
    words = {
        "at_least": "{metric} >= {limit:g}",
        "at_most": "{metric} <= {limit:g}",
        "max_drop": "{metric} {moves} by {limit:g} at most",
        "no_leaks": "no leaks",
    }[asks.kind].format(metric=asks.metric, limit=asks.limit, moves=moves)
    return words + " [point estimate only]" * (asks.judge == "point")


def rule_title(rule: RuleOutcome) -> str:
    fields = dict.fromkeys(field for cell in rule.cells for field in cell.where)
    return f"{rule.name}: {requirement(rule.requirement)}" + f" by {', '.join(fields)}" * bool(
        fields
    )


def cell_name(cell: Cell) -> str:
    return f"{cell.suite}, {sentences.slice_name(cell.where)}" if cell.where else cell.suite


def finding(cell: Cell, asks: Requirement) -> str:
    """What was measured in a cell, and what would settle it."""
    figure = cell.figure
    if figure.value is None or figure.low is None or (cell.difference or figure).value is None:
        return "not measured"
    if asks.kind == "no_leaks":
        spans, leaks = counted(figure.total or 0, "span"), (figure.total or 0) - (figure.hits or 0)
        hiding = numbers.percent_range(0, 1 - figure.low).rpartition(" ")[2]
        if leaks:
            return f"{counted(leaks, 'leak')} in {spans}"
        return f"no leak in {spans}; a leak rate of up to {hiding} could still be hiding"
    said = f"{numbers.share(figure.value)} ({numbers.interval(figure.low, figure.high)})"
    if cell.baseline and cell.difference:
        change = (
            f"{numbers.signed(cell.difference.value)} ({numbers.signed_interval(cell.difference)})"
        )
        said = f"{numbers.share(cell.baseline.value)} to {numbers.share(figure.value)}, {change}"
    if cell.verdict == "insufficient":
        needed = sentences.still_needed(
            cell.difference or figure, cell.documents_needed, cell.documents
        )
        said += f"; {needed}" + ", as a fail" * bool(
            cell.documents_needed and _falls_short(cell, asks)
        )
    return said


def _falls_short(cell: Cell, asks: Requirement) -> bool:
    value, limit = (cell.difference or cell.figure).value or 0, asks.limit or 0
    if asks.metric in LOWER_IS_BETTER:
        return value > limit
    return value < (-limit if cell.difference else limit)


def worst_cells(cells: Sequence[Cell]) -> list[Cell]:
    def rank(cell: Cell) -> tuple[int, float]:
        return WORST_FIRST.index(cell.verdict), (cell.difference or cell.figure).value or 0

    return sorted(cells, key=rank)


def headline(result: Check) -> str:
    passed = sum(rule.verdict == "pass" for rule in result.rules)
    said = f"{passed} of {counted(len(result.rules), 'rule')} passed"
    if claims := [claim for claim in result.matrix if claim.claimed]:
        held = sum(claim.verdict == "pass" for claim in claims)
        said += f", and {held:,} of {counted(len(claims), 'claim')} held"
    by_point = any(rule.requirement.judge == "point" for rule in result.rules)
    caveat = " Some rules were judged by the point estimate only." * by_point
    return f"{said}, on {counted(len(result.suites), 'suite')}.{caveat}"


def claim_verdict(claim: Claim) -> str:
    return claim.verdict + " (point)" * any(cell.judge == "point" for cell in claim.grounds)


def may_claim(result: Check) -> list[str]:
    """A sentence for each domain and set of rules that its labels met."""
    synthetic = {suite.name for suite in result.suites if suite.synthetic}
    held = [
        (suite.name, "all labels together", _pooled(result, suite.name)) for suite in result.suites
    ]
    held += [(c.domain, c.label, c.grounds) for c in _in_question(result) if c.verdict == "pass"]
    labels = defaultdict(list)
    for domain, label, grounds in (one for one in held if one[2]):
        met = " and ".join(_statement(result, cell) for cell in _strongest(result, grounds))
        basis = f"On {domain} ({counted(grounds[0].documents, 'document')}"
        basis += ", synthetic, so diagnostic only)" if grounds[0].suite in synthetic else ")"
        labels[basis, met].append(label)
    return [f"{basis}, for {listing(names, 50)}: {met}." for (basis, met), names in labels.items()]


def _pooled(result: Check, suite: str) -> list[Cell]:
    """The floors that the suite met as a whole, unless it did so by over-masking."""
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
    """Failures first, then what needs more documents, then what was never measured."""
    claims = [claim for claim in _in_question(result) if claim.verdict != "pass"]
    said, without = [], defaultdict(list)
    for claim in sorted(claims, key=lambda claim: WORST_FIRST.index(claim.verdict)):
        against = [cell for cell in claim.grounds if cell.verdict == claim.verdict]
        if not against:
            reason = "no rule sets a floor on recall" if claim.spans else "not measured"
            without[claim.domain, reason].append(claim.label)
            continue
        cell = max(against, key=_growth_needed)
        asks = result.rules[cell.rule - 1].requirement
        part = sentences.slice_name(
            {k: v for k, v in cell.where.items() if k not in ("label", "domain")}
        )
        outcome = "fails" if cell.verdict == "fail" else "is not shown"
        if "domain" not in cell.where and any("domain" in one.where for one in claim.grounds):
            outcome += " over the whole suite"
        said.append(
            f"{claim.label} on {claim.domain}{f' ({part})' if part else ''}: "
            f'"{requirement(asks)}" {outcome}: {finding(cell, asks)}.'
        )
    return said + [f"{listing(names, 50)} on {on}: {why}." for (on, why), names in without.items()]


def _growth_needed(cell: Cell) -> float:
    """As a factor, since one cell counts a domain's documents and another the whole suite's."""
    return (cell.documents_needed or float("inf")) / max(cell.documents, 1)


def _in_question(result: Check) -> list[Claim]:
    """The policy's claims; if it lists none, every cell of the matrix."""
    return [claim for claim in result.matrix if claim.claimed] or result.matrix


def _strongest(result: Check, grounds: Sequence[Cell]) -> list[Cell]:
    """Of floors that differ only in height, the highest says it all."""
    best = {}
    for cell in sorted(grounds, key=lambda one: result.rules[one.rule - 1].requirement.limit or 0):
        rule = result.rules[cell.rule - 1]
        asks = rule.requirement
        best[asks.kind, asks.metric, asks.judge, rule.signatures[cell.suite]] = cell
    return list(best.values())


def _statement(result: Check, cell: Cell) -> str:
    rule = result.rules[cell.rule - 1]
    asks = rule.requirement
    if asks.kind == "no_leaks":
        return finding(cell, asks)
    counted_by = dict(part.partition("=")[::2] for part in rule.signatures[cell.suite].split())
    labelled = ", labels ignored" * ("ignore_labels" in counted_by)
    is_masking = asks.metric in METRIC_TABLE and METRIC_TABLE[asks.metric].is_masking
    how = "" if is_masking else f" ({counted_by['match']} match{labelled})"
    if asks.judge == "point":
        return f"{asks.metric}{how} was at least {asks.limit:g} on these [point estimate only]"
    kind, _, confidence = counted_by["interval"].partition(":")
    caveat = "" if kind == "guarded" else f" by the {kind} interval, which can overclaim"
    return f"{asks.metric}{how} is at least {asks.limit:g}, with {confidence}% confidence{caveat}"
