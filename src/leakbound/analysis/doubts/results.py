"""Add the doubts to a result of `evaluate`, `curve`, `threshold` or `probe`."""

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from msgspec.structs import asdict, replace

from leakbound.analysis.doubts.circular import input_findings
from leakbound.analysis.doubts.duplicates import copies_in, floors_survive
from leakbound.analysis.doubts.masking import (
    Ceiling,
    fails_on_leaks,
    leak_warning,
    over_masking_doubts,
)
from leakbound.analysis.doubts.people import people_doubts
from leakbound.analysis.evaluate import Evaluation
from leakbound.analysis.planning.curve import Curve, curve
from leakbound.analysis.planning.series import SliceChoice, estimate_of
from leakbound.analysis.shared.figures import Estimate, Metrics
from leakbound.analysis.shared.measurement import measure
from leakbound.analysis.shared.signature import scorer_for
from leakbound.analysis.shared.units import units_of
from leakbound.analysis.threshold.result import Sweep
from leakbound.core.corpus import Corpus
from leakbound.core.doubts import Doubt, standing, with_accepted
from leakbound.core.metrics import PERSON_RECALL
from leakbound.inputs.options import Options
from leakbound.scoring.outcomes import Scorer

if TYPE_CHECKING:  # it loads Faker, which takes a tenth of a second
    from leakbound.analysis.probe.findings import Probing

_Part = TypeVar("_Part")
_Result = TypeVar("_Result", Evaluation, Curve, Sweep, "Probing")

# A certified threshold only just passes, so a single copy could tip it. This many matter.
_COPIES_THAT_MOVE_A_THRESHOLD = 0.1


def withheld(part: _Part) -> _Part:
    """Turn every pass in a result, or in a part of one, into `insufficient`.

    Where a verdict has a `doubted` field beside it, that records why.
    """
    if isinstance(part, list):
        return [withheld(one) for one in part]  # type: ignore[return-value]
    if isinstance(part, dict):
        return {key: withheld(one) for key, one in part.items()}  # type: ignore[return-value]
    if not isinstance(part, msgspec.Struct) or isinstance(part, Estimate | Metrics):
        return part
    fields: dict[str, Any] = withheld(asdict(part))
    if fields.get("verdict") == "pass":
        fields["verdict"] = "insufficient"
        if "doubted" in fields:
            fields["doubted"] = True
    return replace(part, **fields)


def with_doubts(
    result: _Result, doubts: Iterable[Doubt], accept: Collection[str], notices: Iterable[str] = ()
) -> _Result:
    marked = with_accepted(doubts, accept)
    result = replace(result, doubts=marked, notices=[*result.notices, *notices])
    return withheld(result) if standing(marked) else result


def doubted_evaluation(
    result: Evaluation, scorer: Scorer, options: Options, accept: Collection[str]
) -> Evaluation:
    doubts, notices = input_findings(scorer, has_verdict=result.verdict is not None)
    floors = {t.metric: t.at_least for t in result.targets if t.at_least and t.verdict == "pass"}
    if floors:
        units = units_of(scorer.gold, options.cluster, options.weight)
        copies = copies_in(scorer.gold, units)
        if copies and not floors_survive(scorer, units, copies, options, floors):
            doubts.append(copies.doubt())
        if PERSON_RECALL in floors:
            doubts += people_doubts(measure(scorer, [()], units, options)[0].exposure)
    if result.targets:
        ceilings = [
            Ceiling(t.metric, t.at_most, t.verdict) for t in result.targets if t.at_most is not None
        ]
        doubts += over_masking_doubts(result.overall.over_masking, ceilings)
    notices += _leak_warnings(floors, result.overall.masked_recall)
    return with_doubts(result, doubts, accept, notices)


def doubted_curve(
    result: Curve, scorer: Scorer, options: Options, accept: Collection[str]
) -> Curve:
    doubts, notices = input_findings(scorer, has_verdict=result.verdict is not None)
    gold, floor = scorer.gold, result.at_least
    if floor is None:
        return with_doubts(result, doubts, accept, notices)
    units = units_of(gold, options.cluster, options.weight)
    if result.verdict == "pass" and (copies := copies_in(gold, units)):
        asked = options, result.metric, floor, result.where
        merged = (curve(gold, scorer.predictions, *asked, units=way) for way in copies.merged)
        if any(one.verdict != "pass" for one in merged):
            doubts.append(copies.doubt())
    (whole,) = measure(scorer, [()], units, options)
    doubts += over_masking_doubts(whole.estimate("over_masking", 0))
    if result.verdict == "pass" and result.metric == "recall":
        series = SliceChoice(scorer, result.where).series(["masked_recall"], units)
        masked = estimate_of(series, "masked_recall", options)
        result = replace(result, masked_recall=masked)
        notices += _leak_warnings({"recall": floor}, masked)
    return with_doubts(result, doubts, accept, notices)


def doubted_sweep(
    result: Sweep, scorer: Scorer, options: Options, accept: Collection[str]
) -> Sweep:
    """`scorer` keeps every prediction that the sweep started from."""
    doubts, notices = input_findings(scorer, has_verdict=result.verdict is not None)
    if result.threshold is not None:
        gold, point = scorer.gold, result.at(result.threshold)
        units = units_of(gold, options.cluster, options.weight)
        if copies := copies_in(gold, units):
            if copies.repeats >= _COPIES_THAT_MOVE_A_THRESHOLD * len(gold):
                at_threshold = replace(options, threshold=result.threshold)
                scorer = scorer_for(gold, scorer.predictions, at_threshold)
            if not floors_survive(scorer, units, copies, options, result.floor):
                doubts.append(copies.doubt())
        doubts += over_masking_doubts(point.over_masking)
        notices += _leak_warnings(result.floor, point.masked_recall)
    return with_doubts(result, doubts, accept, notices)


def doubted_probing(result: "Probing", gold: Corpus, accept: Collection[str]) -> "Probing":
    doubts = list(gold.doubts)
    if result.verdict is not None and result.over_masking is not None:
        doubts += over_masking_doubts(result.over_masking)
    return with_doubts(result, doubts, accept)


def _leak_warnings(passed: Mapping[str, float], masked_recall: Estimate) -> list[str]:
    floor = passed.get("recall")
    return [leak_warning(floor)] if floor and fails_on_leaks(floor, masked_recall) else []
