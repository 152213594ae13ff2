"""The command `leakbound curve`: follow a metric and its interval as documents are added."""

from typing import Annotated, Any

import typer

import leakbound
from leakbound.cli import options as shared
from leakbound.cli.evaluate import Ceiling, Floor
from leakbound.cli.output import Html, SaveCharts, ShowText, check_outputs, deliver, limits_in
from leakbound.cli.slices import Label, RefusedBy, Where, where_in
from leakbound.core.options import SCORING

Metric = Annotated[
    str | None, typer.Option(metavar="NAME", help="The metric, when there is no target (recall).")
]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Fixes the order of documents (0).")]


@shared.with_options(SCORING, shared.SAVED)
def curve(
    gold: shared.Gold,
    predictions: shared.Predictions,
    floor: Floor = None,
    ceiling: Ceiling = None,
    accept: shared.Accept = None,
    metric: Metric = None,
    label: Label = None,
    where: Where = None,
    by: RefusedBy = None,
    seed: Seed = None,
    json: shared.Json = False,
    output: shared.Output = None,
    html: Html = None,
    save_charts: SaveCharts = None,
    show_text: ShowText = False,
    **options: Any,
) -> None:
    """Watch a figure settle as documents are added: may you stop?

    leakbound curve gold.jsonl predictions.jsonl --floor recall=0.9
    leakbound curve gold.jsonl predictions.jsonl --metric precision --label PERSON
    """
    check_outputs([html, output], gold, predictions, options, folder=save_charts)
    result = leakbound.curve(
        gold,
        predictions,
        metric=metric,
        floor=limits_in("--floor", floor),
        ceiling=limits_in("--ceiling", ceiling),
        label=label,
        where=where_in(where),
        by=by,
        seed=seed,
        accept=accept,
        **options,
    )
    deliver(result, json=json, output=output, html=html, charts=save_charts, show_text=show_text)
