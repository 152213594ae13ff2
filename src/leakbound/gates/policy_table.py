"""Read the values of a TOML table, and report each wrong one with its line number."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leakbound.core.errors import Fault, Faults, unknown_name
from leakbound.core.files import exists
from leakbound.core.wording import quoted
from leakbound.inputs.options import names_in

# A key added at the end of a TOML file falls into the last table.
_OFTEN_APPENDED = ("accept", "require_lock")
_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|([A-Za-z_]\w*))")


@dataclass(frozen=True)
class TomlFile:
    file: str
    lines: list[str]
    faults: Faults


class PolicyTable:
    """A TOML table with its place in the file. `header` is the line number of its header."""

    def __init__(self, values: Mapping[str, Any], document: TomlFile, header: int) -> None:
        self._values, self._document, self._header = values, document, header
        self.faults = document.faults
        self.has_unknown_keys = False

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def get(self, key: str) -> Any:
        return self._values.get(key)

    def line(self, key: str | None = None) -> int | None:
        """Return the line number of the key, or else of the table's header."""
        written = re.compile(rf"\s*\[*\s*[\"']?{re.escape(key or '')}[\"']?\s*[=.\]]")
        later = enumerate(self._document.lines[self._header :], self._header + 1) if key else ()
        return next((at for at, line in later if written.match(line)), self._header or None)

    def fault(self, cause: str, remedy: str, key: str | None = None) -> None:
        self.faults.add(Fault(cause, remedy, self._document.file, self.line(key)))

    def unknown(self, what: str, name: str, known: Iterable[str], key: str) -> None:
        found = unknown_name(what, name, known)
        self.fault(found.cause, found.remedy, key)

    def allow(self, keys: Iterable[str]) -> None:
        for key in (key for key in self._values if key not in keys):
            self.has_unknown_keys = True
            if key in _OFTEN_APPENDED:
                remedy = "Move it to the top of the file, above the first [[suite]]."
                self.fault(f"{quoted(key)} does not belong in this table", remedy, key)
            else:
                self.unknown("key", key, keys, key)

    def tables(self, key: str, *, needed: bool) -> list["PolicyTable"]:
        given = self._values.get(key, [])
        given = [given] if isinstance(given, Mapping) else given
        if not isinstance(given, list) or not all(isinstance(one, Mapping) for one in given):
            remedy = f"Write [[{key}]], and its keys below it."
            if key == "claims":
                remedy = 'Write [claims], then domains = ["legal"] and labels = ["PERSON"].'
            self.fault(f"{quoted(key)} is not a table", remedy, key)
            return []
        if needed and not given and not self.has_unknown_keys:
            self.fault(f"the policy has no [[{key}]]", "leakbound init writes one to start from.")
        header = re.compile(rf"\s*\[\[?\s*{key}\s*\]")
        lines = [at for at, line in enumerate(self._document.lines, 1) if header.match(line)]
        lines += [0] * len(given)
        return [PolicyTable(one, self._document, at) for one, at in zip(given, lines, strict=False)]

    def text(self, key: str, *, needed: bool = False) -> str | None:
        value = self.get(key) if key == "name" else self.expanded(key)
        if value is None and needed:
            self.fault(f"{quoted(key)} is missing", "Add it.")
        elif value is not None and not (isinstance(value, str) and value):
            self.fault(f"{quoted(key)} is not a string, or is empty", "Write it in quotes.", key)
            return None
        return value  # type: ignore[no-any-return]

    def names(self, key: str) -> list[str] | None:
        names = names_in(self.get(key))
        if names is None or (
            isinstance(names, list) and names and all(isinstance(n, str) for n in names)
        ):
            return names
        self.fault(f"{quoted(key)} is not a list of names", 'Write it as ["a", "b"].', key)
        return None

    def expanded(self, key: str) -> Any:
        """Return the key's value, with `$NAME` and `${NAME}` taken from the environment."""

        def variable(found: re.Match[str]) -> str:
            name = found[1] or found[2]
            value = os.environ.get(name, "")
            if not value:
                self.fault(f"the environment variable {name} is not set", "Set it.", key)
            # A relative path in a variable was written for the folder the user is in.
            is_path = found.start() == 0 and value and exists(value)
            return str(Path(value).absolute()) if is_path else value or "?"

        def expand(value: Any) -> Any:
            if isinstance(value, list):
                return [expand(one) for one in value]
            return _VARIABLE.sub(variable, value) if isinstance(value, str) else value

        return expand(self.get(key))
