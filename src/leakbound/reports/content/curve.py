"""Say what a curve shows: whether its target is settled, and whether it has levelled off."""

from collections.abc import Mapping

from leakbound.analysis.planning.curve import MOST_DRIFT, WIDEST_LEVEL, Curve, Point
from leakbound.core.wording import counted
from leakbound.reports.content.doubts import still_leaking
from leakbound.reports.content.numbers import interval, level, places_for, share
from leakbound.reports.content.sentences import inequality


def subject(metric: str, where: Mapping[str, str]) -> str:
    """Name what is measured, as in `recall` or `recall (label PERSON, domain legal)`."""
    parts = ", ".join(f"{field} {value}" for field, value in where.items())
    return f"{metric} ({parts})" if parts else metric


def curve_sentences(result: Curve) -> list[str]:
    """Say what the curve shows. The first sentence is written to follow the verdict."""
    last, name = result.points[-1], subject(result.metric, result.where)
    documents = counted(result.documents, "document")
    if last.value is None:
        return [f"{name} was not measured: there is nothing to count in {documents}."]
    places = places_for(result.metric)
    figure = f"{share(last.value, places)} ({interval(last.low, last.high, places)}) on {documents}"
    if result.verdict is None:
        return [f"{name} is {figure}.", _levelling(result)]
    target = f"{name} {inequality(result.at_least, result.at_most)}; it is {figure}."
    if result.masked_recall:
        target += f" {still_leaking(result.masked_recall).capitalize()}."
    return [target, _stopping(result), _crossing(result), _levelling(result)]


def curve_note(result: Curve) -> str:
    return (
        f"The {level(result.settings.confidence)} interval holds at one size chosen beforehand. "
        "The anytime interval holds at all sizes at once, so it stays valid if you look after "
        "every batch and stop when it passes. Documents must be added at random."
    )


def nearest_point(result: Curve, documents: float) -> Point:
    return min(result.points, key=lambda point: abs(point.documents - documents))


def _stopping(result: Curve) -> str:
    last, places = result.points[-1], places_for(result.metric)
    bounds = f"The anytime interval, {interval(last.anytime_low, last.anytime_high, places)},"
    if result.doubted:
        return f"{bounds} meets the target, but a doubt stands."
    if result.settled_at is None:
        return f"{bounds} still holds the target: add documents and look again."
    return f"{bounds} has settled it since document {result.settled_at:,}: you may stop."


def _crossing(result: Curve) -> str:
    bound = f"The ordinary {'lower' if result.at_least is not None else 'upper'} bound"
    if result.crosses_at is None:
        return f"{bound} does not meet the target."
    crosses = f"{bound} crosses the target at document {result.crosses_at:,} and stays there"
    if result.verdict == "pass" or result.doubted:
        return f"{crosses}."
    return f"{crosses}, which counts only if the number of documents was fixed beforehand."


def _levelling(result: Curve) -> str:
    if result.drift is None:
        return "It has not levelled off: half of the documents were not enough to measure it."
    moved = f"the second half of the documents moved it by up to {share(result.drift)}"
    if result.levelled_off:
        return f"It has levelled off: {moved}."
    if result.drift > MOST_DRIFT:
        return f"It has not levelled off: {moved}, over {MOST_DRIFT}."
    return f"It is too early to call it level: the interval is wider than {WIDEST_LEVEL}."
