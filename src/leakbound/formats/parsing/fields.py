"""Take typed fields out of loosely written records. No message here quotes a value."""

import math
import numbers
import re
from collections.abc import KeysView, Mapping, Sequence
from typing import Any

from leakbound.core.wording import quoted
from leakbound.formats.parsing.python_literals import parsed
from leakbound.formats.records import MalformedError

# "1.000" and "1,000" are one or a thousand, by the locale; "1,234" can only be whole one way.
_WHOLE = re.compile(r"\s*([-+]?\d{1,18})(?:[.,](?:0{0,2}|0{4,}))?\s*")
_EXPONENT = re.compile(r"\s*\d(?:[.,]\d{1,17})?[eE]\+?0?\d\s*")
_GROUPED = re.compile(r"\s*[1-9]\d{0,2}(?![.,]000\s*$)([., '\xa0\u202f]\d{3}){1,3}\s*")


class Fields:
    """A JSON object whose keys are matched without regard to case or stray spaces."""

    def __init__(self, value: object, what: str) -> None:
        if not isinstance(value, dict) and hasattr(value, "to_dict"):
            value = value.to_dict()  # a library's own result, such as Presidio's
        if not isinstance(value, Mapping):
            raise MalformedError(f"{what} is {kind_of(value)}", "Write it as a JSON object.")
        self.what = what
        self.given: Mapping[Any, Any] = value
        self._values = {str(key).strip().lower(): item for key, item in value.items()}
        if len(self._values) < len(value):
            raise MalformedError(f"{what} has two keys that differ only in case", "Remove one.")

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def keys(self) -> KeysView[str]:
        return self._values.keys()

    def get(self, *keys: str) -> Any:
        """The value of the first of these keys that has one."""
        values = self._values
        for key in keys:
            if key in values and values[key] is not None:
                return values[key]
        return None

    def key(self, *keys: str) -> str:
        """Return the first of these keys that is present, or else the first key."""
        for key in keys:
            if key in self._values:
                return key
        return keys[0]

    def need(self, *keys: str) -> Any:
        value = self.get(*keys)
        if value is None:
            state = "has null for" if keys[0] in self else "lacks the key"
            raise MalformedError(f"{self.what} {state} {quoted(keys[0])}", "Give it a value.")
        return value

    def others(self, *keys: str) -> dict[str, Any]:
        """Every field but these, under the names that the file gave them."""
        return {str(k): v for k, v in self.given.items() if str(k).strip().lower() not in keys}


def kind_of(value: object) -> str:
    kinds = {type(None): "null", bool: "true or false", str: "a string", dict: "an object"}
    if isinstance(value, list | tuple):
        return "a list"
    return kinds.get(type(value)) or ("a number" if isinstance(value, numbers.Real) else "unusable")


def as_offset(value: object, name: str) -> int:
    if type(value) is int:
        return value
    if isinstance(value, str) and (whole := _WHOLE.fullmatch(value)):
        return int(whole[1])
    if isinstance(value, str) and _EXPONENT.fullmatch(value):
        value = float(value.replace(",", "."))
    if isinstance(value, str) and _GROUPED.fullmatch(value):
        return int(re.sub(r"\D", "", value))
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        return int(value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    raise MalformedError(
        f"{name} is not a whole number", "Give a count of characters, in digits alone."
    )


def as_score(value: Any) -> float | None:
    scale = 1
    if isinstance(value, str):
        scale = 100 if value.rstrip().endswith("%") else 1
        value = value.strip().removesuffix("%").replace(",", ".") or None
    if value is None:
        return None
    try:
        score = math.nan if isinstance(value, bool) else float(value) / scale
    except (TypeError, ValueError, OverflowError):
        score = math.nan
    if not math.isfinite(score):
        raise MalformedError("a score is not a finite number", "Give a number, or leave it out.")
    return score


def as_name(value: object, name: str) -> str:
    """An id or a label. Numbers are read as their digits."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, numbers.Real) and not isinstance(value, bool) and value == value:
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)
    raise MalformedError(f"{name} is {kind_of(value)}", "Give a string.")


def as_cell_id(cell: str) -> str:
    """An id from a table, where a column of numbers with a gap is saved as 7.0."""
    return re.sub(r"^(\d+)[.,]0$", r"\1", cell.strip())


def as_text(value: object, name: str) -> str | None:
    if value is None or isinstance(value, str):
        return value
    raise MalformedError(f"{name} is {kind_of(value)}", "Give a string.")


def as_list(value: object, name: str) -> Sequence[Any]:
    if isinstance(value, str) and value.lstrip().startswith(("[", "(")):
        value = parsed(value, name)
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return value
    raise MalformedError(f"{name} is {kind_of(value)}", "Give a list; [] when there is none.")


def as_meta(value: object, name: str) -> dict[str, Any]:
    if value is None:
        return {}
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = parsed(value, name)
    if isinstance(value, Mapping):
        return {str(key): item for key, item in value.items()}
    raise MalformedError(f"{name} is {kind_of(value)}", 'Give an object, as {"domain": "legal"}.')
