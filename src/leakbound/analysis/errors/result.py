"""The result types of `errors`. Unlike other results, they name documents and may quote them."""

import msgspec

from leakbound.analysis.errors.causes import Causes
from leakbound.analysis.shared.confusion import Confusion
from leakbound.analysis.shared.selection import Selection


class Mistake(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """A gold span that was not found exactly, or a prediction without a match."""

    document: str
    kind: str
    side: str  # gold or prediction
    label: str
    label_class: str | None
    start: int
    end: int
    score: float | None
    matched: bool
    leaks: bool
    exposed: str | None  # which characters stay readable: all, start, end, both_ends or middle
    # The overlapping span of the other side, if there is one
    other_label: str | None
    other_start: int | None
    other_end: int | None
    other_score: float | None
    masked_elsewhere: int  # for a leak: in how many places the same value is masked
    text: str | None = None
    context: str | None = None


class KindCounts(msgspec.Struct, frozen=True):
    gold: int
    leaks: int  # summed over kinds, the misses of masked_recall
    unmatched: int  # summed over kinds, the misses of recall
    predictions: int  # summed over kinds, the misses of precision


class Value(msgspec.Struct, frozen=True):
    text: str
    label: str
    count: int
    masked_elsewhere: int


class Values(msgspec.Struct, frozen=True):
    """The most frequent values among the leaks, the false alarms and the inconsistent spans."""

    leaked: list[Value]
    over_masked: list[Value]
    inconsistent: list[Value]  # they leak, and are masked elsewhere


class Errors(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag="errors"):
    format_version: int = 1
    signature: str
    selection: Selection
    newly_lost: bool  # true if only spans that a baseline caught are listed
    gold_spans: int  # in the chosen labels and slice
    predictions: int
    counts: dict[str, KindCounts]  # by kind, of the listed errors
    confusion: Confusion
    causes: Causes
    values: Values | None  # only with `show_text`
    errors: list[Mistake]  # direct identifiers first, then by kind and position
    notices: list[str]
