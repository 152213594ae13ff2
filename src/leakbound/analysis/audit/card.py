"""Read the data card, a TOML file in which a team describes its test set, and the build date."""

import datetime
import tomllib
from collections.abc import Mapping
from typing import Any

import msgspec

from leakbound.core.errors import Fault, Faults, InputError, require_known_version, unknown_name
from leakbound.core.files import StrPath, read_settings

RANDOM = ("random", "stratified", "census")
SAMPLING = (*RANDOM, "convenience", "purposive", "other")
TYPES = {
    "population": (str, "a sentence in quotes"),
    "sampling": (str, "a word in quotes"),
    "synthetic": (bool, "true or false"),
    "used_in_development": (bool, "true or false"),
    "notes": (str, "text in quotes"),
}
EXAMPLE = (
    'population = "who wrote what, where and when", sampling = "random", synthetic = false '
    "and used_in_development = false"
)


class Card(msgspec.Struct, frozen=True, omit_defaults=True):
    population: str | None = None
    sampling: str | None = None
    synthetic: bool | None = None
    used_in_development: bool | None = None


def read_card(given: StrPath | Mapping[str, Any]) -> Card:
    """Read and validate a card, given the path of a TOML file or its content as a dict."""
    name = "card" if isinstance(given, Mapping) else str(given)
    try:
        content = dict(given) if isinstance(given, Mapping) else tomllib.loads(read_settings(given))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        remedy = f"Write a line each: {EXAMPLE}."
        raise InputError(Fault(f"it is not valid TOML ({error})", remedy, name)) from None
    require_known_version(content.pop("format_version", 1), name)
    faults = Faults()
    for key, value in content.items():
        if key not in TYPES:
            faults.add(unknown_name("key", key, TYPES, name))
        elif not isinstance(value, TYPES[key][0]):
            faults.add(Fault(f"{key} has the wrong type", f"Write {TYPES[key][1]}.", name))
        elif key == "sampling" and str(value).strip().lower() not in SAMPLING:
            faults.add(unknown_name("sampling", value, SAMPLING, name))
    faults.raise_any()
    return Card(
        content.get("population", "").strip() or None,
        content.get("sampling", "").strip().lower() or None,
        content.get("synthetic"),
        content.get("used_in_development"),
    )


def checked_date(given: object) -> datetime.date:
    """Parse `--built`, the day on which the detector was built."""
    if isinstance(given, datetime.date):
        return datetime.date(given.year, given.month, given.day)
    try:
        return datetime.datetime.fromisoformat(str(given)).date()
    except ValueError:
        raise InputError(Fault("--built is not a date", "Write it as 2025-06-30.")) from None
