"""Decide which gold spans and predictions match, by overlap, exact offsets or IoU."""

from typing import NamedTuple

import numpy as np

from leakbound.core.arrays import Flags, Floats, Ints, add_up
from leakbound.scoring.ranges import Ranges, has_equal, mutual_overlap_counts, overlapping_pairs


class Matches(NamedTuple):
    pieces: Ints  # for each gold span, how many predictions match it
    exact: Flags  # for each gold span, whether a prediction has exactly its offsets
    correct: Flags  # for each prediction, whether it matches a gold span


def match(gold: Ranges, predicted: Ranges, mode: str, iou: float) -> Matches:
    """Match two lanes. Each must be sorted by start, then end."""
    exact = has_equal(gold, predicted)
    if mode == "exact":
        return Matches(exact.astype(np.int64), exact, has_equal(predicted, gold))
    if mode == "overlap":
        of_gold, of_predicted = mutual_overlap_counts(gold, predicted)
        return Matches(of_gold, exact, of_predicted > 0)
    pieces = np.zeros(len(gold.start), np.int64)
    correct = np.zeros(len(predicted.start), bool)
    for gold_at, predicted_at in overlapping_pairs(gold, predicted):
        close = iou_of(gold.take(gold_at), predicted.take(predicted_at)) >= iou
        pieces += add_up(gold_at, close, len(pieces)).astype(np.int64)
        correct[predicted_at[close]] = True
    return Matches(pieces, exact, correct)


def iou_of(one: Ranges, other: Ranges) -> Floats:
    shared = np.minimum(one.end, other.end) - np.maximum(one.start, other.start)
    iou: Floats = shared / (one.sizes + other.sizes - shared)
    return iou
