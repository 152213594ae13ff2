"""The `leakbound` command. A new subcommand is one module and one line in the table."""

import gc
import importlib
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

from leakbound.core.errors import DetectorError, InputError
from leakbound.core.messages.defects import defect_report
from leakbound.core.messages.python_wording import on_command_line
from leakbound.core.version import __version__
from leakbound.core.wording import printable

if TYPE_CHECKING:
    import typer

# By task. `NAME` is the function `NAME` in the module `cli/NAME.py`.
_COMMANDS = {
    "Measure": [
        "demo",
        "review",
        "evaluate",
        "detect",
    ],
    "Understand": [
        "errors",
        "threshold",
        "probe",
        "schemes",
        "report",
    ],
    "Gate a release": [
        "compare",
        "init",
        "check",
    ],
    "Improve and ship": [
        "train",
        "export",
        "redact",
    ],
    "Trust the test set": [
        "audit",
        "curve",
        "plan",
        "sample",
        "lock",
    ],
    "Work with files": [
        "inspect",
        "convert",
        "synth",
    ],
}
_NAMES = [name for names in _COMMANDS.values() for name in names]
_HELP = ["-h", "--help"]
_BAD_INPUT, _BROKEN, _INTERRUPTED, _CLOSED_PIPE = 2, 4, 130, 141


def main(arguments: list[str] | None = None) -> None:
    _spare_idle_work()
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    status = None
    try:
        with on_command_line():
            status = _status_of(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        status = _CLOSED_PIPE
    except OSError as error:  # the flush failed, or an error message could not be written
        if status not in (_BAD_INPUT, _BROKEN):  # those were reported already
            status = _BAD_INPUT
            with suppress(OSError):
                status = _failure_status(error)
        _discard_output()
    if arguments is None:
        gc.freeze()  # the process ends here, and would search every module for cycles first
    sys.exit(status)


def _spare_idle_work() -> None:
    """Settings of the whole process, which a command may change and a library may not."""
    # A batch of records holds thousands of lists and no cycle; looking for one took 8% of a run.
    gc.set_threshold(50_000)
    # OpenBLAS starts a thread a core, and each spins for about 0.1 s before it sleeps.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    # glibc keeps twice as much free memory as the largest allocation freed so far. Without this
    # one, it returns each block's temporary arrays to the system and faults them in again.
    bytes(8 << 20)


def build(names: Iterable[str] = _NAMES) -> "typer.Typer":
    """The command line, with these subcommands."""
    import typer

    from leakbound.cli.help import Command, listing_of

    def show_version(asked: bool) -> None:
        if asked:
            print(f"leakbound {__version__}")
            raise typer.Exit

    def root(
        version: Annotated[
            bool, typer.Option("--version", callback=show_version, help="Show the version.")
        ] = False,
    ) -> None:
        """How much does a PII detector leak on documents like yours, and how sure can you be?"""

    app = typer.Typer(
        cls=listing_of(_COMMANDS, _function),
        rich_markup_mode=None,
        context_settings={"help_option_names": _HELP},
    )
    app.callback()(root)
    for name in names:
        app.command(name, cls=Command)(_function(name))
    return app


def _function(name: str) -> Callable[..., None]:
    return getattr(importlib.import_module(f"leakbound.cli.{name}"), name)  # type: ignore[no-any-return]


def _needed(arguments: list[str]) -> list[str]:
    """Building every command's options takes longer than all the rest of `--help`."""
    first = arguments[0] if arguments else None  # none during shell completion
    if first in (*_HELP, "--version"):
        return []
    return [first] if first in _NAMES else _NAMES


def _status_of(arguments: list[str]) -> int:
    # Imported here, so that Ctrl-C is quiet from the first moment.
    import typer

    from leakbound.cli.waiting import status_line

    if not arguments and "_LEAKBOUND_COMPLETE" not in os.environ:
        arguments = ["--help"]
    try:
        command = typer.main.get_command(build(_needed(arguments)))
        with status_line():
            return command.main(arguments, prog_name="leakbound", standalone_mode=False) or 0
    except typer.TyperException as error:
        where = f"leakbound {arguments[0]}" if arguments[0] in _NAMES else "leakbound"
        cause = printable(error.format_message())
        print(f"error: {cause}\nSee {where} --help.", file=sys.stderr)
        return _BAD_INPUT
    except (InputError, DetectorError) as error:
        for line in str(error).splitlines():
            print(f"error: {line}", file=sys.stderr)
        return _BAD_INPUT if isinstance(error, InputError) else _BROKEN
    except SystemExit as stop:
        # Typer would end a closed pipe with status 1, which here means that a gate failed.
        if isinstance(stop.__context__, BrokenPipeError):
            raise stop.__context__ from None
        raise
    except BrokenPipeError:
        raise
    except Exception as error:
        return _failure_status(error)


def _failure_status(error: Exception) -> int:
    """Report an unexpected error. A full disk or a memory limit is no defect of leakbound."""
    from leakbound.core.files import no_room

    if fault := no_room(error):
        print(f"error: {fault}", file=sys.stderr)
        return _BAD_INPUT
    print(f"error: {defect_report(error)}", file=sys.stderr)
    return _BROKEN


def _discard_output() -> None:
    """Or Python would complain again as it flushes on the way out."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
