"""Store the metadata of a corpus's documents, keeping one copy of each distinct value."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from leakbound.core.arrays import Ints

_WHOLE_DECIMAL = re.compile(r"(-?\d+)\.00?")
# What pasting and joining files leave behind: the soft hyphen, the zero-width space, direction
# marks, the word joiner and the byte-order mark.
_INVISIBLE = dict.fromkeys((0xAD, 0x200B, 0x200E, 0x200F, *range(0x202A, 0x202F), 0x2060, 0xFEFF))


class _FieldNames(list[str]):
    """A list whose `in` ignores case, so that `--by domain` finds a field "Domain"."""

    def __contains__(self, name: object) -> bool:
        return value_key(str(name)) in map(value_key, self)


class Meta:
    def __init__(self, encoded: Iterable[bytes]) -> None:
        """Take one encoded JSON object for each document."""
        indexes: dict[bytes, int] = {}
        codes = (indexes.setdefault(one, len(indexes)) for one in encoded)
        self._codes = np.fromiter(codes, np.int32)
        self._distinct = list(indexes)
        self._columns: dict[tuple[str, bool], tuple[Ints, list[str | None]]] = {}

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

    def column(self, field: str, *, exact: bool = False) -> tuple[Ints, list[str | None]]:
        """Return each document's index into the field's sorted values, and the values.

        Values with one `value_key` are one, in the commonest spelling, unless `exact` is set.
        """
        if (field, exact) not in self._columns:
            self._columns[field, exact] = self._column(field, exact)
        return self._columns[field, exact]

    def records(self, ids: Sequence[str]) -> Ints | None:
        """Number each document's record, if any document is a field of a chat or other record."""
        if "record" not in self.fields or "field" not in self.fields:
            return None
        codes, names = self.column("record", exact=True)
        pairs = zip(ids, codes.tolist(), strict=True)
        is_field = np.array([name.startswith(f"{names[code]}#") for name, code in pairs])
        own = len(names) + np.arange(len(codes))
        numbers: Ints = np.unique(np.where(is_field, codes, own), return_inverse=True)[1]
        return numbers if is_field.any() else None

    def _column(self, field: str, exact: bool) -> tuple[Ints, list[str | None]]:
        texts = [as_text(json.loads(one), field) for one in self._distinct]
        if not exact:
            texts = _commonest_spellings(texts, np.bincount(self._codes).tolist())
        values = sorted(set(texts), key=lambda value: (value is None, value))  # None comes last
        indexes = {value: index for index, value in enumerate(values)}
        return np.array([indexes[text] for text in texts], np.int64)[self._codes], values


def spelling_key(name: str) -> str:
    """Return a key that ignores case, outer spaces and Unicode form, such as full width."""
    if name.isascii():
        return name.strip().lower()
    plain = unicodedata.normalize("NFKC", name.translate(_INVISIBLE))
    return unicodedata.normalize("NFKC", plain.casefold()).strip()


def value_key(value: str) -> str:
    """Return a `spelling_key` that also ignores the ".0" of a number."""
    key = spelling_key(value)
    return whole[1] if key[-1:] == "0" and (whole := _WHOLE_DECIMAL.fullmatch(key)) else key


def is_same_value(one: str | None, other: str | None) -> bool:
    return one == other or (bool(one and other) and value_key(one or "") == value_key(other or ""))


def _commonest_spellings(texts: list[str | None], documents: list[int]) -> list[str | None]:
    uses: Counter[str] = Counter()
    for text, number in zip(texts, documents, strict=True):
        uses[(text or "").strip()] += number
    spellings: dict[str, str] = {}
    for text in sorted(uses, key=lambda text: (-uses[text], text)):
        spellings.setdefault(value_key(text), text)
    return [spellings[value_key(text or "")] or None for text in texts]


def record_id(document_id: str, meta: Mapping[str, Any]) -> str | None:
    """Return the id of the chat or other record that a document is one field of, if it is one."""
    record = as_text(meta, "record") if "record" in meta and "field" in meta else None
    return record if record is not None and document_id.startswith(f"{record}#") else None


def as_text(fields: Mapping[str, Any], field: str) -> str | None:
    # Like ids, values are compared as strings: 7, 7.0 and "7" are one patient.
    if field not in fields:
        key = value_key(field)
        field = next((name for name in fields if value_key(str(name)) == key), field)
    value = fields.get(field)
    if value is None or value == "":
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, str):
        value = json.dumps(value, ensure_ascii=False, sort_keys=True)
    return value.encode("utf-8", "backslashreplace").decode()
