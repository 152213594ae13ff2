"""The function `leakbound.curve`: follow a metric and its interval as documents are added."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from leakbound.analysis.doubts.results import doubted_curve
from leakbound.analysis.planning import curve as analysis
from leakbound.analysis.planning.series import checked_where, one_target, refuse_by
from leakbound.analysis.shared.signature import scorer_for
from leakbound.api.origin import Origin
from leakbound.api.verdicts import ResultWithVerdict
from leakbound.core.doubts import accepted_codes
from leakbound.formats.files.source import Documents
from leakbound.inputs.load import load_gold, load_predictions
from leakbound.inputs.options import options_of
from leakbound.inputs.predictions import PredictionSource
from leakbound.reports.terminal.curve import curve_lines

if TYPE_CHECKING:
    from rich.text import Text


class Curve(ResultWithVerdict, analysis.Curve, frozen=True, dict=True):
    """The figure as documents are added: `points`, `crosses_at`, `levelled_off` and `verdict`."""

    def _lines(self) -> "list[Text]":
        return curve_lines(self)


def curve(
    gold: Documents,
    predictions: PredictionSource,
    *,
    metric: str | None = None,
    floor: Mapping[str, float] | None = None,
    ceiling: Mapping[str, float] | None = None,
    label: str | None = None,
    where: Mapping[str, Any] | None = None,
    accept: str | Sequence[str] | None = None,
    **options: Any,
) -> Curve:
    """One metric and its interval as documents are added in an order that `seed` fixes.

    The metric is recall, or that of the one `floor` or `ceiling`. The `verdict` stays valid if
    you look after every batch and stop at the first pass. `label="PERSON"` picks a label, and
    `where={"domain": "legal"}` a slice. `accept` and the other options are those of `evaluate`.
    """
    chosen, accepted = options_of(options), accepted_codes(accept)
    refuse_by(chosen)
    name, target = one_target(metric, floor, ceiling, chosen)
    cell = checked_where(where, label)
    corpus = load_gold(gold, chosen)
    found = load_predictions(predictions, corpus, chosen)
    scorer = scorer_for(corpus, found, chosen)
    measured = analysis.curve(corpus, found, chosen, name, target, cell)
    result = Curve._of(doubted_curve(measured, scorer, chosen, accepted))
    note = "They are from the whole gold, whatever label or slice was chosen." if cell else ""
    return result._with_origin(Origin(lambda: scorer, chosen, note))
