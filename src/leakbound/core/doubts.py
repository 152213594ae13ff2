"""Doubts: reasons to distrust the evidence, which turn a pass into `insufficient`.

A doubt never changes a figure or a failure. The user mends its cause, or accepts it by its code.
To add one, list its code in `CODES` and put a `Doubt` on the `Corpus` or the `Predictions` while
loading them. Doubts that need the figures are found in `analysis/doubts/`.
"""

from collections.abc import Collection, Iterable
from typing import TypeVar

import msgspec

from leakbound.core.errors import Fault, InputError, unknown_name

BROKEN_LOCK = "broken-lock"  # the only doubt that cannot be accepted
# Users write these in their policies, so a released code never changes.
CODES = (
    "self-scored",
    "unread-prelabels",
    "duplicate-texts",
    "masks-most-text",
    "suggested-by-detector",
    "leaks-removed",
    "masked-in-pieces",
    "unread-review",
    "trained-on-test",
    "exposed-left-out",
    "redactor-failed",
    BROKEN_LOCK,
)
ACCEPTABLE = tuple(code for code in CODES if code != BROKEN_LOCK)

_Verdict = TypeVar("_Verdict", bound=str | None)


class Doubt(msgspec.Struct, frozen=True):
    """One reason to distrust a pass. It quotes no text, document id or path."""

    code: str
    sentence: str  # what is in question
    remedy: str  # how to mend the cause; reports add how to accept it
    accepted: bool = False
    suite: str | None = None  # in a check, the suite that it concerns


def accepted_codes(given: str | Iterable[str] | None) -> list[str]:
    """Return the codes in a list or in `"a,b"`, sorted. Refuse any that cannot be accepted."""
    entries = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    names = (name.strip() for one in entries if one is not None for name in str(one).split(","))
    codes = sorted(set(filter(None, names)))
    for code in codes:
        if code == BROKEN_LOCK:
            remedy = "Undo the change, or run leakbound lock --force."
            raise InputError(Fault("a broken lock cannot be accepted", remedy))
        if code not in ACCEPTABLE:
            raise InputError(unknown_name("doubt", code, ACCEPTABLE))
    return codes


def with_accepted(doubts: Iterable[Doubt], codes: Collection[str]) -> list[Doubt]:
    """Mark the doubts that the user accepted, and drop repeats."""
    replace = msgspec.structs.replace
    return [replace(one, accepted=one.code in codes) for one in dict.fromkeys(doubts)]


def standing(doubts: Iterable[Doubt]) -> list[Doubt]:
    return [doubt for doubt in doubts if not doubt.accepted]


def despite(verdict: _Verdict, doubts: Iterable[Doubt]) -> _Verdict:
    """Return the verdict that remains: a pass is insufficient while any doubt stands."""
    return "insufficient" if verdict == "pass" and standing(doubts) else verdict  # type: ignore[return-value]
