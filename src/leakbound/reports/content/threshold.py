"""Choose and word what a threshold sweep reports: thresholds, costs, traffic and calibration."""

from collections.abc import Mapping, Sequence

from leakbound.analysis.shared.figures import Estimate
from leakbound.analysis.threshold.result import Calibration, Costs, Point, Sweep, Traffic
from leakbound.reports.content import sentences
from leakbound.reports.content.doubts import still_leaking
from leakbound.reports.content.numbers import amount, level, score, share

PER_LABEL_NOTE = "Each label is certified alone, on the predictions that may match it."
_ROWS = 11
_CALIBRATION = {
    "calibrated": "The scores are calibrated",
    "overconfident": "The scores are not calibrated: some are higher than their precision",
    "underconfident": "The scores are not calibrated: some are lower than their precision",
    "mixed": "The scores are not calibrated: some are too high and some too low",
    "insufficient": "There are too few predictions to say whether the scores are calibrated",
}
_MISSES = {"recall": "a miss", "masked_recall": "a leak", "document_recall": "a leaking document"}


def floors_name(result: Sweep) -> str:
    return " and ".join(f"{metric} >= {floor:g}" for metric, floor in result.floor.items())


def table_points(points: Sequence[Point], marks: Mapping[float | None, str]) -> list[Point]:
    """Choose a table's rows: both ends, the marked points, and round or evenly spaced ones."""
    if len(points) <= _ROWS + len(marks):
        return list(points)
    some = [one for one in points if one.threshold == round(one.threshold, 1)]
    if not _ROWS // 2 <= len(some) <= _ROWS:
        some = [points[round(at * (len(points) - 1) / (_ROWS - 1))] for at in range(_ROWS)]
    kept = {one.threshold for one in (points[0], *some, points[-1])} | marks.keys()
    return [one for one in points if one.threshold in kept]


def guarantee(result: Sweep) -> str:
    """Say what the intervals, and a certified threshold, can be trusted for."""
    settings = result.settings
    if not result.floor or settings.interval != "guarded":
        return sentences.interval_note(settings)
    risk = level((1 - settings.confidence) / 2)
    units = sentences.sample_size(settings)
    return (
        f"{level(settings.confidence)} intervals: guarded, over {units}. Thresholds are tested "
        f"from the lowest up to the first that does not pass, so at most {risk} of samples certify "
        "one that misses the floor. That holds for more documents from this source, not for "
        "another domain or a much larger kind of document."
    )


def certified_sentence(result: Sweep, threshold: float) -> str:
    goal, at = floors_name(result), score(threshold)
    if result.doubted:
        said = f"The figures meet {goal} up to threshold {at}, but a doubt stands."
    else:
        said = f"The highest threshold certified for {goal} is {at}."
    if "recall" in result.floor:
        said += f" There, {still_leaking(result.at(threshold).masked_recall)}."
    return said


def chosen_word(result: Sweep) -> str:
    """Name the chosen threshold in a legend."""
    return "in doubt" if result.doubted else "certified"


def cost_sentences(costs: Costs) -> list[str]:
    """Name the cheapest threshold, and say so if masking nothing or everything costs less."""
    said = [
        f"The cheapest threshold is {score(costs.cheapest_threshold)}, at "
        f"{amount(costs.cheapest.value)} per 1,000 documents."
    ]
    extremes = {"nothing": costs.masking_nothing, "everything": costs.masking_everything}
    value, what = min((figure.value or 0, what) for what, figure in extremes.items())
    if value < (costs.cheapest.value or 0):
        said.append(f"At these costs, masking {what} is cheaper still: {amount(value)}.")
    return said


def cost_rows(result: Sweep, costs: Costs) -> dict[str, Estimate]:
    rows = {f"cheapest, {score(costs.cheapest_threshold, 6)}": costs.cheapest}
    if result.threshold is not None and (certified := result.at(result.threshold).cost):
        rows[f"{chosen_word(result)}, {score(result.threshold, 6)}"] = certified
    rows["masking nothing"] = costs.masking_nothing
    rows["masking everything"] = costs.masking_everything
    return rows


def cost_note(costs: Costs, prevalence: str = "") -> str:
    where = f", where {prevalence} have PII" if prevalence else ""
    return (
        f"At {costs.miss_cost:g} for {_MISSES[costs.miss_metric]} and {costs.false_alarm_cost:g} "
        f"for a false alarm{where}. The cheapest was picked on these documents, so its cost is "
        "a little optimistic."
    )


def traffic_title(traffic: Traffic, noun: str, prevalence: str) -> str:
    at = "" if traffic.threshold is None else f", at threshold {score(traffic.threshold)}"
    return f"In {traffic.population:,} {noun} of which {prevalence} have PII{at}"


def traffic_counts(traffic: Traffic) -> dict[str, Estimate]:
    rows = {
        "true positives": traffic.true_positives,
        "false positives": traffic.false_positives,
        "misses": traffic.misses,
        "not fully masked": traffic.leaking,
    }
    return {name: figure for name, figure in rows.items() if figure is not None}


def calibration_sentence(calibration: Calibration) -> str:
    return f"{_CALIBRATION[calibration.verdict]}. The mean gap is {share(calibration.error)}."
