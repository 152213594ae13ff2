"""Import optional libraries, and name the extra to install when one is missing."""

import importlib
from contextlib import suppress
from importlib import metadata
from types import ModuleType

from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import quoted


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        cause = f"the module {quoted(error.name or module)} is not installed"
    except ImportError:
        cause = f"the module {quoted(module)} is installed but cannot be imported"
    remedy = f'In a clone of leakbound, run: pip install ".[{extra}]"'
    raise InputError(Fault(cause, remedy)) from None


def versions(*distributions: str) -> dict[str, str]:
    """Return the version of each of these distributions that is installed."""
    found = {}
    for name in distributions:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found
