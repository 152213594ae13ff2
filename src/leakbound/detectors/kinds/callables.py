"""Run a Python callable as a detector, given directly or as `python:MODULE:CALLABLE`."""

import importlib
import inspect
import sys
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

from leakbound.core.errors import DetectorError, Fault, InputError, unknown_name
from leakbound.core.wording import printable, quoted
from leakbound.detectors.adapting.code_hash import describe
from leakbound.detectors.adapting.one_text import WINDOW_OPTIONS, SingleText
from leakbound.detectors.base import Detector, DetectorOptions

OPTIONS = WINDOW_OPTIONS


class _EventLoop:
    """One event loop for every text, in a thread, since a notebook's own is already running."""

    def __init__(self) -> None:
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        self._thread, self._runner = ThreadPoolExecutor(1), asyncio.Runner()

    def run(self, work: Coroutine[Any, Any, object]) -> object:
        return self._thread.submit(self._runner.run, work).result()

    def close(self) -> None:
        self._thread.submit(self._runner.close)
        self._thread.shutdown(wait=False)


class Function(SingleText):
    def __init__(self, function: Callable[[str], object], options: DetectorOptions) -> None:
        super().__init__(options)
        require_arguments(function, "detector", "text")
        self._function = function
        self._loop: _EventLoop | None = None

    def ask(self, text: str) -> object:
        answer = self._function(text)
        if not inspect.iscoroutine(answer):
            return answer
        self._loop = self._loop or _EventLoop()
        return self._loop.run(answer)

    def close(self) -> None:
        if self._loop is not None:
            self._loop.close()
            self._loop = None

    def identity(self) -> dict[str, Any]:
        return describe(self._function) | super().identity()


def load(argument: str | None, options: DetectorOptions) -> Detector:
    found = imported(argument, also=Detector)
    if not isinstance(found, Detector):
        return Function(found, options)
    if any(getattr(options, name) is not None for name in OPTIONS):
        cause = "a Detector object does its own windowing"
        raise InputError(Fault(cause, "Leave out --window, --window-overlap and --truncate."))
    return found


def require_arguments(function: Callable[..., object], role: str, *names: str) -> None:
    """Refuse at once a callable that would fail on every document."""
    try:
        signature = inspect.signature(function, follow_wrapped=False)
    except (TypeError, ValueError):  # written in C
        return
    try:
        signature.bind(*names)
    except TypeError as error:
        cause = f"the {role} cannot be called with ({', '.join(names)}): {error}"
        remedy = "Wrap it in a function that takes just that, and returns a list of spans."
        raise InputError(Fault(printable(cause), remedy)) from None


def imported(argument: str | None, also: type | tuple[()] = ()) -> Any:
    """Import the callable that `module:name` or `path/to/file.py:name` names."""
    where, _, name = (argument or "").rpartition(":")
    if not where or not name:
        cause = f"{quoted('python:' + (argument or ''))} does not name a callable"
        raise InputError(Fault(cause, "Write python:MODULE:CALLABLE or python:FILE.py:CALLABLE."))
    found: Any = _module(where)
    for part in name.split("."):
        if not hasattr(found, part):
            known = [key for key, value in vars(found).items() if callable(value) and key[0] != "_"]
            raise InputError(unknown_name("callable", part, known, where))
        found = getattr(found, part)
    if not (callable(found) or isinstance(found, also)):
        raise InputError(Fault(f"{quoted(name)} cannot be called", "Name a function.", where))
    return found


def _module(where: str) -> object:
    file = Path(where).absolute() if where.endswith(".py") else None
    name, folder = (file.stem, file.parent) if file else (where, Path.cwd())
    missing = Fault(
        f"there is no module {quoted(where)}",
        "Name an installed module, one in the current folder, or the path of a .py file.",
    )
    if name.startswith(".") or (file and not file.is_file()):
        raise InputError(missing)
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise InputError(missing) from None
        said = f"importing {quoted(where)} raised {type(error).__name__}: {error}"
        raise DetectorError(printable(said)) from None
    if file and not file.samefile(getattr(module, "__file__", None) or folder):
        cause = f"another module named {quoted(name)} is already in use"
        raise InputError(Fault(cause, "Rename the file.", where))
    return module
