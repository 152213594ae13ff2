"""The function `leakbound.plan`: work out how many documents to annotate."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from leakbound.analysis.planning import plan as analysis
from leakbound.analysis.planning.series import checked_where, one_target, refuse_by
from leakbound.api.result import Result
from leakbound.core.errors import Fault, InputError, is_within, require
from leakbound.core.metrics import PERSON_RECALL
from leakbound.formats.files.source import Documents
from leakbound.inputs.load import load_gold, load_predictions
from leakbound.inputs.options import options_of
from leakbound.inputs.predictions import PredictionSource
from leakbound.reports.terminal.plan import plan_lines
from leakbound.stats.verdicts import POWER

if TYPE_CHECKING:
    from rich.text import Text

_ONE_TRIAL_A_DOCUMENT = ("document_recall", "false_alarm_rate")


class Plan(Result, analysis.Plan, frozen=True):
    """How many documents to annotate, as `documents_needed`."""

    def _lines(self) -> "list[Text]":
        return plan_lines(self)


def plan(
    gold: Documents | None = None,
    predictions: PredictionSource | None = None,
    *,
    floor: Mapping[str, float] | None = None,
    ceiling: Mapping[str, float] | None = None,
    power: float = POWER,
    label: str | None = None,
    where: Mapping[str, Any] | None = None,
    assume: float | None = None,
    spans_per_document: float | None = None,
    correlation: float | None = None,
    **options: Any,
) -> Plan:
    """How many documents make one `floor` or `ceiling` pass with chance `power`.

    Give a pilot's gold and predictions, with `label`, `where` and the options of `evaluate`.
    Or `assume` the metric's true value, with the mean `spans_per_document` (otherwise one each)
    and the `correlation` between the outcomes of two spans in one document (0.2).
    """
    chosen = options_of(options)
    refuse_by(chosen)
    metric, target = one_target(None, floor, ceiling, chosen)
    if target is None:
        raise InputError(Fault("a plan needs a target", "Add one, such as --floor recall=0.9."))
    if metric == PERSON_RECALL:
        remedy = "Plan for document_recall with --assume, and read its documents as people."
        raise InputError(Fault("a plan counts documents, not people", remedy))
    cell, has_pilot = checked_where(where, label), gold is not None or predictions is not None
    spans, given = spans_per_document, {name for name in options if options[name] is not None}
    require(
        {
            "give a pilot's GOLD and PREDICTIONS, or --assume the true value, but not both": (
                (gold is not None and predictions is not None) == has_pilot == (assume is None)
            ),
            "--spans-per-document and --correlation go with --assume": (
                assume is not None or (spans is None and correlation is None)
            ),
            "--label, --where and the options for reading and counting need a pilot": (
                has_pilot or not (cell or given - {"interval", "confidence", "beta"})
            ),
            "--power must be from 0.5 to 0.99": is_within(power, 0.5, 0.99),
            "--assume must be a share from 0 to 1": assume is None or is_within(assume, 0, 1),
            "--spans-per-document must be from 0.000001 to 1,000,000": (
                spans is None or is_within(spans, 1e-6, 1e6)
            ),
            "--correlation must be from 0 to 1, and needs --spans-per-document": (
                correlation is None or (is_within(correlation, 0, 1) and spans is not None)
            ),
            f"{metric} has one trial a document, so --spans-per-document cannot be above 1": (
                metric not in _ONE_TRIAL_A_DOCUMENT or spans is None or is_within(spans, 0, 1)
            ),
        }
    )
    if assume is not None:
        rho = analysis.CORRELATION if correlation is None else float(correlation)
        rho = 1.0 if metric in _ONE_TRIAL_A_DOCUMENT else rho
        assumed = analysis.Assumed(float(assume), spans and float(spans), rho)
        return Plan._of(analysis.plan_from_figures(assumed, chosen, metric, target, float(power)))
    assert gold is not None
    assert predictions is not None
    corpus = load_gold(gold, chosen)
    found = load_predictions(predictions, corpus, chosen)
    return Plan._of(
        analysis.plan_from_pilot(corpus, found, chosen, metric, target, float(power), cell)
    )
