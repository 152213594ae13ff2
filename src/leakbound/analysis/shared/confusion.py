"""Count the confusion matrix of gold labels against predicted labels."""

from collections import Counter
from typing import NamedTuple

import msgspec
import numpy as np

from leakbound.core.arrays import Flags, Ints
from leakbound.scoring.outcomes import Outcomes, Scorer
from leakbound.scoring.partners import NONE, partners


class Confusion(msgspec.Struct, frozen=True, kw_only=True):
    """A gold label's `cells`, `wrong_boundary` and `missed` add up to its gold spans.

    A row's `spurious` and `misplaced` add up to its predictions without a match.
    """

    # By gold label, then predicted label, without zeros. A label's own cell holds its matches.
    cells: dict[str, dict[str, int]]
    wrong_boundary: dict[str, int]  # a compatible prediction overlaps, but does not match
    missed: dict[str, int]  # no prediction overlaps
    spurious: dict[str, int]  # predictions that overlap no gold span
    misplaced: dict[str, int]  # predictions on a gold span, with a wrong label or boundary


class ConfusionCounts(NamedTuple):
    """What a counter has counted, under names, which mean the same in every shard."""

    margins: dict[str, Ints]  # by row
    wrong_labels: dict[tuple[str, str], int]  # by row and predicted label


class ConfusionCounter:
    """Accumulates the confusion matrix, one block at a time."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._columns = [scorer.labels.row_of(name) for name in scorer.labels.compatible]
        self._margins = np.zeros((5, len(scorer.rows)), np.int64)
        self._wrong_labels: Counter[int] = Counter()

    def add(
        self, outcomes: Outcomes, gold_kept: Flags | bool = True, pred_kept: Flags | bool = True
    ) -> None:
        gold, predicted, matches = outcomes.gold, outcomes.predicted, outcomes.matches
        scored, matched = (gold.row >= 0) & gold_kept, matches.pieces > 0
        gold_side, predicted_side = partners(
            self._scorer,
            outcomes,
            scored & ~matched,
            (predicted.row >= 0) & pred_kept & ~matches.correct,
            lanes=self._scorer.rules.match != "overlap",
        )
        row, predicted_row = gold.row[gold_side.span], predicted.row[predicted_side.span]
        margins: list[Ints] = [
            gold.row[scored & matched],
            row[gold_side.compatible],
            row[gold_side.partner == NONE],
            predicted_row[predicted_side.partner == NONE],
            predicted_row[predicted_side.partner != NONE],
        ]
        self._margins += [np.bincount(one, minlength=len(self._scorer.rows)) for one in margins]
        wrong = (gold_side.partner != NONE) & ~gold_side.compatible
        cell = row[wrong] * len(self._columns) + predicted.spans.label[gold_side.partner[wrong]]
        cells, counts = np.unique(cell, return_counts=True)
        self._wrong_labels.update(dict(zip(cells.tolist(), counts.tolist(), strict=True)))

    def counts(self) -> ConfusionCounts:
        rows, predicted = self._scorer.rows, list(self._scorer.labels.compatible)
        wrong_labels = {
            (rows[cell // len(predicted)], predicted[cell % len(predicted)]): count
            for cell, count in self._wrong_labels.items()
        }
        return ConfusionCounts(dict(zip(rows, self._margins.T, strict=True)), wrong_labels)

    def merge(self, counts: ConfusionCounts) -> None:
        """Add the counts of other documents."""
        rows, predicted = self._scorer.rows, list(self._scorer.labels.compatible)
        for row, margins in counts.margins.items():
            self._margins[:, rows.index(row)] += margins
        for (row, label), count in counts.wrong_labels.items():
            self._wrong_labels[rows.index(row) * len(predicted) + predicted.index(label)] += count

    def result(self) -> Confusion:
        rows, gold_rows = self._scorer.rows, self._scorer.gold_rows
        keys = [gold_rows] * 3 + [rows] * 2
        matched, wrong_boundary, missed, spurious, misplaced = (
            dict(zip(names, counts, strict=False))
            for names, counts in zip(keys, self._margins.tolist(), strict=True)
        )
        cells = {label: {label: count} if count else {} for label, count in matched.items()}
        for cell, count in sorted(self._wrong_labels.items()):
            row, column = divmod(cell, len(self._columns))
            by_predicted_label, name = cells[rows[row]], self._columns[column]
            by_predicted_label[name] = by_predicted_label.get(name, 0) + count
        return Confusion(
            cells=cells,
            wrong_boundary=wrong_boundary,
            missed=missed,
            spurious=spurious,
            misplaced=misplaced,
        )
