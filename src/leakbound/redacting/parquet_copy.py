"""Copy a Parquet file a slice at a time, rebuilding only the columns that have changed."""

import tempfile
from collections import deque
from collections.abc import Callable, Iterator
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
        self._types: dict[str, polars.DataType] = {}
        self._changed: set[str] = set()

    def records(self) -> Iterator[Row]:
        # An open file, never the path: Polars would take some names for addresses on the network.
        with self.source.open() as file:
            with library_errors(self.source, "Parquet"):
                table = polars.scan_parquet(file)
                height = table.select(polars.len()).collect().item()
                self._types = dict(table.collect_schema())
                table = table.cast({name: _lossless(one) for name, one in self._types.items()})
                self._keep(table.clear().collect())
            for first in range(0, height, _ROWS_AT_ONCE):
                with library_errors(self.source, "Parquet"):
                    self._slices.append(table.slice(first, _ROWS_AT_ONCE).collect())
                    rows = self._slices[-1].to_dicts()
                yield from enumerate(rows, first + 1)

    def write(self, record: dict[Any, Any] | None, file: BinaryIO) -> None:
        self._rows.append(record)
        if record is None:
            self._changed.update(self._types)
        if len(self._rows) == len(self._slices[0]):
            frame = self._slices.popleft().filter(
                polars.Series([r is not None for r in self._rows])
            )
            rows, self._rows = [row for row in self._rows if row is not None], []
            self._keep(polars.DataFrame([self._column(one, rows) for one in frame.iter_columns()]))

    def finish(self, file: BinaryIO) -> None:
        types = self._types | {name: _without_enums(self._types[name]) for name in self._changed}
        with self._folder:
            polars.scan_parquet(self._parts, glob=False).cast(polars.Schema(types)).sink_parquet(
                file
            )

    def _column(self, old: polars.Series, rows: list[dict[Any, Any]]) -> polars.Series:
        values = [row.get(old.name) for row in rows]
        if values == old.to_list():
            return old
        self._changed.add(old.name)
        try:
            if old.dtype.is_numeric() or old.dtype.is_temporal():
                if any(isinstance(value, str) for value in values):
                    raise TypeError
                return old.set(polars.Series([value is None for value in values]), None)
            return polars.Series(old.name, values, old.dtype)
        except (TypeError, polars.exceptions.PolarsError):
            cause = f"the column {quoted(old.name)} has a type that cannot hold masked text"
            remedy = "Cast it to strings, or leave it out of --fields."
            raise InputError(Fault(cause, remedy, self.source.name)) from None

    def _keep(self, frame: polars.DataFrame) -> None:
        self._parts.append(Path(self._folder.name, f"{len(self._parts)}.parquet"))
        frame.write_parquet(self._parts[-1], compression="lz4")


def _lossless(dtype: polars.DataType) -> polars.DataType:
    """Return a type whose values pass through Python unchanged, and that takes any masked text.

    Python's times have no nanoseconds. A column that is only times is never rebuilt from them.
    """

    def plain(leaf: polars.DataType) -> polars.DataType:
        has_nanoseconds = leaf == polars.Time or getattr(leaf, "time_unit", None) == "ns"
        if has_nanoseconds and dtype.is_nested():
            return polars.Int64()
        return polars.String() if isinstance(leaf, polars.Enum) else leaf

    return _with_leaves(dtype, plain)


def _without_enums(dtype: polars.DataType) -> polars.DataType:
    """An enum's type lists its values, even those that have been masked or dropped."""
    return _with_leaves(
        dtype, lambda leaf: polars.Categorical() if isinstance(leaf, polars.Enum) else leaf
    )


def _with_leaves(
    dtype: Any, change: Callable[[polars.DataType], polars.DataType]
) -> polars.DataType:
    if isinstance(dtype, polars.Struct):
        return polars.Struct({one.name: _with_leaves(one.dtype, change) for one in dtype.fields})
    if isinstance(dtype, polars.List):
        return polars.List(_with_leaves(dtype.inner, change))
    if isinstance(dtype, polars.Array):
        return polars.Array(_with_leaves(dtype.inner, change), dtype.size)
    return change(dtype)
