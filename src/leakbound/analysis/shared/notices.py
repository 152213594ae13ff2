"""Warnings for a result: duplicate spans, one dominant document, and labels that match nothing."""

from collections import defaultdict

import numpy as np

from leakbound.analysis.shared.units import Units, unit_notices
from leakbound.core.arrays import Floats, add_up
from leakbound.core.metrics import LOWER_IS_BETTER
from leakbound.core.wording import counted, listing, quoted
from leakbound.labels.thresholds import least_scores
from leakbound.scoring.counts import Counts
from leakbound.scoring.outcomes import Outcomes, Scorer

# One document can dominate these metrics. The others count each document once.
_DOMINABLE_METRICS = (
    "recall",
    "precision",
    "boundary_agreement",
    "masked_recall",
    "grapheme_recall",
    "over_masking",
)
_MIN_MISSES = 10


class Watcher:
    """Collects what the warnings need from each block. No warning names a document."""

    def __init__(self, units: Units) -> None:
        self._units = units
        self._duplicates = {"gold": 0, "predictions": 0}
        self._fragmented = 0
        self._totals: dict[str, list[Floats]] = defaultdict(list)
        self._misses: dict[str, list[Floats]] = defaultdict(list)

    def __call__(self, outcomes: Outcomes, counts: Counts) -> None:
        self._duplicates["gold"] += outcomes.gold.repeats
        self._duplicates["predictions"] += outcomes.predicted.repeats
        self._fragmented += int((outcomes.matches.pieces[outcomes.gold.counted] > 1).sum())
        overall = np.flatnonzero(counts.group == 0)
        document = counts.document[overall] - counts.documents.start
        size = len(outcomes.block.is_whole)
        for metric in _DOMINABLE_METRICS:
            hits, total, base = counts.shares[metric]
            k, m = (add_up(document, column[overall], size) for column in (hits, total))
            self._totals[metric].append((m if base is None else base).astype(np.float32))
            self._misses[metric].append((k if metric in LOWER_IS_BETTER else m - k).astype("f4"))

    def merge(self, later: "Watcher") -> None:
        """Add what another watcher saw of the documents that follow."""
        for side, duplicates in later._duplicates.items():
            self._duplicates[side] += duplicates
        self._fragmented += later._fragmented
        for metric in _DOMINABLE_METRICS:
            self._totals[metric] += later._totals[metric]
            self._misses[metric] += later._misses[metric]

    def notices(self) -> list[str]:
        notices = [
            f"The {side} had {counted(duplicates, 'duplicate span')}; identical spans count once."
            for side, duplicates in self._duplicates.items()
            if duplicates
        ]
        if self._fragmented:
            notices.append(
                f"Several predictions match one gold span in {counted(self._fragmented, 'case')}; "
                "each piece counts as a hit for precision."
            )
        return notices + self._dominance_notices()

    def _dominance_notices(self) -> list[str]:
        field = self._units.field
        unit = field or "document" if self._units.of is None else f"{quoted(field)} cluster"
        notices = []
        if metrics := self._dominated(self._totals, over=0.1, min_total=1):
            notices.append(
                f"One {unit} holds over a tenth of the total for {metrics}. "
                "A unit that dominates widens the interval sharply."
            )
        if metrics := self._dominated(self._misses, over=0.5, min_total=_MIN_MISSES):
            notices.append(
                f"One {unit} holds over half of the misses for {metrics}. "
                "The figure says more about it than about the rest."
            )
        return notices

    def _dominated(self, columns: dict[str, list[Floats]], over: float, min_total: int) -> str:
        """List the metrics in which one sampling unit holds more than the share `over`."""
        shares = []
        for metric, by_block in columns.items():
            column = np.concatenate(by_block).astype(np.float64)
            if self._units.of is not None:
                column = add_up(self._units.of, column, self._units.number)
            if column.sum() >= min_total and column.max() > over * column.sum():
                shares.append(f"{metric} ({column.max() / column.sum():.0%})")
        return ", ".join(shares)


def input_notices(scorer: Scorer, units: Units) -> list[str]:
    """Return the warnings about the gold, the predictions, the sampling units and the labels."""
    gold, predictions = scorer.gold, scorer.predictions
    about_units = unit_notices(gold, units)
    return [*gold.notices, *predictions.notices, *about_units, *scorer_notices(scorer)]


def scorer_notices(scorer: Scorer) -> list[str]:
    """Warn of labels that can match nothing, and of predictions that no threshold applies to."""
    rules, labels = scorer.rules, scorer.labels
    notices = []
    if rules.threshold is not None and (unscored := scorer.predictions.unscored_count()):
        notices.append(f"--threshold kept {counted(unscored, 'prediction')} without a score.")
    if isinstance(rules.threshold, dict):
        names = scorer.predictions.labels
        least = zip(names, least_scores(rules.threshold, names), strict=True)
        if others := sorted(name for name, score in least if score == -np.inf):
            notices.append(
                f"--threshold does not name {listing(others)}, so all of those are kept."
            )
    if rules.ignore_labels:
        return notices
    unresolved = [name for name, targets in labels.compatible.items() if not targets]
    if unresolved and rules.only is None:
        notices.append(
            f"No gold label answers to {listing(unresolved)}: such predictions count as false "
            "positives. Map them with --labels FILE, or score chosen gold labels with --only."
        )
    return notices
