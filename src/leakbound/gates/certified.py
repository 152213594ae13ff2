"""Take a detector's settings from a policy, and confirm that a passed check measured just that."""

from collections.abc import Mapping
from typing import Any

from leakbound.core.errors import Fault, InputError, unknown_name
from leakbound.core.options import DETECTING, flag
from leakbound.core.wording import listing, quoted
from leakbound.gates.evidence import Check, SuiteRecord
from leakbound.gates.policy import Policy

# These say where and how fast a detector runs, so they may be given beside a policy.
_OF_THE_MACHINE = ("workers", "scheduler", "timeout", "retries", "threads", "header_env")
_FREE = (*_OF_THE_MACHINE, "show_text", "progress")
# These belong to measuring: a failure is always withheld, and a text is masked once.
_OF_MEASURING = ("on_failure", "repeats")
_ONLY_WARNED_OF = ("python", "platform")


def pipeline_in(
    policy: Policy, suite: str | None, given: Mapping[str, Any]
) -> tuple[str, dict[str, Any]]:
    """Return a suite's detector and the options that it runs with, `given` among them."""
    if fixed := [name for name, value in given.items() if value is not None and name not in _FREE]:
        cause = f"the policy decides what is masked, so {listing(map(flag, fixed))} cannot be given"
        raise InputError(Fault(cause, "Set it in the policy's suite, and check again."))
    names = [one.name for one in policy.suites]
    if suite is not None and suite not in names:
        raise InputError(unknown_name("suite", suite, names, policy.file))
    pipelines = {
        one.name: (one.source, _run_options(one.options))
        for one in policy.suites
        if one.is_detector and suite in (None, one.name)
    }
    if not pipelines:
        cause = "the policy gives saved predictions there, and no detector to run"
        remedy = 'Write detector = "..." in the suite, or give --detector instead of --policy.'
        raise InputError(Fault(cause, remedy, policy.file))
    detector, options = first = next(iter(pipelines.values()))
    if any(other != first for other in pipelines.values()):
        remedy = f"Choose one with --suite: {listing(pipelines)}."
        raise InputError(Fault("its suites run different detectors", remedy, policy.file))
    return detector, options | {name: value for name, value in given.items() if value is not None}


def require_passed(check: Check, file: str) -> None:
    if check.verdict != "pass":
        cause = f"the verdict of this check is {quoted(check.verdict)}, so it certifies nothing"
        raise InputError(Fault(cause, "Give the result of a check that passed.", file))


def require_certified(
    check: Check, file: str, identity: Mapping[str, Any], suite: str | None
) -> list[str]:
    """Refuse unless a rule passed on a suite with this identity. Return the warnings."""
    judged = {cell.suite for rule in check.rules for cell in rule.cells}
    records = [one for one in check.suites if one.name in judged]
    if suite is not None and suite not in judged:
        raise InputError(unknown_name("suite with a rule", suite, sorted(judged), file))
    known = [(one, own) for one in records if suite in (None, one.name) and (own := _identity(one))]
    if not known:
        cause = "the check scored predictions that carry no record of their detector"
        remedy = "Check with detector = in the suite, or on predictions from leakbound detect -o."
        raise InputError(Fault(cause, remedy, file))
    record, differing = min(
        ((one, _differing(own, identity)) for one, own in known),
        key=lambda pair: len(set(pair[1]) - set(_ONLY_WARNED_OF)),
    )
    if decisive := [key for key in differing if key not in _ONLY_WARNED_OF]:
        cause = f"the check passed with another detector: they differ in {listing(decisive)}"
        remedy = "Run what was checked, which --policy does, or check this one."
        raise InputError(Fault(cause, remedy, file))
    said = [f"Warning: the check ran with another {key}." for key in differing]
    if record.synthetic:
        said.append("Warning: the check passed on synthetic gold, which is not real documents.")
    if accepted := sorted({doubt.code for doubt in check.doubts}):
        said.append(f"The check passed with accepted doubts: {listing(accepted)}.")
    return said


def _run_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {k: value for k, value in options.items() if k in DETECTING and k not in _OF_MEASURING}


def _identity(record: SuiteRecord) -> dict[str, Any]:
    """What was measured. A suite's threshold also applies to predictions that were saved."""
    identity = dict(record.inputs["predictions"].get("identity") or {})
    saved, applied = identity.get("threshold"), record.threshold
    if identity and applied is not None and applied != saved:
        if saved is None or (isinstance(saved, float) and isinstance(applied, float)):
            identity["threshold"] = applied if saved is None else max(saved, applied)  # type: ignore[type-var]
        else:
            identity["threshold"] = [saved, applied]  # no single run applies both
    return identity


def _differing(checked: Mapping[str, Any], running: Mapping[str, Any]) -> list[str]:
    keys = sorted((checked.keys() | running.keys()) - set(_OF_MEASURING))
    return [key for key in keys if checked.get(key) != running.get(key)]
