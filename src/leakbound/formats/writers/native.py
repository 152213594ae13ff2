"""Write leakbound's own JSON Lines, which lose nothing."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from leakbound.formats.parsing.json_values import encoded
from leakbound.formats.records import RawSpan, Record, UnplacedValue


def lines(records: Iterable[Record]) -> Iterator[bytes]:
    """A document that nobody annotated has no "spans", so that it cannot pass for gold."""
    for record in records:
        spans = list(map(_span, record.spans)) if record.annotated else None
        line: dict[str, Any] = {
            "id": record.id,
            "text": record.text,
            "spans": spans,
            "meta": record.meta or None,
        }
        line["unread"] = record.unread or None
        yield encoded(_without_nulls(line)) + b"\n"


def _span(span: RawSpan) -> dict[str, Any]:
    if isinstance(span, UnplacedValue):
        return _without_nulls({"label": span.label, "value": span.text, "score": span.score})
    return _without_nulls({**msgspec.structs.asdict(span), "text": None})


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
