"""Audit checks: the documents' population, how they were sampled, and their dates."""

import calendar
import datetime
import re
from collections import Counter

import msgspec
import numpy as np

from leakbound.analysis.audit.card import EXAMPLE, RANDOM, Card
from leakbound.analysis.audit.result import Check, not_supplied
from leakbound.analysis.planning.sample import RecordedDraw, recorded_draws
from leakbound.analysis.shared.units import is_synthetic
from leakbound.core.corpus import Corpus
from leakbound.core.errors import InputError, unknown_name
from leakbound.core.wording import counted, listing, quoted

_DRAW_AGAIN = "Draw the documents with leakbound sample, and annotate every one."
# Only dates that start with the year are read, since 03/04/2025 is ambiguous.
_DATE = re.compile(r"(\d{4})(?:[-/.年](\d\d?)月?(?:[-/.]?(\d\d?)日?)?|(\d\d)(\d\d))?(?:[T ]\d.*)?")


def population(gold: Corpus, card: Card | None) -> Check:
    meta_note = " The gold's meta marks it as synthetic." if is_synthetic(gold) else ""
    if card is None:
        step = f"Pass --card FILE, in TOML, with {EXAMPLE}."
        return Check("unknown", f"No data card was given.{meta_note}", step)
    figures = msgspec.to_builtins(card)
    if meta_note or card.synthetic:
        finding = "The card says that it is synthetic." if card.synthetic else meta_note.strip()
        step = "Use it to find faults; measure on real documents from the population."
        return Check("not_met", finding, step, figures, declared=bool(card.synthetic))
    if card.used_in_development:
        finding = "The card says that it was used in development, which flatters the figures."
        step = "Draw a fresh sample to report on."
        return Check("not_met", finding, step, figures, declared=True)
    if missing := [key for key in Card.__struct_fields__ if key not in figures]:
        return Check("unknown", f"The card lacks {listing(missing)}.", "Complete it.", figures)
    finding = f"Real documents, unused in development, from {quoted(card.population)}."
    return Check("met", finding, None, figures, declared=True)


def sampling(gold: Corpus, card: Card | None) -> Check:
    if draws := recorded_draws(gold):
        return _verify_draws(draws, len(gold))
    if card is None or card.sampling is None:
        step = "Draw the documents with leakbound sample, or state sampling in the data card."
        return Check("unknown", "Nothing says how the documents were chosen.", step)
    figures = {"method": card.sampling, "verified": False}
    finding = f"The card says {quoted(card.sampling)}"
    if card.sampling in RANDOM:
        finding += "; there is no record of a draw."
        return Check("met", finding, None, figures, declared=True)
    finding += ", so the intervals speak for no wider population."
    return Check("not_met", finding, _DRAW_AGAIN, figures, declared=True)


def _verify_draws(draws: list[RecordedDraw], documents: int) -> Check:
    """Check that the gold holds exactly the documents that `leakbound sample` drew."""
    drawn, present = sum(one.drawn for one in draws), sum(one.present for one in draws)
    method = " and ".join(sorted({one.method for one in draws}))
    verified = present == documents and all(one.intact for one in draws)
    figures = {
        "method": method,
        "verified": verified,
        "drawn": drawn,
        "present": present,
        "not_drawn": documents - present,
    }
    if verified:
        finding = f"Verified: the gold is exactly a {method} draw of {counted(drawn, 'document')}."
        return Check("met", finding, None, figures)
    finding = "Texts or weights have changed since leakbound sample drew them."
    if not drawn == present == documents:
        finding = (
            f"leakbound sample drew {counted(drawn, 'document')}; the gold has {present:,} marked "
            f"as drawn, and {counted(documents - present, 'other')}."
        )
    return Check("not_met", finding, "Annotate exactly the documents that were drawn.", figures)


def temporal(gold: Corpus, built: datetime.date | None, date_field: str | None) -> Check:
    field = date_field or "date"
    if date_field and field not in gold.meta.fields:
        raise InputError(unknown_name("--date-field", field, gold.meta.fields, gold.name))
    if built is None:
        return not_supplied("build date", "Pass the day the detector was built as --built.")
    codes, values = gold.meta.column(field)
    sides: Counter[str] = Counter()
    for value, documents in zip(values, np.bincount(codes).tolist(), strict=True):
        sides[_relative_to_build(value, built)] += documents
    counts = {side: sides[side] for side in ("after", "not_after", "undated")}
    figures = {"built": built.isoformat(), **counts}
    finding = f"{sides['after']:,} of {counted(len(gold), 'document')} are dated after {built}"
    if sides["not_after"]:
        step = "Test on later documents too: names, formats and topics drift."
        return Check("not_met", f"{finding}, and {sides['not_after']:,} are not.", step, figures)
    if sides["undated"]:
        step = f"Give each a {quoted(field)} in its meta, as 2025-06-30, or name --date-field."
        finding += f"; {sides['undated']:,} have no clear date."
        return Check("unknown", finding, step, figures)
    return Check("met", f"{finding}.", None, figures)


def _relative_to_build(value: str | None, built: datetime.date) -> str:
    """Return "after", "not_after" or "undated". A year or month that spans `built` is undated."""
    match = _DATE.fullmatch((value or "").strip())
    if not match:
        return "undated"
    digits = match[1], match[2] or match[4], match[3] or match[5]
    year, month, day = (int(one or 0) for one in digits)
    try:
        first = datetime.date(year, month or 1, day or 1)
    except ValueError:
        return "undated"
    last = datetime.date(year, month or 12, day or calendar.monthrange(year, month or 12)[1])
    return "after" if first > built else "not_after" if last <= built else "undated"
