"""Merge the meta that the rows of one document repeat, and name a column on which they differ."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from leakbound.core.columns.meta import as_text, value_key
from leakbound.core.wording import quoted
from leakbound.formats import key_names
from leakbound.formats.records import Reading, Record, shown_id

# Figures and verdicts depend on these without the user naming them, or nearly always.
_OF_DOCUMENTS = (
    *("domain", "language", "locale", "template", "synthetic", "generator", "record", "field"),
    *("sample_weight", "sample_draw", "weight", "cluster", "patient", "patient_id"),
)


class RowMeta:
    """A column that differs within most documents describes spans. Within a few, it is a slip."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._with_several_rows: set[int] = set()
        self._conflicts: dict[str, dict[int, tuple[Record, int]]] = defaultdict(dict)

    def add(self, record: Record, meta: Mapping[str, Any], line: int) -> None:
        """Take the meta of a document's second or later row."""
        self._with_several_rows.add(id(record))
        if meta == record.meta:
            return
        for column in meta.keys() & record.meta.keys():
            if not _agree(as_text(meta, column), as_text(record.meta, column)):
                self._conflicts[column].setdefault(id(record), (record, line))
        record.meta = {**meta, **{k: v for k, v in record.meta.items() if v != "" or k not in meta}}

    def columns_of_spans(self) -> set[str]:
        """Report the columns that differ, and return those that cannot be kept as meta."""
        reading = self._reading
        for column, conflicts in sorted(self._conflicts.items()):
            name = key_names.folded(column)
            if reading.holds_results or name.startswith(("span_", "entity_", "unnamed")):
                continue
            if name in _OF_DOCUMENTS or 4 * len(conflicts) <= len(self._with_several_rows):
                remedy = (
                    "Give it the same value in every row of a document. If it describes each span, "
                    f"call it {quoted(f'span_{name}')}."
                )
                for record, line in conflicts.values():
                    cause = f"the column {quoted(column)} differs from an earlier row"
                    reading.fault(f"{cause} of document {shown_id(record.id)}", remedy, line)
            else:
                _, line = next(iter(conflicts.values()))
                reading.notices.append(
                    f"The column {quoted(column)} of the {reading.subject} differs within a "
                    f"document, first at line {line:,}. It was taken to describe spans, and is no "
                    "meta field."
                )
        return set(self._conflicts)


def _agree(one: str | None, other: str | None) -> bool:
    if one is None or other is None or value_key(one) == value_key(other):
        return True
    try:
        return float(one) == float(other) and not (one.isdigit() and other.isdigit())
    except ValueError:
        return False
