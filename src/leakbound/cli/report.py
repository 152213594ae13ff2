"""The command `leakbound report`: put stored results on one HTML page."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

import leakbound
from leakbound.cli.output import (
    Html,
    SaveCharts,
    check_outputs,
    is_ours,
    show_notices,
    write_report,
)
from leakbound.core.errors import Fault, InputError

Results = Annotated[
    list[Path], typer.Argument(metavar="RESULT...", help="Files that leakbound wrote with -o.")
]


def report(results: Results, html: Html = None, save_charts: SaveCharts = None) -> None:
    """Put stored results on one HTML page.

    Several results of evaluate or check are releases: the newest leads, with a chart of the leak
    rate across them. Without --html the page goes in this folder, named after the first result.

    leakbound report evaluation.json audit.json --html report.html
    leakbound report v1.json v2.json v3.json --html releases.html
    """
    from leakbound.api.report import Report

    loaded = [_loaded(path) for path in results]
    if html is None and save_charts is None:
        html = Path(f"{results[0].stem}.html")
        if not is_ours(html, "report"):
            remedy = "Name the page with --html."
            raise InputError(Fault("it exists and is not an earlier report", remedy, str(html)))
    check_outputs([html], *results, folder=save_charts)
    stems = Counter(path.stem for path in results)
    names = [
        path.stem if stems[path.stem] == 1 else f"{path.parent.name}/{path.stem}"
        for path in results
    ]
    show_notices(write_report(Report(loaded, names), html, save_charts))


def _loaded(path: Path) -> Any:
    from leakbound.api.report import part_of

    result = leakbound.load(path)
    try:
        part_of(result)
    except (ArithmeticError, LookupError, StopIteration, TypeError, ValueError):
        # Loading checks each value's type, but not that an edited file's parts still agree.
        cause, remedy = "the result is damaged: its parts do not agree", "Write it again with -o."
        raise InputError(Fault(cause, remedy, str(path))) from None
    return result
