"""The command `leakbound convert`: write documents in another format."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import leakbound
from leakbound.cli import options as shared
from leakbound.cli.output import show_notices
from leakbound.core.options import ONE_INPUT
from leakbound.core.wording import counted, printable

Output = Annotated[
    str,
    typer.Option(
        "-o",
        "--output",
        metavar="PATH",
        show_default=False,
        help="The file, or brat's folder. Without it, standard output.",
    ),
]
To = Annotated[
    str | None, typer.Option(metavar="FORMAT", help="jsonl, conll, brat or label-studio.")
]
Texts = Annotated[
    str | None, typer.Option(metavar="CORPUS", help="For predictions: the corpus with their texts.")
]
LabelConfig = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also write Label Studio's labelling interface.")
]


@shared.with_options(ONE_INPUT)
def convert(
    source: shared.Input,
    output: Output = "-",
    to: To = None,
    texts: Texts = None,
    label_config: LabelConfig = None,
    **options: Any,
) -> None:
    """Write JSON Lines, CoNLL, brat or Label Studio tasks.

    leakbound convert export.json -o gold.jsonl
    leakbound convert found.jsonl --texts gold.jsonl --to label-studio -o fix.json
    """
    done = leakbound.convert(
        source, output, to=to, texts=texts, label_config=label_config, **options
    )
    show_notices(done.notices)
    what = f"{counted(done.documents, 'document')} with {counted(done.spans, 'span')}"
    where = "" if output == "-" else f" to {printable(output)}"
    print(f"Wrote {what} as {done.format}{where}.", file=sys.stdout if where else sys.stderr)
