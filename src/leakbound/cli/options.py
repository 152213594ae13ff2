"""Turn declared options into flags, and define the arguments that several commands share."""

import functools
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from leakbound.cli.completion import completing
from leakbound.core.doubts import ACCEPTABLE
from leakbound.core.options import DETECTING, Option, flag, panel
from leakbound.detectors.kinds.built_in import USAGES

Command = Callable[..., None]

_GOLD = "The labelled documents: a file, a folder or a quoted glob."
_DETECTORS = f"{', '.join(USAGES)}, or a URL."
_detector_flag = functools.partial(
    typer.Option, "--detector", "-d", metavar="SPEC", autocompletion=completing("detector")
)

Gold = Annotated[str, typer.Argument(metavar="GOLD", help=_GOLD)]
Input = Annotated[
    str, typer.Argument(metavar="INPUT", help="A file, folder or archive; - for a pipe.")
]
Predictions = Annotated[str, typer.Argument(metavar="PREDICTIONS", help="The detector's spans.")]
OptionalPredictions = Annotated[
    str | None, typer.Argument(metavar="PREDICTIONS", help="The detector's spans, if saved.")
]
Detector = Annotated[str, _detector_flag(help=_DETECTORS)]
DetectorUnlessPolicy = Annotated[
    str | None, _detector_flag(help=f"Unless --policy is given, run {_DETECTORS}")
]
OptionalDetector = Annotated[
    str | None, _detector_flag(help=f"Instead of PREDICTIONS, run {_DETECTORS}")
]
Accept = Annotated[
    list[str] | None,
    typer.Option(
        metavar="CODE",
        help="Let a pass stand despite this doubt about the evidence. May be repeated.",
        autocompletion=completing("accept", ACCEPTABLE),
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Output = Annotated[
    Path | None,
    typer.Option(
        "-o",
        "--output",
        metavar="FILE",
        help="Save the result as JSON, or as a table in a .csv or .md file.",
    ),
]

# The run options that also apply to saved predictions, for commands that run no detector.
SAVED = panel(
    "Reading",
    filter=DETECTING["filter"],
    workers=Option(int, "N", "Local processes that read shards (every core)."),
    scheduler=Option(str, "ADDRESS", "Read shards on this Dask cluster."),
)


def with_options(
    *tables: Mapping[str, Option], without: tuple[str, ...] = ()
) -> Callable[[Command], Command]:
    """Add a flag for each option. The command receives those that were given as `**options`.

    The first declaration of a name wins: the command's own parameter, then each table in turn.
    """

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [one for one in signature.parameters.values() if one.kind is not one.VAR_KEYWORD]
        added: dict[str, inspect.Parameter] = {}
        for name, option in (row for table in tables for row in table.items()):
            if option.panel and name not in (*signature.parameters, *without, *added):
                added[name] = _parameter(name, option)

        @functools.wraps(command)
        def wrapper(**values: Any) -> None:
            unset = {name for name in added if values[name] is None or values[name] is False}
            given = {name: value for name, value in values.items() if name not in unset}
            if "by" in added and "by" in given:
                given["by"] = [[one.strip() for one in by.split(",")] for by in given["by"]]
            if "only" in added and "only" in given:
                given["only"] = ",".join(given["only"])
            command(**given)

        parameters = [*own, *added.values()]
        wrapper.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {one.name: one.annotation for one in parameters}
        return wrapper

    return decorate


def _parameter(name: str, option: Option) -> inspect.Parameter:
    declared = typer.Option(
        flag(name),
        metavar=option.metavar,
        help=option.help,
        rich_help_panel=option.panel,
        autocompletion=completing(name, option.choices),
    )
    kind, default = (bool, False) if option.type is bool else (option.type | None, None)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, declared]
    )
