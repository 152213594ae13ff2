"""The command `leakbound review`: serve the review page, or report on a review's folder."""

from contextlib import ExitStack
from importlib.resources import as_file, files
from pathlib import Path
from typing import Annotated, Any

import typer

from leakbound.cli import options as shared
from leakbound.cli.completion import completing
from leakbound.cli.output import check_outputs, deliver, limits_in, show_notices
from leakbound.core.errors import Fault, InputError, require
from leakbound.core.files import read_settings
from leakbound.core.options import DETECTING, INTERVALS, ONE_INPUT, READING, Option, panel
from leakbound.core.wording import counted, printable

_FOLDER, _DEMO_FOLDER = "review", "leakbound-demo-review"
_DEMO_FLOOR = {"masked_recall": 0.9}
_DEMO_GUIDELINES = (
    "These documents are synthetic, in five languages.\n\n"
    "Mark names of people and organisations, places, addresses, dates, ages, phone numbers, "
    "email and web addresses, and account or ID numbers.\n\n"
    "The demo's detector does not look for names, so it should fail within minutes."
)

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
    without=("offsets", "annotator", "meta", "repair"),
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
    the result, and the same command resumes. With no arguments it tries the demo corpus.

    leakbound review notes/ --detector presidio --floor masked_recall=0.9
    leakbound review notes/ predictions.jsonl -o review/
    leakbound review review/ --html report.html
    """
    from leakbound.api.review import review as open_review
    from leakbound.formats.files.review_folder import is_review, no_review

    guidelines_file, port = options.pop("guidelines", None), options.pop("port", None)
    opens_browser = not options.pop("no_browser", False)
    check_outputs([html], corpus, predictions, detector, guidelines_file, options.get("suggest"))
    guidelines = read_settings(guidelines_file).strip() if guidelines_file else None
    options |= {"floor": limits_in("--floor", floor) or None, "accept": accept}
    with ExitStack() as stack:
        if is_demo := corpus is None:
            demo = files("leakbound.fixtures") / "data" / "demo.jsonl"
            corpus, output = str(stack.enter_context(as_file(demo))), output or _DEMO_FOLDER
            require({"name the documents to review": detector in (None, "patterns")})
            detector, guidelines = "patterns", guidelines or _DEMO_GUIDELINES
            options["floor"] = options["floor"] or _DEMO_FLOOR
        assert corpus is not None
        is_folder_alone = is_review(corpus) and predictions is None and detector is None
        if is_folder_alone and output is not None:
            cause = "-o names the folder of a review that is to be served"
            raise InputError(Fault(cause, "To save this one's result, use --json or --html."))
        output = output or _FOLDER
        is_served = not (json or html or is_folder_alone)
        if is_served:
            from leakbound.server.serving import listening_socket, open_browser, serve

            # A port that is taken is found out before a large corpus is read.
            listener = stack.enter_context(listening_socket(port))
        elif not is_review(corpus) and not is_review(output):
            raise no_review(corpus if predictions is None and detector is None else output)
        opened = open_review(corpus, predictions, detector=detector, output=output, **options)
        stack.enter_context(opened)

        def announce(address: str) -> None:
            show_notices(opened.notices)
            progress = opened.progress()
            print(
                _opening(address, output, is_demo, progress.answered, progress.passages), flush=True
            )
            if opens_browser:
                open_browser(address)

        if is_served:
            serve(opened, listener, guidelines, announce)
            print()
        deliver(opened.result(), json, html=html)


def _opening(address: str, folder: str, is_demo: bool, answered: int, passages: int) -> str:
    lines = (
        ["The demo: the built-in detector, patterns, on synthetic documents."] if is_demo else []
    )
    if answered:
        lines.append(f"Resuming after {answered:,} of {counted(passages, 'passage')}.")
    lines += [
        "Open this address to review. Anyone on this machine who has it can read the documents.",
        "",
        f"    {address}",
        "",
        f"Each answer is saved in {printable(folder)}. Ctrl-C stops, and the same command resumes.",
    ]
    return "\n".join(lines)
