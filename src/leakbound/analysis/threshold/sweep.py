"""Sweep the score threshold, and choose the highest that is certified to meet a recall floor."""

from collections.abc import Mapping

import msgspec
import numpy as np

from leakbound.analysis.shared.notices import input_notices
from leakbound.analysis.shared.signature import scorer_for, settings_of, signature_of
from leakbound.analysis.shared.units import is_synthetic, units_of
from leakbound.analysis.threshold.calibration import calibration_of
from leakbound.analysis.threshold.costs import CostCurve, Stakes, require_negatives, traffic_at
from leakbound.analysis.threshold.curves import FALLING, Curves, thin_out
from leakbound.analysis.threshold.rates import stated
from leakbound.analysis.threshold.result import Choice, Point, Sweep
from leakbound.core.arrays import Flags, Floats
from leakbound.core.corpus import Corpus, Predictions
from leakbound.core.errors import Fault, InputError, unknown_name
from leakbound.core.metrics import LOWER_IS_BETTER, METRICS
from leakbound.core.wording import counted
from leakbound.inputs.options import Options
from leakbound.scoring.outcomes import Scorer
from leakbound.stats.steps import highest_passing
from leakbound.stats.verdicts import Verdict, judge, worst

_MAX_POINTS = 100
_MAX_LABEL_POINTS = 3_000
_ROUND_STEPS = 50


def check_sweep(options: Options, floors: Mapping[str, float]) -> None:
    """Reject the options that a sweep does not support, before any slow work starts."""
    faults = [_not_certifiable(metric) for metric in floors if metric not in FALLING]
    if options.interval == "bootstrap":
        faults.append(Fault("a sweep has no bootstrap interval", "Use the default, guarded."))
    if isinstance(options.threshold, dict):
        cause = "a sweep starts from one score, not from a threshold for each label"
        faults.append(Fault(cause, "Check those with evaluate --threshold."))
    if options.by:
        remedy = "See the slices at a chosen threshold with evaluate --threshold T --by FIELD."
        faults.append(Fault("a sweep is overall and by label, so it takes no --by", remedy))
    if options.beta:
        faults.append(Fault("a sweep takes no --beta", "Use it with evaluate --threshold."))
    if faults:
        raise InputError(*faults)


def _not_certifiable(metric: str) -> Fault:
    if metric not in METRICS:
        return unknown_name("--floor metric", metric, FALLING)
    cause = f"a threshold cannot be certified for {metric}"
    if metric.endswith("_recall"):
        cause += ", which a sweep does not count"
    else:
        cause += ", which need not fall as the threshold rises"
    limit = "--ceiling" if metric in LOWER_IS_BETTER else "--floor"
    return Fault(
        cause,
        f"Choose one with a floor on {', '.join(FALLING[:-1])} or {FALLING[-1]}; then test it "
        f"with evaluate --threshold T {limit} {metric}=VALUE.",
    )


def sweep(
    gold: Corpus,
    predictions: Predictions,
    options: Options,
    floors: Mapping[str, float],
    stakes: Stakes,
) -> Sweep:
    scorer = scorer_for(gold, predictions, options)
    units = units_of(gold, options.cluster, options.weight)
    scores = _candidate_thresholds(predictions, options, needed=bool(floors) or not stated(stakes))
    overall = Curves.of(scorer, units, options, alone=bool(floors.keys() - {"recall"}))
    if stated(stakes) and not overall.has_gold().any():
        raise InputError(Fault("it has no spans", "Costs and rates need some PII.", gold.name))
    if stakes.prevalence is not None:
        require_negatives(overall)
    choice = choose(overall, floors, scores, alone=False) if floors else None
    cost = None if stakes.miss_cost is None else CostCurve(overall, stakes)
    costs = cost.summary(scores) if cost else None
    chosen = [choice.threshold if choice else None, costs.cheapest_threshold if costs else None]
    must_keep = [threshold for threshold in chosen if threshold is not None]
    grid = _grid(scores, must_keep)
    curve = overall.points(grid)
    if cost:
        pairs = zip(curve, cost.at(grid), strict=True)
        curve = [msgspec.structs.replace(point, cost=figure) for point, figure in pairs]
    labels, choices = _by_label(scorer, overall, floors, scores, grid, must_keep)
    settings = settings_of(scorer, units, options)
    asked = {f"floor:{metric}": floor for metric, floor in floors.items()} | stated(stakes)
    words = (f"{name}={value}" for name, value in asked.items())
    operating = [*must_keep, float(scores[0])][0]
    return Sweep(
        signature=" ".join([signature_of(settings, scorer.labels.digest), *words]),
        settings=settings,
        inputs={"gold": gold.provenance, "predictions": predictions.provenance},
        documents=len(gold),
        synthetic=is_synthetic(gold),
        floor=dict(floors),
        verdict=choice.verdict if choice else None,
        threshold=choice.threshold if choice else None,
        reason=choice.reason if choice else "no floor was given",
        documents_needed=choice.documents_needed if choice else None,
        label_choices=choices,
        label_thresholds=_label_thresholds(scorer, choices, float(scores[0])) if floors else {},
        costs=costs,
        traffic=None if stakes.prevalence is None else traffic_at(overall, operating, stakes),
        calibration=calibration_of(overall),
        curve=curve,
        labels=labels,
        notices=[*input_notices(scorer, units), *_score_notices(predictions, options, scores)],
    )


