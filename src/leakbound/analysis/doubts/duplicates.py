"""Test whether a floor still passes when identical texts count as one sampling unit."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from leakbound.analysis.planning.sample import RECORD_FIELDS, recorded_draws
from leakbound.analysis.shared.figures import Estimate
from leakbound.analysis.shared.measurement import measure
from leakbound.analysis.shared.units import Units
from leakbound.core.arrays import Flags, Ints
from leakbound.core.corpus import Corpus
from leakbound.core.doubts import Doubt
from leakbound.inputs.options import Options
from leakbound.scoring.outcomes import Scorer


class Copies(NamedTuple):
    """The documents that repeat an earlier text, and the sampling units that result.

    A floor must survive both ways of merging. With each copy at full weight, a large group widens
    the interval. With the copies sharing one weight, easy ones cannot raise the figure.
    """

    repeats: int
    documents: int
    merged: tuple[Units, Units]

    def doubt(self) -> Doubt:
        sentence = (
            f"{self.repeats:,} of {self.documents:,} documents repeat the text of another, and a "
            "floor no longer passes when identical texts count as one unit."
        )
        remedy = "Remove the copies and add new documents, or draw the gold with leakbound sample."
        return Doubt("duplicate-texts", sentence, remedy)


def copies_in(gold: Corpus, units: Units) -> Copies | None:
    """Find identical texts, ignoring case and white space. None if there are none.

    A random draw is exempt: its repeats are as common in the population, so each is evidence.
    """
    if gold.passages is not None or (drawn := _drawn(gold)).all():
        return None
    texts = (text for texts in gold.texts_by_block() for text in texts)
    hashes = np.fromiter(map(_text_hash, texts), np.int64)
    _, firsts, of = np.unique(
        _with_their_records(hashes, gold), return_index=True, return_inverse=True
    )
    own = np.arange(len(gold))
    original = np.where(drawn & drawn[firsts[of]], own, firsts[of])
    repeats = int((original != own).sum())
    if not repeats:
        return None
    # A copy moves to its original's cluster. Joining the two clusters instead would let one
    # stock phrase, such as "Thanks", chain every conversation into a single unit.
    moved = original if units.of is None else units.of[original]
    distinct, unit = np.unique(moved, return_inverse=True)
    clustered = units._replace(of=unit, number=len(distinct))
    shares = (1.0 if units.weights is None else units.weights) / np.bincount(original)[original]
    return Copies(repeats, len(gold), (clustered, clustered._replace(weights=shares)))


def _text_hash(text: str) -> int:
    # Bytes drop their spaces several times faster than a string does.
    return hash(text.strip().lower().encode(errors="surrogatepass").translate(None, b" \t\r\n"))


def _with_their_records(hashes: Ints, gold: Corpus) -> Ints:
    """Chats share system prompts and "Thanks": a field without PII is a copy only in a copy."""
    if (record := gold.meta.records(gold.ids)) is None:
        return hashes
    whole = np.zeros(int(record.max()) + 1, np.int64)
    np.add.at(whole, record, hashes)
    has_spans = np.zeros(len(gold), bool)
    for block in gold.blocks:
        has_spans[block.spans.document] = True
    return np.where(has_spans, hashes, hashes + whole[record])


def _drawn(gold: Corpus) -> Flags:
    """Flag the documents that `sample` drew. None counts if a draw has grown or was edited."""
    draws = recorded_draws(gold)
    if not draws or not all(one.intact or one.present < one.drawn for one in draws):
        return np.zeros(len(gold), bool)
    codes, marks = gold.meta.column(RECORD_FIELDS[1])
    return np.array([bool(mark) for mark in marks])[codes]


def survives(floor: float, figure: Estimate, apart: Estimate, merged: Estimate) -> bool:
    return merged_low(figure, apart, merged) >= floor


def merged_low(figure: Estimate, apart: Estimate, merged: Estimate) -> float:
    """Return the lower bound of `figure`, less what merging costs the guarded bound.

    `apart` and `merged` are guarded. The other intervals would hide the copies: they ignore the
    units, or have no width on a single one.
    """
    return (figure.low or 0) - (apart.low or 0) + (merged.low or 0)


def floors_survive(
    scorer: Scorer, units: Units, copies: Copies, options: Options, floors: Mapping[str, float]
) -> bool:
    """Whether every one of these floors on an overall figure would still pass."""
    guarded = replace(options, interval="guarded")
    (own,) = measure(scorer, [()], units, options)
    apart = own if options.interval == "guarded" else measure(scorer, [()], units, guarded)[0]
    return all(
        survives(floor, *(one.estimate(metric, 0) for one in (own, apart, merged)))
        for way in copies.merged
        for merged in measure(scorer, [()], way, guarded)
        for metric, floor in floors.items()
    )
