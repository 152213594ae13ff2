"""The command `leakbound threshold`: choose a score threshold by certified recall or by cost."""

from pathlib import Path
from typing import Annotated, Any

import typer

import leakbound
from leakbound.cli import options as shared
from leakbound.cli.output import Html, SaveCharts, check_outputs, deliver, limits_in, show_notices
from leakbound.cli.slices import RefusedBy
from leakbound.core.errors import Fault, InputError
from leakbound.core.options import DETECTING, SCORING, Option, panel

Gold = Annotated[str | None, typer.Argument(metavar="GOLD", help="The labelled documents, if any.")]
Floor = Annotated[
    list[str] | None,
    typer.Option(
        metavar="METRIC=VALUE",
        help="Certify the highest threshold that keeps recall, masked_recall or document_recall.",
    ),
]
SaveThresholds = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Save a threshold for each label, for --threshold FILE."),
]
AllLabels = Annotated[bool, typer.Option("--all-labels", help="Show every label's curve too.")]
_OWN = (
    panel(
        "Costs and traffic",
        miss_cost=Option(float, "COST", "What one miss costs."),
        false_alarm_cost=Option(float, "COST", "What one prediction without a match costs."),
        miss_metric=Option(
            str,
            "METRIC",
            "What a miss is of: recall (default), masked_recall or document_recall.",
        ),
        prevalence=Option(float, "SHARE", "The share of real documents that have PII."),
        population_size=Option(int, "N", "How many real documents there are (1,000,000)."),
    )
    | panel(
        "Without a corpus",
        found=Option(int, "N", "Cases with PII that were flagged."),
        missed=Option(int, "N", "Cases with PII that were not."),
        false_alarms=Option(int, "N", "Cases without PII that were flagged."),
        negatives=Option(int, "N", "All cases without PII, if known."),
        recall=Option(float, "SHARE", "In place of counts: the share of cases with PII flagged."),
        false_alarm_rate=Option(float, "SHARE", "With --recall: the share of the others flagged."),
    )
    | panel(
        "Counting",
        threshold=Option(float, "SCORE", "Start the sweep here; a detector is told too."),
    )
)


@shared.with_options(_OWN, SCORING, DETECTING, without=("beta", "seed"))
def threshold(
    gold: Gold = None,
    predictions: shared.OptionalPredictions = None,
    detector: shared.OptionalDetector = None,
    floor: Floor = None,
    accept: shared.Accept = None,
    by: RefusedBy = None,
    save_thresholds: SaveThresholds = None,
    all_labels: AllLabels = False,
    json: shared.Json = False,
    output: shared.Output = None,
    html: Html = None,
    save_charts: SaveCharts = None,
    **options: Any,
) -> None:
    """Choose a threshold: by certified recall, by cost or for traffic.

    leakbound threshold gold.jsonl scored.jsonl --floor recall=0.85
    leakbound threshold gold.jsonl scored.jsonl --prevalence 0.005
    leakbound threshold --found 999 --missed 1 --false-alarms 500
    """
    from leakbound.reports.terminal.threshold import sweep_lines

    if save_thresholds and not floor:
        cause = "--save-thresholds needs a floor to choose them by"
        raise InputError(Fault(cause, "Add one, such as --floor recall=0.9."))
    outputs = [html, output, save_thresholds]
    check_outputs(outputs, gold, predictions, detector, options, folder=save_charts)
    floors = limits_in("--floor", floor)
    options |= {"by": by} if by else {}
    result = leakbound.threshold(
        gold, predictions, detector=detector, floor=floors, accept=accept, progress=True, **options
    )
    if save_thresholds:
        result.save_thresholds(save_thresholds)
        show_notices([f"Wrote a threshold for each label to {save_thresholds}."])
    lines = sweep_lines(result, all_labels=True) if gold is not None and all_labels else None
    deliver(result, json, output, lines, html, save_charts, show_text="show_text" in options)
