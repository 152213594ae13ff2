"""Copy CSV or TSV, keeping every character outside the cells that have changed."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

from leakbound.core.errors import Fault, InputError
from leakbound.core.storage.encodings import decode
from leakbound.formats import key_names, limits
from leakbound.formats.parsing.spreadsheets import QUOTING, are_joined_rows, dialect_of, is_unquoted
from leakbound.formats.parsing.text_fields import field_names
from leakbound.formats.records import Reading
from leakbound.redacting.copies import Copy, Row

_EXCEL_HINT = re.compile(r"sep=[,;\t|]\s*")
_FIRST_KEY = re.compile(r"""[$.\['"]*([^.\['"]*)""")


class _Written(NamedTuple):
    before: str  # the lines before it that are no records: the header, and blank ones
    line: str  # the row as the file has it, with its line end
    cells: list[str]


class CsvCopy(Copy):
    """The first line that is not blank is the header."""

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        _, _, self._delimiter, self._is_padded = dialect_of(reading)
        self._has_quoting = self._delimiter != "\t" or not is_unquoted(
            line for line in self._lines() if line.strip("\r\n")
        )
        self._header: list[str] = []
        self._rows: deque[_Written] = deque()
        # Excel needs the byte-order mark to read UTF-8, so keep it, or add it on converting.
        self._before = "" if self.source.is_plain_utf8 else "\ufeff"

    def records(self) -> Iterator[Row]:
        for number, line, cells in self._parsed_rows():
            if not line.strip() or (not self._header and _EXCEL_HINT.fullmatch(line)):
                self._before += line
            elif not self._header:
                self._header = self._checked_header(cells, number)
                self._before += line
            elif any(map(str.strip, cells[len(self._header) :])):
                remedy = "Put a cell that holds the delimiter in quotes."
                raise self._error("the row has more cells than the header", remedy, number)
            else:
                self._rows.append(_Written(self._before, line, cells))
                self._before = ""
                named = zip(self._header, cells, strict=False)
                yield number, dict.fromkeys(self._header) | dict(named)

    def write(self, record: dict[Any, Any] | None, file: BinaryIO) -> None:
        row = self._rows.popleft()
        file.write((row.before + ("" if record is None else self._line(row, record))).encode())

    def finish(self, file: BinaryIO) -> None:
        file.write(self._before.encode())

    def _lines(self) -> Iterator[str]:
        for number, line in self.source.lines():
            for piece in line.splitlines(keepends=True):  # a line may end in a bare CR
                yield decode(piece, self.source.name, number)

    def _parsed_rows(self) -> Iterator[tuple[int, str, list[str]]]:
        """Yield each row's line number, its text and its cells."""
        taken: list[str] = []

        def lines() -> Iterator[str]:
            for line in self._lines():
                taken.append(line)
                yield line

        csv.field_size_limit(max(csv.field_size_limit(), limits.HELD_BYTES))
        rows = csv.reader(
            lines(),
            delimiter=self._delimiter,
            skipinitialspace=self._is_padded,
            quoting=csv.QUOTE_MINIMAL if self._has_quoting else csv.QUOTE_NONE,
            strict=True,
        )
        number = 1
        try:
            for cells in rows:
                if len(taken) > 1 and are_joined_rows(cells, self._delimiter):
                    cause = f"a quote joins this row to those down to line {rows.line_num:,}"
                    raise self._error(cause, QUOTING, number)
                yield number, "".join(taken), cells
                number = rows.line_num + 1
                taken.clear()
        except csv.Error:
            cause = "a quoted cell is never closed, or text follows its quote"
            raise self._error(cause, QUOTING, number) from None

    def _checked_header(self, cells: list[str], number: int) -> list[str]:
        """The header is copied unmasked, so a title or a record must not pass for one."""
        names = [cell.strip() or f"column {at}" for at, cell in enumerate(cells, 1)]
        columns = set(map(key_names.folded, names))
        if len(columns) < len(names):
            raise self._error("two columns have one name", "Rename one.", number)
        fields = field_names(self.reading.options.fields or (*key_names.TEXT, "messages"))
        first_keys = [found[1] for field in fields if (found := _FIRST_KEY.match(field))]
        if columns.isdisjoint(map(key_names.folded, fields + first_keys)):
            remedy = "Begin the file with its header, and name the columns of text with --fields."
            raise self._error("the first row names no column to mask", remedy, number)
        return names

    def _line(self, row: _Written, record: dict[Any, Any]) -> str:
        pieces: list[str] = []
        copied = at = 0
        for name, cell in zip(self._header, row.cells, strict=False):
            while self._is_padded and row.line.startswith(" ", at):
                at += 1
            is_quoted = self._has_quoting and row.line.startswith('"', at)
            end = at + len(cell) + (cell.count('"') + 2 if is_quoted else 0)
            if (new := record.get(name) or "") != cell:
                pieces += row.line[copied:at], self._cell(new, was_quoted=is_quoted)
                copied = end
            at = end + 1
        return "".join(pieces) + row.line[copied:]

    def _cell(self, text: str, *, was_quoted: bool) -> str:
        if not self._has_quoting:
            return re.sub("[\t\r\n]", " ", text)  # a pseudonym may have several lines
        if was_quoted or text.startswith('"') or any(c in text for c in f"{self._delimiter}\r\n"):
            return '"' + text.replace('"', '""') + '"'
        return text

    def _error(self, cause: str, remedy: str, line: int) -> InputError:
        return InputError(Fault(cause, remedy, self.source.name, line))
