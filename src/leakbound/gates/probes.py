"""Judge a rule that limits how far a detector's recall may drop under probes."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from leakbound.analysis.probe.change import Change
from leakbound.analysis.probe.findings import Probing
from leakbound.analysis.probe.settings import WITHOUT_EFFECT, ProbeSettings, plan_of
from leakbound.analysis.shared.slicing import Where
from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import listing, quoted
from leakbound.gates.evidence import Cell, RuleOutcome
from leakbound.gates.policy import Rule
from leakbound.gates.rules import labels_of, outcome_of, unmeasured_cell, verdict_on
from leakbound.gates.suite import SuiteRun
from leakbound.inputs.options import Options


def probed_suites(rule: Rule, named: Sequence[SuiteRun]) -> list[SuiteRun]:
    """Return the suites with a detector: saved predictions say nothing about a changed text."""
    covered = [run for run in named if run.suite.is_detector]
    if not covered or (rule.suites and len(covered) < len(named)):
        lacking = listing(quoted(run.name) for run in named if run not in covered)
        cause = f"probes run the detector again, and {lacking} has only predictions"
        raise InputError(Fault(cause, 'Give the suite detector = "...", or limit the rule.'))
    if rule.where or set(rule.by) - {"label"}:
        cause = "a rule with probes can be split or limited by label only"
        raise InputError(Fault(cause, 'Use by = ["label"], labels or suites.'))
    for run in covered:
        _setup(rule, run)
    return covered


def judge_probes(rule: Rule, runs: Sequence[SuiteRun]) -> RuleOutcome:
    cells: list[Cell] = []
    signatures = {}
    for run in runs:
        plan, options = _setup(rule, run)
        found = run.probed(plan, options)
        signatures[run.name] = found.signature
        own = list(_cells(rule, run, found))
        cells += own + [unmeasured_cell(rule, run, w) for w in _unmeasured(rule, run, plan, own)]
    return outcome_of(rule, cells, signatures)


def _setup(rule: Rule, run: SuiteRun) -> tuple[ProbeSettings, Options]:
    # A suite may set these for its other rules.
    unset = {name: getattr(Options(), name) for name in WITHOUT_EFFECT}
    options, requirement = replace(run.options_for(rule), **unset), rule.requirement
    return plan_of(
        rule.probing | {"metric": requirement.metric, "max_drop": requirement.limit}, options
    ), options


def _cells(rule: Rule, run: SuiteRun, found: Probing) -> Iterator[Cell]:
    labels = labels_of(rule, run)
    for name, finding in found.probes.items():
        if labels is None and not rule.by:
            yield _cell(rule, run, {"probe": name}, finding.overall)
            continue
        for label, change in finding.labels.items():
            if labels is None or label in labels:
                yield _cell(rule, run, {"label": label, "probe": name}, change)


def _cell(rule: Rule, run: SuiteRun, where: Where, change: Change) -> Cell:
    verdict = verdict_on(rule.requirement, change.difference, -(rule.requirement.limit or 0))
    return Cell(
        rule=rule.number,
        suite=run.name,
        where=where,
        verdict=verdict,
        figure=change.after,
        baseline=change.before,
        difference=change.difference,
        documents=change.documents,
        judge=rule.requirement.judge,
        documents_needed=change.documents_needed if verdict == "insufficient" else None,
    )


def _unmeasured(
    rule: Rule, run: SuiteRun, plan: ProbeSettings, cells: Sequence[Cell]
) -> list[Where]:
    """Return the probes and labels that the rule names and that no cell measured."""
    probes, labels = ({cell.where.get(field) for cell in cells} for field in ("probe", "label"))
    lacking: list[Where] = [
        {"probe": n} for n in plan.names() if n in plan.probes and n not in probes
    ]
    lacking += [
        {"label": n} for n in rule.labels or () if labels.isdisjoint(run.gold_labels_for(n) or ())
    ]
    return lacking if lacking or cells else [{"probe": ", ".join(plan.probes)}]
