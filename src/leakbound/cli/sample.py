"""The command `leakbound sample`: draw a seeded, stratified sample of documents to annotate."""

from pathlib import Path
from typing import Annotated, Any

import typer

import leakbound
from leakbound.cli import options as shared
from leakbound.cli.output import deliver, show_notices
from leakbound.core.errors import Fault, InputError
from leakbound.core.options import ONE_INPUT, Option, panel

Population = Annotated[
    str, typer.Argument(metavar="POPULATION", help="Documents to draw from; they need no labels.")
]
Size = Annotated[int, typer.Option("-n", metavar="N", help="How many documents to draw.")]
Output = Annotated[
    Path | None,
    typer.Option(
        "-o",
        "--output",
        metavar="FILE",
        help="Label Studio tasks (sample.json), or JSON Lines if it ends in .jsonl.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print the record of the draw as JSON.")]
_DRAWING = panel(
    "Drawing",
    by=Option(list[str], "FIELD", "Stratify by a meta field or document_length; a,b crosses two."),
    allocation=Option(
        str,
        "HOW",
        "proportional (default), or equal numbers from each stratum.",
        choices=("proportional", "equal"),
    ),
    min_per_stratum=Option(int, "N", "The fewest to draw from a stratum."),
    seed=Option(int, "N", "The same seed draws the same documents (0)."),
)
_DEFAULT_OUTPUT = Path("sample.json")


@shared.with_options(_DRAWING, ONE_INPUT, without=("annotator",))
def sample(
    population: Population, n: Size, output: Output = None, json: Json = False, **options: Any
) -> None:
    """Draw a seeded, stratified sample to annotate.

    A record of the draw is written beside it.

    leakbound sample tickets.jsonl -n 200 --by domain -o tasks.json
    """
    from leakbound.api.sample import record_path

    if output is None and _DEFAULT_OUTPUT.exists():
        remedy = "Name the output with -o."
        raise InputError(Fault("it exists already", remedy, str(_DEFAULT_OUTPUT)))
    output = output or _DEFAULT_OUTPUT
    by = [field for crossing in options.pop("by", ()) for field in crossing]
    drawn = leakbound.sample(population, n, by=by, output=output, **options)
    show_notices([f"Wrote {output}, and the record to {record_path(output)}."])
    deliver(drawn.record, json=json)
