"""Take a detector's settings from a policy, and confirm that a passed check measured just that."""

import re
from collections.abc import Mapping
from typing import Any

from leakbound.core.errors import Fault, InputError, unknown_name
from leakbound.core.options import DETECTING, flag
from leakbound.core.wording import listing, quoted
from leakbound.gates.evidence import Check, SuiteRecord
from leakbound.gates.policy import Policy

# These say where and how fast a detector runs, so they may be given beside a policy.
_OF_THE_MACHINE = ("workers", "scheduler", "timeout", "retries", "threads")
_FREE = (*_OF_THE_MACHINE, "header_env", "key_env", "show_text", "progress")
# These belong to measuring: a failure is always withheld, and a text is masked once.
_OF_MEASURING = ("on_failure", "repeats")
_ONLY_WARNED_OF = ("python", "platform")
_FOLDERS = re.compile(r"^(python|onnx):.*[/\\]")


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
    if unseen := [one["detector"] for one in _parts(identity) if not _is_hashed(one)]:
        said.append(f"The evidence cannot show that {listing(unseen)} still has the same model.")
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
    if "detector" not in identity:
        return {}
    # The parts of a union of files were run apart. One threshold for all is the union's own.
    first, *others = (one.get("threshold") for one in _parts(identity))
    if others and "threshold" not in identity and all(one == first for one in others):
        identity["threshold"] = first
    saved, applied = identity.get("threshold"), record.threshold
    if applied is None or applied == saved:
        return identity
    if _has_saved_filter(identity, record.signature):
        both: Any = [saved, applied]  # no single run applies a threshold after such a filter
    elif isinstance(saved, float) and isinstance(applied, float):
        both = max(saved, applied)
    else:
        both = applied if saved is None else [saved, applied]
    return identity | {"threshold": both}


def _has_saved_filter(identity: Mapping[str, Any], signature: str) -> bool:
    """Whether the user's own filter, which may merge or rescore spans, ran before the check."""
    return any(
        one["name"].startswith("python:") and one["sha256"][:8] not in signature
        for one in identity.get("filters") or ()
    )


def _parts(identity: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return list(identity.get("members") or [identity])


def _is_hashed(identity: Mapping[str, Any]) -> bool:
    return bool(identity.get("artifact_sha256")) and "unhashed_objects" not in identity


def _differing(checked: Mapping[str, Any], running: Mapping[str, Any]) -> list[str]:
    checked, running = _comparable(checked), _comparable(running)
    keys = sorted((checked.keys() | running.keys()) - set(_OF_MEASURING))
    return [key for key in keys if checked.get(key) != running.get(key)]


def _comparable(identity: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out what changes no span: empty settings, and the folder of what has a hash."""
    kept = {key: value for key, value in identity.items() if value not in (None, [])}
    if "members" in kept:
        del kept["detector"]  # it only joins the members' names
        kept["members"] = [
            {
                key: value
                for key, value in _comparable(one).items()
                if key not in _ONLY_WARNED_OF and (key, value) != ("threshold", kept.get(key))
            }
            for one in kept["members"]
        ]
    elif "artifact_sha256" in kept:
        kept["detector"] = _FOLDERS.sub(r"\1:", kept["detector"])
    return kept
