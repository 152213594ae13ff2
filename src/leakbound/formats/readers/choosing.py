"""Read what `--columns` chooses, and refuse a file in which several things could be meant."""

from collections.abc import Iterable
from dataclasses import replace

import msgspec

from leakbound.core.wording import listing, quoted
from leakbound.formats import key_names
from leakbound.formats.records import MalformedError, Reading


def named(reading: Reading, role: str) -> str | None:
    """The column, key or layer that `--columns` gives for a role, folded."""
    usual = key_names.ROLES[role][0]
    renames = key_names.renames(reading.options.columns)
    return next((name for name, target in renames.items() if target == usual), None)


def with_columns(reading: Reading, columns: dict[str, str] | None) -> Reading:
    """The same reading with another `--columns`, for a reader that applies the option itself."""
    return replace(reading, options=msgspec.structs.replace(reading.options, columns=columns))


def columns_flag(reading: Reading) -> str:
    is_second_input = reading.role == "predictions" and not reading.is_only_input
    return "--predictions-columns" if is_second_input else "--columns"


def choose_one(reading: Reading, cause: str, role: str, names: Iterable[str]) -> MalformedError:
    """Build the error that lists the choices for a role, and shows how to make one."""
    choices = list(names)
    remedy = f"Choose one, as with {reading.with_columns(**{role: choices[0]})}."
    return MalformedError(f"{cause}: {listing(map(quoted, choices), most=20)}", remedy)
