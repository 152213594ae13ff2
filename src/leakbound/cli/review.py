"""The command `leakbound review`: serve the review page, or report on a review's folder."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from leakbound.cli import options as shared
from leakbound.cli.completion import completing
from leakbound.cli.output import check_outputs, deliver, limits_in, show_notices
from leakbound.core.errors import Fault, InputError
from leakbound.core.files import read_settings
from leakbound.core.options import DETECTING, INTERVALS, ONE_INPUT, READING, Option, panel
from leakbound.core.wording import counted, printable

if TYPE_CHECKING:
    from socket import socket

    from leakbound.api.review import Review

_FOLDER = "review"
_REVIEWING = panel(
    "Reviewing",
    suggest=Option(
        str, "SPEC", "A second detector, or its predictions, to ask the reviewer about."
    ),
    only=Option(list[str], "A,B", "Count only these labels, or classes, as PII."),
    label_list=Option(str, "A,B", "Offer these labels, in place of the taxonomy's."),
    guidelines=Option(str, "FILE", "A text file to show beside the passages."),
    seed=Option(int, "N", "Fixes the order of the passages and the planted leaks (0)."),
    confidence=INTERVALS["confidence"],
    port=Option(int, "N", "Serve on this port (8737, or any free one)."),
    no_browser=Option(bool, None, "Print the page's address, but do not open it."),
)
_PREDICTIONS = {
    name: option
    for name, option in READING.items()
    if name.startswith("predictions_") or name in ("pair_by", "missing")
}
Corpus = Annotated[
    str | None,
    typer.Argument(metavar="CORPUS", help="The documents, or a review's folder to report on."),
]
Floor = Annotated[
    list[str] | None,
    typer.Option(
        metavar="METRIC=VALUE",
        help="The masked_recall that a pass needs. Without it, the review only estimates.",
        autocompletion=completing("floor"),
    ),
]
Folder = Annotated[
    str | None,
    typer.Option("--output", "-o", metavar="FOLDER", help=f"Keep the answers here ({_FOLDER})."),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON, without serving.")]
Html = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write the report, without serving.")
]


@shared.with_options(
    _REVIEWING,
    DETECTING,
    ONE_INPUT,
    _PREDICTIONS,
    without=("offsets", "annotator", "meta", "repair", "repeats"),
)
def review(
    corpus: Corpus = None,
    predictions: shared.OptionalPredictions = None,
    detector: shared.OptionalDetector = None,
    floor: Floor = None,
    accept: shared.Accept = None,
    output: Folder = None,
    json: Json = False,
    html: Html = None,
    **options: Any,
) -> None:
    """Measure a detector without gold, by reading passages in a page.

    The page shows the detector's masks, and you mark what they miss. Ctrl-C stops it and prints
    the result, and the same command resumes. With no arguments it tries the demo corpus, in
    English or in --language ja or zh.

    leakbound review notes/ -d presidio --floor masked_recall=0.9
    leakbound review notes/ predictions.jsonl -o review/
    leakbound review review/ --html report.html
    """
    from leakbound.api.review import review as open_review
    from leakbound.cli import review_demo as demo
    from leakbound.formats.files.review_folder import is_review, no_review

    port, opens_browser = options.pop("port", None), not options.pop("no_browser", False)
    guidelines_file = options.pop("guidelines", None)
    check_outputs([html], corpus, predictions, detector, guidelines_file, options.get("suggest"))
    guidelines = read_settings(guidelines_file).strip() if guidelines_file else None
    is_served = not (json or html)
    if corpus is None:
        if detector is not None:
            raise InputError(Fault("there is no corpus", "Name the documents before --detector."))
        corpus, output = demo.corpus_and_folder(options.pop("language", "en"), output)
        detector, floor = demo.DETECTOR, floor or [demo.FLOOR]
        guidelines = guidelines or demo.GUIDELINES
        show_notices([f"The demo reviews the built-in detector, {detector}, on {corpus}."])
    if is_review(corpus) and predictions is None and detector is None:
        if output is not None:
            cause = "a review's folder is only reported on, so -o has nothing to hold"
            raise InputError(Fault(cause, "To save the result, use --json or --html."))
        if is_served:
            show_notices(["A folder alone gives the result. To go on, repeat the first command."])
        is_served = False
    elif not is_served and not is_review(output or _FOLDER):
        raise no_review(corpus if predictions is None and detector is None else output or _FOLDER)
    output = output or _FOLDER
    options |= {"floor": limits_in("--floor", floor) or None, "accept": accept}
    with ExitStack() as stack:
        if is_served:
            from leakbound.server.serving import listening_socket

            # A port that is taken is found out before a large corpus is read.
            listener = stack.enter_context(listening_socket(port))
        opened = open_review(corpus, predictions, detector=detector, output=output, **options)
        stack.enter_context(opened)
        if is_served:
            _serve(opened, listener, output, guidelines, opens_browser)
        deliver(opened.result(), json, html=html)


def _serve(
    opened: "Review", listener: "socket", folder: str, guidelines: str | None, opens_browser: bool
) -> None:
    from leakbound.server.serving import open_browser, serve

    def announce(address: str) -> None:
        show_notices(opened.notices)
        progress = opened.progress()
        if progress.answered:
            print(
                f"Resuming after {progress.answered:,} of {counted(progress.passages, 'passage')}."
            )
        print(f"Open this address to review:\n\n    {address}\n")
        print("Anyone on this machine who has it can read the documents.")
        print(f"Each answer is saved in {printable(folder)}.")
        print("Ctrl-C stops and prints the result. The same command resumes.", flush=True)
        if opens_browser:
            open_browser(address)

    serve(opened, listener, guidelines, announce)
    print()
