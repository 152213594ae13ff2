"""Store the metadata of a corpus's documents, keeping one copy of each distinct value."""

import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from leakbound.core.arrays import Ints


class _FieldNames(list[str]):
    """A list whose `in` ignores case, so that `--by domain` finds a field "Domain"."""

    def __contains__(self, name: object) -> bool:
        return str(name).lower() in map(str.lower, self)


class Meta:
    def __init__(self, encoded: Iterable[bytes]) -> None:
        """Take one encoded JSON object for each document."""
        indexes: dict[bytes, int] = {}
        codes = (indexes.setdefault(one, len(indexes)) for one in encoded)
        self._codes = np.fromiter(codes, np.int32)
        self._distinct = list(indexes)

    @staticmethod
    def concatenate(parts: Iterable["Meta"]) -> "Meta":
        return Meta(part._distinct[code] for part in parts for code in part._codes.tolist())

    def of(self, document: int) -> dict[str, Any]:
        fields: dict[str, Any] = json.loads(self._distinct[self._codes[document]])
        return fields

    @cached_property
    def fields(self) -> list[str]:
        """The sorted names of all fields that at least one document has."""
        return _FieldNames(sorted({name for one in self._distinct for name in json.loads(one)}))

    def column(self, field: str) -> tuple[Ints, list[str | None]]:
        """Return each document's index into the field's sorted values, and the values."""
        texts = [as_text(json.loads(one), field) for one in self._distinct]
        values = sorted(set(texts), key=lambda value: (value is None, value))  # None comes last
        indexes = {value: index for index, value in enumerate(values)}
        return np.array([indexes[text] for text in texts], np.int64)[self._codes], values


def record_id(document_id: str, meta: Mapping[str, Any]) -> str | None:
    """Return the id of the chat or other record that a document is one field of, if it is one."""
    record = as_text(meta, "record") if "record" in meta and "field" in meta else None
    return record if record is not None and document_id.startswith(f"{record}#") else None


def as_text(fields: Mapping[str, Any], field: str) -> str | None:
    # Like ids, values are compared as strings: 7, 7.0 and "7" are one patient.
    if field not in fields:
        field = next((name for name in fields if name.lower() == field.lower()), field)
    value = fields.get(field)
    if value is None or value == "":
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, str):
        value = json.dumps(value, ensure_ascii=False, sort_keys=True)
    return value.encode("utf-8", "backslashreplace").decode()
