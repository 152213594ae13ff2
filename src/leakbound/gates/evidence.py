"""The stored result of `check`: hashes, counts and verdicts, but no text, document id or path."""

from typing import Any, Literal

import msgspec

from leakbound.analysis.shared.figures import Estimate, Metrics
from leakbound.analysis.shared.slicing import Where
from leakbound.core.doubts import Doubt
from leakbound.core.release import Release
from leakbound.stats.verdicts import Verdict


class Requirement(msgspec.Struct, frozen=True, kw_only=True):
    """What a rule asks of each of its cells. `no_leaks` has no limit: it allows none."""

    metric: str
    kind: Literal["at_least", "at_most", "max_drop", "no_leaks"]
    limit: float | None
    judge: Literal["interval", "point"]


class Cell(msgspec.Struct, frozen=True, kw_only=True):
    """One rule on one slice of one suite."""

    rule: int  # counted from 1, in the policy's order
    suite: str
    where: Where  # with `label` for a label's row
    verdict: Verdict
    figure: Estimate
    baseline: Estimate | None = None
    difference: Estimate | None = None
    documents: int
    documents_needed: int | None = None  # in all, to settle an insufficient verdict
    judge: Literal["interval", "point"] = "interval"
    doubted: bool = False  # it would pass but for a doubt


class Leaks(msgspec.Struct, frozen=True, kw_only=True):
    """What still leaks in a cell that meets a floor on recall."""

    rule: int
    suite: str
    where: Where
    masked_recall: Estimate


class RuleOutcome(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    requirement: Requirement
    verdict: Verdict
    signatures: dict[str, str]  # by suite
    cells: list[Cell]
    doubted: bool = False


class Claim(msgspec.Struct, frozen=True, kw_only=True):
    """A cell of the matrix of domains and labels."""

    domain: str
    suite: str | None  # None for a claimed domain that no suite has
    label: str
    claimed: bool  # the policy lists it, so it decides the verdict
    spans: int  # gold spans; 0 is "not measured"
    verdict: Verdict
    grounds: list[Cell]
    doubted: bool = False


class SuiteRecord(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    signature: str
    documents: int
    confidence: float
    synthetic: bool
    threshold: float | dict[str, float] | None
    inputs: dict[str, Any]  # of gold, predictions and baseline: hashes, and any identity
    overall: Metrics
    masked_recall_by_label: dict[str, Estimate] = {}


class Check(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag="check"):
    format_version: int = 1
    signature: str
    verdict: Verdict
    inputs: dict[str, Any]
    suites: list[SuiteRecord]
    rules: list[RuleOutcome]
    matrix: list[Claim]
    notices: list[str]
    doubts: list[Doubt] = []  # while one is not accepted, nothing in its suite passes
    still_leaking: list[Leaks] = []
    release: Release | None = None  # from `--name`
