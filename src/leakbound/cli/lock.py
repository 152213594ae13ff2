"""The command `leakbound lock`: record hashes of a policy's gold, label mapping and rules."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import leakbound
from leakbound.cli import options as shared
from leakbound.cli.check import Policy
from leakbound.cli.output import deliver
from leakbound.core.wording import printable

Force = Annotated[bool, typer.Option("--force", help="Replace a lock that no longer holds.")]


def lock(
    policy: Policy = Path("policy.toml"), force: Force = False, json: shared.Json = False
) -> None:
    """Fix a policy's gold, label mapping and rules.

    From then on, check and audit report any change to them.

    leakbound lock policy.toml
    """
    result = leakbound.lock(policy, force=force)
    print(printable(f"note: Commit {policy}.lock with the policy."), file=sys.stderr)
    deliver(result, json=json)
