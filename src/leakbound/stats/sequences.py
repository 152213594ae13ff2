"""Confidence sequences: intervals that stay valid under repeated looks and early stopping."""

import numpy as np
from scipy.special import ndtr

from leakbound.core.arrays import Floats

# Robbins's boundary is tightest near 8 times this many units, and widens slowly either side.
_MIXING_UNITS = 25


def anytime_confidence(units: Floats, confidence: float) -> Floats:
    """Return the level to use at each look, so that all looks jointly hold at `confidence`.

    It is the normal-mixture boundary of Robbins (1970) as a level, so that the guarded interval
    keeps its allowance for skew. It depends on the number of units alone: neither their order
    nor how many looks came before matters.
    """
    time = np.maximum(units, 1) / _MIXING_UNITS
    z = np.sqrt((1 + 1 / time) * np.log((1 + time) / (1 - confidence) ** 2))
    # Beyond this the level would round to 1, and with it the bounds to 0 and 1.
    level: Floats = 1 - 2 * ndtr(-np.minimum(z, 8))
    return level
