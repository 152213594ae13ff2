"""Read JSON, a table or a list in memory as rows, for every format with named keys."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import msgspec

from leakbound.core.documents import Document
from leakbound.core.errors import Faults, InputError
from leakbound.core.wording import listing, quoted
from leakbound.formats import key_names
from leakbound.formats.parsing.envelopes import opened
from leakbound.formats.parsing.failures import refuse_failure as refuse_failure
from leakbound.formats.parsing.fields import Fields
from leakbound.formats.parsing.json_values import is_json, json_values
from leakbound.formats.parsing.spreadsheets import is_table, table_rows
from leakbound.formats.records import MalformedError, Reading, Record

Converter = Callable[[Fields, Reading, int], Record | Iterable[Record]]

_SAMPLES, _LARGE = 50, 100_000


def is_tabular(reading: Reading) -> bool:
    source = reading.source
    if "tabular" not in source.cache:
        is_named = reading.options.format in ("table", "csv", "tsv")
        in_file = source.values is None and not is_json(source) and (is_named or is_table(reading))
        source.cache["tabular"] = in_file or source.frame is not None
    return bool(source.cache["tabular"])


def rows_as_written(reading: Reading) -> Iterator[tuple[int, Any]]:
    return table_rows(reading) if _is_in_table(reading) else json_values(reading)


def _is_in_table(reading: Reading) -> bool:
    return is_tabular(reading) and reading.source.frame is None


def rows_of(reading: Reading) -> Iterator[tuple[int, Any]]:
    """Yield each row with its line, with the keys renamed as `--columns` asks."""
    rows = rows_as_written(reading)
    rows = rows if _is_in_table(reading) else opened(rows, reading)
    renames = key_names.renames(reading.options.columns)
    return _renamed(rows, renames, reading) if renames or is_tabular(reading) else rows


def records_of(reading: Reading, convert: Converter) -> Iterator[Record]:
    return converted(rows_of(reading), reading, convert)


def converted(
    rows: Iterable[tuple[int, Any]], reading: Reading, convert: Converter
) -> Iterator[Record]:
    role = reading.role
    for line, value in rows:
        try:
            if isinstance(value, Document):
                value = msgspec.structs.asdict(value)
            elif isinstance(value, str) and role == "corpus":
                value = {"text": value}
            fields = Fields(value, "the record")
            if reading.holds_results or (role == "any" and fields.get(*key_names.TEXT) is None):
                refuse_failure(fields, reading)
            found = convert(fields, reading, line)
            yield from [found] if isinstance(found, Record) else list(found)
        except MalformedError as error:
            reading.fault(error.cause, error.remedy, line)


def looked_ahead(reading: Reading, most: int | None = None) -> Iterator[Any]:
    """Yield the rows in a separate pass, leaving their faults for the reader to report."""
    try:
        quiet = replace(reading, faults=Faults(), notices=[])
        yield from (value for _, value in islice(rows_of(quiet), most))
    except InputError as error:
        # The reader reports a bad record with all the others; a bad file stops here.
        if not error.more:
            raise


def samples(reading: Reading) -> list[Any]:
    """The first records, for recognising a format; none if they cannot be read."""
    source = reading.source
    if "samples" not in source.cache:
        source.cache["samples"] = found = []
        if is_json(source) or is_tabular(reading):
            for value in looked_ahead(reading, _SAMPLES):
                found.append(value)
                if _is_large(value):
                    break
    return list(source.cache["samples"])


def sample_fields(reading: Reading) -> list[Fields]:
    cache = reading.source.cache
    if "fields" not in cache:
        cache["fields"] = objects_in(samples(reading))
    return list(cache["fields"])


def objects_in(values: object) -> list[Fields]:
    """The first few objects of a list, whatever else is wrong with it."""
    some = values[:_SAMPLES] if isinstance(values, list | tuple) else ()
    return [
        Fields({str(key).strip().lower(): item for key, item in value.items()}, "the record")
        for value in some
        if isinstance(value, Mapping)
    ]


def with_keys(*keys: str) -> Callable[[Reading], bool]:
    """Recognises a format by a record that has all these keys."""
    return lambda reading: any(all(k in one for k in keys) for one in sample_fields(reading))


def _is_large(value: object) -> bool:
    items = value.values() if isinstance(value, Mapping) else ()
    return any(isinstance(item, str | list) and len(item) > _LARGE for item in items)


def _renamed(
    rows: Iterator[tuple[int, Any]], renames: dict[str, str], reading: Reading
) -> Iterator[tuple[int, Any]]:
    keys: dict[Any, str] = {}
    unused = set(renames)
    for line, row in rows:
        if isinstance(row, Mapping):
            if not keys.keys() >= row.keys():
                keys |= _keys(
                    row, {**_weak_id(row, renames), **renames} if is_tabular(reading) else renames
                )
                unused -= set(map(key_names.folded, row))
                reading.renamed.update(renames[name] for name in renames.keys() - unused)
            row = {keys[key]: value for key, value in row.items()}
        yield line, row
    is_flat = is_tabular(reading) or reading.facts.get("format") == "jsonl"
    if unused and is_flat and not reading.holds_results:
        absent = listing(map(quoted, sorted(unused)))
        reading.notices.append(
            f"The {reading.subject} has no column {absent}, which --columns names."
        )


def _weak_id(row: Mapping[Any, Any], renames: dict[str, str]) -> dict[str, str]:
    columns = {renames.get(name, name) for name in map(key_names.folded, row)}
    weak = [name for name in key_names.WEAK_ID if name in columns]
    return {weak[0]: "id"} if weak and columns.isdisjoint(key_names.ID) else {}


def _keys(row: Mapping[Any, Any], renames: dict[str, str]) -> dict[Any, str]:
    """Map each key to its new name. A column whose name goes to another is kept as meta."""
    folded = {key: key_names.folded(key) for key in row}
    taken = {renames[name] for name in folded.values() if name in renames}
    if "spans" in taken:  # or a format would be recognised by its own key for them
        taken.update(key_names.SPANS)
    usual = {key: name if name in key_names.ROLE_OF else str(key) for key, name in folded.items()}
    return {
        key: renames.get(name) or (f"{name}_column" if name in taken else usual[key])
        for key, name in folded.items()
    }
