"""The command `leakbound detect`: run a detector on a corpus."""

import json
import os
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from leakbound.cli import options as shared
from leakbound.cli.output import show_notices
from leakbound.core.errors import Fault, InputError
from leakbound.core.options import DETECTING, ONE_INPUT

if TYPE_CHECKING:
    from leakbound.detectors.running.detection import Detection


@shared.with_options(DETECTING, ONE_INPUT, without=("offsets", "annotator", "meta", "repair"))
def detect(
    corpus: Annotated[str, typer.Argument(metavar="CORPUS", help="The documents to read.")],
    detector: shared.Detector,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write the predictions here, not to standard output. A broken run then resumes.",
        ),
    ] = None,
    restart: Annotated[
        bool, typer.Option("--restart", help="Discard the work of an unfinished run.")
    ] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print what ran and its cost as JSON. Needs -o.")
    ] = False,
    **options: Any,
) -> None:
    """Run a detector on a corpus, and record what ran.

    leakbound detect corpus.jsonl -d patterns -o predictions.jsonl
    leakbound detect corpus.jsonl -d http://localhost:5002/analyze -o out.jsonl
    """
    from leakbound.api.detect import detect as run
    from leakbound.detectors.running.detection import IncompleteError, failure_lines
    from leakbound.detectors.running.journal import journal_path

    output = None if output in ("-", "/dev/stdout") else output
    if as_json and output is None:
        cause = "--json and the predictions cannot share standard output"
        raise InputError(Fault(cause, "Name a file for the predictions with -o."))
    try:
        detection = run(corpus, detector, output=output, restart=restart, progress=True, **options)
    except IncompleteError as error:
        if error.detection:
            _show(error.detection, output, as_json)
        raise
    finally:
        if output is not None and os.path.isfile(journal_path(output)):  # noqa: PTH113
            kept = f"Finished work is kept in {journal_path(output)}"
            show_notices([f"{kept}; the same command does only the rest."])
    _show(detection, output, as_json)
    if detection.failures:
        print("Failed:", *failure_lines(detection.failures), sep="\n", file=sys.stderr)


def _show(detection: "Detection", output: str | None, as_json: bool) -> None:
    from leakbound.reports.terminal.detection import summary

    if output is None:
        sys.stdout.buffer.writelines(detection.lines())
        sys.stdout.flush()
        print(summary(detection, None), file=sys.stderr)
    else:
        print(json.dumps(detection.to_dict(), indent=2) if as_json else summary(detection, output))
    show_notices(detection.notices)
