"""The result of a review: what leaks, overall and by label, and how well the reviewers saw it."""

from typing import Any

import msgspec

from leakbound.analysis.shared.figures import Estimate
from leakbound.analysis.shared.signature import Settings
from leakbound.analysis.shared.targets import Target
from leakbound.core.doubts import Doubt
from leakbound.stats.verdicts import Verdict


class ReviewFigures(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Every interval holds whenever the review stops."""

    masked_recall: Estimate  # as reviewed; `low` is adjusted for the leaks that reviewers miss
    unadjusted_masked_recall: Estimate  # as if the reviewers missed nothing
    leaks: int
    leaks_per_1000_documents: Estimate  # `high` is adjusted, and None if no plant was caught
    catch_rate: Estimate  # `hits` and `total` are the caught and the planted
    over_masking: Estimate | None = None  # overall only; not adjusted


class Reviewer(msgspec.Struct, frozen=True, kw_only=True):
    """One person's counted passages. The four counts of masks are from first answers."""

    name: str
    passages: int
    seconds: float
    leaks: int
    removed_leaks: int  # marked, and taken off by a later edit
    planted: int
    caught: int
    shown: int
    kept: int
    catch_rate: Estimate  # caught / planted, over kept / shown


class ReviewResult(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag="review"):
    """The result of `review`. It holds only aggregates: no text, document id or file name."""

    format_version: int = 1
    signature: str
    settings: Settings
    inputs: dict[str, Any]
    documents: int  # in the corpus
    synthetic: bool
    verdict: Verdict | None  # None without a floor
    targets: list[Target]
    doubts: list[Doubt]
    passages: int  # counted: the unbroken run from the start of the drawn order
    corpus_passages: int
    held_back: int  # answered, but behind a passage that is still open
    passages_needed: int | None  # the total that would settle "insufficient"; None if unknown
    characters: int  # in the counted passages
    seconds: float  # spent on all answers, without pauses
    overall: ReviewFigures
    source_masked_recall: Estimate  # for more documents from the corpus's source, adjusted
    labels: dict[str, ReviewFigures]  # the most leaks first
    reviewers: list[Reviewer]
    removed_leaks: int
    open_questions: int
    may_claim: list[str]
    may_not_claim: list[str]
    notices: list[str]
