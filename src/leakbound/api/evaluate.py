"""The function `leakbound.evaluate`: score predictions or a detector against the gold."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from msgspec.structs import replace

from leakbound.analysis import evaluate as analysis
from leakbound.analysis.by_shard.evaluate import evaluate_by_shard
from leakbound.analysis.doubts.results import doubted_evaluation
from leakbound.analysis.judging import opened_judge
from leakbound.analysis.shared.selection import selection_of
from leakbound.analysis.shared.targets import checked_limits
from leakbound.api.errors import Errors, Names, ScoredInputs
from leakbound.api.keywords import Keywords
from leakbound.api.origin import Origin
from leakbound.api.verdicts import FalseUnlessPassed
from leakbound.core.doubts import accepted_codes
from leakbound.core.errors import Fault, InputError
from leakbound.core.files import StrPath, write_atomically
from leakbound.core.release import release_named
from leakbound.detectors.registry import DetectorSource
from leakbound.formats.files.source import Documents
from leakbound.inputs.load import load_inputs
from leakbound.inputs.options import options_of
from leakbound.inputs.predictions import PredictionSource
from leakbound.labels.label_file import pinned_text
from leakbound.reports.files import frames
from leakbound.reports.terminal.evaluation import evaluation_lines
from leakbound.scoring.judged import Judge

if TYPE_CHECKING:
    import polars
    from rich.text import Text


class Evaluation(FalseUnlessPassed, analysis.Evaluation, frozen=True, dict=True):
    """The figures, as `result.overall.recall.low` or `result.labels["PERSON"].recall.hits`."""

    def _lines(self) -> "list[Text]":
        return evaluation_lines(self)

    def errors(
        self,
        *,
        baseline: PredictionSource | None = None,
        kind: Names = None,
        label: Names = None,
        where: Mapping[str, Any] | None = None,
        show_text: bool = False,
    ) -> Errors:
        """List the errors behind these figures. The arguments are those of `leakbound.errors`."""
        if (origin := self._origin) is None:
            cause = "a stored result holds aggregates only, so it cannot list its errors"
            raise InputError(Fault(cause, "Call leakbound.errors(gold, predictions) instead."))
        scored = ScoredInputs(origin.scorer(), origin.options, self.signature)
        return scored.errors(selection_of(kind, label, where), baseline, show_text)

    def to_flat_dict(self) -> dict[str, float]:
        """Numbers under keys such as `recall_low` and `label/PERSON/recall`, for trackers."""
        return frames.flat_dict(self)

    def to_frame(self) -> "polars.DataFrame":
        """A row for each slice, label and metric. The overall rows have null for both."""
        return frames.frame(self)

    def to_markdown(self) -> str:
        """Tables for a model card: overall, by label and by slice."""
        from leakbound.reports.files.tables import evaluation_markdown

        return evaluation_markdown(self)

    def save_labels(self, path: StrPath) -> None:
        """Write the label mapping as a file for `labels=`, to edit or to pin it."""
        write_atomically(path, pinned_text(self.mapping, self.classes, self.merged_labels).encode())


def evaluate(
    gold: Documents,
    predictions: PredictionSource | None = None,
    *,
    detector: DetectorSource | None = None,
    floor: Mapping[str, float] | None = None,
    ceiling: Mapping[str, float] | None = None,
    accept: str | Sequence[str] | None = None,
    name: str | None = None,
    judge: Judge | str | None = None,
    judge_model: str | None = None,
    judge_key_env: str | None = None,
    judge_cache: StrPath | None = None,
    **options: Unpack[Keywords],
) -> Evaluation:
    """Score predictions against gold. Each is a path, or a list of documents or dicts.

    In place of predictions, give a callable from text to spans, or `detector="patterns"` with
    the options of `detect`. `filter` applies to saved predictions too.

    `floor={"recall": 0.9}` and `ceiling={"over_masking": 0.01}` set targets, and the result's
    `verdict`. The options are the command's flags with `_` for `-`: `match`, `iou`, `labels`,
    `ignore_labels`, `only`, `threshold`, `beta`, `by`, `interval`, `confidence`, `cluster`,
    `seed`, `missing`, `repair`, `gold_format` and so on. Bad input raises `InputError`.

    While one of the result's `doubts` stands, a pass is `insufficient`. `accept` names the codes
    of those that you accept.

    `name` is recorded with the date as the result's `release`, for a report across releases.

    `judge` decides which overlapping pairs match when their offsets differ: a function
    `(text, gold_span, predicted_span) -> bool`, or an OpenAI-compatible URL with `judge_model`.
    """
    chosen, accepted, release = options_of(options), accepted_codes(accept), release_named(name)
    limits = checked_limits(floor, ceiling, chosen.beta)
    with opened_judge(judge, judge_model, judge_key_env, judge_cache, options) as opened:
        if (
            detector is None
            and opened is None
            and (by_shard := evaluate_by_shard(gold, predictions, chosen, limits, accepted))
        ):
            result = Evaluation._of(replace(by_shard.evaluation, release=release))
            return result._with_origin(Origin(by_shard.scorer, chosen))
        corpus, found = load_inputs(gold, predictions, detector, chosen)
        scorer = analysis.scorer_with(corpus, found, chosen, opened)
        measured = analysis.evaluation_of(scorer, chosen, limits)
        each = (analysis.scorer_with(corpus, run, chosen, opened) for run in found.runs)
        runs = [analysis.evaluation_of(one, chosen, limits) for one in each]
        measured = replace(analysis.over_every_run(measured, runs), release=release)
        result = Evaluation._of(doubted_evaluation(measured, scorer, chosen, accepted))
    return result._with_origin(Origin(lambda: scorer, chosen))
