"""Read a file record by record, and write its records to a copy of the same shape."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, BinaryIO

from leakbound.formats.parsing.json_values import json_values
from leakbound.formats.records import Reading

Row = tuple[int | None, Any]  # a record, after its line or its number in the file


class Copy(ABC):
    """Reading runs ahead of writing. `write` is called once for each record, in order."""

    def __init__(self, reading: Reading) -> None:
        self.reading, self.source = reading, reading.source

    @abstractmethod
    def records(self) -> Iterator[Row]: ...

    @abstractmethod
    def write(self, record: dict[Any, Any] | None, file: BinaryIO) -> None:
        """None stands for a record that is withheld."""

    def finish(self, file: BinaryIO) -> None:  # noqa: B027 (most shapes have no ending)
        """Write what follows the last record."""


class TextCopy(Copy):
    """The whole file is one text. Its byte-order mark and its line ends are part of it."""

    def records(self) -> Iterator[Row]:
        yield None, {"text": self.source.text(keep_mark=True)}

    def write(self, record: dict[Any, Any] | None, file: BinaryIO) -> None:
        if record is not None:
            file.write(record["text"].encode())


class JsonCopy(Copy):
    """JSON Lines, or one array of records."""

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self._is_array, self._is_begun = self.source.head.lstrip().startswith("["), False

    def records(self) -> Iterator[Row]:
        return json_values(self.reading, exact=True)

    def write(self, record: dict[Any, Any] | None, file: BinaryIO) -> None:
        if record is None:
            return
        line = _as_json(record).encode(errors="backslashreplace")
        if self._is_array:
            file.write((b",\n" if self._is_begun else b"[\n") + line)
        else:
            file.write(line + b"\n")
        self._is_begun = True

    def finish(self, file: BinaryIO) -> None:
        if self._is_array:
            file.write(b"\n]\n" if self._is_begun else b"[]\n")


def _as_json(value: Any) -> str:
    try:
        return json.dumps(value, ensure_ascii=False)
    except TypeError:  # it holds a Decimal, which `json` cannot write as a number
        if isinstance(value, dict):
            pairs = (f"{_as_json(key)}: {_as_json(item)}" for key, item in value.items())
            return f"{{{', '.join(pairs)}}}"
        return f"[{', '.join(map(_as_json, value))}]" if isinstance(value, list) else str(value)
