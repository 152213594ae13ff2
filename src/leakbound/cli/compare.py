"""The command `leakbound compare`: compare detectors on the same documents."""

from typing import Annotated, Any

import typer

import leakbound
from leakbound.cli import options as shared
from leakbound.cli.evaluate import AllLabels
from leakbound.cli.output import Html, SaveCharts, check_outputs, deliver
from leakbound.core.options import DETECTING, PEOPLE, SCORING

Baseline = Annotated[
    str, typer.Argument(metavar="BASELINE", help="Predictions or a detector, or NAME=either.")
]
Candidates = Annotated[
    list[str] | None,
    typer.Argument(metavar="CANDIDATE...", help="The same. NAME=a,b,c gives training seeds."),
]


@shared.with_options(SCORING, PEOPLE, DETECTING)
def compare(
    gold: shared.Gold,
    baseline: Baseline,
    candidates: Candidates = None,
    all_labels: AllLabels = False,
    json: shared.Json = False,
    output: shared.Output = None,
    html: Html = None,
    save_charts: SaveCharts = None,
    **options: Any,
) -> None:
    """Compare detectors: what got better, and what broke.

    With --filter, each also appears with the filter, as an ablation.

    leakbound compare gold.jsonl old.jsonl new.jsonl --by label,shape
    """
    from leakbound.reports.terminal.comparison import comparison_lines

    systems = [baseline, *(candidates or ())]
    seeds = [seed for one in systems for seed in one.partition("=")[2].split(",")]
    check_outputs([html, output], gold, *systems, *filter(None, seeds), options, folder=save_charts)
    result = leakbound.compare(gold, *systems, progress=True, **options)
    lines = [] if json else comparison_lines(result, all_labels=all_labels)
    deliver(result, json, output, lines, html, save_charts, show_text="show_text" in options)
