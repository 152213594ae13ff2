"""The command `leakbound inspect`: describe an input's format, contents and faults."""

from typing import Any

import typer

import leakbound
from leakbound.cli import options as shared
from leakbound.cli.output import deliver
from leakbound.core.options import ONE_INPUT

_BAD_INPUT = 2


@shared.with_options(ONE_INPUT)
def inspect(source: shared.Input, json: shared.Json = False, **options: Any) -> None:
    """Show an input's format, documents, labels, meta and faults.

    leakbound inspect export.json
    """
    result = leakbound.inspect(source, **options)
    try:
        deliver(result, json=json)
    except typer.Exit:
        if result.faults:
            raise typer.Exit(_BAD_INPUT) from None
