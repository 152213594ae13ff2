"""The command `leakbound audit`: check the quality of the test set itself."""

from pathlib import Path
from typing import Annotated, Any

import typer

import leakbound
from leakbound.cli import options as shared
from leakbound.cli.output import Html, check_outputs, deliver
from leakbound.core.errors import require
from leakbound.core.options import SCORING, Option, panel

Predictions = Annotated[
    str | None,
    typer.Argument(metavar="PREDICTIONS", help="The detector's spans, for the checks that score."),
]
# Every other piece of evidence has a flag, so people try one for this too.
PredictionsFlag = Annotated[str | None, typer.Option("--predictions", hidden=True)]
AllPositions = Annotated[
    bool, typer.Option("--all-positions", help="List suspect gold, up to 1,000 places a kind.")
]
_EVIDENCE = panel(
    "Evidence",
    card=Option(str, "FILE", "A data card in TOML: the population, and how it was sampled."),
    population=Option(list[str], "CORPUS", "What the gold should stand for; it needs no labels."),
    train=Option(
        list[str], "CORPUS", "What the detector was trained or tuned on. May be repeated."
    ),
    built=Option(str, "DATE", "The day the detector was built, as 2025-06-30."),
    date_field=Option(str, "FIELD", "The meta field with each document's date (date)."),
    policy=Option(str, "FILE", "A policy that leakbound lock has fixed."),
    second_annotation=Option(list[str], "FILE", "Some of its documents, labelled by another."),
    replicate=Option(str, "GOLD", "A second, independent sample."),
    replicate_predictions=Option(str, "FILE", "The detector's spans on it."),
) | panel(
    "Limits",
    margin=Option(float, "SHARE", "How far the two samples' figures may differ (0.05)."),
    max_width=Option(float, "SHARE", "The widest interval for a label or slice (0.2)."),
    by=Option(list[str], "FIELD", "The slices to size (domain). May be repeated."),
)
_FILES = ("card", "policy", "replicate", "replicate_predictions")
_REPEATED = ("population", "train", "second_annotation")


@shared.with_options(_EVIDENCE, SCORING, shared.SAVED, without=("beta",))
def audit(
    gold: shared.Gold,
    predictions: Predictions = None,
    flagged: PredictionsFlag = None,
    all_positions: AllPositions = False,
    json: shared.Json = False,
    output: shared.Output = None,
    html: Html = None,
    **options: Any,
) -> None:
    """Check the test set itself: ten checks, padding and suspect gold.

    leakbound audit gold.jsonl predictions.jsonl --train train.jsonl
    """
    from leakbound.reports.terminal.audit import audit_lines

    require({"the predictions are given twice": predictions is None or flagged is None})
    predictions = flagged if predictions is None else predictions
    repeated = {name: options[name] for name in _REPEATED if name in options}
    inputs = [*map(options.get, _FILES), *(one for files in repeated.values() for one in files)]
    check_outputs([html, output], gold, predictions, *inputs, options)
    for name, files in repeated.items():
        # As paths, or mistyped names would be read as documents' texts.
        options[name] = files[0] if len(files) == 1 else list(map(Path, files))
    result = leakbound.audit(gold, predictions, **options)
    lines = [] if json else audit_lines(result, all_positions=all_positions)
    deliver(result, json=json, output=output, lines=lines, html=html)
