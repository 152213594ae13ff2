"""Evaluate one detector: its metrics overall, by label and by slice, and verdicts on targets."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from leakbound.analysis.judging import judge_notices, judged_settings
from leakbound.analysis.shared.confusion import Confusion, ConfusionCounter
from leakbound.analysis.shared.figures import Metrics, macro_average
from leakbound.analysis.shared.measurement import Measurement, measure
from leakbound.analysis.shared.notices import Watcher, input_notices
from leakbound.analysis.shared.people.notices import people_notices
from leakbound.analysis.shared.repeats import Repeats, repeats_of, worst_target
from leakbound.analysis.shared.signature import Settings, scorer_for, settings_of, signature_of
from leakbound.analysis.shared.slicing import Where
from leakbound.analysis.shared.targets import Target, judge_target
from leakbound.analysis.shared.units import is_synthetic, units_of
from leakbound.core.corpus import Corpus, Predictions
from leakbound.core.doubts import Doubt
from leakbound.core.release import Release
from leakbound.inputs.options import Options
from leakbound.scoring.counts import Counts
from leakbound.scoring.judged import Judge, JudgedScorer
from leakbound.scoring.outcomes import Outcomes, Scorer
from leakbound.stats.verdicts import Verdict, worst


class Slice(msgspec.Struct, frozen=True):
    where: Where  # None for documents without the field
    documents: int
    overall: Metrics
    labels: dict[str, Metrics]


class Evaluation(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag="evaluation"):
    """The result of `evaluate`. It holds only aggregates: no text, document id or file name."""

    format_version: int = 1
    signature: str
    settings: Settings
    inputs: dict[str, Any]
    documents: int
    synthetic: bool
    verdict: Verdict | None  # the worst verdict of the targets; None without targets
    targets: list[Target]
    overall: Metrics
    macro: Metrics
    labels: dict[str, Metrics]
    slices: list[Slice]
    confusion: Confusion
    mapping: dict[str, list[str]]  # by predicted label, the gold labels that it may match
    merged_labels: dict[str, str]  # gold labels that a label file reads as another
    classes: dict[str, str | None]  # by gold label
    notices: list[str]
    doubts: list[Doubt] = []  # while one is not accepted, no target passes
    macro_left_out: dict[str, list[str]] = {}  # by metric, the gold labels that have no figure
    repeats: Repeats | None = None  # with it, the figures are of the run that leaks most
    release: Release | None = None  # from `--name`


class Observers(NamedTuple):
    """What an evaluation collects from each block, besides the sums."""

    watcher: Watcher
    confusion: ConfusionCounter

    def watch(self, outcomes: Outcomes, counts: Counts) -> None:
        self.watcher(outcomes, counts)
        self.confusion.add(outcomes)


def evaluate(
    gold: Corpus,
    predictions: Predictions,
    options: Options,
    limits: Mapping[str, float],
    judge: Judge | None = None,
) -> Evaluation:
    return evaluation_of(scorer_with(gold, predictions, options, judge), options, limits)


def scorer_with(
    gold: Corpus, predictions: Predictions, options: Options, judge: Judge | None
) -> Scorer:
    scorer = scorer_for(gold, predictions, options)
    return scorer if judge is None else JudgedScorer(scorer, judge)


def evaluation_of(scorer: Scorer, options: Options, limits: Mapping[str, float]) -> Evaluation:
    """Score every block once, and build the evaluation. `limits` holds each metric's target."""
    units = units_of(scorer.gold, options.cluster, options.weight)
    observers = Observers(Watcher(units), ConfusionCounter(scorer))
    measurements = measure(scorer, field_lists(options), units, options, observers.watch)
    return evaluation_from(measurements, observers, scorer, options, limits)


def field_lists(options: Options) -> list[tuple[str, ...]]:
    """Return the fields of each slicing of an evaluation. The first has none."""
    return [(), *dict.fromkeys(options.by)]


def evaluation_from(
    measurements: Sequence[Measurement],
    observers: Observers,
    scorer: Scorer,
    options: Options,
    limits: Mapping[str, float],
) -> Evaluation:
    """Build the evaluation from what was counted, with a measurement for each of `field_lists`."""
    unsliced, *by_fields = measurements
    gold, predictions, units = scorer.gold, scorer.predictions, unsliced.tally.units
    watcher, confusion = observers
    gold_rows = len(scorer.gold_rows)
    targets = [judge_target(unsliced, metric, limit, gold_rows) for metric, limit in limits.items()]
    labels = unsliced.rows(0)
    settings = settings_of(scorer, units, options)
    judged = []
    if isinstance(scorer, JudgedScorer):
        settings, judged = judged_settings(settings, scorer.judge), judge_notices(scorer)
    return Evaluation(
        signature=signature_of(settings, scorer.labels.digest),
        settings=settings,
        inputs={"gold": gold.provenance, "predictions": predictions.provenance},
        documents=len(gold),
        synthetic=is_synthetic(gold),
        verdict=worst(target.verdict for target in targets) if targets else None,
        targets=targets,
        overall=unsliced.metrics(0),
        macro=macro_average([labels[row] for row in scorer.gold_rows], list(unsliced.bounds)),
        labels=labels,
        slices=[one for measured in by_fields for one in _slices(measured)],
        confusion=confusion.result(),
        mapping=scorer.labels.compatible,
        merged_labels=scorer.labels.merged,
        classes=scorer.labels.classes,
        notices=[
            *input_notices(scorer, units),
            *people_notices(unsliced.exposure, scorer, options),
            *judged,
            *watcher.notices(),
        ],
        macro_left_out={
            metric: rows
            for metric in unsliced.bounds
            if (rows := [row for row in scorer.gold_rows if labels[row][metric].value is None])
        },
    )


def over_every_run(shown: Evaluation, runs: Sequence[Evaluation]) -> Evaluation:
    """Add the spread of a detector's repeated runs, and give each target its worst verdict."""
    if not runs:
        return shown
    by_target = zip(shown.targets, *(run.targets for run in runs), strict=True)
    targets = [worst_target(own, others) for own, *others in by_target]
    return msgspec.structs.replace(
        shown,
        targets=targets,
        verdict=worst(target.verdict for target in targets) if targets else None,
        repeats=repeats_of(shown.inputs["predictions"], [run.overall for run in runs]),
    )


def _slices(measured: Measurement) -> list[Slice]:
    return [
        Slice(measured.slicing.where(cell), documents, measured.metrics(cell), measured.rows(cell))
        for cell, documents in measured.tally.slices()
    ]
