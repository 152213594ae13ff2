"""Show a progress bar on the terminal while a detector runs."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from leakbound.core.wording import printable


@contextmanager
def progress(name: str, total: int, done: int) -> Iterator[Callable[[int, int], None]]:
    """Yield a function that takes the documents done and failed. Only a terminal gets a bar."""
    if not sys.stderr.isatty():
        yield lambda _now, _failed: None
        return
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description:.30}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("{task.fields[failed]}", style="red"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(printable(name), total=total, completed=done, failed="")
        yield lambda now, failed: bar.update(
            task, completed=now, failed=f"{failed:,} failed" if failed else ""
        )
