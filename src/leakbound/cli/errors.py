"""The command `leakbound errors`: list a detector's misses and false alarms."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import leakbound
from leakbound.cli import options as shared
from leakbound.cli.output import check_outputs, show, show_notices
from leakbound.cli.slices import RefusedBy, Where, where_in
from leakbound.core.errors import Fault, InputError, require_choice
from leakbound.core.options import DETECTING, SCORING
from leakbound.core.wording import counted, printable

Baseline = Annotated[
    str | None,
    typer.Option(metavar="PREDICTIONS", help="A file or a detector: list what is now lost."),
]
Kind = Annotated[
    list[str] | None,
    typer.Option(
        metavar="A,B", help="missed, partly_masked, wrong_label, wrong_boundary or false_alarm."
    ),
]
Label = Annotated[list[str] | None, typer.Option(metavar="A,B", help="These labels, or classes.")]
ShowText = Annotated[
    bool, typer.Option("--show-text", help="Quote the corpus: each error in its context.")
]
Limit = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="The most to list (20 in a table, else all).")
]
To = Annotated[str | None, typer.Option(metavar="FORMAT", help="table, jsonl, csv or json.")]
Output = Annotated[
    Path | None,
    typer.Option("-o", "--output", metavar="FILE", help="Save the list as .csv, .jsonl or .json."),
]
AllLabels = Annotated[bool, typer.Option("--all-labels", help="Show the whole confusion matrix.")]


@shared.with_options(SCORING, DETECTING, without=("beta", "weight"))
def errors(
    gold: shared.Gold,
    predictions: shared.OptionalPredictions = None,
    detector: shared.OptionalDetector = None,
    baseline: Baseline = None,
    kind: Kind = None,
    label: Label = None,
    where: Where = None,
    by: RefusedBy = None,
    show_text: ShowText = False,
    limit: Limit = None,
    all_labels: AllLabels = False,
    to: To = None,
    json: shared.Json = False,
    output: Output = None,
    **options: Any,
) -> None:
    """List what leaks or is masked for nothing, and point at causes.

    leakbound errors gold.jsonl predictions.jsonl --show-text
    leakbound errors gold.jsonl predictions.jsonl --kind missed -o missed.csv
    """
    from msgspec.structs import replace

    from leakbound.api.errors import file_format
    from leakbound.reports.terminal.errors import LIMIT, error_lines

    format = _format(to, json)
    check_outputs([output], gold, predictions, baseline, detector, options)
    saved_as = file_format(output, None if json else format) if output else None
    result = leakbound.errors(
        gold,
        predictions,
        detector=detector,
        baseline=baseline,
        kind=",".join(kind) if kind else None,
        label=",".join(label) if label else None,
        where=where_in(where),
        by=by,
        show_text=show_text,
        progress=True,
        **options,
    )
    some = replace(result, errors=result.errors[:limit])
    show_notices(result.notices)
    if output:
        some.save(output, saved_as)
        print(f"Wrote {counted(len(some), 'error')} to {printable(str(output))}.", file=sys.stderr)
    if format and format != "table" and (json or not output):
        sys.stdout.buffer.writelines(some._encoded(format))
        sys.stdout.flush()
    else:
        show(error_lines(result, limit=LIMIT if limit is None else limit, all_labels=all_labels))


def _format(format: str | None, json: bool) -> str | None:
    if format is not None:
        require_choice("--to", format, ("table", "jsonl", "csv", "json"))
    if json and format not in (None, "json"):
        raise InputError(Fault(f"--json and --to {format} disagree", "Keep one."))
    return "json" if json else format
