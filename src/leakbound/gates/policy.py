"""Read a policy file. Every key is checked, so that no rule can silently match nothing."""

import hashlib
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from leakbound.core.doubts import accepted_codes
from leakbound.core.errors import Fault, Faults, InputError, is_within
from leakbound.core.files import StrPath, read_bytes, read_settings
from leakbound.core.metrics import LOWER_IS_BETTER, METRICS
from leakbound.core.options import OPTIONS
from leakbound.core.wording import listing, quoted
from leakbound.detectors.adapting.named_files import files_named_by
from leakbound.gates.evidence import Requirement
from leakbound.gates.policy_table import PolicyTable, TomlFile

_KINDS = ("at_least", "at_most", "max_drop", "no_leaks")
_RULE_OPTIONS = tuple(name for name, option in OPTIONS.items() if option.in_rule)
PROBE_KEYS = ("probes", "sample", "position_sample", "max_filler")
RULE_KEYS = ("name", "metric", *_KINDS, "judge", "by", "suites", "labels", "where", *_RULE_OPTIONS)
SUITE_KEYS = ("name", "gold", "predictions", "detector", "baseline", "baseline_threshold", "accept")
TOP_KEYS = ("format_version", "suite", "rule", "claims", "accept", "require_lock")
SUITE_OPTIONS = tuple(sorted(name for name, option in OPTIONS.items() if option.in_policy))


@dataclass(frozen=True)
class Suite:
    name: str
    line: int | None
    gold: str
    source: str  # predictions, or a detector
    is_detector: bool
    baseline: str | None
    baseline_threshold: Any
    options: dict[str, Any]  # as keywords of `evaluate`
    accept: list[str]  # the codes of the doubts that the user accepts, sorted


@dataclass(frozen=True)
class Rule:
    number: int
    line: int | None
    name: str | None
    requirement: Requirement
    by: list[str]
    suites: list[str] | None
    labels: list[str] | None  # labels or classes
    where: dict[str, list[str]]
    options: dict[str, Any]
    probing: dict[str, Any]  # as keywords of `probe`; empty unless the rule is on probes


@dataclass(frozen=True)
class Claims:
    """Every listed label in every listed domain. None stands for all that the gold has."""

    domains: list[str] | None
    labels: list[str] | None
    line: int | None


@dataclass(frozen=True)
class Policy:
    file: str
    folder: Path  # its paths are relative to this
    sha256: str
    suites: list[Suite]
    rules: list[Rule]
    claims: list[Claims]
    require_lock: bool

    def with_flags(self, accept: list[str], require_lock: bool) -> "Policy":
        """Add what the command line asks for. A lock sees it as a change to the policy."""
        suites = [replace(one, accept=sorted({*one.accept, *accept})) for one in self.suites]
        return replace(self, suites=suites, require_lock=self.require_lock or require_lock)

    def paths(self) -> list[Path]:
        """Return everything that the policy names and that may be a file."""
        named = [(s.gold, s.source, s.baseline, *s.options.values()) for s in self.suites]
        named += [tuple(one) for some in named for one in some if isinstance(one, list)]
        names = [one for some in named for one in some if isinstance(one, str) and one]
        return [*map(self.folder.joinpath, names), *map(Path, files_named_by(names, self.folder))]


def read_policy(path: StrPath) -> Policy:
    file, text = os.fspath(path), read_settings(path)
    try:
        content = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        remedy = "leakbound init writes a policy to start from."
        raise InputError(
            Fault(f"invalid TOML: {error}", remedy, file, line and int(line[1]))
        ) from None
    top = PolicyTable(content, TomlFile(file, text.split("\n"), Faults()), 0)
    top.allow((*TOP_KEYS, *SUITE_OPTIONS))
    if content.get("format_version", 1) != 1:
        top.fault("it is from a newer leakbound", "Upgrade leakbound.", "format_version")
    if not isinstance(require_lock := content.get("require_lock", False), bool):
        top.fault('"require_lock" is not true or false', "Write it unquoted.", "require_lock")
    accept = _accepted(top)
    suites = [_suite(table, top) for table in top.tables("suite", needed=True)]
    names = [suite.name for suite in suites]
    for suite in (one for at, one in enumerate(suites) if one.name and one.name in names[:at]):
        top.faults.add(
            Fault(f"two suites are named {quoted(suite.name)}", "Rename one.", file, suite.line)
        )
    rules = [_rule(one, n, names) for n, one in enumerate(top.tables("rule", needed=True), 1)]
    claims = [_claims(table) for table in top.tables("claims", needed=False)]
    top.faults.raise_any()
    sha256 = hashlib.sha256(read_bytes(path)).hexdigest()
    policy = Policy(file, Path(path).absolute().parent, sha256, suites, rules, claims, False)
    return policy.with_flags(accept, require_lock)


