"""Allocate a stratified sample: decide how many documents to draw from each stratum."""

import numpy as np

from leakbound.core.arrays import Floats, Ints

_BISECTION_STEPS = 100


def quotas(sizes: Ints, total: int, shares: Floats, at_least: int) -> Floats:
    """Split `total` in proportion to `shares`, from `at_least` up to each stratum's size."""
    least = np.minimum(at_least, sizes)
    low, high = 0.0, float((sizes / shares).max())
    for _ in range(_BISECTION_STEPS):
        middle = (low + high) / 2
        too_few = np.clip(middle * shares, least, sizes).sum() < total
        low, high = (middle, high) if too_few else (low, middle)
    found: Floats = np.clip(high * shares, least, sizes)
    return found


def rounded(quotas: Floats, start: float) -> Ints:
    """Round quotas and keep their sum. It is unbiased if `start` is uniform in [0, 1)."""
    whole = np.floor(quotas.round(9))
    rest = np.cumsum(np.maximum(quotas - whole, 0)).round(6)
    extra = np.diff(np.floor(rest + start), prepend=0)
    taken: Ints = (whole + extra).astype(np.int64)
    return taken
