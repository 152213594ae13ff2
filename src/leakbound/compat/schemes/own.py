"""Accumulate leakbound's own counts, under each match mode and for masking."""

import numpy as np

from leakbound.compat.schemes.figures import Found
from leakbound.compat.schemes.labelled import LabelledBlock
from leakbound.scoring.outcomes import Scorer

_MATCHES = ("overlap", "iou", "exact")


class OwnSchemes:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._right, self._found = dict.fromkeys(_MATCHES, 0), dict.fromkeys(_MATCHES, 0)
        self._predicted = self._gold = self._masked = 0

    @property
    def rows(self) -> dict[str, Found]:
        rows = {
            f"leakbound_{mode}": Found(right, self._predicted, self._found[mode], self._gold)
            for mode, right in self._right.items()
        }
        return rows | {"leakbound_masked": Found(0, None, self._masked, self._gold)}

    def add(self, block: LabelledBlock) -> None:
        outcomes, scorer = block.outcomes, self._scorer
        gold, predicted = outcomes.gold.counted, outcomes.predicted.counted
        for mode in _MATCHES:
            is_own = mode == scorer.rules.match
            matches = outcomes.matches if is_own else scorer.rematched(outcomes, mode)
            self._right[mode] += int(matches.correct[predicted].sum())
            self._found[mode] += int(np.count_nonzero(matches.pieces[gold]))
        self._predicted += int(predicted.sum())
        self._gold += int(gold.sum())
        self._masked += int(outcomes.masking.masked[gold].sum())
