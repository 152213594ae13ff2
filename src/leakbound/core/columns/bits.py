"""A bit vector that counts the set bits in any range in constant time."""

import numpy as np

from leakbound.core.arrays import Flags, Ints, starts_of

_LOW_BIT_MASKS = (np.uint64(1) << np.arange(64, dtype=np.uint64)) - np.uint64(1)


class Bits:
    def __init__(self, mask: Flags | Ints) -> None:
        packed = np.zeros((len(mask) // 64 + 1) * 8, np.uint8)
        packed[: (len(mask) + 7) // 8] = np.packbits(mask, bitorder="little")
        self._words = packed.view("<u8")
        self._set_before_word = starts_of(np.bitwise_count(self._words)).astype(np.int32)

    def rank(self, positions: Ints) -> Ints:
        """Count the set bits before each position."""
        word = positions >> 6
        within = np.bitwise_count(self._words[word] & _LOW_BIT_MASKS[positions & 63])
        ranks: Ints = self._set_before_word[word].astype(np.int64) + within
        return ranks

    def count(self, starts: Ints, ends: Ints) -> Ints:
        return self.rank(ends) - self.rank(starts)
