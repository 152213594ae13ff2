"""Find what leaked spans have in common: length, script, letter case, position or value."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.special import xlogy

from leakbound.analysis.errors.excerpts import span_text
from leakbound.analysis.shared.figures import Estimate, estimates_of
from leakbound.analysis.shared.units import Units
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
# A cliff needs this many spans after it, share missed, rise in that share and log-likelihood gain.
_CLIFF_SPANS, _CLIFF_SHARE, _CLIFF_RISE, _CLIFF_EVIDENCE = 10, 0.8, 0.3, 10.0


class Group(msgspec.Struct, frozen=True):
    """The gold spans that share one value of a trait, and the share of them that leaks."""

    value: str
    leaks: Estimate
    stands_out: bool  # its whole interval lies well above the other spans' share


class Cliff(msgspec.Struct, frozen=True):
    """An offset in the text from which the detector finds almost nothing."""

    position: int
    spans: int
    missed: int
    missed_share_before: float


class Repeats(msgspec.Struct, frozen=True):
    """Values that are masked in one place and leak in another."""

    values: int
    leaks: int
    leaks_in_same_document: int  # leaks in a document that also has a masked occurrence


class Causes(msgspec.Struct, frozen=True, kw_only=True):
    traits: dict[str, list[Group]]
    cliff: Cliff | None
    repeats: Repeats


class _Columns(NamedTuple):
    """Arrays with one element for each gold span."""

    document: Ints
    owner: Ints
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
    """Collects the traits of the gold spans block by block, then compares their leak rates."""

    def __init__(self, gold: Corpus, units: Units, options: Options) -> None:
        self._units, self._options = units, options
        self._length, self._script = span_length(gold), script(gold)
        self._blocks: list[_Columns] = []

    def add(self, page: Page, outcomes: Outcomes, chosen: Flags, leaks: Flags) -> None:
        """Record a block. `chosen` flags the selected gold spans, and `leaks` those to explain."""
        spans, placed = outcomes.gold.spans, outcomes.gold.placed
        places = (spans.document - page.block.first, spans.start, spans.end)
        rows = zip(*(column.tolist() for column in places), strict=True)
        values = [span_text(page.texts[number], start, end) for number, start, end in rows]
        columns = _Columns(
            document=spans.document,
            owner=outcomes.gold.owner,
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
        self._blocks.append(columns)

    def result(self) -> tuple[Causes, Ints]:
        """Return the causes and, for each gold span, in how many places its value is masked."""
        all_spans = _Columns(*map(np.concatenate, zip(*self._blocks, strict=True)))
        repeats, elsewhere = _repeats(all_spans)
        chosen = _Columns(*(column[all_spans.chosen] for column in all_spans))  # type: ignore[arg-type]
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
        unit = spans.owner if units.of is None else units.of[spans.owner]
        for code in np.flatnonzero(np.bincount(trait)).tolist():
            own = trait == code
            k, m = (add_up(unit, one, units.number) for one in (own & spans.leaks, own))
            figure, rest = self._estimate(k, m), spans.leaks[~own]
            # Add one leak, or a few other spans without any would make every group stand out.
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
    """Return the index in `_CASES` of the value's letter case."""
    if value.isupper():
        return 0
    if value.islower():
        return 1
    return 2 if value.istitle() else 3 if value.lower() != value.upper() else 4


def _repeats(spans: _Columns) -> tuple[Repeats, Ints]:
    distinct, value = np.unique(spans.value, return_inverse=True)
    elsewhere = np.bincount(value[spans.masked], minlength=len(distinct))[value]
    inconsistent = spans.leaks & ~spans.masked & (elsewhere > 0)
    place = spans.document.astype(np.int64) * len(distinct) + value
    same_document = np.isin(place[inconsistent], place[spans.masked])
    counts = len(np.unique(value[inconsistent])), int(inconsistent.sum()), int(same_document.sum())
    return Repeats(*counts), elsewhere


def _cliff(start: Ints, missed: Flags) -> Cliff | None:
    """Find the change point in the miss rate by offset, if most spans after it are missed."""
    offsets, place = np.unique(start, return_inverse=True)
    if len(offsets) < 2:
        return None
    k, m = (np.cumsum(add_up(place, one, len(offsets))) for one in (missed, np.ones(len(place))))
    early_k, early_m, late_k, late_m = k[:-1], m[:-1], k[-1] - k[:-1], m[-1] - m[:-1]
    split = _log_likelihood(early_k, early_m) + _log_likelihood(late_k, late_m)
    gain = split - _log_likelihood(k[-1], m[-1])
    before, after = early_k / early_m, late_k / late_m
    steep = (late_m >= _CLIFF_SPANS) & (after >= np.maximum(_CLIFF_SHARE, before + _CLIFF_RISE))
    at = int(np.where(steep, gain, 0).argmax())
    if not steep[at] or gain[at] < _CLIFF_EVIDENCE:
        return None
    return Cliff(int(offsets[at + 1]), int(late_m[at]), int(late_k[at]), float(before[at]))


def _log_likelihood(k: Floats, m: Floats) -> Floats:
    likelihood: Floats = xlogy(k, k / m) + xlogy(m - k, 1 - k / m)
    return likelihood
