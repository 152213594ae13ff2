"""The command `leakbound evaluate`: score predictions or a detector against the gold."""

from pathlib import Path
from typing import Annotated, Any

import typer

import leakbound
from leakbound.cli import options as shared
from leakbound.cli.completion import completing
from leakbound.cli.output import Html, SaveCharts, check_outputs, deliver, limits_in
from leakbound.core.options import DETECTING, PEOPLE, SCORING, Option, panel

Floor = Annotated[
    list[str] | None,
    typer.Option(
        metavar="METRIC=VALUE",
        help="Pass only if the whole interval is at least this.",
        autocompletion=completing("floor"),
    ),
]
Ceiling = Annotated[
    list[str] | None,
    typer.Option(
        metavar="METRIC=VALUE",
        help="The same for over_masking and false_alarm_rate.",
        autocompletion=completing("ceiling"),
    ),
]
Name = Annotated[
    str | None,
    typer.Option("--name", metavar="NAME", help="Record a release's name, as v2.3, and the date."),
]
AllLabels = Annotated[bool, typer.Option("--all-labels", help="Show every label, in slices too.")]
SaveLabels = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save the label mapping, for --labels.")
]
_JUDGE = panel(
    "Model as judge",
    judge=Option(str, "URL", "An OpenAI-compatible API that is sent each inexact overlap."),
    judge_model=Option(str, "NAME", "The model to ask."),
    judge_key_env=Option(str, "VARIABLE", "The environment variable with the API key."),
    judge_cache=Option(str, "FILE", "Where answers are kept (~/.cache/leakbound/judge-answers)."),
)


@shared.with_options(SCORING, PEOPLE, DETECTING, _JUDGE)
def evaluate(
    gold: shared.Gold,
    predictions: shared.OptionalPredictions = None,
    detector: shared.OptionalDetector = None,
    floor: Floor = None,
    ceiling: Ceiling = None,
    accept: shared.Accept = None,
    name: Name = None,
    all_labels: AllLabels = False,
    json: shared.Json = False,
    output: shared.Output = None,
    html: Html = None,
    save_charts: SaveCharts = None,
    save_labels: SaveLabels = None,
    **options: Any,
) -> None:
    """Score a detector, or its saved predictions, against the gold.

    leakbound evaluate gold.jsonl predictions.jsonl --by domain
    leakbound evaluate gold.jsonl --detector patterns --html report.html
    leakbound evaluate gold.jsonl predictions.jsonl --floor masked_recall=0.9
    """
    from leakbound.reports.terminal.evaluation import evaluation_lines

    inputs = gold, predictions, detector, options, options.get("judge_cache")
    check_outputs([html, output, save_labels], *inputs, folder=save_charts)
    result = leakbound.evaluate(
        gold,
        predictions,
        detector=detector,
        progress=True,
        floor=limits_in("--floor", floor),
        ceiling=limits_in("--ceiling", ceiling),
        accept=accept,
        name=name,
        **options,
    )
    if save_labels:
        result.save_labels(save_labels)
    lines = [] if json else evaluation_lines(result, all_labels=all_labels)
    deliver(result, json, output, lines, html, save_charts, show_text="show_text" in options)
