"""Check output paths, print and save results, and turn a verdict into the exit status."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leakbound.core.errors import Fault, InputError
from leakbound.core.files import StrPath, check_output, write_atomically
from leakbound.core.options import OPTIONS
from leakbound.core.wording import counted, printable, quoted
from leakbound.detectors.adapting.named_files import files_named_by

if TYPE_CHECKING:
    from rich.text import Text

    from leakbound.api.report import Report
    from leakbound.api.result import Result

Html = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write the report, as one self-contained page.")
]
SaveCharts = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Save the report's charts as SVG and PNG.")
]
ShowText = Annotated[
    bool, typer.Option("--show-text", help="May show corpus text: documents in --html.")
]

FILE_OPTIONS = [name for name, option in OPTIONS.items() if option.is_file]
_STATUS = {"fail": 1, "insufficient": 3}


def check_outputs(
    outputs: Iterable[Path | None], *inputs: object, folder: Path | None = None
) -> None:
    """Check, before any long work, that each output can be written and overwrites no input.

    An input is a path, a glob, a detector, or the command's options.
    """
    paths = list(_paths_in(inputs))
    seen = set()
    for output in filter(None, outputs):
        check_output(output, paths, lambda page: is_ours(page, "report"))
        if output.resolve() in seen:
            raise InputError(Fault("two outputs have this name", "Rename one.", str(output)))
        seen.add(output.resolve())
    if folder is not None and not folder.is_dir():
        if folder.exists() or folder.resolve() in seen:
            raise InputError(Fault("it is a file", "Name a folder for the charts.", str(folder)))
        check_output(folder, [])


def _paths_in(inputs: Iterable[object]) -> Iterator[StrPath]:
    for one in inputs:
        if isinstance(one, Mapping):
            yield from _paths_in([*map(one.get, FILE_OPTIONS), *one.get("filter", ())])
        elif isinstance(one, str | Path):
            yield from (one, f"{one}.identity.json", *files_named_by([one]))
            if os.path.isdir(one):  # noqa: PTH112 (Path can raise)
                from leakbound.inputs.review_documents import reviewed_corpus_path

                yield from filter(None, [reviewed_corpus_path(one)])


def is_ours(page: Path, maker: str) -> bool:
    """Whether the path is free or holds an earlier page from `maker`, and so may be written."""
    from leakbound.reports.html.page import GENERATOR

    try:
        if page.is_symlink() or not page.is_file():
            return not os.path.lexists(page)
        with page.open("rb") as file:
            return f'{GENERATOR} {maker}">'.encode() in file.read(200)
    except OSError:
        return False


def write_report(
    report: "Report", html: Path | None, charts: Path | None, *, show_text: bool = False
) -> list[str]:
    """Write the page and the charts, and return the notices that say where they went."""
    from leakbound.reports.charts import renderer

    notices = []
    if html:
        write_atomically(html, report.html(show_text=show_text))
        warning = " It holds corpus text." if show_text else ""
        notices.append(f"The report is in {html}.{warning}")
        if renderer.has_failed():
            notices.append(f"It has no line charts: {renderer.NoRoomToDrawError()}")
    if charts:
        number = len(report.save_charts(charts)) // 2
        notices.append(f"Saved {counted(number, 'chart')} in {charts}, as SVG and PNG.")
    return notices


def show(lines: "Iterable[Text]") -> None:
    """Print the lines, in colour only on a terminal."""
    from rich.console import Console

    console = Console(highlight=False, soft_wrap=True)
    with console.capture() as captured:
        for line in lines:
            console.print(line)
    sys.stdout.write(captured.get())
    sys.stdout.flush()


def show_notices(notices: Iterable[str]) -> None:
    from leakbound.reports.terminal.layout import paragraph, plain

    for notice in notices:
        line = f"note: {printable(notice)}"
        print(plain(paragraph(line, hang=2)) if sys.stderr.isatty() else line, file=sys.stderr)


def deliver(
    result: "Result",
    json: bool,
    output: Path | None = None,
    lines: "list[Text] | None" = None,
    html: Path | None = None,
    charts: Path | None = None,
    *,
    show_text: bool = False,
) -> None:
    """Save and print a result, then exit with its verdict, if it has one."""
    if output:
        result.save(output)
    show_notices(getattr(result, "notices", ()))
    written = []
    if html or charts:
        from leakbound.api.report import Report

        if html and show_text and result._origin is None:
            show_notices(["This report has no view of documents; evaluate --html has one."])
            show_text = False
        written = write_report(Report([result]), html, charts, show_text=show_text)
    if json:
        from leakbound.reports.content.doubts import doubt_sentences

        if getattr(result, "verdict", None):  # a log then says why the status is 3
            show_notices(doubt_sentences(getattr(result, "doubts", ())))
        sys.stdout.buffer.write(result.to_json().encode() + b"\n")
        sys.stdout.flush()
    else:
        show(result._lines() if lines is None else lines)
    show_notices(written)
    raise typer.Exit(_STATUS.get(getattr(result, "verdict", None) or "", 0))


def limits_in(flag: str, given: Iterable[str] | None) -> dict[str, float]:
    """Parse `recall=0.9` into `{"recall": 0.9}`."""
    limits: dict[str, float] = {}
    for pair in (pair for one in given or () for pair in one.split(",")):
        metric, _, value = (part.strip() for part in pair.partition("="))
        if metric in limits:
            raise InputError(Fault(f"{flag} names {quoted(metric)} twice", "Keep one."))
        try:
            limits[metric] = float(value)
        except ValueError:
            cause = f"{flag} {quoted(pair)} is not METRIC=VALUE"
            raise InputError(Fault(cause, "Write it as recall=0.9.")) from None
    return limits
