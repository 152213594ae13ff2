"""The command `leakbound demo`: score the built-in detector on a small synthetic corpus."""

import tempfile
from contextlib import suppress
from importlib.resources import as_file, files
from pathlib import Path

import leakbound
from leakbound.cli import options as shared
from leakbound.cli.output import Html, check_outputs, deliver, is_ours, show, show_notices
from leakbound.core.errors import InputError
from leakbound.core.files import write_atomically

_PAGE = "leakbound-demo.html"


def demo(json: shared.Json = False, html: Html = None) -> None:
    """Score the built-in detector on a small synthetic corpus.

    It also writes the report, as leakbound-demo.html.

    leakbound demo
    """
    from leakbound.api.report import Report
    from leakbound.reports.terminal.layout import paragraph, styled

    check_outputs([html])
    with as_file(files("leakbound.fixtures") / "data" / "demo.jsonl") as gold:
        result = leakbound.evaluate(gold, leakbound.detect(gold, "patterns"), by="language")
    if json:
        deliver(result, json=True, html=html)
    show_notices(result.notices)
    opening = (
        f"The built-in detector, patterns, on {result.documents} synthetic documents. It looks "
        "for emails, phones, cards, dates and ids; it does not look for names."
    )
    show([*paragraph(opening), styled(""), *result._lines(), styled("")])
    page = Report([result]).html(maker="demo")
    if html:
        write_atomically(html, page)
    path = html or _save_page(page)
    no_report = "No folder can be written to, so there is no report."
    closing = ["", "Now try your own files:"]
    closing.append("  leakbound evaluate gold.jsonl predictions.jsonl --html report.html")
    show([styled(f"The report is in {path}" if path else no_report, "bold"), *map(styled, closing)])


def _save_page(page: bytes) -> Path | None:
    """Write the page in this folder if that overwrites nothing, or else in a temporary one."""
    if is_ours(Path(_PAGE), "demo"):
        with suppress(InputError):
            write_atomically(_PAGE, page)
            return Path(_PAGE)
    with suppress(InputError, OSError):
        path = Path(tempfile.mkdtemp(prefix="leakbound-"), _PAGE)
        write_atomically(path, page)
        return path
    return None
