"""Hash a policy's gold, label mapping and rules, and report what has changed since the lock."""

import datetime
import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from leakbound.analysis.audit.result import Check
from leakbound.core.doubts import BROKEN_LOCK, Doubt
from leakbound.core.errors import Fault, InputError, require_known_version
from leakbound.core.files import read_settings
from leakbound.core.options import OPTIONS
from leakbound.core.wording import counted, listing, quoted
from leakbound.gates.policy import Policy
from leakbound.gates.suite import SuiteRun
from leakbound.labels.label_file import label_file_of, read_label_file

_PARTS = {
    "gold": "the gold",
    "labels": "the label mapping",
    "counting": "the way of counting",
    "accept": "the accepted doubts",
}


class Lock(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag="lock"):
    """The content of a lock file. It holds hashes only."""

    format_version: int = 1
    locked_at: str
    relocked: int  # how often it has replaced a lock that no longer held
    rules: str  # one hash of the rules and the claims
    suites: dict[str, dict[str, str]]  # by name: gold, labels, counting, and accept if it is set
    required: bool = False  # the policy asked for its lock, and may not stop asking unseen


def changes_between(then: Lock, now: Lock) -> list[str]:
    changes = ["the rules"] if then.rules != now.rules else []
    if then.required and not now.required:
        changes.append("require_lock (removed)")
    for name in then.suites | now.suites:
        if name in then.suites and name in now.suites:
            changed = (p for p in _PARTS if then.suites[name].get(p) != now.suites[name].get(p))
            changes += [f"{_PARTS[part]} of {quoted(name)}" for part in changed]
        else:
            changes.append(f"suite {quoted(name)} ({'added' if name in now.suites else 'removed'})")
    return changes


def lock_path(policy: Policy) -> Path:
    """Return `policy.toml.lock`. The suffix stays, so that no two policies share a lock."""
    return policy.folder / f"{Path(policy.file).name}.lock"


def lock_of(policy: Policy, runs: Sequence[SuiteRun]) -> Lock:
    """Hash the policy as it is now. Comments, layout and the order of rules do not matter."""
    rules = [replace(rule, number=0, line=None, name=None) for rule in policy.rules]
    claims = [replace(one, line=None) for one in policy.claims]
    return Lock(
        locked_at=datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        relocked=0,
        rules=_digest(sorted(_digest(one) for one in (*rules, *claims))),
        suites={run.name: _suite_hashes(run, policy.folder) for run in runs},
        required=policy.require_lock,
    )


def read_lock(policy: Policy) -> Lock | None:
    path = lock_path(policy)
    if not path.exists():
        return None
    name, remedy = f"{policy.file}.lock", "Restore it, or run leakbound lock --force."
    try:
        lock = msgspec.json.decode(read_settings(path), type=Lock)
    except (msgspec.DecodeError, RecursionError):
        raise InputError(Fault("it is not a leakbound lock", remedy, name)) from None
    require_known_version(lock.format_version, name)
    return lock


def lock_status(policy: Policy, runs: Sequence[SuiteRun]) -> dict[str, Any] | None:
    """When the policy was locked, and what has changed since. None if it has no lock."""
    if (lock := read_lock(policy)) is None:
        return None
    changed = changes_between(lock, lock_of(policy, runs))
    status = {"locked_at": lock.locked_at, "relocked": lock.relocked, "changed": changed}
    return status | {"required": True} if lock.required or policy.require_lock else status


def lock_doubts(policy: Policy, status: Mapping[str, Any] | None) -> list[Doubt]:
    """Doubt a check whose lock is required, if that lock is missing or no longer holds."""
    if status is None and policy.require_lock:
        remedy = "Run leakbound lock, and commit the lock with the policy."
        return [Doubt(BROKEN_LOCK, "A lock is required, and the policy has none.", remedy)]
    if status and status["changed"] and status.get("required"):
        remedy = "Undo the change; or say why it was made, and run leakbound lock --force."
        return [Doubt(BROKEN_LOCK, f"The lock is broken. {lock_sentence(status)}", remedy)]
    return []


def lock_sentence(status: Mapping[str, Any]) -> str:
    since = f"since the lock of {status['locked_at']}"
    if status["relocked"] > 0:
        since += f", which replaced {counted(status['relocked'], 'earlier one')}"
    if status["changed"]:
        return f"Changed {since}: {listing(status['changed'], most=10)}."
    return f"The gold, label mapping and rules are unchanged {since}."


def fixed_in_advance(policy: Policy, runs: Sequence[SuiteRun], gold_sha256: str) -> Check:
    """Give the audit's finding on whether the policy, and this gold, were locked beforehand."""
    if (status := lock_status(policy, runs)) is None:
        step = "Run leakbound lock POLICY before scoring, and commit the lock."
        return Check("unknown", "The policy has no lock.", step)
    if status["changed"]:
        step = "Undo the change; or say why it was made, and run leakbound lock --force."
        return Check("not_met", lock_sentence(status), step, status)
    if all(run.gold.provenance["sha256"] != gold_sha256 for run in runs):
        step = "Audit the file that the policy names."
        return Check("not_met", "This gold is not one that the policy locked.", step, status)
    return Check("met", lock_sentence(status), None, status)


def _suite_hashes(run: SuiteRun, folder: Path) -> dict[str, str]:
    counting = {name: value for name, value in run.options.given().items() if OPTIONS[name].locked}
    # Files count by their content, not their names.
    counting |= {"labels": None, "meta": run.gold.provenance.get("meta_sha256")}
    if population := run.gold.provenance.get("population_sha256"):
        counting["population"] = population
    hashes = {
        "gold": run.gold.provenance["sha256"],
        "labels": _digest(_label_mapping(run.options.labels, folder)),
        "counting": _digest(counting),
    }
    # Only when it is set, so that a lock from before `accept` existed still holds.
    return hashes | {"accept": _digest(run.suite.accept)} if run.suite.accept else hashes


def _label_mapping(choice: str | Mapping[str, Any], folder: Path) -> object:
    if isinstance(choice, Mapping):
        file = label_file_of(choice, "labels")
    elif choice in ("auto", "as-is"):
        return choice
    else:
        file = read_label_file(os.fspath(folder / choice))
    return file.locked


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()
