"""Cut documents into passages, put them in a seeded order, and choose the masks to plant.

A stored review is resumed by computing all three again, so none of them may ever change for a
given `format_version`. That is why they use plain hashes and no library's random generator.
"""

import hashlib
import re
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from leakbound.core.arrays import Ints, starts_of

LONGEST, _TYPICAL, _SHORTEST = 300, 240, 60
PLANT_ONE_IN = 10
# Where a passage may end, best first: a line, a sentence, a clause, a word.
_BREAKS: list[Any] = [
    re.compile(r"\r\n|[\n\u2028\u2029]|\r(?=[^\n])"),
    re.compile(r"""[.!?…؟।]["'”’)\]]*[ \t]|[。！？][」』）”]*"""),
    re.compile(r"[,;:،][ \t]|[、，；：]"),
    re.compile(r"[ \t\u3000]"),
]
_GRAPHEME = regex.compile(r"\X")
_KEYS_AT_ONCE = 1 << 20

Keys = NDArray[np.uint64]


def passage_counts(lengths: Ints | int) -> Any:
    """Return how many passages documents have. It depends on their lengths alone.

    So a large corpus can be drawn from without cutting any document that is not drawn.
    """
    return np.where(lengths > LONGEST, -(-lengths // _TYPICAL), np.minimum(lengths, 1))


def cuts_of(text: str) -> list[int]:
    """Return the offset at which each passage starts, and then the length of the text."""
    cuts = [0]
    for to_come in range(int(passage_counts(len(text))) - 1, 0, -1):
        start = cuts[-1]
        # The rest of the text must still fit the passages to come.
        least = max(start + _SHORTEST, len(text) - to_come * LONGEST)
        most = min(start + LONGEST, len(text) - to_come * _SHORTEST)
        cuts.append(_best_cut(text, least, most, start + (len(text) - start) // (to_come + 1)))
    return [*cuts, len(text)] if text else cuts


def _best_cut(text: str, least: int, most: int, even: int) -> int:
    # A line end far from the even cut would leave no choice for later cuts, so look near it first.
    windows = (max(least, even - _SHORTEST), min(most, even + _SHORTEST)), (least, most)
    tries = [(pattern, window) for window in windows for pattern in _BREAKS[:2]]
    tries += [(pattern, windows[1]) for pattern in (*_BREAKS[2:], _GRAPHEME)]
    for pattern, (first, last) in tries:
        matches = pattern.finditer(text, first - _SHORTEST // 2, last + 2)
        ends: list[int] = [match.end() for match in matches]
        if fitting := [end for end in ends if first <= end <= last]:
            return min(fitting, key=lambda end: abs(end - even))
    return even


def draw_keys(seed: int, first: int, stop: int) -> Keys:
    """Return a random key for each passage in a range. Passages are drawn by ascending key.

    The keys are SplitMix64's, which never repeat.
    """
    offset = np.uint64(_hashed(f"order:{seed}"))
    keys: Keys = np.arange(first, stop, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15) + offset
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(multiplier)
    return keys ^ (keys >> np.uint64(31))


class Order:
    """Every passage of a corpus once, in an order in which each has the same chance."""

    def __init__(self, lengths: Ints, seed: int) -> None:
        counts = passage_counts(lengths)
        self.size, self._seed = int(counts.sum()), seed
        self._firsts = starts_of(counts)
        self._drawn: Ints = np.zeros(0, np.int64)

    def __getitem__(self, position: int) -> tuple[int, int]:
        """Return the number of a passage's document, and its own number within that."""
        documents, within = self.between(position, position + 1)
        return int(documents[0]), int(within[0])

    def between(self, first: int, stop: int) -> tuple[Ints, Ints]:
        drawn = self._drawn
        if len(drawn) < min(stop, self.size):
            drawn = self._drawn = self._first(max(4 * stop, 1 << 16))
        documents = np.searchsorted(self._firsts, drawn[first:stop], "right") - 1
        return documents, drawn[first:stop] - self._firsts[documents]

    def _first(self, number: int) -> Ints:
        """Find the passages with the smallest keys, without holding a key for every passage."""
        best, best_keys = np.zeros(0, np.int64), np.zeros(0, np.uint64)
        for first in range(0, self.size, _KEYS_AT_ONCE):
            keys = draw_keys(self._seed, first, min(first + _KEYS_AT_ONCE, self.size))
            rivals = np.flatnonzero(keys < best_keys[-1] if len(best) == number else keys >= 0)
            best, keys = np.append(best, first + rivals), np.append(best_keys, keys[rivals])
            ranked = np.argsort(keys)[:number]
            best, best_keys = best[ranked], keys[ranked]
        return best


def is_planted(seed: int, document: int, start: int) -> bool:
    """Say whether the mask at this place is shown as plain text. Asking again changes nothing."""
    return _hashed(f"plant:{seed}:{document}:{start}") % PLANT_ONE_IN == 0


def _hashed(words: str) -> int:
    return int.from_bytes(hashlib.sha256(words.encode()).digest()[:8])