def _accepted(table: PolicyTable) -> list[str]:
    try:
        return accepted_codes(table.names("accept") if table.get("accept") != [] else None)
    except InputError as error:
        table.fault(error.faults[0].cause, error.faults[0].remedy, "accept")
        return []


def _suite(table: PolicyTable, top: PolicyTable) -> Suite:
    table.allow((*SUITE_KEYS, *SUITE_OPTIONS))
    if ("predictions" in table) == ("detector" in table):
        table.fault('a suite needs one of "predictions" and "detector"', "Give exactly one.")
    options = {
        key: one.expanded(key) for one in (top, table) for key in SUITE_OPTIONS if key in one
    }
    return Suite(
        name=table.text("name", needed=True) or "",
        line=table.line(),
        gold=table.text("gold", needed=True) or "",
        source=table.text("predictions") or table.text("detector") or "",
        is_detector="detector" in table,
        baseline=table.text("baseline"),
        baseline_threshold=table.expanded("baseline_threshold"),
        options=options,
        accept=_accepted(table),
    )


def _rule(table: PolicyTable, number: int, suites: list[str]) -> Rule:
    table.allow((*RULE_KEYS, *PROBE_KEYS))
    probing = {key: table.get(key) for key in PROBE_KEYS if key in table}
    if probing and not ("probes" in table and "max_drop" in table):
        key = next(iter(probing))
        table.fault(f"{quoted(key)} belongs in a rule with probes and max_drop", "Give both.", key)
    limited = table.names("suites")
    for name in (name for name in limited or () if name not in suites):
        table.unknown("suite", name, suites, "suites")
    if "no_leaks" in table and "labels" in table:
        table.fault('"no_leaks" names its own labels', 'Remove "labels".', "labels")
    return Rule(
        number=number,
        line=table.line(),
        name=table.text("name"),
        requirement=_requirement(table),
        by=list(dict.fromkeys(table.names("by") or ())) if table.get("by") != [] else [],
        suites=limited,
        labels=table.names("no_leaks") or table.names("labels"),
        where=_where(table),
        options={key: table.get(key) for key in _RULE_OPTIONS if key in table},
        probing=probing,
    )


def _requirement(table: PolicyTable) -> Requirement:
    kinds = [kind for kind in _KINDS if kind in table]
    if len(kinds) != 1 and not table.has_unknown_keys:
        table.fault(f"a rule needs exactly one of {listing(_KINDS)}", "Write a rule for each.")
    kind: Any = kinds[0] if kinds else "no_leaks"
    judge: Any = table.text("judge") or "interval"
    if judge not in ("interval", "point"):
        table.unknown("judge", judge, ("interval", "point"), "judge")
    if kind == "no_leaks":
        if kinds and table.get("metric") not in (None, "masked_recall"):
            table.fault('"no_leaks" takes no metric', "Write two rules.", "metric")
        return Requirement(metric="masked_recall", kind=kind, limit=None, judge=judge)
    metric, limit = table.text("metric", needed=not table.has_unknown_keys) or "", table.get(kind)
    wrong_way = "at_least" if metric in LOWER_IS_BETTER else "at_most"
    if metric and metric not in METRICS:
        table.unknown("metric", metric, METRICS, "metric")
    elif metric and kind == wrong_way:
        better, right = ("less", "at_most") if kind == "at_least" else ("more", "at_least")
        table.fault(f"{better} {metric} is better, so it takes no {kind}", f"Use {right}.", kind)
    if not is_within(limit, 0, 1):
        table.fault(f"{kind} is not a number from 0 to 1", "Write 90% as 0.9, unquoted.", kind)
        limit = 0
    return Requirement(metric=metric, kind=kind, limit=float(limit), judge=judge)


def _where(table: PolicyTable) -> dict[str, list[str]]:
    given, where = table.get("where") or {}, {}
    fields: Mapping[str, Any] = given if isinstance(given, Mapping) else {"": []}
    for field, value in fields.items():
        values = value if isinstance(value, list) else [value]
        if field == "label" or not values or any(isinstance(one, list | dict) for one in values):
            remedy = 'Write where = { domain = "legal" }; labels go in labels = ["PERSON"].'
            table.fault('"where" is not a table of fields and their values', remedy, "where")
        where[field] = [str(one).lower() if isinstance(one, bool) else str(one) for one in values]
    return where


def _claims(table: PolicyTable) -> Claims:
    table.allow(("domains", "labels"))
    return Claims(table.names("domains"), table.names("labels"), table.line())
