"""Track which slow step is running, so that the command line can show it as a status."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

_running: dict[object, str] = {}


@contextmanager
def activity(description: str) -> Iterator[Callable[[str], None]]:
    """Show `description` while the block runs, and yield a function that reports progress."""
    key = object()
    _running[key] = description
    try:
        # Neither the description nor the progress may hold corpus text.
        yield lambda progress: _running.update({key: f"{description}: {progress}"})
    finally:
        del _running[key]


def current() -> str | None:
    """Return the most recently started activity. It is safe to call from another thread."""
    return next(reversed(_running.copy().values()), None)
