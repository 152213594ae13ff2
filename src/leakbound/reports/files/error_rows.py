"""Write a list of errors as JSON Lines, CSV or a data frame."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import msgspec

from leakbound.analysis.errors.result import Mistake
from leakbound.core.storage.spreadsheets import as_text_cell

if TYPE_CHECKING:
    import polars

_TEXT_FIELDS = ("text", "context")
_NUMBERS = ("start", "end", "other_start", "other_end", "masked_elsewhere")


def columns(with_text: bool) -> list[str]:
    return [name for name in Mistake.__struct_fields__ if with_text or name not in _TEXT_FIELDS]


def json_lines(mistakes: Iterable[Mistake]) -> Iterator[bytes]:
    return (msgspec.json.encode(mistake) + b"\n" for mistake in mistakes)


def csv_lines(mistakes: Iterable[Mistake], with_text: bool) -> Iterator[bytes]:
    names, line = columns(with_text), io.StringIO()
    writer = csv.writer(line)
    rows = (map(_cell, msgspec.structs.astuple(one)[: len(names)]) for one in mistakes)
    for row in chain([names], rows):
        writer.writerow(row)
        yield line.getvalue().encode()
        line.seek(0)
        line.truncate()


def frame(mistakes: Sequence[Mistake], with_text: bool) -> "polars.DataFrame":
    import polars

    schema: dict[str, Any] = dict.fromkeys(columns(with_text), polars.String)
    schema |= dict.fromkeys(_NUMBERS, polars.Int64)
    schema |= dict.fromkeys(("score", "other_score"), polars.Float64)
    schema |= dict.fromkeys(("matched", "leaks"), polars.Boolean)
    data = {name: [getattr(one, name) for one in mistakes] for name in schema}
    return polars.DataFrame(data, schema=schema)


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return as_text_cell(value) if isinstance(value, str) else value
