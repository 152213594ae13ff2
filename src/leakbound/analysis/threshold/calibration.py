"""Measure score calibration: compare precision with the mean score in ten bins."""

import numpy as np

from leakbound.analysis.shared.figures import estimates_of
from leakbound.analysis.threshold.curves import Curves
from leakbound.analysis.threshold.result import Calibration, CalibrationVerdict, ScoreBand
from leakbound.core.arrays import Floats, add_up, compact
from leakbound.stats.intervals import bounds
from leakbound.stats.sums import Sums

_BANDS = 10
_EDGES = np.arange(_BANDS + 1) / _BANDS
_TOLERANCE = 0.05


def calibration_of(curves: Curves) -> Calibration | None:
    """Return the calibration, or None if there are no scores or they lie outside 0 to 1."""
    found = curves.survival.predictions.of(None)
    found = found[found.score < np.inf]
    if not len(found.score) or found.score.min() < 0 or found.score.max() > 1:
        return None
    band = np.searchsorted(_EDGES[1:-1], found.score, "right")
    keys = curves.unit_of(found.document).astype(np.int64) * _BANDS + band
    entries, entry = compact(keys, curves.units.number * _BANDS)
    used = np.flatnonzero(np.bincount(band))
    weights, options = curves.weights[found.document], curves.options

    def sums_with(power: int) -> Sums:
        own = weights**power
        hits, totals = (add_up(entry, one, len(entries)) for one in (found.hits * own, own))
        return Sums.by_cell(hits, totals, entries % _BANDS, _BANDS)[used]

    sums, sizes = curves.weighted(sums_with), add_up(band, weights, _BANDS)[used]
    scores = add_up(band, found.score * weights, _BANDS)[used] / sizes
    precisions = estimates_of(bounds(sums, options.interval, options.confidence), sums_with(0))
    bands = [
        ScoreBand(float(_EDGES[at]), float(_EDGES[at + 1]), score, precision)
        for at, score, precision in zip(used, scores.tolist(), precisions, strict=True)
    ]
    error = float(np.average(abs(sums.share - scores), weights=sizes))
    return Calibration(verdict=_verdict(curves, sums, scores, sizes), error=error, bands=bands)


def _verdict(curves: Curves, sums: Sums, scores: Floats, sizes: Floats) -> CalibrationVerdict:
    # One band is enough to fail, so the confidence level has a Bonferroni correction.
    confidence = 1 - (1 - curves.options.confidence) / len(scores)
    _, low, high = bounds(sums, curves.options.interval, confidence)
    over, under = (high < scores - _TOLERANCE).any(), (low > scores + _TOLERANCE).any()
    if over or under:
        return "mixed" if over and under else "overconfident" if over else "underconfident"
    furthest = np.average(np.maximum(high - scores, scores - low), weights=sizes)
    return "calibrated" if furthest <= _TOLERANCE else "insufficient"
