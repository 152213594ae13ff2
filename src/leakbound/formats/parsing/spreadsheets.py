"""Read the rows of CSV, TSV, Excel and Parquet files as dicts by column name."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from leakbound.core.errors import Fault, InputError
from leakbound.formats import key_names, limits
from leakbound.formats.files import archives
from leakbound.formats.files.source import Source
from leakbound.formats.parsing.text_fields import field_names
from leakbound.formats.records import Reading

Row = tuple[int, Sequence[Any]]  # its line, and its cells

_DELIMITERS = ",\t;|"
QUOTING = 'Put the cell in quotes, and double each " inside it.'
# A table with a token in each row names its columns in the singular.
_ROLE_OF = {
    **key_names.ROLE_OF,
    **dict.fromkeys(("token", "word"), "tokens"),
    **dict.fromkeys(("ner_tag", "bio", "iob", "bio_tag"), "tags"),
}
_TITLE_ROWS = 30
_PARQUET_ROWS, _ROWS_AT_ONCE = 1 << 16, 1 << 8
_CELL = re.compile(rb'<(?:\w+:)?(?:c|row)\s[^<>]{0,200}?r=["\']([A-Z]{0,3})(\d{1,9})')
_CONLL_ROW = re.compile(r"\tO\r?$", re.MULTILINE)
_STRAY_QUOTE = re.compile(r'(?:^|\t)"(?:[^"\t\n]|"")*+"[^\t\r\n]', re.MULTILINE)
_MIDNIGHT = re.compile(r"(\d{4}-\d\d-\d\d) 00:00:00")


def is_table(reading: Reading) -> bool:
    source = reading.source
    if source.container is not None:
        return source.container in ("excel", "xls", "parquet")
    if source.suffix == ".csv" or dialect_of(reading)[0] > 1:
        return True
    return source.suffix == ".tsv" and not _CONLL_ROW.search(source.head)


def table_rows(reading: Reading) -> Iterator[tuple[int, dict[str, Any]]]:
    source = reading.source
    if source.container == "parquet":
        return _parquet_rows(source)
    return _under_header(_sheet(reading) if source.container else _csv(reading), reading)


def parquet_metadata(source: Source) -> dict[str, str]:
    import polars

    with library_errors(source, "Parquet"):
        return polars.read_parquet_metadata(_parquet_input(source))


def _known_roles(cells: Sequence[Any], reading: Reading) -> int:
    """Count the roles that a row's cells would name if it were the header."""
    fields = field_names(reading.options.fields or "messages")
    given = dict.fromkeys((key_names.folded(re.split(r"[.\[]", n)[0]) for n in fields), "text")
    given |= dict.fromkeys(map(key_names.folded, fields), "text")
    given |= key_names.renames(reading.options.columns)
    folded = (key_names.folded(cell) for cell in cells[:1000] if cell and len(cell) < 200)
    return len({_ROLE_OF.get(given.get(name, name)) for name in folded} - {None})


def dialect_of(reading: Reading) -> tuple[int, int, str, bool]:
    """The roles and columns in the likeliest header, its delimiter, and whether a space follows."""
    best = (0, 0, "\t" if reading.source.suffix == ".tsv" else ",", False)
    for line in re.split("[\r\n]+", reading.source.head.replace("\0", ""))[:_TITLE_ROWS]:
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            known = _known_roles(cells, reading)
            if known and len(cells) > 1 and (known, len(cells)) > best[:2] and known >= best[0]:
                best = (known, len(cells), delimiter, line.count(f"{delimiter} ") >= len(cells) - 1)
        if best[0] > 1:
            break
    return best


def _csv(reading: Reading) -> Iterator[Row]:
    _, _, delimiter, padded = dialect_of(reading)
    text = reading.source.text().removesuffix("\x1a")
    if len(text) > limits.TABLE_CELLS and _longest_row(text, delimiter) > limits.TABLE_CELLS:
        raise _too_many_cells(reading.source)
    csv.field_size_limit(max(csv.field_size_limit(), limits.HELD_BYTES))
    is_bare = delimiter == "\t" and '"' in text
    is_bare = is_bare and is_unquoted(line[0] for line in re.finditer("[^\r\n]+", text))
    quoting: Any = csv.QUOTE_NONE if is_bare else csv.QUOTE_MINIMAL
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
    del text
    rows = csv.reader(
        lines, delimiter=delimiter, skipinitialspace=padded, quoting=quoting, strict=True
    )
    line = 1
    try:
        for cells in rows:
            if rows.line_num > line and are_joined_rows(cells, delimiter):
                cause = f"a quote joins this row to those down to line {rows.line_num:,}"
                reading.fault(cause, QUOTING, line)
            yield line, cells
            line = rows.line_num + 1
    except csv.Error:
        reading.fault("a quoted cell is never closed, or text follows its quote", QUOTING, line)


def are_joined_rows(cells: list[str], delimiter: str) -> bool:
    """Whether each line of a row that spans several would be a whole row by itself.

    Prose has commas too, but nearly always with a space after them.
    """
    lines = delimiter.join(cells).split("\n")
    is_prose = delimiter != "\t" and any(f"{delimiter} " in cell for cell in cells if "\n" in cell)
    widths = {line.count(delimiter) + 1 for line in lines}
    return len(lines) > 1 and len(cells) > 2 and not is_prose and widths == {len(cells)}


def is_unquoted(lines: Iterable[str]) -> bool:
    """Whether cells are simply joined by tabs, so that an opening quote is part of the text."""
    widths, has_stray_quote = set(), False
    for line in lines:
        widths.add(line.count("\t"))
        if len(widths) > 1:
            return False
        has_stray_quote = has_stray_quote or ('"' in line and bool(_STRAY_QUOTE.search(line)))
    return has_stray_quote


