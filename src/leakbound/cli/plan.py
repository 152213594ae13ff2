"""The command `leakbound plan`: work out how many documents to annotate."""

from typing import Annotated, Any

import typer

import leakbound
from leakbound.cli import options as shared
from leakbound.cli.evaluate import Ceiling, Floor
from leakbound.cli.output import check_outputs, deliver, limits_in
from leakbound.cli.slices import Label, RefusedBy, Where, where_in
from leakbound.core.options import SCORING, Option, panel

PilotGold = Annotated[str | None, typer.Argument(metavar="GOLD", help="A pilot's gold.")]
PilotPredictions = Annotated[
    str | None, typer.Argument(metavar="PREDICTIONS", help="The detector's spans on it.")
]
_PLANNING = panel(
    "Planning",
    power=Option(float, "CHANCE", "How likely the target should be to pass (0.8)."),
    assume=Option(float, "VALUE", "Without a pilot: the metric's true value."),
    spans_per_document=Option(float, "MEAN", "With --assume; otherwise one each."),
    correlation=Option(float, "RHO", "How far a document's spans fail together, 0 to 1 (0.2)."),
)


@shared.with_options(_PLANNING, SCORING, shared.SAVED, without=("seed",))
def plan(
    gold: PilotGold = None,
    predictions: PilotPredictions = None,
    floor: Floor = None,
    ceiling: Ceiling = None,
    label: Label = None,
    where: Where = None,
    by: RefusedBy = None,
    json: shared.Json = False,
    output: shared.Output = None,
    **options: Any,
) -> None:
    """Work out how many documents to annotate.

    It starts from a pilot's gold and predictions, or from assumed figures.

    leakbound plan --floor recall=0.9 --assume 0.95
    leakbound plan gold.jsonl predictions.jsonl --floor recall=0.9
    """
    check_outputs([output], gold, predictions, options)
    result = leakbound.plan(
        gold,
        predictions,
        floor=limits_in("--floor", floor),
        ceiling=limits_in("--ceiling", ceiling),
        label=label,
        where=where_in(where),
        by=by,
        **options,
    )
    deliver(result, json=json, output=output)
