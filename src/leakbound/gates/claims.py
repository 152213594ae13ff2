"""Build the claims matrix: a verdict for each label in each domain."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from leakbound.core.columns.meta import value_key
from leakbound.core.metrics import LOWER_IS_BETTER, PERSON_RECALL
from leakbound.gates.evidence import Cell, Claim, Requirement, RuleOutcome
from leakbound.gates.policy import Claims, Rule
from leakbound.gates.rules import cells_of
from leakbound.gates.suite import SuiteRun
from leakbound.stats.verdicts import worst

_FIELD = "domain"


class AppliedRule(NamedTuple):
    rule: Rule
    runs: Sequence[SuiteRun]
    outcome: RuleOutcome


class _Domain(NamedTuple):
    """A row of the matrix: a suite, or those of its documents that have one `domain`."""

    name: str
    run: SuiteRun
    names: set[str]  # what a claim may call it, as a `value_key`
    fields: tuple[str, ...]
    part: int
    value: str | None


def limits_leaks(requirement: Requirement) -> bool:
    """Whether it is a floor on recall, which masking everything would satisfy."""
    return requirement.kind in ("at_least", "no_leaks") and requirement.metric.endswith("recall")


def domain_names(run: SuiteRun) -> list[str]:
    return [run.name, *filter(None, _values(run))]


def matrix_of(
    runs: Sequence[SuiteRun], rules: Sequence[AppliedRule], claims: Sequence[Claims]
) -> list[Claim]:
    wanted = {value_key(name) for one in claims for name in one.domains or ()}
    domains = [domain for run in runs for domain in _domains(run, wanted, alone=len(runs) == 1)]
    matrix = [claim for domain in domains for claim in _row(domain, rules, claims)]
    known = {name for domain in domains for name in domain.names}
    absent = {
        (name, label): None
        for one in claims
        for name in one.domains or ()
        if value_key(name) not in known
        for label in one.labels or ["any label"]
    }
    return matrix + [
        Claim(
            domain=name,
            suite=None,
            label=label,
            claimed=True,
            spans=0,
            verdict="insufficient",
            grounds=[],
        )
        for name, label in absent
    ]


def _values(run: SuiteRun) -> list[str | None]:
    return run.gold.meta.column(_FIELD)[1] if _FIELD in run.gold.meta.fields else []


def _domains(run: SuiteRun, wanted: set[str], *, alone: bool) -> Iterator[_Domain]:
    values, suite = _values(run), value_key(run.name)
    if len(values) == 1:
        yield _Domain(
            run.name, run, {suite, value_key(values[0] or suite)}, (_FIELD,), 0, values[0]
        )
        return
    named = {value_key(value) for value in values if value}
    if not values or (suite in wanted and suite not in named):
        yield _Domain(run.name, run, {suite}, (), 0, None)
    for part, value in enumerate(values):
        name = value or "(no domain)"
        shown = name if alone else f"{run.name}/{name}"
        yield _Domain(shown, run, {value_key(name), value_key(shown)}, (_FIELD,), part, value)


def _row(
    domain: _Domain, rules: Sequence[AppliedRule], claims: Sequence[Claims]
) -> Iterator[Claim]:
    run = domain.run
    whole = run.measured(None, domain.fields)
    first = domain.part * whole.slicing.width + 1
    spans = {
        label: whole.estimate("recall", cell).total or 0
        for cell, label in enumerate(whole.slicing.rows, first)
        if label in run.labels.gold
    }
    claimed = _claimed(domain, claims, spans)
    own = [one for one in rules if run in one.runs]
    met = [cell for one in own for cell in _floors(one.rule, domain)]
    against = [cell for one in own for cell in _counter_evidence(one, domain)]
    for label in dict.fromkeys([*spans, *claimed]):
        floors = [cell for cell in met if cell.where["label"] == label]
        others = [cell for bears_on, cell in against if bears_on in (None, label)]
        grounds = (
            floors + [cell for cell in others if cell not in floors] if spans.get(label) else []
        )
        yield Claim(
            domain=domain.name,
            suite=run.name,
            label=label,
            claimed=label in claimed,
            spans=spans.get(label, 0),
            verdict=worst(
                [*(cell.verdict for cell in grounds), "pass" if floors else "insufficient"]
            ),
            grounds=grounds,
        )


def _claimed(domain: _Domain, claims: Sequence[Claims], spans: dict[str, int]) -> list[str]:
    """Return the labels claimed here. A class, or no list, claims those that the domain has."""
    present = [label for label, count in spans.items() if count]
    labels: list[str] = []
    for one in claims:
        if one.domains is None or domain.names & {value_key(name) for name in one.domains}:
            labels += [] if one.labels else present or ["any label"]
            for name in one.labels or ():
                meant = domain.run.gold_labels_for(name) or [name]
                labels += [label for label in meant if label in present] or meant
    return labels


def _floors(rule: Rule, domain: _Domain) -> list[Cell]:
    """A floor is asked of each label in this domain, even if its rule is on a larger cell."""
    if not limits_leaks(rule.requirement) or rule.where.keys() - set(domain.fields):
        return []
    return _by_label(replace(rule, by=[]), domain)


def _counter_evidence(applied: AppliedRule, domain: _Domain) -> list[tuple[str | None, Cell]]:
    """The cells that stand against a claim, each with its label; None for every label."""
    rule = applied.rule
    if limits_leaks(rule.requirement):
        cells = _by_label(rule, domain)
    else:
        cells = [cell for cell in applied.outcome.cells if _is_in(cell, domain)]
    # Text masked under one label hides the others too.
    is_ceiling = rule.requirement.metric in LOWER_IS_BETTER
    return _people_exposed(applied, domain) + [
        (None if is_ceiling and cell.verdict == "fail" else cell.where["label"], cell)
        for cell in cells
        if (is_ceiling and cell.verdict == "fail")
        or (cell.verdict != "pass" and "label" in cell.where)
    ]


def _people_exposed(applied: AppliedRule, domain: _Domain) -> list[tuple[str | None, Cell]]:
    """Every label may meet a floor on people alone, though their leaks together do not."""
    requirement = applied.rule.requirement
    if (requirement.metric, requirement.kind) != (PERSON_RECALL, "at_least"):
        return []
    return [
        (None, cell)
        for cell in applied.outcome.cells
        if cell.verdict != "pass" and "label" not in cell.where and _is_in(cell, domain)
    ]


def _by_label(rule: Rule, domain: _Domain) -> list[Cell]:
    finer = replace(rule, by=["label", *domain.fields, *rule.by])
    return list(cells_of(finer, domain.run, dict.fromkeys(domain.fields, domain.value)))


def _is_in(cell: Cell, domain: _Domain) -> bool:
    same = not domain.fields or cell.where.get(_FIELD, domain.value) == domain.value
    return same and cell.suite == domain.run.name