def _longest_row(text: str, delimiter: str) -> int:
    if text.count(delimiter) <= limits.TABLE_CELLS:
        return 0
    return max(text.count(delimiter, *line.span()) for line in re.finditer("[^\n]+", text))


def _under_header(rows: Iterator[Row], reading: Reading) -> Iterator[tuple[int, dict[str, Any]]]:
    rows = (row for row in rows if any(cell and not cell.isspace() for cell in row[1]))
    top = list(islice(rows, _TITLE_ROWS))
    if not top:
        return
    known = [_known_roles(cells, reading) for _, cells in top]
    if not any(known):
        remedy = (
            "Add a header such as id,text,start,end,label. Or name your columns with --columns, "
            "or those that hold text with --fields."
        )
        raise InputError(Fault("no row names a known column", remedy, reading.source.name))
    at = next((at for at, roles in enumerate(known) if roles > 1), known.index(max(known)))
    first = next(place for place, roles in enumerate(known) if roles)
    if sum(map(bool, top[first][1])) >= sum(map(bool, top[at][1])):
        at = first  # a title is narrower than its header; data may happen to read like one
    header_line, header = top[at]
    columns = {at: cell.strip().lstrip("\ufeff") for at, cell in enumerate(header) if cell}
    columns = {at: name for at, name in columns.items() if name}
    if len(set(map(key_names.folded, columns.values()))) < len(columns):
        fault = Fault("two columns have one name", "Rename one.", reading.source.name, header_line)
        raise InputError(fault)
    for line, cells in chain(top[at + 1 :], rows):
        if any(cell and not cell.isspace() for cell in cells[len(header) :]):
            remedy = "Put a cell that holds the delimiter in quotes."
            reading.fault("the row has more cells than the header", remedy, line)
        elif cells != header and list(cells) != ["```"]:
            yield (
                line,
                {n: (cells[at] if at < len(cells) else None) or None for at, n in columns.items()},
            )


def _sheet(reading: Reading) -> Iterator[Row]:
    """The one sheet of a workbook that has the columns."""
    import fastexcel

    source = reading.source
    if source.container == "xls":
        cause = "it is an old Excel file, or one locked with a password"
        raise InputError(Fault(cause, "Save it as .xlsx or CSV, without one.", source.name))
    _check_sheet_sizes(source)
    with library_errors(source, "Excel"):
        book = fastexcel.read_excel(source.content())
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        ]
    known = [
        max((_known_roles(row, reading) for row in sheet.head(_TITLE_ROWS).rows()), default=0)
        for sheet in sheets
    ]
    if max(known, default=0) and known.count(max(known)) > 1:
        cause = "several sheets hold such a table"
        raise InputError(Fault(cause, "Save the one to read in a file of its own.", source.name))
    for line, cells in enumerate(sheets[known.index(max(known))].iter_rows() if sheets else (), 1):
        yield line, [cell[:10] if cell and _MIDNIGHT.fullmatch(cell) else cell for cell in cells]


def _check_sheet_sizes(source: Source) -> None:
    """The library lays a sheet out in full, so one far-off cell would fill the memory."""
    for entry in source.archive.infolist():
        rows = columns = 1
        for cell in _CELL.finditer(archives.read_member(source.archive, entry, source.name)):
            column = sum(26**at * (code - 64) for at, code in enumerate(cell[1][::-1]))
            rows, columns = max(rows, int(cell[2])), max(columns, column)
            if rows * columns > limits.TABLE_CELLS:
                raise _too_many_cells(source)


def _parquet_rows(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    import polars

    content = _parquet_input(source)
    packed, unpacked = len(content.getvalue()), 0
    with library_errors(source, "Parquet"):
        table = polars.scan_parquet(content)
        height = table.select(polars.len()).collect().item()
    if height > limits.TABLE_CELLS:
        raise _too_many_cells(source)
    for first in range(0, height, _PARQUET_ROWS):
        with library_errors(source, "Parquet"):
            some = table.slice(first, _PARQUET_ROWS).collect()
            sizes = some.select(polars.col(polars.String).str.len_bytes().cast(int).sum())
            unpacked += sum(sizes.row(0)) if sizes.width else 0
            limits.check_expansion(packed, unpacked, source.name)
        for at in range(0, len(some), _ROWS_AT_ONCE):
            with library_errors(source, "Parquet"):
                rows = some.slice(at, _ROWS_AT_ONCE).to_dicts()
            yield from enumerate(rows, first + at + 1)


def _parquet_input(source: Source) -> io.BytesIO:
    # Never the path: Polars would take some names for addresses on the network.
    return io.BytesIO(source.content())


def _too_many_cells(source: Source) -> InputError:
    cause = f"the table is past the limit of {limits.TABLE_CELLS:,} cells"
    return InputError(Fault(cause, "Delete stray far-off cells, or split it.", source.name))


@contextmanager
def library_errors(source: Source, kind: str) -> Iterator[None]:
    from polars.exceptions import PanicException

    try:
        with _without_stderr():
            yield
    except (InputError, MemoryError):
        raise
    except (Exception, PanicException):
        cause = f"it cannot be read as {kind}: it is damaged or cut short"
        raise InputError(Fault(cause, "Save it again.", source.name)) from None


@contextmanager
def _without_stderr() -> Iterator[None]:
    """On a damaged file, Rust prints a backtrace by itself, and may quote cells in it."""
    try:
        saved = os.dup(2)
    except OSError:  # there is no standard error
        yield
        return
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
