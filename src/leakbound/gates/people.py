"""Check that a rule on people has what it needs, and doubt its pass if it overlooks some."""

from collections.abc import Sequence

from leakbound.analysis.doubts.people import people_doubts
from leakbound.analysis.shared.people.grouping import people_of
from leakbound.core.doubts import Doubt
from leakbound.core.errors import Fault, InputError
from leakbound.core.metrics import PERSON_RECALL
from leakbound.core.wording import quoted
from leakbound.gates.claims import AppliedRule
from leakbound.gates.policy import Rule
from leakbound.gates.suite import SuiteRun


def check_people(rule: Rule, run: SuiteRun, *, splits_spans: bool) -> None:
    options, is_on_people = run.options_for(rule), rule.requirement.metric == PERSON_RECALL
    if not is_on_people and (keys := rule.options.keys() & {"person", "together"}):
        cause = f"{quoted(min(keys))} has no effect on {rule.requirement.metric}"
        raise InputError(Fault(cause, f'Put it in a rule with metric = "{PERSON_RECALL}".'))
    if is_on_people and options.person is None:
        cause = f"{PERSON_RECALL} needs to know the people of suite {quoted(run.name)}"
        remedy = 'Add person = "patient", say, to the suite; or limit the rule with suites.'
        raise InputError(Fault(cause, remedy))
    if is_on_people and options.together and (splits_spans or rule.labels or "label" in rule.by):
        cause = "this rule judges each label or kind of span apart, so it cannot see a combination"
        remedy = "Judge the combinations in a rule of their own, and put together = [] in this one."
        raise InputError(Fault(cause, remedy))
    people_of(run.gold, run.labels, run.units, options)


def doubts_on_people(run: SuiteRun, rules: Sequence[AppliedRule]) -> list[Doubt]:
    """Return the first doubt, if any, about the rules on people that pass in this suite."""
    doubts = [
        doubt
        for rule, _, outcome in rules
        if rule.requirement.metric == PERSON_RECALL
        and any(cell.suite == run.name and cell.verdict == "pass" for cell in outcome.cells)
        for repeat in run.repeats
        for doubt in people_doubts(repeat.measured(rule, ()).exposure)
    ]
    return doubts[:1]
