"""Exceptions and input checks. A message gives the place, cause and remedy, never corpus text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from leakbound.core.messages.python_wording import for_caller
from leakbound.core.wording import listing, nearest, printable, quoted

MAX_FAULTS = 20


class LeakboundError(Exception):
    """The base of every error that leakbound raises on purpose. Its message is safe to log."""

    @property
    def _message(self) -> str:
        return super().__str__()

    def __str__(self) -> str:
        return for_caller(self._message)


def with_flags(error: BaseException) -> str:
    """Return an error's message before it is reworded, for a worker to pass on to its caller."""
    return error._message if isinstance(error, LeakboundError) else str(error)


@dataclass(frozen=True)
class Fault:
    """One thing wrong with the input."""

    cause: str
    remedy: str
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        message = f"{self.cause}. {self.remedy}".rstrip()
        return printable(f"{place}: {message}" if place else message)


def fault_lines(faults: Iterable[Fault]) -> list[str]:
    """Return a line for each fault. A remedy is given only where it first applies."""
    said: set[str] = set()
    lines = []
    for fault in faults:
        lines.append(str(replace(fault, remedy="") if fault.remedy in said else fault))
        said.add(fault.remedy)
    return lines


class InputError(LeakboundError, ValueError):
    """A file, document or option cannot be used as it is. Exit status 2."""

    def __init__(self, *faults: Fault, more: bool = False) -> None:
        super().__init__(*faults)
        self.faults = faults
        self.more = more

    @property
    def _message(self) -> str:
        lines = fault_lines(self.faults)
        if self.more:
            lines.append(f"Stopped after {len(self.faults)} faults; there are more.")
        return "\n".join(lines)


class DetectorError(LeakboundError):
    """A detector could not be loaded, or failed on some documents. Exit status 4."""


class Faults:
    """Collects faults so that one run can report several. It raises past `MAX_FAULTS`."""

    def __init__(self) -> None:
        self._found: list[Fault] = []

    def __bool__(self) -> bool:
        return bool(self._found)

    def add(self, fault: Fault) -> None:
        if len(self._found) == MAX_FAULTS:
            raise InputError(*self._found, more=True) from None
        self._found.append(fault)

    def raise_any(self) -> None:
        if self._found:
            raise InputError(*self._found) from None


def unknown_name(what: str, name: object, known: Iterable[str], file: str | None = None) -> Fault:
    """Build the fault for an unknown name, suggesting the nearest known one."""
    names = list(known)
    guess = nearest(str(name), names)
    remedy = f"Did you mean {quoted(guess)}? " if guess else ""
    remedy += f"Choose from: {listing(names, most=30)}." if names else "There are none to choose."
    return Fault(f"unknown {what} {quoted(name)}", remedy, file)


def require_choice(what: str, name: object, known: Sequence[str]) -> None:
    if name not in known:
        raise InputError(unknown_name(what, name, known))


def require(rules: Mapping[str, bool]) -> None:
    """Raise an `InputError` for each rule that is false. The keys are the messages."""
    if broken := [Fault(rule, "") for rule, kept in rules.items() if not kept]:
        raise InputError(*broken)


def require_known_version(format_version: object, file: str | None) -> None:
    """Refuse a stored file from a newer release. Every format is at version 1 so far."""
    if format_version != 1:
        cause = "it is from a newer leakbound: this release does not know its format_version"
        raise InputError(Fault(cause, "Upgrade leakbound.", file))


def is_within(value: Any, least: float, most: float) -> bool:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return is_number and bool(least <= value <= most)


def is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)
