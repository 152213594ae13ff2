"""`leakbound redact`."""

import json
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

import leakbound
from leakbound.cli import options as shared
from leakbound.cli.output import show_notices
from leakbound.core.errors import Fault, InputError
from leakbound.core.files import is_folder
from leakbound.core.options import DETECTING, ONE_INPUT, Option, panel

if TYPE_CHECKING:
    from leakbound.redacting.run import Redaction

_MASKING = panel(
    "Masking",
    style=Option(
        str,
        "HOW",
        "label (default): [PERSON]; stars; numbered: [PERSON_1]; or pseudonym, which needs a "
        "secret in LEAKBOUND_PSEUDONYM_KEY.",
        choices=("label", "stars", "numbered", "pseudonym"),
    ),
    fields=ONE_INPUT["fields"],
    encoding=ONE_INPUT["encoding"],
    policy=Option(str, "FILE", "Take the detector and its settings from this policy's suite."),
    suite=Option(str, "NAME", "Which suite, if they differ."),
    evidence=Option(str, "FILE", "Run only if this result of check passed with this detector."),
    restart=Option(bool, None, "Discard the work of an unfinished run."),
)
# The usual help of these also speaks of what only other commands do.
_OWN_HELP = {
    "entities": "The labels to ask the detector for.",
    "workers": "Local processes (1). For llm:, requests at once (4).",
    "scheduler": "Run the detector on this Dask cluster.",
    "show_text": "Show the detector's own messages, which may quote the text.",
}
_DETECTING = {
    name: option._replace(help=_OWN_HELP.get(name, option.help))
    for name, option in DETECTING.items()
}


@shared.with_options(_MASKING, _DETECTING, without=("on_failure", "repeats"))
def redact(
    source: Annotated[
        str,
        typer.Argument(
            metavar="INPUT", help="Text, JSON Lines, CSV, Parquet or a folder; - for a pipe."
        ),
    ],
    detector: shared.DetectorUnlessPolicy = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="Write the copy here, not to standard output. A broken run then resumes.",
        ),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print what was done as JSON. Needs -o.")
    ] = False,
    **options: Any,
) -> None:
    """Write a masked copy of documents, with the detector that was measured.

    leakbound redact notes/ --detector patterns -o masked/
    leakbound redact tickets.csv --fields subject,body -d presidio -o out.csv
    leakbound redact chats.jsonl --policy policy.toml -o masked.jsonl
    """
    from leakbound.redacting.run import WithheldError

    output = None if output in ("-", "/dev/stdout") else output
    if as_json and output is None:
        cause = "--json and the masked text cannot share standard output"
        raise InputError(Fault(cause, "Name a file for the text with -o."))
    try:
        _show(leakbound.redact(source, detector, output=output, **options), output, as_json)
    except WithheldError as error:
        _show(error.redaction, output if error.redaction.records else None, as_json)
        raise
    finally:
        if output is not None and is_folder(work := f"{output.rstrip('/')}.resume"):
            show_notices([f"Finished work is kept in {work}; the same command does only the rest."])


def _show(redaction: "Redaction", output: str | None, as_json: bool) -> None:
    from leakbound.reports.terminal.redaction import summary

    if as_json:
        print(json.dumps(redaction.to_dict(), indent=2))
    else:
        print(summary(redaction, output), file=sys.stdout if output else sys.stderr)
    show_notices(redaction.notices)
