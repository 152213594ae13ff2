"""Turn the offsets, labels and scores of a batch's spans into arrays."""

import struct
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from leakbound.core.arrays import Floats, Ints, packed
from leakbound.core.corpus import no_scores
from leakbound.formats.records import RawSpan

_MAX_OFFSET = 2**62


class Labels(dict[str, int]):
    """Numbers the labels in the order in which they are first looked up."""

    def __init__(self) -> None:
        self.refused: set[str] = set()  # those that are pieces of the text, and must not be shown

    def __missing__(self, label: str) -> int:
        self[label] = len(self)
        return self[label]

    def codes_of(self, marks: Sequence[RawSpan]) -> Ints:
        if len(self) < len(marks):
            known = dict(self)  # a plain dict is quicker, and new labels are rare
            with suppress(KeyError):
                return packed([known[mark.label] for mark in marks], "i")
        return packed([self[mark.label] for mark in marks], "i")


def clipped(offset: int) -> int:
    """Keep an absurd offset within what an array holds and a message can show."""
    return max(-_MAX_OFFSET, min(offset, _MAX_OFFSET))


def offset_column(given: list[int]) -> Ints:
    try:
        return packed(given, "q")
    except struct.error:
        return np.array([clipped(one) for one in given], np.int64)


def score_column(marks: list[RawSpan]) -> Floats:
    scores = [mark.score for mark in marks]
    if scores[:1] in ([], [None]) and scores.count(None) == len(scores):
        return no_scores(len(marks))
    try:
        return packed(scores, "d")
    except struct.error:  # some are None
        return np.array(scores, np.float64)