def _candidate_thresholds(predictions: Predictions, options: Options, *, needed: bool) -> Floats:
    """Return the distinct scores in rising order, from `--threshold` up."""
    scores = np.unique(predictions.spans.score[~np.isnan(predictions.spans.score)])
    if needed and not len(scores):
        remedy = 'Save each span with its "score", or use evaluate, which needs none.'
        raise InputError(Fault("no prediction has a score, so there is nothing to sweep", remedy))
    if isinstance(options.threshold, float):
        return np.concatenate([[options.threshold], scores[scores > options.threshold]])
    return scores if len(scores) else np.zeros(1)


def _grid(scores: Floats, must_keep: list[float]) -> Floats:
    """Return the thresholds to store: every score if few, else round values and quantiles."""
    if len(scores) <= _MAX_POINTS:
        return scores
    keep = np.array(must_keep)
    if scores[0] >= 0 and scores[-1] <= 1:
        ticks = np.arange(_ROUND_STEPS + 1) / _ROUND_STEPS
        keep = np.append(keep, ticks[(ticks > scores[0]) & (ticks < scores[-1])])
    return thin_out(scores, _MAX_POINTS - len(keep), keep.tolist())


def _by_label(
    scorer: Scorer,
    overall: Curves,
    floors: Mapping[str, float],
    scores: Floats,
    grid: Floats,
    must_keep: list[float],
) -> tuple[dict[str, list[Point]], dict[str, Choice]]:
    grid = thin_out(grid, max(2, _MAX_LABEL_POINTS // max(1, len(scorer.rows))), must_keep)
    labels, choices = {}, {}
    for row, name in enumerate(scorer.rows):
        curves = overall.for_row(row)
        is_gold = row < len(scorer.gold_rows)
        labels[name] = curves.points(grid, precision_only=not is_gold)
        if floors and is_gold:
            choices[name] = choose(curves, floors, scores, alone=True)
    return labels, choices


def choose(curves: Curves, floors: Mapping[str, float], scores: Floats, *, alone: bool) -> Choice:
    """Choose the highest threshold at which every floor passes, or say why there is none."""
    lowest = float(scores[0])

    def highest(metric: str) -> float | None:
        def passes(thresholds: Floats) -> Flags:
            return curves.bounds(metric, thresholds, alone).low >= floors[metric]

        return highest_passing(
            curves.steps(metric, alone).between(lowest, float(scores[-1])), passes
        )

    found = {metric: highest(metric) for metric in floors}
    unmet = [metric for metric, threshold in found.items() if threshold is None]
    at = lowest if unmet else min(one for one in found.values() if one is not None)
    figures = {metric: curves.estimate(metric, at, alone) for metric in floors}
    verdicts: dict[str, Verdict] = {
        metric: judge(figure.low, figure.high, floors[metric], at_least=True)
        for metric, figure in figures.items()
    }
    verdict, reason, documents = worst(verdicts.values()), None, None
    if unmet:
        metric = next(metric for metric in unmet if verdicts[metric] == verdict)
        how = "is below" if verdict == "fail" else "is not shown to reach"
        reason = f"even with every prediction kept, {metric} {how} {floors[metric]:g}"
        if figures[metric].value is None:
            reason = f"there are no gold spans to measure {metric} on"
            if metric == "document_recall" and curves.has_gold().any():
                reason = f"no document with PII was read whole, so {metric} is not measured"
        elif verdict == "insufficient":
            sizes = [curves.documents_needed(one, floors[one], lowest, alone) for one in unmet]
            documents = None if None in sizes else max(size or 0 for size in sizes)
    return Choice(
        threshold=None if unmet else at,
        verdict=verdict,
        reason=reason,
        documents_needed=documents,
        figures=figures,
    )


def _label_thresholds(
    scorer: Scorer, choices: Mapping[str, Choice], lowest: float
) -> dict[str, float]:
    """Give each predicted label the lowest threshold of the gold labels that it may match."""
    needs = {
        name: lowest if one.threshold is None else one.threshold for name, one in choices.items()
    }
    all_labels = list(needs) if scorer.rules.ignore_labels else None
    by_name = {
        name: min((needs[one] for one in all_labels or targets if one in needs), default=lowest)
        for name, targets in scorer.labels.compatible.items()
    }
    return dict(sorted(by_name.items()))


def _score_notices(predictions: Predictions, options: Options, scores: Floats) -> list[str]:
    notices = []
    if options.threshold is None and (unscored := int(np.isnan(predictions.spans.score).sum())):
        notices.append(f"Every threshold keeps {counted(unscored, 'prediction')} without a score.")
    if scores[0] < 0 or scores[-1] > 1:
        notices.append("The scores are not from 0 to 1, so their calibration is not measured.")
    identity = predictions.provenance.get("identity")
    if isinstance(identity, dict) and identity.get("threshold") and options.threshold is None:
        notices.append(
            "The detector ran with a threshold of its own, and the sweep cannot go below it. "
            "To see lower ones, run it with a lower --threshold."
        )
    return notices
