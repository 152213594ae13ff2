"""Word a check's headline, its rules and what they found."""

from collections.abc import Sequence

from msgspec.structs import replace

from leakbound.analysis.shared.figures import Estimate
from leakbound.analysis.shared.signature import ANYTIME
from leakbound.analysis.shared.units import PASSAGE
from leakbound.core.doubts import BROKEN_LOCK
from leakbound.core.metrics import LOWER_IS_BETTER, PERSON_RECALL
from leakbound.core.wording import counted
from leakbound.gates.evidence import Cell, Check, Requirement, RuleOutcome, SuiteRecord
from leakbound.gates.lock import lock_sentence
from leakbound.reports.content import numbers, sentences
from leakbound.reports.content.doubts import IN_DOUBT, doubt_sentences, still_leaking
from leakbound.stats.verdicts import WORST_FIRST


def requirement(required: Requirement) -> str:
    moves = "rises" if required.metric in LOWER_IS_BETTER else "drops"
    words = {
        "at_least": "{metric} >= {limit:g}",
        "at_most": "{metric} <= {limit:g}",
        "max_drop": "{metric} {moves} by {limit:g} at most",
        "no_leaks": "no leaks",
    }[required.kind].format(metric=required.metric, limit=required.limit, moves=moves)
    return f"{words} [point estimate only]" if required.judge == "point" else words


def rule_title(rule: RuleOutcome) -> str:
    title = f"{rule.name}: {requirement(rule.requirement)}"
    return f"{title} by {', '.join(fields)}" if (fields := rule_fields(rule)) else title


def rule_fields(rule: RuleOutcome) -> list[str]:
    return list(dict.fromkeys(field for cell in rule.cells for field in cell.where))


def cell_name(cell: Cell) -> str:
    return f"{cell.suite}, {sentences.slice_name(cell.where)}" if cell.where else cell.suite


def finding(cell: Cell, rule: RuleOutcome) -> str:
    """Say what was measured in a cell, and what would settle it."""
    unit = PASSAGE if is_on_review(rule.signatures[cell.suite]) else "document"
    said = _measured(cell, rule.requirement, unit)
    return f"{said}; {IN_DOUBT}" if cell.doubted else said


def is_on_review(signature: str) -> bool:
    return f"interval={ANYTIME}:" in signature


def is_met(cell: Cell) -> bool:
    """Whether the figures meet the rule, whatever doubt may stand."""
    return cell.verdict == "pass" or cell.doubted


def _measured(cell: Cell, required: Requirement, unit: str) -> str:
    figure = cell.figure
    if figure.value is None or figure.low is None or (cell.difference or figure).value is None:
        return "not measured"
    if required.kind == "no_leaks":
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
    if cell.verdict == "insufficient" and not cell.doubted:
        needed = sentences.still_needed(
            cell.difference or figure, cell.documents_needed, cell.documents, unit
        )
        said += f"; {needed}"
        if cell.documents_needed and _falls_short(cell, required):
            said += ", as a fail"
    return said


def _falls_short(cell: Cell, required: Requirement) -> bool:
    value, limit = (cell.difference or cell.figure).value or 0, required.limit or 0
    if required.metric in LOWER_IS_BETTER:
        return value > limit
    return value < (-limit if cell.difference else limit)


def worst_cells(cells: Sequence[Cell]) -> list[Cell]:
    def rank(cell: Cell) -> tuple[int, bool, float]:
        return (
            WORST_FIRST.index(cell.verdict),
            cell.doubted,
            (cell.difference or cell.figure).value or 0,
        )

    return sorted(cells, key=rank)


def what_leaks(result: Check) -> list[str]:
    """Say for each suite, the worst first, how much leaks and how many people it exposes."""

    def sentence(suite: SuiteRecord) -> str:
        said = " ".join(sentences.what_leaks(suite.overall))
        documents = suite.overall.document_recall
        if exposed := (documents.total or 0) - (documents.hits or 0):
            said = f"{said.removesuffix('.')}; {exposed:,} expose{'s' if exposed == 1 else ''} PII."
        return said if len(result.suites) == 1 else f"{suite.name}: {said}"

    ranked = sorted(result.suites, key=lambda suite: suite.overall.masked_recall.value or 0)
    return list(map(sentence, ranked)) + [
        said if len(result.suites) == 1 else f"{suite.name}: {said}"
        for suite in ranked
        for said in who_is_exposed(result, suite)
    ]


def who_is_exposed(result: Check, suite: SuiteRecord) -> list[str]:
    """Give the worst count of a suite's people, since a rule may name combinations of its own."""
    figures = [suite.overall.person_recall] + [
        cell.figure
        for rule in result.rules
        if rule.requirement.metric == PERSON_RECALL
        for cell in rule.cells
        if cell.suite == suite.name and not cell.where
    ]
    measured = [one for one in figures if one is not None and one.value is not None]
    worst = min(measured, key=lambda one: one.value or 0, default=None)
    return sentences.who_is_exposed(replace(suite.overall, person_recall=worst))


def cautions(result: Check) -> list[str]:
    """Return what must be read with the verdict: the doubts, and a lock that is broken."""
    return doubt_sentences(result.doubts) + broken_lock(result)


def broken_lock(result: Check) -> list[str]:
    """Name a broken lock, unless a doubt does so already."""
    lock = result.inputs.get("lock")
    is_doubt = any(doubt.code == BROKEN_LOCK for doubt in result.doubts)
    is_broken = lock and lock["changed"] and not is_doubt
    return [f"The lock is broken. {lock_sentence(lock)}"] if lock and is_broken else []


def rule_remark(result: Check, rule: RuleOutcome) -> str:
    """Say how many cells pass and, where they meet a floor on recall, what still leaks in them."""
    said = [_cells_passed(rule)] if len(rule.cells) > 1 else []
    own = {cell.rule for cell in rule.cells}
    if leaks := [one.masked_recall for one in result.still_leaking if one.rule in own]:
        hits, total = (sum(getattr(one, name) for one in leaks) for name in ("hits", "total"))
        value = leaks[0].value if len(leaks) == 1 else hits / total  # one alone may be weighted
        where = "" if len(leaks) == len(rule.cells) else "in those, "
        said.append(where + still_leaking(Estimate(value, None, None, hits, total)))
    return "; ".join(said)


def headline(result: Check) -> str:
    passed = sum(rule.verdict == "pass" for rule in result.rules)
    said = f"{passed} of {counted(len(result.rules), 'rule')} passed"
    if claims := [claim for claim in result.matrix if claim.claimed]:
        held = sum(claim.verdict == "pass" for claim in claims)
        said += f", and {held:,} of {counted(len(claims), 'claim')} held"
    by_point = any(rule.requirement.judge == "point" for rule in result.rules)
    caveat = " Some rules were judged by the point estimate only." if by_point else ""
    if doubted := sum(rule.doubted for rule in result.rules):
        caveat = f" Without the doubts, {doubted:,} more would pass.{caveat}"
    return f"{said}, on {counted(len(result.suites), 'suite')}.{caveat}"


def signature_lines(result: Check) -> list[str]:
    counting = (
        f"{suite}: {how}" for rule in result.rules for suite, how in rule.signatures.items()
    )
    return [*dict.fromkeys(counting), result.signature]


def _cells_passed(rule: RuleOutcome) -> str:
    passed = sum(cell.verdict == "pass" for cell in rule.cells)
    said = f"{passed:,} of {len(rule.cells):,} cells pass"
    doubted = sum(cell.doubted for cell in rule.cells)
    return f"{said}, {doubted:,} in doubt" if doubted else said
