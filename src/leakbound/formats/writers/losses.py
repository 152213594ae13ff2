"""Saying what a format cannot hold."""

from collections.abc import Sequence

from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import counted
from leakbound.formats.records import RawSpan, Record, UnplacedValue, shown_id


def placed(record: Record) -> list[RawSpan]:
    return [mark for mark in record.spans if not isinstance(mark, UnplacedValue)]


def require_texts(records: Sequence[Record], format: str) -> None:
    for record in records:
        document = f"document {shown_id(record.id)}"
        if record.text is None:
            remedy = "Name the corpus that these predictions are for with --texts."
            raise InputError(Fault(f"{document} has no text, which {format} needs", remedy))
        try:
            record.text.encode()
        except UnicodeError:
            cause = f"{document} holds half a surrogate pair, which {format} cannot"
            raise InputError(Fault(cause, "Mend the text, or write JSON Lines.")) from None


def lost(records: Sequence[Record], format: str, *kinds: str) -> list[str]:
    """A notice for whatever of these kinds the records have; no format holds absent values."""
    marks = [mark for record in records for mark in record.spans]
    counts = {
        "meta": ("the meta of", sum(bool(one.meta) for one in records), "document"),
        "ids": ("the ids of", sum(one.id != str(at) for at, one in enumerate(records)), "document"),
        "scores": ("the scores of", sum(one.score is not None for one in marks), "span"),
        "links": ("the entity links of", sum(one.entity_id is not None for one in marks), "span"),
        "values": (
            "values absent from the text:",
            sum(type(m) is UnplacedValue for m in marks),
            "value",
        ),
    }
    found = (counts[kind] for kind in (*kinds, "values"))
    return [f"{format} cannot hold {what} {counted(n, noun)}." for what, n, noun in found if n]
