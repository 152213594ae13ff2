"""Give the spans that leakbound counts one label each, as the other schemes need."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from leakbound.compat.marks import Marks
from leakbound.core.arrays import Ints
from leakbound.core.columns.characters import CodePoints, code_points
from leakbound.scoring.matching import iou_of
from leakbound.scoring.outcomes import Outcomes, Scorer, Side
from leakbound.scoring.ranges import overlapping_pairs


@dataclass(frozen=True)
class LabelledBlock:
    """A block's counted spans, in order of position, with its texts."""

    outcomes: Outcomes
    texts: Sequence[str] = field(repr=False)
    gold: Marks
    predicted: Marks
    has_labels: bool  # false if they are ignored, and all are 0

    @cached_property
    def points(self) -> CodePoints:
        """The code point at each position of the line."""
        return code_points(self.texts)

    @cached_property
    def line(self) -> str:
        return "\n".join([*self.texts, ""])

    @property
    def extent(self) -> int:
        return self.outcomes.block.extent

    def document_at(self, positions: Ints) -> Ints:
        """Return the document of each position on the line, counted from the block's first."""
        return np.searchsorted(self.outcomes.block.origins, positions, "right") - 1


class Labeller:
    """Numbers the labels as in `names`, so that every scheme can compare them literally."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer, labels = scorer, scorer.labels
        rows = [labels.row_of(name) for name in labels.compatible]
        self.names = list(dict.fromkeys([*labels.gold, *rows]))
        self._predicted = np.array([self.names.index(row) for row in rows], np.int64)
        self._has_choice = any(len(targets) > 1 for targets in labels.compatible.values())
        if scorer.rules.ignore_labels:
            self.names = ["PII"]

    def labelled(self, outcomes: Outcomes, texts: Sequence[str]) -> LabelledBlock:
        gold = _counted(outcomes.gold, outcomes.gold.spans.label)
        predicted = _counted(outcomes.predicted, self._predicted_labels(outcomes))
        if self._scorer.rules.ignore_labels:
            gold, predicted = gold.unlabelled(), predicted.unlabelled()
        return LabelledBlock(outcomes, texts, gold, predicted, not self._scorer.rules.ignore_labels)

    def _predicted_labels(self, outcomes: Outcomes) -> Ints:
        """A prediction takes the label of the compatible gold span with the highest IoU."""
        gold, predicted = outcomes.gold, outcomes.predicted
        labels = self._predicted[predicted.spans.label]
        if self._scorer.rules.ignore_labels or not self._has_choice:
            return labels
        best_fit = np.zeros(len(labels))
        gold_lane, predicted_lane = self._scorer.candidates(outcomes.block, gold, predicted)
        for left, right in overlapping_pairs(gold_lane.ranges, predicted_lane.ranges):
            span, found = gold_lane.span[left], predicted_lane.span[right]
            iou = iou_of(gold_lane.ranges.take(left), predicted_lane.ranges.take(right))
            fit = np.where(gold.counted[span], iou, 0.0)
            order = np.argsort(-fit, kind="stable")
            best = order[np.unique(found[order], return_index=True)[1]]
            best = best[fit[best] > best_fit[found[best]]]
            best_fit[found[best]], labels[found[best]] = fit[best], gold.spans.label[span[best]]
        return labels


def _counted(side: Side, labels: Ints) -> Marks:
    return Marks(*side.placed, labels.astype(np.int64)).take(side.counted)
