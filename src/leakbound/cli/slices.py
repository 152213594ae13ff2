"""Define `--label` and `--where`, for the commands that work on one label or slice."""

from collections.abc import Iterable
from typing import Annotated

import typer

from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import quoted

Label = Annotated[str | None, typer.Option(metavar="NAME", help="One label.")]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="FIELD=VALUE", help="One slice, such as domain=legal. May be repeated."),
]
# These commands accept --by only to refuse it with a message that says what to use instead.
RefusedBy = Annotated[list[str] | None, typer.Option("--by", hidden=True)]


def where_in(given: Iterable[str] | None) -> dict[str, str]:
    """Parse `domain=legal` into `{"domain": "legal"}`."""
    where: dict[str, str] = {}
    for pair in given or ():
        field, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            cause = f"--where {quoted(pair)} is not FIELD=VALUE"
            raise InputError(Fault(cause, "Write it as domain=legal."))
        if where.setdefault(field, value) != value:
            raise InputError(Fault(f"--where names {quoted(field)} twice", "Keep one."))
    return where
