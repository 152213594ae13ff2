"""Call the chart renderer, in a child process where a memory limit could make it abort.

Its JavaScript engine reserves far more address space than it uses. Under `ulimit -v` it ends the
whole process, without an exception to catch.
"""

import json
import subprocess
import sys
from typing import Any

from leakbound.core.errors import Fault, InputError

_CHILD = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
import vl_convert
function, source, options = json.load(sys.stdin)
drawn = getattr(vl_convert, function)(source, **options)
sys.stdout.buffer.write(drawn.encode() if isinstance(drawn, str) else drawn)
"""
_SECONDS = 120
_failed_under: set[tuple[int, ...]] = set()  # limits that need not be tried again


class NoRoomToDrawError(InputError):
    """The renderer cannot run under this process's memory limit."""

    def __init__(self) -> None:
        cause = "charts cannot be drawn under this memory limit (ulimit -v)"
        remedy = "Lift the limit; or save the result with -o, and run leakbound report elsewhere."
        super().__init__(Fault(cause, remedy))


def render(function: str, source: object, **options: Any) -> bytes:
    """Return what this function of vl-convert draws."""
    limits = _memory_limits()
    if not limits:
        import vl_convert

        drawn: str | bytes = getattr(vl_convert, function)(source, **options)
        return drawn.encode() if isinstance(drawn, str) else drawn
    if limits not in _failed_under:
        request = json.dumps([function, source, options]).encode()
        try:
            return subprocess.run(
                [sys.executable, "-P", "-c", _CHILD],
                input=request,
                capture_output=True,
                check=True,
                timeout=_SECONDS,
            ).stdout
        except (OSError, subprocess.SubprocessError):
            _failed_under.add(limits)
    raise NoRoomToDrawError


def has_failed() -> bool:
    """Whether a chart could not be drawn under the present limit."""
    return _memory_limits() in _failed_under


def _memory_limits() -> tuple[int, ...]:
    if sys.platform == "win32":
        return ()
    import resource

    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return tuple(limit for limit in limits if limit != resource.RLIM_INFINITY)
