"""What the spans that leak have in common: length, script, letter case, position or value."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.special import xlogy

from leakbound.analysis.errors.excerpts import value_of
from leakbound.analysis.shared.figures import Estimate
from leakbound.analysis.shared.units import Units
from leakbound.analysis.threshold.curves import estimates_of
from leakbound.core.arrays import Flags, Floats, Ints, add_up
from leakbound.core.corpus import Corpus
from leakbound.inputs.options import Options
from leakbound.scoring.outcomes import Outcomes
from leakbound.scoring.ranges import overlap_counts
from leakbound.scoring.traits import Page, band_names, bands, script, span_length
from leakbound.stats.intervals import Bounds, bootstrap_bounds, bounds
from leakbound.stats.sums import Sums

_POSITIONS = (0, 250, 500, 1_000, 1_500, 2_000, 3_000, 5_000, 10_000, 30_000)
_CASES = ("upper", "lower", "title", "mixed", "uncased")
_TIMES_WORSE = 1.5
# A cliff: past it at least so many spans, so large a share missed, and so much more than before.
_CLIFF_SPANS, _CLIFF_SHARE, _CLIFF_RISE, _CLIFF_EVIDENCE = 10, 0.8, 0.3, 10.0


class Group(msgspec.Struct, frozen=True):
    """The gold spans that share one value of a trait, and the share of them that leaks."""

    value: str
    leaks: Estimate
    stands_out: bool  # its whole interval lies well above the other spans' share


class Cliff(msgspec.Struct, frozen=True):
    """From this offset on, nearly nothing is found."""

    position: int
    spans: int
    missed: int
    missed_share_before: float


class Repeats(msgspec.Struct, frozen=True):
    """Values that are masked in one place and leak in another."""

    values: int
    leaks: int
    leaks_in_same_document: int  # as a masked occurrence


class Causes(msgspec.Struct, frozen=True, kw_only=True):
    traits: dict[str, list[Group]]
    cliff: Cliff | None
    repeats: Repeats


class _Columns(NamedTuple):
    """A line for each gold span."""

    document: Ints
    start: Ints
    value: Ints  # a hash of the value, which may be shortened, and of its length
    masked: Flags
    chosen: Flags
    leaks: Flags
    missed: Flags
    span_length: Ints
    script: Ints
    letter_case: Ints
    position: Ints


class CauseFinder:
    """Takes each block as it is counted."""

    def __init__(self, gold: Corpus, units: Units, options: Options) -> None:
        self._units, self._options = units, options
        self._length, self._script = span_length(gold), script(gold)
        self._parts: list[_Columns] = []

    def add(self, page: Page, outcomes: Outcomes, chosen: Flags, leaks: Flags) -> None:
        """Of the `chosen` gold spans, `leaks` are to be explained."""
        spans, placed = outcomes.gold.spans, outcomes.gold.placed
        places = (spans.document - page.block.first, spans.start, spans.end)
        rows = zip(*(column.tolist() for column in places), strict=True)
        values = [value_of(page.texts[number], start, end) for number, start, end in rows]
        columns = _Columns(
            document=spans.document,
            start=spans.start,
            value=np.fromiter(map(hash, values), np.int64, len(values)) ^ placed.sizes,
            masked=outcomes.masking.masked,
            chosen=chosen,
            leaks=leaks,
            missed=leaks & (overlap_counts(placed, outcomes.predicted.placed) == 0),
            span_length=self._length.of(page, placed).astype(np.int8),
            script=self._script.of(page, placed).astype(np.int8),
            letter_case=np.fromiter(map(_case_of, values), np.int8, len(values)),
            position=bands(spans.start, _POSITIONS).astype(np.int8),
        )
        self._parts.append(columns)

    def result(self) -> tuple[Causes, Ints]:
        """And for each gold span, in how many places its value is masked."""
        every = _Columns(*map(np.concatenate, zip(*self._parts, strict=True)))
        repeats, elsewhere = _repeats(every)
        chosen = _Columns(*(column[every.chosen] for column in every))  # type: ignore[arg-type]
        names = {
            "span_length": self._length.values,
            "script": self._script.values,
            "letter_case": _CASES,
            "position": band_names(_POSITIONS),
        }
        traits = {name: self._groups(chosen, getattr(chosen, name), names[name]) for name in names}
        cliff = _cliff(chosen.start, chosen.missed)
        return Causes(traits=traits, cliff=cliff, repeats=repeats), elsewhere

    def _groups(self, spans: _Columns, trait: Ints, names: Sequence[str | None]) -> list[Group]:
        units, groups = self._units, []
        unit = spans.document if units.of is None else units.of[spans.document]
        for code in np.flatnonzero(np.bincount(trait)).tolist():
            own = trait == code
            k, m = (add_up(unit, one, units.number) for one in (own & spans.leaks, own))
            figure, rest = self._estimate(k, m), spans.leaks[~own]
            # One more leak, or a handful of other spans with none would make any group stand out.
            others = (rest.sum() + 1) / (len(rest) + 1)
            stands_out = (figure.low or 0) > _TIMES_WORSE * others + 0.01
            groups.append(Group(str(names[code]), figure, bool(stands_out)))
        return groups

    def _estimate(self, k: Floats, m: Floats) -> Estimate:
        options, sums = self._options, Sums.of(k, m)
        if options.interval != "bootstrap":
            return estimates_of(bounds(sums, options.interval, options.confidence), sums)[0]
        ends = bootstrap_bounds(k, m, options.confidence, options.seed)
        return estimates_of(Bounds(sums.share, *map(np.asarray, ends)), sums)[0]


def _case_of(value: str) -> int:
    if value.isupper():
        return 0
    if value.islower():
        return 1
    return 2 if value.istitle() else 3 if value.lower() != value.upper() else 4


def _repeats(spans: _Columns) -> tuple[Repeats, Ints]:
    distinct, value = np.unique(spans.value, return_inverse=True)
    elsewhere = np.bincount(value[spans.masked], minlength=len(distinct))[value]
    uneven = spans.leaks & ~spans.masked & (elsewhere > 0)
    place = spans.document.astype(np.int64) * len(distinct) + value
    nearby = np.isin(place[uneven], place[spans.masked])
    return Repeats(len(np.unique(value[uneven])), int(uneven.sum()), int(nearby.sum())), elsewhere


def _cliff(start: Ints, missed: Flags) -> Cliff | None:
    """The offset that best splits the spans into two rates of missing, if the second is dire."""
    offsets, place = np.unique(start, return_inverse=True)
    if len(offsets) < 2:
        return None
    k, m = (np.cumsum(add_up(place, one, len(offsets))) for one in (missed, np.ones(len(place))))
    early_k, early_m, late_k, late_m = k[:-1], m[:-1], k[-1] - k[:-1], m[-1] - m[:-1]
    gain = _likelihood(early_k, early_m) + _likelihood(late_k, late_m) - _likelihood(k[-1], m[-1])
    before, after = early_k / early_m, late_k / late_m
    steep = (late_m >= _CLIFF_SPANS) & (after >= np.maximum(_CLIFF_SHARE, before + _CLIFF_RISE))
    at = int(np.where(steep, gain, 0).argmax())
    if not steep[at] or gain[at] < _CLIFF_EVIDENCE:
        return None
    return Cliff(int(offsets[at + 1]), int(late_m[at]), int(late_k[at]), float(before[at]))


def _likelihood(k: Floats, m: Floats) -> Floats:
    likelihood: Floats = xlogy(k, k / m) + xlogy(m - k, 1 - k / m)
    return likelihood
