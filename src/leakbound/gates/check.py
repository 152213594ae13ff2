"""Run a policy: check its names, measure every suite, and judge every rule and claim."""

import contextlib
import difflib
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from leakbound.analysis.doubts.results import withheld
from leakbound.analysis.shared.slicing import Slicing, Where
from leakbound.core.columns.meta import value_key
from leakbound.core.doubts import Doubt, despite, standing
from leakbound.core.errors import Fault, Faults, InputError, unknown_name
from leakbound.core.metrics import PERSON_RECALL
from leakbound.core.version import __version__
from leakbound.core.wording import listing, nearest, printable, quoted, slip_of
from leakbound.gates.claims import AppliedRule, domain_names, matrix_of
from leakbound.gates.doubts import (
    blank_field_warnings,
    leak_warnings,
    limits_masking,
    still_leaking,
    suite_findings,
)
from leakbound.gates.evidence import Check, Claim, RuleOutcome
from leakbound.gates.lock import lock_doubts, lock_sentence, lock_status
from leakbound.gates.people import check_people
from leakbound.gates.policy import Policy, Rule
from leakbound.gates.probes import judge_probes, probed_suites
from leakbound.gates.rules import judge_rule
from leakbound.gates.suite import SuiteRun, at_policy_line
from leakbound.labels.taxonomy import CLASSES, concepts, fold
from leakbound.stats.verdicts import worst


def check(policy: Policy, *, progress: bool) -> Check:
    # Detector names, filters and commands hold paths too, and all are relative to the policy.
    with contextlib.chdir(policy.folder):
        return _check(policy, open_suites(policy, progress=progress))


def open_suites(policy: Policy, *, progress: bool = False) -> list[SuiteRun]:
    """Read each suite's gold, and check every label, field and value that the policy names."""
    runs = []
    for suite in policy.suites:
        with at_policy_line(policy.file, suite.line):
            runs.append(SuiteRun(suite, progress=progress))
    for rule in policy.rules:
        with at_policy_line(policy.file, rule.line):
            _check_rule(rule, runs)
    for claims in policy.claims:
        with at_policy_line(policy.file, claims.line):
            _check_labels([n for n in claims.labels or () if _is_likely_typo(n, runs)], runs)
            domains = [name for run in runs for name in domain_names(run)]
            _check_values("domain", claims.domains or (), domains, value_key)
    return runs


def _check(policy: Policy, runs: Sequence[SuiteRun]) -> Check:
    records, notices = [], []
    lock = lock_status(policy, runs)
    if lock and lock["changed"]:
        notices.append(f"Warning: {lock_sentence(lock)}")
    for run in runs:
        with at_policy_line(policy.file, run.suite.line):
            record, suite_notices = run.record()
        records.append(record)
        notices += suite_notices
    applied = []
    for rule in policy.rules:
        with at_policy_line(policy.file, rule.line):
            covered = _suites_covered(rule, runs)
            judge = judge_probes if rule.probing else judge_rule
            applied.append(AppliedRule(rule, covered, judge(rule, covered)))
            for run in covered if rule.requirement.metric == PERSON_RECALL else ():
                notices += [one for one in run.people_notices(rule) if one not in notices]
    matrix = matrix_of(runs, applied, policy.claims)
    leaks = [one for rule in applied for one in still_leaking(rule)]
    doubts = lock_doubts(policy, lock)
    for run, record in zip(runs, records, strict=True):
        found = suite_findings(run, record, applied, matrix)
        doubts += found.doubts
        notices += found.notices
    rules, matrix = _after_doubts([one.outcome for one in applied], matrix, doubts)
    verdicts = [*(rule.verdict for rule in rules), *(one.verdict for one in matrix if one.claimed)]
    by_point = any(rule.requirement.judge == "point" for rule in policy.rules)
    signature = f"leakbound={__version__} policy={policy.sha256[:8]}"
    return Check(
        signature=f"{signature} judge=point" if by_point else signature,
        verdict=despite(worst(verdicts), doubts),
        inputs={"policy": {"sha256": policy.sha256}, **({"lock": lock} if lock else {})},
        suites=records,
        rules=rules,
        matrix=matrix,
        notices=[*_warnings(policy, runs, applied), *leak_warnings(applied, leaks), *notices],
        doubts=doubts,
        still_leaking=leaks,
    )


def _after_doubts(
    rules: list[RuleOutcome], matrix: list[Claim], doubts: Sequence[Doubt]
) -> tuple[list[RuleOutcome], list[Claim]]:
    """Withhold the passes of each suite that is in doubt. A broken lock puts all in doubt."""
    suites = {doubt.suite for doubt in standing(doubts)}

    def is_doubted(suite: str | None) -> bool:
        return suite in suites or None in suites

    def outcome(rule: RuleOutcome) -> RuleOutcome:
        cells = [withheld(cell) if is_doubted(cell.suite) else cell for cell in rule.cells]
        verdict = worst(cell.verdict for cell in cells)
        return replace(rule, cells=cells, verdict=verdict, doubted=verdict != rule.verdict)

    claims = [withheld(claim) if is_doubted(claim.suite) else claim for claim in matrix]
    return list(map(outcome, rules)), claims


