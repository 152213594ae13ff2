"""Warn when compared detectors ran under different settings, or the match mode picks the winner."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from leakbound.core.wording import printable
from leakbound.scoring.outcomes import Outcomes, Scorer

# A difference in any of these settings changes the spans, however good the models are.
_CONDITIONS = (
    "decoder",
    "trim_punctuation",
    "threshold",
    "window",
    "truncate",
    "batch_size",
    "device",
    "platform",
)


def fairness_notices(
    names: tuple[str, str], baseline: Mapping[str, Any], candidate: Mapping[str, Any]
) -> list[str]:
    """Warn if the provenance of two runs shows different settings or the same file."""
    pair = " and ".join(map(printable, names))
    old, new = (side.get("identity", {}) for side in (baseline, candidate))
    notices = []
    differing = [
        f"{key} ({_shown(old[key])} against {_shown(new[key])})"
        for key in _CONDITIONS
        if key in old and key in new and old[key] != new[key]
    ]
    if differing:
        notices.append(
            f"{pair} differ in {', '.join(differing)}: the comparison is of whole systems, and "
            "unfair as one of models."
        )
    if old.get("filters", []) != new.get("filters", []):
        return notices
    if old.get("artifact_sha256") and all(
        old.get(key) == new.get(key) for key in ("artifact_sha256", "state_sha256")
    ):
        notices.append(f"{pair} loaded artifacts with the same hash: is one the wrong file?")
    elif baseline["sha256"] == candidate["sha256"]:
        notices.append(f"{pair} have the same hash: is one the wrong file?")
    return notices


def _shown(value: object) -> str:
    return "none" if value is None else printable(str(value))


class ScoresByMatchMode:
    """Counts a detector's overall recall and F1 under both exact and overlap matching."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._counts = {"exact": Counter[str](), "overlap": Counter[str]()}

    def add(self, outcomes: Outcomes) -> None:
        gold, predicted = outcomes.gold.counted, outcomes.predicted.counted
        for mode, counts in self._counts.items():
            matches = outcomes.matches
            if mode != self._scorer.rules.match:
                matches = self._scorer.rematched(outcomes, mode)
            counts["found"] += int(np.count_nonzero(matches.pieces[gold]))
            counts["right"] += int(np.count_nonzero(matches.correct[predicted]))
            counts["gold"] += int(np.count_nonzero(gold))
            counts["predicted"] += int(np.count_nonzero(predicted))

    def scores(self, mode: str) -> dict[str, float]:
        counts = self._counts[mode]
        recall = counts["found"] / max(counts["gold"], 1)
        precision = counts["right"] / max(counts["predicted"], 1)
        f1 = 2 * precision * recall / (precision + recall) if recall else 0.0
        return {"recall": recall, "F1": f1}


def winner_notices(
    names: tuple[str, str], baseline: ScoresByMatchMode, candidate: ScoresByMatchMode
) -> list[str]:
    for metric in ("F1", "recall"):
        exact, overlap = (
            candidate.scores(mode)[metric] - baseline.scores(mode)[metric]
            for mode in ("exact", "overlap")
        )
        if exact * overlap < 0:
            by_exact, by_overlap = (printable(names[int(lead > 0)]) for lead in (exact, overlap))
            return [
                f"The winner changes with the match mode: {by_overlap} has the higher {metric} "
                f"under overlap, {by_exact} under exact. Longer spans are not better detection."
            ]
    return []
