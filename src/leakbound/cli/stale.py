"""Set aside the files of an earlier `check`, so that a broken run cannot publish an old pass."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import typer

from leakbound.cli.output import show_notices

# How each of a check's files begins: JSON, CSV, Markdown, JUnit XML and the page.
_OPENING = re.compile(
    rb'\s*\{\s*"kind":\s*"check"|key,value\nkind,check\n|## leakbound: '
    rb'|<\?xml[^>]*>\s*<testsuites name="leakbound"'
    rb'|(?s:.*)<meta name="generator" content="leakbound'
)


@contextmanager
def stale_on_error(outputs: Iterable[Path | None]) -> Iterator[None]:
    """If the block raises, rename each earlier result among the outputs to `NAME.stale`."""
    try:
        yield
    except typer.Exit:  # how a verdict becomes the exit status
        raise
    except BaseException:
        report_set_aside(set_aside(outputs))
        raise


@contextmanager
def stale_meanwhile(outputs: Iterable[Path | None]) -> Iterator[None]:
    """Keep earlier results aside during the block, in case it is killed, as by a CI timeout."""
    moved = set_aside(outputs)
    try:
        yield
    except BaseException:
        report_set_aside(moved)
        raise
    for path in moved:
        with suppress(OSError):  # they go back, so that the new files inherit their permissions
            _stale_name(path).replace(path)


def set_aside(outputs: Iterable[Path | None]) -> list[Path]:
    """Rename the outputs that leakbound wrote, and return them. Any other may be an input."""
    moved = []
    for path in filter(None, outputs):
        with suppress(OSError):
            if path.is_file() and _is_earlier_result(path):
                path.replace(_stale_name(path))
                moved.append(path)
    return moved


def report_set_aside(moved: Iterable[Path]) -> None:
    with suppress(OSError):
        show_notices(f"This run gave no result, so {path} is now {path}.stale." for path in moved)


def _is_earlier_result(path: Path) -> bool:
    # /dev/stdout is a link, which leads to a plain file when the output is redirected.
    if path.absolute().is_relative_to("/dev"):
        return False
    with path.open("rb") as file:
        return _OPENING.match(file.read(300)) is not None


def _stale_name(path: Path) -> Path:
    return path.with_name(f"{path.name}.stale")
