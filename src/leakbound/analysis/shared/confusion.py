"""Which labels are taken for which. Each row adds up to its label's recall and precision."""

from collections import Counter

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


class ConfusionCounter:
    """Takes each block as it is counted."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._columns = [scorer.labels.row_of(name) for name in scorer.labels.compatible]
        self._margins = np.zeros((5, len(scorer.rows)), np.int64)
        self._mistaken: Counter[int] = Counter()

    def add(
        self, outcomes: Outcomes, gold_kept: Flags | bool = True, found_kept: Flags | bool = True
    ) -> None:
        gold, predicted, matches = outcomes.gold, outcomes.predicted, outcomes.matches
        scored, matched = (gold.row >= 0) & gold_kept, matches.pieces > 0
        ours, theirs = partners(
            self._scorer,
            outcomes,
            scored & ~matched,
            (predicted.row >= 0) & found_kept & ~matches.correct,
            lanes=self._scorer.rules.match != "overlap",
        )
        row, found_row = gold.row[ours.span], predicted.row[theirs.span]
        margins: list[Ints] = [
            gold.row[scored & matched],
            row[ours.compatible],
            row[ours.partner == NONE],
            found_row[theirs.partner == NONE],
            found_row[theirs.partner != NONE],
        ]
        self._margins += [np.bincount(one, minlength=len(self._scorer.rows)) for one in margins]
        other = (ours.partner != NONE) & ~ours.compatible
        cell = row[other] * len(self._columns) + predicted.spans.label[ours.partner[other]]
        cells, counts = np.unique(cell, return_counts=True)
        self._mistaken.update(dict(zip(cells.tolist(), counts.tolist(), strict=True)))

    def result(self) -> Confusion:
        rows, gold_rows = self._scorer.rows, self._scorer.gold_rows
        matched, wrong_boundary, missed, spurious, misplaced = (
            dict(zip(names, counts, strict=False))
            for names, counts in zip(
                [gold_rows] * 3 + [rows] * 2, self._margins.tolist(), strict=True
            )
        )
        cells = {label: {label: count} if count else {} for label, count in matched.items()}
        for cell, count in sorted(self._mistaken.items()):
            row, column = divmod(cell, len(self._columns))
            taken_for, name = cells[rows[row]], self._columns[column]
            taken_for[name] = taken_for.get(name, 0) + count
        return Confusion(
            cells=cells,
            wrong_boundary=wrong_boundary,
            missed=missed,
            spurious=spurious,
            misplaced=misplaced,
        )
