"""Catch a pass that masks too much to be useful, or too little to be safe."""

from collections.abc import Iterable
from typing import NamedTuple

from leakbound.analysis.shared.figures import Estimate
from leakbound.core.doubts import Doubt
from leakbound.stats.verdicts import Verdict, judge


class Ceiling(NamedTuple):
    """A ceiling on the whole gold, with the verdict that it got."""

    metric: str
    at_most: float
    verdict: Verdict


def over_masking_doubts(figure: Estimate, ceilings: Iterable[Ceiling] = ()) -> list[Doubt]:
    """Doubt a detector that masks over half of the other text, unless a ceiling deals with that.

    One does if it stops the pass, or if it knowingly allows this much. A ceiling that passes
    for another reason, such as one on the clean documents alone, limits nothing.
    """
    value = figure.value or 0
    if value <= 0.5 or any(
        one.verdict != "pass" or (one.metric == "over_masking" and value <= one.at_most < 1)
        for one in ceilings
    ):
        return []
    sentence = (
        f"The detector masks {value:.0%} of the text that is not PII, and no ceiling on the whole "
        "gold limits that. Masking everything meets any floor on recall."
    )
    remedy = "Mask less, or set a ceiling on over_masking for all documents and labels."
    return [Doubt("masks-most-text", sentence, remedy)]


def fails_on_leaks(floor: float, masked_recall: Estimate) -> bool:
    return judge(masked_recall.low, masked_recall.high, floor, at_least=True) == "fail"


def leak_warning(floor: float, where: str = "") -> str:
    """The warning for a floor that passes on recall and `fails_on_leaks`."""
    return (
        f"Warning: recall >= {floor:g} is met{where}, but the same floor would fail on "
        "masked_recall. Recall counts a value as found when any part of it is masked, and the "
        "rest can still be read. To limit leaks, set the floor on masked_recall."
    )
