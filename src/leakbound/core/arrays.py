"""NumPy type aliases, and small array helpers that several layers use."""

import struct
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]


def packed(values: Sequence[object], code: str) -> NDArray[Any]:
    """Return the values as a read-only array of a `struct` type, twice as fast as `np.array`."""
    return np.frombuffer(struct.Struct(f"{len(values)}{code}").pack(*values), code)


def starts_of(sizes: Ints) -> Ints:
    """Return the offset at which each run starts when runs of these sizes are joined."""
    return np.cumsum(sizes, dtype=np.int64) - sizes


def ranges(firsts: Ints, sizes: Ints) -> Ints:
    """Concatenate `range(first, first + size)` for each pair of a first and a size."""
    return np.repeat(firsts - starts_of(sizes), sizes) + np.arange(sizes.sum())


def compact(keys: Ints, bound: int) -> tuple[Ints, Ints]:
    """Do `np.unique(keys, return_inverse=True)`, but faster if `bound` is small."""
    if bound > 8 * len(keys) + 1024:  # every key lies in range(bound)
        return np.unique(keys, return_inverse=True)
    present = np.zeros(bound, bool)
    present[keys] = True
    distinct, place = np.flatnonzero(present), np.empty(bound, np.int64)
    place[distinct] = np.arange(len(distinct))
    return distinct, place[keys]


def add_up(indexes: Ints, values: NDArray[Any], size: int) -> Floats:
    """Sum the values by index into `size` totals. Exact for whole numbers below 2**53."""
    return np.bincount(indexes, values, size).astype(np.float64, copy=False)


def adder(indexes: Ints, size: int, *, whole: bool) -> Callable[[Floats], Floats]:
    """Prepare `add_up` for many columns. Whole numbers with sorted indexes go much faster."""
    if not whole or len(indexes) <= 8 * size or (indexes[1:] < indexes[:-1]).any():
        return lambda values: add_up(indexes, values, size)
    edges = np.searchsorted(indexes, np.arange(size + 1))
    present = np.flatnonzero(edges[1:] > edges[:-1])
    firsts = edges[present]

    def add(values: Floats) -> Floats:
        totals = np.zeros(size)
        totals[present] = np.add.reduceat(values, firsts)
        return totals

    return add


def order_by(codes: Ints) -> Ints:
    """Return the stable argsort of non-negative codes, in linear time if they fit 16 bits."""
    small = codes.size and codes.max() < 2**16
    return np.argsort(codes.astype(np.uint16) if small else codes, kind="stable")
