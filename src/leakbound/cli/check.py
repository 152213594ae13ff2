"""The command `leakbound check`: run a release policy and give its verdict."""

from pathlib import Path
from typing import Annotated

import typer

import leakbound
from leakbound.cli import options as shared
from leakbound.cli.evaluate import AllLabels, Name
from leakbound.cli.output import Html, SaveCharts, check_outputs, deliver
from leakbound.cli.stale import stale_meanwhile, stale_on_error
from leakbound.core.files import write_atomically

Policy = Annotated[Path, typer.Argument(metavar="POLICY", help="The policy, in TOML.")]
Markdown = Annotated[Path | None, typer.Option(metavar="FILE", help="Write it for a pull request.")]
RequireLock = Annotated[
    bool, typer.Option("--require-lock", help="Do not pass unless the policy's lock holds.")
]
Junit = Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.")]


def check(
    policy: Policy = Path("policy.toml"),
    accept: shared.Accept = None,
    require_lock: RequireLock = False,
    name: Name = None,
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

    outputs = [html, output, markdown, junit]
    with stale_on_error(outputs):
        inputs = policy, f"{policy}.lock", *read_policy(policy).paths()
        check_outputs(outputs, *inputs, folder=save_charts)
        with stale_meanwhile(outputs):
            result = leakbound.check(
                policy, accept=accept, require_lock=require_lock, name=name, progress=True
            )
        if markdown:
            write_atomically(markdown, result.to_markdown().encode())
        if junit:
            write_atomically(junit, result.to_junit().encode())
        lines = [] if json else check_lines(result, all_labels=all_labels)
        deliver(result, json, output, lines, html, save_charts)
