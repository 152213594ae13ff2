"""The result types of `audit`: its checks, duplicate counts and suspect gold spans."""

from typing import Any, Literal, TypeAlias

import msgspec

from leakbound.analysis.shared.figures import Estimate
from leakbound.core.doubts import Doubt

Status: TypeAlias = Literal["met", "not_met", "unknown"]


class Check(msgspec.Struct, frozen=True):
    status: Status
    finding: str
    next_step: str | None = None
    figures: dict[str, Any] = {}
    declared: bool = False  # true if the status rests only on what the data card declares


class PaddedScore(msgspec.Struct, frozen=True):
    """One metric, under three ways of counting groups of duplicate documents."""

    by_document: Estimate  # as if every document were new evidence
    by_group: Estimate  # the same figure, with the group as the sampling unit
    once_a_group: Estimate  # every group weighs as much as one document


class Padding(msgspec.Struct, frozen=True, kw_only=True):
    near_duplicates: int  # documents other than the first of each set of near-duplicates
    identical: int  # the near-duplicates that differ at most in case, width and spacing
    templates: int  # distinct documents, once their values are blanked
    template_field: str | None = None  # the meta field that names the templates, if there is one
    groups: int  # distinct documents, once near-duplicates and shared templates are merged
    largest_group: int
    spans: int
    values: int  # distinct values
    repeated_values: int  # the spans beyond the first of each value
    labels: dict[str, dict[str, int]]  # by label: its spans, values and commonest value's uses
    scores: dict[str, PaddedScore]  # by metric; empty without predictions
    next_step: str | None


class Position(msgspec.Struct, frozen=True):
    kind: str  # a key of `SuspectGold.counts`
    document: str
    start: int
    end: int
    label: str


class SuspectGold(msgspec.Struct, frozen=True, omit_defaults=True):
    counts: dict[str, int]
    positions: list[Position] = []  # they name documents, so a saved result has none


class Audit(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag="audit"):
    format_version: int = 1
    signature: str
    inputs: dict[str, Any]
    documents: int
    synthetic: bool
    checks: dict[str, Check]  # all ten, in order
    padding: Padding
    suspect_gold: SuspectGold
    notices: list[str]
    doubts: list[Doubt] = []  # that the predictions' model was trained on this gold


def not_supplied(what: str, next_step: str) -> Check:
    return Check("unknown", f"No {what} was given.", next_step)
