"""Find the doubts about each suite of a check, and warn of floors that hide leaks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec

from leakbound.analysis.doubts.circular import Findings, input_findings
from leakbound.analysis.doubts.duplicates import survives
from leakbound.analysis.doubts.masking import (
    Ceiling,
    fails_on_leaks,
    leak_warning,
    over_masking_doubts,
)
from leakbound.analysis.shared.figures import Estimate
from leakbound.core.doubts import Doubt, with_accepted
from leakbound.core.metrics import LOWER_IS_BETTER
from leakbound.core.wording import counted, printable, quoted
from leakbound.gates.claims import AppliedRule
from leakbound.gates.evidence import Cell, Claim, Leaks, SuiteRecord
from leakbound.gates.people import doubts_on_people
from leakbound.gates.policy import Rule
from leakbound.gates.reviews import review_notices
from leakbound.gates.rules import figures_of
from leakbound.gates.suite import SuiteRun


def suite_findings(
    run: SuiteRun, record: SuiteRecord, rules: Sequence[AppliedRule], matrix: Sequence[Claim]
) -> Findings:
    """Return a suite's doubts, marked as its `accept` says, and its notices."""
    own = [one for one in rules if run in one.runs]
    if not own:
        return Findings([], [])
    doubts, notices = input_findings(run.scorer(run.options))
    if run.gold.passages is not None:
        notices += review_notices(one.rule.requirement for one in own)
    if any(one.rule.requirement.kind == "no_leaks" for one in own) and run.copies:
        notices.append(
            f"{run.copies.repeats:,} of {run.copies.documents:,} documents repeat the text of "
            "another. For the leak rate that no_leaks states, identical texts count as one unit."
        )
    doubts += _duplicate_doubts(run, list(_passed_floors(run, rules, matrix)))
    doubts += doubts_on_people(run, own)
    ceilings = [
        Ceiling(rule.requirement.metric, rule.requirement.limit or 0, cell.verdict)
        for rule, _, outcome in own
        if limits_masking(rule)
        for cell in outcome.cells
        if cell.suite == run.name
    ]
    doubts += over_masking_doubts(record.overall.over_masking, ceilings)
    doubts = [msgspec.structs.replace(doubt, suite=run.name) for doubt in doubts]
    notices = [f"{printable(run.name)}: {notice}" for notice in notices]
    return Findings(with_accepted(doubts, run.suite.accept), notices)


def limits_masking(rule: Rule) -> bool:
    """Whether it is a ceiling on a whole suite. One on a part leaves the rest free to mask all."""
    some_labels = rule.labels is not None or ("label" in rule.by and "only" in rule.options)
    is_ceiling = rule.requirement.kind == "at_most" and rule.requirement.metric in LOWER_IS_BETTER
    return is_ceiling and not some_labels and not rule.where


def still_leaking(applied: AppliedRule) -> list[Leaks]:
    """Return what leaks in each cell that passes, if the rule is a floor on recall."""
    rule, runs, outcome = applied
    if (rule.requirement.metric, rule.requirement.kind) != ("recall", "at_least"):
        return []
    masked = {run.name: figures_of(rule, run, "masked_recall") for run in runs}
    return [
        Leaks(
            rule=cell.rule,
            suite=cell.suite,
            where=cell.where,
            masked_recall=masked[cell.suite][frozenset(cell.where.items())],
        )
        for cell in outcome.cells
        if cell.verdict == "pass"
    ]


def leak_warnings(rules: Sequence[AppliedRule], leaks: Sequence[Leaks]) -> Iterator[str]:
    """Warn of each floor that passes on recall and would fail on masked_recall."""
    for rule, _, outcome in rules:
        figures = [one.masked_recall for one in leaks if one.rule == rule.number]
        if rule.requirement.judge == "point":
            figures = [Estimate(one.value, one.value, one.value) for one in figures]
        floor = rule.requirement.limit or 0
        if failing := sum(fails_on_leaks(floor, figure) for figure in figures):
            cells = "" if len(outcome.cells) == 1 else f"{counted(failing, 'cell')} of "
            yield leak_warning(floor, f" in {cells}{printable(outcome.name)}")


def blank_field_warnings(rules: Sequence[AppliedRule]) -> Iterator[str]:
    """Warn of documents that a `where` leaves out only because they have no value to compare."""
    asked = ((run, field) for rule, runs, _ in rules for run in runs for field in rule.where)
    for run, field in {(run.name, field): (run, field) for run, field in asked}.values():
        if field not in run.gold.meta.fields:
            continue
        codes, values = run.gold.meta.column(field)
        if None in values:
            blank = counted(int((codes == values.index(None)).sum()), "document")
            yield (
                f"Warning: in {printable(run.name)}, {quoted(field)} is missing or empty in "
                f"{blank}, which a rule with a where on that field leaves out."
            )


def _passed_floors(
    run: SuiteRun, rules: Sequence[AppliedRule], matrix: Sequence[Claim]
) -> Iterator[tuple[Rule, Cell]]:
    """Yield the passes of floors that the verdict rests on: those of rules and of claims."""
    cells = [cell for one in rules for cell in one.outcome.cells]
    cells += [cell for claim in matrix if claim.claimed for cell in claim.grounds]
    for cell in cells:
        rule = rules[cell.rule - 1].rule
        is_floor = rule.requirement.kind == "at_least" and cell.judge == "interval"
        if is_floor and cell.suite == run.name and cell.verdict == "pass":
            yield rule, cell


def _duplicate_doubts(run: SuiteRun, passed: Sequence[tuple[Rule, Cell]]) -> list[Doubt]:
    if not passed or (copies := run.copies) is None:
        return []
    runs = [run.guarded(units) for units in (run.units, *copies.merged)]
    figures = {}  # by rule and fields: each cell's figure with the copies apart, and merged
    for rule, cell in passed:
        key = rule.number, *cell.where
        if key not in figures:
            sliced = replace(rule, by=list(cell.where))
            figures[key] = [figures_of(sliced, one, rule.requirement.metric) for one in runs]
        # With repeats, a label that only another run predicts has no figure here.
        where = frozenset(cell.where.items())
        apart, *merged = (one.get(where, cell.figure) for one in figures[key])
        floor = rule.requirement.limit or 0
        if not all(survives(floor, cell.figure, apart, one) for one in merged):
            return [copies.doubt()]
    return []
