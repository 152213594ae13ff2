"""The command `leakbound probe`: test a detector on harmless changes to the text."""

from typing import Annotated, Any

import typer

import leakbound
from leakbound.cli import options as shared
from leakbound.cli.output import Html, SaveCharts, check_outputs, deliver
from leakbound.core.options import DETECTING, READING, SCORING, Option, panel

_PROBING = panel(
    "Probing",
    probes=Option(
        str,
        "A,B",
        "Run only these: lower-case, upper-case, full-width, half-width, composed, decomposed, "
        "other-separators, no-separators, line-wraps, no-break-spaces, zero-width-spaces, "
        "typos, ocr, json, json-ascii, html, fresh-values, names (or one origin, such as "
        "names-polish), position.",
    ),
    metric=Option(str, "NAME", "recall (default), or masked_recall to count partial leaks."),
    max_drop=Option(float, "SHARE", "Pass only if no probe's interval allows a larger drop."),
    sample=Option(int, "N", "Probe a sample of this many documents."),
    position_sample=Option(
        int, "N", "Documents for the position probe (50; more with --max-drop)."
    ),
    max_filler=Option(int, "N", "The most characters put before a document (16,000)."),
    seed=Option(int, "N", "For the sample, slips and fresh values (0)."),
)
_OF_PREDICTIONS = [name for name in READING if name.startswith("predictions_")]
_WITHOUT = ("by", "beta", "interval", "weight", "missing", "pair_by", "redacted", *_OF_PREDICTIONS)


@shared.with_options(_PROBING, SCORING, DETECTING, without=_WITHOUT)
def probe(
    gold: shared.Gold,
    detector: shared.Detector,
    accept: shared.Accept = None,
    all_labels: Annotated[
        bool, typer.Option("--all-labels", help="Show every label, under each probe.")
    ] = False,
    json: shared.Json = False,
    output: shared.Output = None,
    html: Html = None,
    save_charts: SaveCharts = None,
    **options: Any,
) -> None:
    """Find blind spots, by changes to the text that should not matter.

    leakbound probe gold.jsonl --detector patterns --sample 300
    leakbound probe gold.jsonl -d patterns --probes lower-case --max-drop 0.05
    """
    from leakbound.reports.terminal.probe import probe_lines

    check_outputs([html, output], gold, detector, options, folder=save_charts)
    result = leakbound.probe(gold, detector, accept=accept, progress=True, **options)
    lines = [] if json else probe_lines(result, all_labels=all_labels)
    deliver(result, json, output, lines, html, save_charts, show_text="show_text" in options)
