"""Read a file record by record, and write its records to a copy of the same shape."""

import csv
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, BinaryIO

from leakbound.core.encodings import decode
from leakbound.core.errors import Fault, InputError
from leakbound.formats import key_names, limits
from leakbound.formats.parsing.json_values import json_values
from leakbound.formats.records import Reading

Row = tuple[int | None, Any]  # a record, after its line or its number in the file
_DELIMITERS = ",\t;|"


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
        return json_values(self.reading)

    def write(self, record: dict[Any, Any] | None, file: BinaryIO) -> None:
        if record is None:
            return
        line = json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace")
        if self._is_array:
            file.write((b",\n" if self._is_begun else b"[\n") + line)
        else:
            file.write(line + b"\n")
        self._is_begun = True

    def finish(self, file: BinaryIO) -> None:
        if self._is_array:
            file.write(b"\n]\n" if self._is_begun else b"[]\n")


class CsvCopy(Copy):
    """CSV or TSV whose first line is the header. The delimiter and the line ends are kept."""

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        first = self.source.head.partition("\n")[0]
        usual = "\t" if self.source.suffix == ".tsv" else ","
        self._delimiter = max(usual + _DELIMITERS, key=first.count)
        self._line_end = "\r\n" if first.endswith("\r") else "\n"
        self._header: list[str] = []
        self._is_begun = False

    def records(self) -> Iterator[Row]:
        csv.field_size_limit(max(csv.field_size_limit(), limits.HELD_BYTES))
        lines = (decode(line, self.source.name, number) for number, line in self.source.lines())
        rows, line = csv.reader(lines, delimiter=self._delimiter, strict=True), 1
        try:
            for cells in filter(None, rows):
                if not self._header:
                    self._header = cells
                    if len(set(map(key_names.folded, cells))) < len(cells):
                        raise self._error("two columns have one name", "Rename one.", line)
                elif len(cells) > len(self._header):
                    remedy = "Put a cell that holds the delimiter in quotes."
                    raise self._error("the row has more cells than the header", remedy, line)
                else:
                    yield line, dict.fromkeys(self._header) | dict(zip(self._header, cells))  # noqa: B905
                line = rows.line_num + 1
        except csv.Error:
            cause = "a quoted cell is never closed, or text follows its quote"
            remedy = 'Put the cell in quotes, and double each " inside it.'
            raise self._error(cause, remedy, line) from None

    def write(self, record: dict[Any, Any] | None, file: BinaryIO) -> None:
        self.finish(file)
        if record is not None:
            file.write(self._line([record.get(name) or "" for name in self._header]))

    def finish(self, file: BinaryIO) -> None:
        if not self._is_begun and self._header:
            # Excel needs the byte-order mark to read UTF-8, so keep it, or add it on converting.
            if not self.source.is_plain_utf8:
                file.write("\ufeff".encode())
            file.write(self._line(self._header))
        self._is_begun = True

    def _line(self, cells: list[str]) -> bytes:
        writer = csv.writer(_Echo(), delimiter=self._delimiter, lineterminator="\r\n")
        return (str(writer.writerow(cells)).removesuffix("\r\n") + self._line_end).encode()

    def _error(self, cause: str, remedy: str, line: int) -> InputError:
        return InputError(Fault(cause, remedy, self.source.name, line))


class _Echo:
    """Makes `csv.writer` return each line instead of writing it."""

    def write(self, line: str) -> str:
        return line
