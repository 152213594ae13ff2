"""The function `leakbound.errors`: list a detector's misses and false alarms."""

import codecs
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from leakbound.analysis.errors import listing as analysis
from leakbound.analysis.errors import result as error_result
from leakbound.analysis.errors.result import Mistake
from leakbound.analysis.planning.series import refuse_by
from leakbound.analysis.shared.selection import Selection, selection_of
from leakbound.analysis.shared.signature import scorer_for, settings_of, signature_of
from leakbound.analysis.shared.units import units_of
from leakbound.api.result import Result
from leakbound.core.errors import Fault, InputError, require_choice
from leakbound.core.files import StrPath, atomic_writer
from leakbound.detectors.registry import DetectorSource
from leakbound.formats.files.source import Documents
from leakbound.inputs.load import load_inputs, load_predictions
from leakbound.inputs.options import Options, options_of
from leakbound.inputs.predictions import PredictionSource, names_detector, own_options
from leakbound.reports.files import error_rows
from leakbound.reports.terminal.errors import error_lines
from leakbound.scoring.judged import JudgedScorer
from leakbound.scoring.outcomes import Scorer

if TYPE_CHECKING:
    import polars
    from rich.text import Text

Names = str | Sequence[str] | None
_SUFFIXES = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json"}


class Errors(Result, error_result.Errors, frozen=True):
    """A sequence of errors, with their `counts`, `confusion` and `causes`."""

    def __len__(self) -> int:
        return len(self.errors)

    def __iter__(self) -> Iterator[Mistake]:
        return iter(self.errors)

    def __getitem__(self, which: int | slice) -> Any:
        return self.errors[which]

    def _lines(self) -> "list[Text]":
        return error_lines(self)

    def _encoded(self, format: str) -> Iterator[bytes]:
        if format == "json":
            return iter([self.to_json().encode() + b"\n"])
        if format == "jsonl":
            return error_rows.json_lines(self.errors)
        return error_rows.csv_lines(self.errors, self.values is not None)

    def to_frame(self) -> "polars.DataFrame":
        """A row for each error."""
        return error_rows.frame(self.errors, self.values is not None)

    def save(self, path: StrPath, to: str | None = None) -> None:
        """Write `csv`, `jsonl`, or `json` for `leakbound.load`. By default the suffix decides."""
        format = file_format(path, to)
        with atomic_writer(path) as file:
            if format == "csv" and self.values is not None:
                file.write(codecs.BOM_UTF8)  # or Excel garbles the quoted text
            file.writelines(self._encoded(format))


def file_format(path: StrPath, format: str | None) -> str:
    suffix = os.path.splitext(path)[1].lower()  # noqa: PTH122
    if format is None and suffix not in _SUFFIXES:
        remedy = "End its name with .csv, .jsonl or .json, or give --to."
        raise InputError(Fault("its name does not say which format to write", remedy, str(path)))
    format = format or _SUFFIXES[suffix]
    require_choice("--to for a file,", format, ("csv", "jsonl", "json"))
    return format


class ScoredInputs(NamedTuple):
    """What an evaluation was counted from."""

    scorer: Scorer
    options: Options
    signature: str

    def errors(
        self, selection: Selection, baseline: PredictionSource | None, show_text: bool
    ) -> Errors:
        gold, before = self.scorer.gold, None
        if baseline is not None and isinstance(self.scorer, JudgedScorer):
            cause = "the judge that decided these matches has not seen the baseline"
            raise InputError(Fault(cause, "Use leakbound.errors, which counts both alike."))
        if baseline is not None:
            earlier = load_predictions(baseline, gold, self.options, run=names_detector(baseline))
            before = scorer_for(gold, earlier, self.options)
        found = analysis.errors(*self, selection, baseline=before, show_text=bool(show_text))
        return Errors._of(found)


def errors(
    gold: Documents,
    predictions: PredictionSource | None = None,
    *,
    detector: DetectorSource | None = None,
    baseline: PredictionSource | None = None,
    kind: Names = None,
    label: Names = None,
    where: Mapping[str, Any] | None = None,
    show_text: bool = False,
    **options: Any,
) -> Errors:
    """List what `evaluate` counts against a detector. It takes the same inputs and options.

    Args:
        baseline: Earlier predictions, or a detector. Only the gold spans that it matched or
            masked, and that are now lost, are listed.
        kind: Some of `missed`, `partly_masked`, `wrong_label`, `wrong_boundary`, `false_alarm`.
        label: Labels, or classes such as `direct-identifiers`.
        where: A slice, such as `{"domain": "legal", "script": "Han"}`.
        show_text: Add each error's text and context, and the most frequent values.
    """
    chosen, selection = options_of(options), selection_of(kind, label, where)
    refuse_by(chosen)
    if chosen.beta or chosen.weight:
        raise InputError(Fault("a list of errors takes no beta or weight", "Leave it out."))
    corpus, found = load_inputs(gold, predictions, detector, chosen, baseline)
    scorer = scorer_for(corpus, found, chosen)
    settings = settings_of(scorer, units_of(corpus, chosen.cluster, "none"), chosen)
    signature = signature_of(settings, scorer.labels.digest)
    scored = ScoredInputs(scorer, own_options(chosen, baseline, detector, predictions), signature)
    return scored.errors(selection, baseline, show_text)
