"""Decide which fields of which records are read, and whether an input is made of such records."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

from leakbound.core.columns.meta import record_id
from leakbound.core.errors import Faults, InputError
from leakbound.core.wording import listing, quoted
from leakbound.formats import key_names
from leakbound.formats.parsing.fields import as_cell_id, as_name
from leakbound.formats.parsing.json_values import is_json
from leakbound.formats.parsing.rows import is_tabular, rows_as_written
from leakbound.formats.parsing.text_fields import CHAT_FIELDS, FieldSelector, is_chat
from leakbound.formats.parsing.unread_keys import UnreadKeys
from leakbound.formats.records import MalformedError, Reading

_SAMPLES = 50


class Selection:
    """The fields to read: those that `--fields` names, a chat's, or else the gold's."""

    def __init__(self, reading: Reading) -> None:
        self._gold, self._fields = reading.gold, reading.options.fields
        named = key_names.renames(reading.options.columns)
        self._id_names = [
            *(column for column, role in named.items() if role == "id"),
            *key_names.ID,
        ]
        self.has_spans = False  # whether any record so far had a key for spans
        self._id_keys: dict[tuple[Any, ...], list[Any]] = {}

    @cached_property
    def selector(self) -> FieldSelector:
        if self._gold is not None and self.gold_paths:
            return FieldSelector(list(filter(None, self._gold.meta.column("field", exact=True)[1])))
        return FieldSelector(CHAT_FIELDS if self._fields is None else self._fields)

    @cached_property
    def gold_paths(self) -> dict[str, list[str]]:
        """For predictions: the paths of the fields that the gold has of each record."""
        paths = defaultdict(list)
        if self._gold is not None and any("#" in name for name in self._gold.numbers):
            for number, name in enumerate(self._gold.ids):
                if (record := record_id(name, self._gold.meta.of(number))) is not None:
                    paths[record].append(name[len(record) + 1 :])
        return dict(paths)

    def id_of(self, row: Mapping[Any, Any]) -> str | None:
        if (keys := self._id_keys.get(tuple(row))) is None:
            columns = {key_names.folded(key): key for key in row}
            keys = self._id_keys[tuple(row)] = [columns[n] for n in self._id_names if n in columns]
        name = next((row[key] for key in keys if row[key] is not None), None)
        return None if name is None else as_cell_id(as_name(name, '"id"'))

    def rows(self, reading: Reading) -> Iterator[tuple[int, Any]]:
        """Yield the records, opening an object that only lists them: `{"tickets": [...]}`."""
        for line, row in rows_as_written(reading):
            listed = None if is_tabular(reading) else self._listed_in(row)
            yield from [(line, row)] if listed is None else ((line, one) for one in listed)

    def finish(self, reading: Reading) -> None:
        """Refuse a field that no record has. If it is mistyped, its text would go unread."""
        if reading.facts.get("format") != "fields" or reading.holds_results or not self._fields:
            return
        if absent := [name for name in self.selector.names if name not in self.selector.matched]:
            remedy = "Check the spelling."
            if others := reading.tracker(UnreadKeys).free_text():
                remedy += f" There is free text in {listing(map(quoted, others), most=10)}."
            cause = f"no record has {listing(map(quoted, absent))}, which --fields names"
            reading.fault(cause, remedy)

    def has_texts(self, row: Mapping[Any, Any]) -> bool:
        return bool(self.selector.texts(row, ""))

    def _listed_in(self, row: object) -> list[Any] | None:
        if not isinstance(row, Mapping) or "messages" in row:
            return None
        lists = [one for one in row.values() if isinstance(one, list) and one]
        if len(lists) != 1 or not isinstance(lists[0][0], Mapping):
            return None
        try:
            is_wrapper = self.id_of(row) is None and not self.has_texts(row)
            return lists[0] if is_wrapper and self.has_texts(lists[0][0]) else None
        except MalformedError:
            return None


def has_fields(reading: Reading) -> bool:
    """Whether `--fields` applies, or these are results by record for a gold of fields."""
    if not reading.holds_results:
        return reading.options.fields is not None and not all(map(_is_one_field, _samples(reading)))
    selection = reading.tracker(Selection)
    try:
        return bool(selection.gold_paths) and any(
            name in selection.gold_paths or ("#" not in (name or "") and selection.has_texts(row))
            for row in _samples(reading)
            for name in [selection.id_of(row)]
        )
    except MalformedError:
        return True  # the reader reports it, with its line


def has_chats(reading: Reading) -> bool:
    source = reading.source
    if reading.holds_results or (source.container is None and "messages" not in source.head):
        return False
    if key_names.TEXT[0] in key_names.renames(reading.options.columns).values():
        return False
    return any(map(is_chat, _samples(reading)))


def _samples(reading: Reading) -> list[Mapping[Any, Any]]:
    found: list[Any] = []
    if is_json(reading.source) or is_tabular(reading):
        rows = reading.tracker(Selection).rows(replace(reading, faults=Faults()))
        try:
            found += (row for _, row in islice(rows, _SAMPLES))
        except InputError as error:
            if not error.more:  # a bad file; bad records are left for the reader to report
                raise
    return [row for row in found if isinstance(row, Mapping)]


def _is_one_field(row: Mapping[Any, Any]) -> bool:
    """Whether a record is a field already, as in what `convert` and `sample` write."""
    data = row.get("data")
    places = (row, row.get("meta"), data.get("meta") if isinstance(data, Mapping) else None)
    has_id = any(
        "#" in str(one.get(key))
        for one in (row, data)
        if isinstance(one, Mapping)
        for key in key_names.ID
    )
    return has_id and any(
        isinstance(one, Mapping) and {"record", "field"} <= one.keys() for one in places
    )
