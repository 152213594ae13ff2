"""Join the table of `--meta FILE`, with fields such as domain, to the documents by id."""

from collections.abc import Mapping
from typing import Any

from leakbound.core.columns.meta import record_id, value_key
from leakbound.formats import key_names
from leakbound.formats.files.source import Source
from leakbound.formats.parsing.fields import Fields, as_cell_id, as_meta, as_name
from leakbound.formats.parsing.rows import converted, rows_of
from leakbound.formats.records import MalformedError, Reading, ReadOptions, Record, shown_id


class MetaTable:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        source = Source(reading.options.meta or "", "")
        columns = key_names.renames(reading.options.columns)
        id_column = next(({"id": name} for name, role in columns.items() if role == "id"), None)
        own = Reading(source, "corpus", ReadOptions(format="table", columns=id_column))
        source.encoding_flag = "a byte-order mark"
        self._rows: dict[str, dict[str, Any]] = {}
        self._used: set[str] = set()
        self._joined = self._without = 0
        for _ in converted(rows_of(own), own, self._add):
            pass
        own.faults.raise_any()
        self._own = own
        reading.facts["meta_sha256"] = source.sha256()

    def join(self, record: Record) -> None:
        """The table's fields win over the document's own."""
        name = record.id or ""
        name = name if name in self._rows else record_id(name, record.meta) or name
        row = self._rows.get(name)
        self._used.add(name)
        self._joined += row is not None
        self._without += row is None
        if row:
            replaced = set(map(value_key, row))
            record.meta = {
                k: v for k, v in record.meta.items() if value_key(k) not in replaced
            } | row

    def finish(self) -> None:
        if self._without and not self._joined:
            remedy = "Its id column must hold the documents' ids; name it with --columns id=NAME."
            self._own.fault("none of its ids is a document's", remedy)
            self._own.faults.raise_any()
        self._reading.tally("--meta has no row for {}.", "document", self._without)
        unused = len(self._rows.keys() - self._used)
        self._reading.tally("--meta has {} for no document that was read.", "row", unused)

    def _add(self, fields: Fields, reading: Reading, line: int) -> list[Record]:
        key = fields.key(*key_names.ID)
        if key not in fields and all(isinstance(one, Mapping) for one in fields.given.values()):
            for name, one in fields.given.items():  # {"d1": {"domain": "legal"}}
                self._add(Fields({"id": name, "meta": one}, fields.what), reading, line)
            return []
        name = as_cell_id(as_name(fields.need(key), '"id"'))
        if name in self._rows:
            raise MalformedError(f"the id {shown_id(name)} was used before", "Keep one row for it.")
        given = fields.others(key, "meta") | as_meta(fields.get("meta"), '"meta"')
        self._rows[name] = {
            field: value.strip() if isinstance(value, str) else value
            for field, value in given.items()
            if value is not None
        }
        return []
