"""The function `leakbound.threshold`: choose a score threshold by certified recall or by cost."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from leakbound.analysis.doubts.results import doubted_sweep
from leakbound.analysis.shared.signature import scorer_for
from leakbound.analysis.shared.targets import checked_limits
from leakbound.analysis.threshold import result as analysis
from leakbound.analysis.threshold.costs import Stakes
from leakbound.analysis.threshold.rates import Bare, rates_of, stated
from leakbound.analysis.threshold.sweep import check_sweep, sweep
from leakbound.api.origin import Origin
from leakbound.api.result import Result
from leakbound.api.verdicts import ResultWithVerdict
from leakbound.core.doubts import accepted_codes
from leakbound.core.errors import Fault, InputError, unknown_name
from leakbound.core.files import StrPath, write_atomically
from leakbound.core.options import OPTIONS, flag
from leakbound.core.wording import listing, nearest
from leakbound.detectors.registry import DetectorSource
from leakbound.formats.files.source import Documents
from leakbound.inputs.load import load_inputs
from leakbound.inputs.options import options_of
from leakbound.inputs.predictions import PredictionSource
from leakbound.labels.thresholds import thresholds_text
from leakbound.reports.files.frames import sweep_frame
from leakbound.reports.terminal.threshold import rates_lines, sweep_lines

if TYPE_CHECKING:
    import polars
    from rich.text import Text


class Sweep(ResultWithVerdict, analysis.Sweep, frozen=True, dict=True):
    """The figures at every threshold, as `result.curve`, and the certified `result.threshold`."""

    def _lines(self) -> "list[Text]":
        return sweep_lines(self)

    def to_frame(self) -> "polars.DataFrame":
        """A row for each label, threshold and metric. The overall rows have a null label."""
        return sweep_frame(self)

    def save_thresholds(self, path: StrPath) -> None:
        """Write `label_thresholds` as a file for `threshold=`."""
        if not self.label_thresholds:
            cause = "no thresholds were chosen, so there are none to save"
            raise InputError(Fault(cause, "Give a floor, such as --floor recall=0.9."))
        uncertified = [name for name, one in self.label_choices.items() if one.verdict != "pass"]
        about = {"floor": self.floor, "not_certified": uncertified, "signature": self.signature}
        write_atomically(path, thresholds_text(self.label_thresholds, about).encode())


class Rates(Result, analysis.Rates, frozen=True):
    """The figures from counts or rates alone, as `result.precision` and `result.traffic`."""

    def _lines(self) -> "list[Text]":
        return rates_lines(self)


def threshold(
    gold: Documents | None = None,
    predictions: PredictionSource | None = None,
    *,
    detector: DetectorSource | None = None,
    floor: Mapping[str, float] | None = None,
    accept: str | Sequence[str] | None = None,
    **options: Any,
) -> Any:
    """Give the figures at every threshold, and the highest that is certified to reach `floor`.

    Args:
        gold, predictions, detector: As for `evaluate`, whose reading and counting options apply.
            `threshold=` is where the sweep starts.
        floor: Such as `{"recall": 0.85}`; also `masked_recall` or `document_recall`.
        accept: The codes of the `doubts` that may not stop a pass.
        options: `miss_cost`, `false_alarm_cost` and `miss_metric` add costs. `prevalence` and
            `population_size` carry the rates over to other traffic. With no corpus, give `found`,
            `missed`, `false_alarms` and perhaps `negatives`, or `recall` and `false_alarm_rate`.

    Returns:
        A `Sweep`; for bare counts or rates, `Rates`.
    """
    bare, stakes = (
        {name: options.pop(name, None) for name in kind.__struct_fields__}
        for kind in (Bare, Stakes)
    )
    for name in options:
        meant = nearest(name, [*bare, *stakes, *OPTIONS])
        if meant in bare or meant in stakes:
            raise InputError(unknown_name("option", name, [*bare, *stakes]))
    counts, costs, chosen = Bare(**bare), Stakes(**stakes), options_of(options)
    accepted = accepted_codes(accept)
    if gold is None:
        given = options | {"predictions": predictions, "detector": detector, "floor": floor or None}
        given["accept"] = accepted or None
        unused = {name for name, value in given.items() if value is not None}
        result = Rates._of(rates_of(counts, costs, chosen.confidence))
        _refuse(sorted(unused - {"confidence", "progress"}), "without a corpus")
        return result
    _refuse(list(stated(counts)), "with a corpus")
    check_sweep(chosen, floor if isinstance(floor, Mapping) else {})
    floors = checked_limits(floor, None, None)
    corpus, found = load_inputs(gold, predictions, detector, chosen)
    measured = sweep(corpus, found, chosen, floors, costs)
    swept = Sweep._of(doubted_sweep(measured, scorer_for(corpus, found, chosen), chosen, accepted))
    at = swept.curve[0].threshold if swept.threshold is None else swept.threshold
    at_threshold = replace(chosen, threshold=at)
    note = f"The predictions are those that score at least {at!r}."
    return swept._with_origin(Origin(lambda: scorer_for(corpus, found, at_threshold), chosen, note))


def _refuse(names: list[str], when: str) -> None:
    if names:
        cause = f"{listing(map(flag, names))} would do nothing {when}"
        raise InputError(Fault(cause, "Give either a corpus, or bare counts or rates."))
