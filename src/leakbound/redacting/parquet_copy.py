"""Copy a Parquet file a slice at a time, rebuilding only the columns that have changed."""

import tempfile
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import polars

from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import quoted
from leakbound.formats.parsing.spreadsheets import library_errors
from leakbound.formats.records import Reading
from leakbound.redacting.copies import Copy, Row

_ROWS_AT_ONCE = 4096


class ParquetCopy(Copy):
    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self._slices: deque[polars.DataFrame] = deque()
        self._rows: list[dict[Any, Any] | None] = []
        self._folder = tempfile.TemporaryDirectory(prefix="leakbound-")  # holds masked rows only
        self._parts: list[Path] = []

    def records(self) -> Iterator[Row]:
        # An open file, never the path: Polars would take some names for addresses on the network.
        with self.source.open() as file:
            with library_errors(self.source, "Parquet"):
                table = polars.scan_parquet(file)
                height = table.select(polars.len()).collect().item()
                self._keep(table.clear().collect())
            for first in range(0, height, _ROWS_AT_ONCE):
                with library_errors(self.source, "Parquet"):
                    self._slices.append(table.slice(first, _ROWS_AT_ONCE).collect())
                    rows = self._slices[-1].to_dicts()
                yield from enumerate(rows, first + 1)

    def write(self, record: dict[Any, Any] | None, file: BinaryIO) -> None:
        self._rows.append(record)
        if len(self._rows) == len(self._slices[0]):
            frame = self._slices.popleft().filter(
                polars.Series([r is not None for r in self._rows])
            )
            rows, self._rows = [row for row in self._rows if row is not None], []
            self._keep(polars.DataFrame([self._column(one, rows) for one in frame.iter_columns()]))

    def finish(self, file: BinaryIO) -> None:
        with self._folder:
            polars.scan_parquet(self._parts, glob=False).sink_parquet(file)

    def _column(self, old: polars.Series, rows: list[dict[Any, Any]]) -> polars.Series:
        values = [row.get(old.name) for row in rows]
        if values == old.to_list():
            return old
        try:
            if old.dtype.is_numeric() and any(isinstance(value, str) for value in values):
                raise TypeError
            return polars.Series(old.name, values, old.dtype)
        except (TypeError, polars.exceptions.PolarsError):
            cause = f"the column {quoted(old.name)} has a type that cannot hold masked text"
            remedy = "Cast it to strings, or leave it out of --fields."
            raise InputError(Fault(cause, remedy, self.source.name)) from None

    def _keep(self, frame: polars.DataFrame) -> None:
        self._parts.append(Path(self._folder.name, f"{len(self._parts)}.parquet"))
        frame.write_parquet(self._parts[-1], compression="lz4")
