"""Check that a rule on people has what it needs, before any detector is run."""

from leakbound.analysis.shared.people.grouping import people_of
from leakbound.core.errors import Fault, InputError
from leakbound.core.metrics import PERSON_RECALL
from leakbound.core.wording import quoted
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