def _suites_covered(rule: Rule, runs: Sequence[SuiteRun]) -> list[SuiteRun]:
    named = [run for run in runs if rule.suites is None or run.name in rule.suites]
    if rule.probing:
        return probed_suites(rule, named)
    if rule.requirement.kind != "max_drop":
        return named
    covered = [run for run in named if run.suite.baseline is not None]
    if not covered or (rule.suites and covered != named):
        lacking = listing(quoted(run.name) for run in named if run not in covered)
        cause = f"max_drop needs a baseline, and {lacking} has none"
        raise InputError(Fault(cause, 'Add baseline = "released.jsonl" to the suite.'))
    return covered


def _check_rule(rule: Rule, runs: Sequence[SuiteRun]) -> None:
    _check_labels(rule.labels or (), runs)
    slices: list[Where] = []
    for run in _suites_covered(rule, runs):
        options = run.options_for(rule)
        run.labels.select(options.only or ())
        if rule.requirement.metric == "f_beta" and options.beta is None:
            raise InputError(Fault("f_beta needs a beta", "Add beta = 2, say, to the rule."))
        try:
            slicing = Slicing(run.gold, list(dict.fromkeys([*rule.by, *rule.where])), ())
        except InputError as error:
            (fault, *_), suite = error.faults, quoted(run.name)
            cause = f"in suite {suite}, {fault.cause.replace('--by ', '')}"
            raise InputError(Fault(cause, fault.remedy)) from None
        check_people(rule, run, splits_spans=bool(slicing.traits))
        slices += [*slicing.parts, *slicing.kinds]
    for field, values in rule.where.items():
        _check_values(
            field, values, [value for one in slices if (value := one.get(field))], value_key
        )


def _check_values(
    what: str, values: Iterable[str], known: Sequence[str], key: Callable[[str], str] = str
) -> None:
    """Refuse a likely typo. Any other value that no gold has gets an insufficient verdict later."""
    for value in values:
        if key(value) not in map(key, known) and slip_of(value, known):
            raise InputError(unknown_name(what, value, dict.fromkeys(known)))


def _check_labels(names: Sequence[str], runs: Sequence[SuiteRun]) -> None:
    faults = Faults()
    in_gold = list(dict.fromkeys(label for run in runs for label in run.labels.gold))
    known = [*in_gold, *CLASSES]
    for name in (name for name in names if all(run.gold_labels_for(name) is None for run in runs)):
        offered = known if nearest(name, known) else [*known, *concepts()]
        faults.add(unknown_name("label", name, offered))
    faults.raise_any()


def _is_likely_typo(name: str, runs: Sequence[SuiteRun]) -> bool:
    """A team may claim a label of its own that no gold has yet; a likely typo is an error."""
    known = [*(label for run in runs for label in run.labels.gold), *CLASSES, *concepts()]
    return bool(difflib.get_close_matches(fold(name), list(map(fold, known)), cutoff=0.8))


def _warnings(policy: Policy, runs: Sequence[SuiteRun], rules: Sequence[AppliedRule]) -> list[str]:
    def rules_on(run: SuiteRun) -> list[Rule]:
        return [one.rule for one in rules if run in one.runs]

    warnings = []
    unlimited = [
        run.name
        for run in runs
        if any(rule.requirement.metric.endswith("recall") for rule in rules_on(run))
        and not any(map(limits_masking, rules_on(run)))
    ]
    if unlimited:
        warnings.append(
            f"Warning: {listing(unlimited)} has a rule on recall but no limit on over_masking or "
            "false_alarm_rate, so masking everything would pass."
        )
    if idle := [run.name for run in runs if not rules_on(run)]:
        warnings.append(f"Warning: no rule applies to {listing(idle)}.")
    for rule, covered, outcome in rules:
        if rule.suites is None and (left := [run.name for run in runs if run not in covered]):
            lacking = "detector" if rule.probing else "baseline"
            warnings.append(f"{outcome.name} was not applied to {listing(left)}: no {lacking}.")
    warnings += blank_field_warnings(rules)
    for run in runs:
        named = {fold(name) for rule in rules_on(run) for name in rule.labels or ()}
        unclassed = [label for label, kind in run.labels.classes.items() if kind is None]
        if unclassed and not named.isdisjoint(map(fold, CLASSES)):
            warnings.append(
                f"Warning: in {printable(run.name)}, no rule on a class covers {listing(unclassed)}"
                ": give them a class under [classes] in a label file."
            )
    return warnings
