"""The five sums over sampling units from which a share's confidence interval is computed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from leakbound.core.arrays import Floats, Ints, add_up


@dataclass(frozen=True)
class Sums:
    """The sums of k, m, k*k, k*m and m*m for hits k and totals m, with one number per cell."""

    k: Floats
    m: Floats
    kk: Floats
    km: Floats
    mm: Floats

    @classmethod
    def of(cls, k: Floats, m: Floats) -> "Sums":
        """Sum hits and totals over their last axis, which runs over the units."""
        return cls(*(np.asarray(term.sum(axis=-1), np.float64) for term in _terms(k, m)))

    @classmethod
    def by_cell(cls, k: Floats, m: Floats, cell: Ints, cells: int) -> "Sums":
        return cls.added(k, m, lambda term: add_up(cell, term, cells))

    @classmethod
    def added(cls, k: Floats, m: Floats, add: Callable[[Floats], Floats]) -> "Sums":
        """Take the five sums with `add`, which turns a number for each unit into one a cell."""
        return cls(*map(add, _terms(k, m)))

    @classmethod
    def expected(cls, share: float, m: Floats, mm: Floats, correlation: float) -> "Sums":
        """Return the expected sums, given the share and the correlation within a unit."""
        scatter = share * (1 - share) * (m + correlation * (mm - m))
        return cls(share * m, m, scatter + share**2 * mm, share * mm, mm)

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(*map(np.add, self._fields, other._fields))

    def __getitem__(self, cells: int | Ints) -> "Sums":
        return Sums(*(np.asarray(field[cells]) for field in self._fields))

    def times(self, factor: float | Floats) -> "Sums":
        """Return the sums for `factor` times as many units like these."""
        return Sums(*(field * factor for field in self._fields))

    def at_effective_size(self, twice_weighted: Floats) -> "Sums":
        """Rescale weighted sums so that `m` is Kish's effective total.

        `twice_weighted` is the total with each weight squared. The share is unchanged, and its
        interval does not depend on the weights' scale. Equal weights give the unweighted sums.
        """
        k, m, kk, km, mm = self._fields
        scale = np.divide(m, twice_weighted, out=np.ones_like(m), where=twice_weighted > 0)
        return Sums(k * scale, m * scale, kk * scale**2, km * scale**2, mm * scale**2)

    def misses(self) -> "Sums":
        """Return the sums for the misses, m - k, in place of the hits."""
        k, m, kk, km, mm = self._fields
        return Sums(m - k, m, mm - 2 * km + kk, mm - km, mm)

    @property
    def share(self) -> Floats:
        """The hits divided by the total, or NaN where the total is zero."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.k / self.m

    def scatter(self, about: Floats) -> Floats:
        """Return the sum over units of the squared residual, k - about * m."""
        return np.maximum(self.kk - 2 * about * self.km + about**2 * self.mm, 0)

    @property
    def _fields(self) -> tuple[Floats, ...]:
        return self.k, self.m, self.kk, self.km, self.mm


def _terms(k: Floats, m: Floats) -> tuple[Floats, ...]:
    return k, m, k * k, k * m, m * m
