"""The command `leakbound check`: run a release policy and give its verdict."""

from pathlib import Path
from typing import Annotated

import typer

import leakbound
from leakbound.cli import options as shared
from leakbound.cli.evaluate import AllLabels
from leakbound.cli.output import Html, SaveCharts, check_outputs, deliver
from leakbound.core.files import write_atomically

Policy = Annotated[Path, typer.Argument(metavar="POLICY", help="The policy, in TOML.")]
Markdown = Annotated[Path | None, typer.Option(metavar="FILE", help="Write it for a pull request.")]
Junit = Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.")]


def check(
    policy: Policy = Path("policy.toml"),
    all_labels: AllLabels = False,
    json: shared.Json = False,
    output: shared.Output = None,
    html: Html = None,
    save_charts: SaveCharts = None,
    markdown: Markdown = None,
    junit: Junit = None,
) -> None:
    """Run a release policy, as a gate.

    The exit status is 0 for a pass, 1 for a failure and 3 for too little evidence.

    leakbound check policy.toml -o evidence.json
    leakbound check --markdown comment.md --junit gate.xml
    """
    from leakbound.gates.policy import read_policy
    from leakbound.reports.terminal.check import check_lines

    inputs = policy, f"{policy}.lock", *read_policy(policy).paths()
    check_outputs([html, output, markdown, junit], *inputs, folder=save_charts)
    result = leakbound.check(policy, progress=True)
    if markdown:
        write_atomically(markdown, result.to_markdown().encode())
    if junit:
        write_atomically(junit, result.to_junit().encode())
    lines = [] if json else check_lines(result, all_labels=all_labels)
    deliver(result, json=json, output=output, lines=lines, html=html, charts=save_charts)
