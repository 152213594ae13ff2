"""The command `leakbound synth`: make synthetic documents with exact gold spans."""

import sys
from typing import Annotated

import typer

from leakbound.cli.output import show_notices
from leakbound.core.files import atomic_writer
from leakbound.core.wording import counted, printable


def synth(
    n: Annotated[
        int | None,
        typer.Option("-n", metavar="N", help="How many documents: 1,000, or one for each passage."),
    ] = None,
    locale: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help="Among en, ja, zh, es and de. By default en, or that of your own files.",
        ),
    ] = None,
    seed: Annotated[
        int, typer.Option("--seed", metavar="N", help="The same seed gives the same bytes.")
    ] = 0,
    domain: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Among clinical, contract, support, email and log."),
    ] = None,
    templates: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH",
            help="Use your own TOML file or folder. May be repeated; builtin keeps ours too.",
        ),
    ] = None,
    into: Annotated[
        str | None,
        typer.Option(
            metavar="PASSAGES",
            help="Insert values into your own passages, which must hold no PII: "
            "plain text or a corpus.",
        ),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Of the passages: lines, paragraphs, or a corpus format."
        ),
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of the passages, if it cannot be told.")
    ] = None,
    columns: Annotated[
        str | None, typer.Option(metavar="ROLE=NAME,...", help="Of a table of passages: text=Body.")
    ] = None,
    fields: Annotated[
        str | None, typer.Option(metavar="A,B", help="The texts of each record: subject,body.")
    ] = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write here, not to standard output."),
    ] = None,
) -> None:
    """Make hard synthetic documents with exact gold spans.

    They are written as JSON Lines.

    leakbound synth -n 1000 --locale en,ja,zh -o fixtures.jsonl
    leakbound synth --into passages.txt -o fixtures.jsonl
    """
    from leakbound.api.synth import prepare, write
    from leakbound.formats.records import ReadOptions

    output = None if output in ("-", "/dev/stdout") else output
    reading = ReadOptions(format=format, encoding=encoding, columns=columns, fields=fields)
    fixtures = prepare(n, locale or None, seed, domain or None, templates, into, reading, output)
    if output is None:
        written = write(fixtures.documents, sys.stdout.buffer)
        sys.stdout.flush()
    else:
        with atomic_writer(output) as file:
            written = write(fixtures.documents, file)
    source = counted(written.templates, "template" if into is None else "distinct passage")
    print(
        f"Wrote {counted(written.documents, 'document')} with {counted(written.spans, 'span')}, "
        f"from {source}{f', to {printable(output)}' if output else ''}.",
        file=sys.stderr,
    )
    caveat = "Figures on synthetic gold are diagnostic, not a rate for real documents."
    show_notices(filter(None, [*fixtures.notices, caveat, fixtures.warning]))
