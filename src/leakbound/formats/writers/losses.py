"""Report what is lost when records are written in a format that cannot hold it."""

from collections.abc import Sequence

from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import counted
from leakbound.formats.records import RawSpan, Record, UnplacedValue, shown_id


def placed(record: Record) -> list[RawSpan]:
    return [span for span in record.spans if not isinstance(span, UnplacedValue)]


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
    """Return a notice for each of `kinds` that the records have, and for absent values."""
    spans = [span for record in records for span in record.spans]
    absent = sum(isinstance(span, UnplacedValue) for span in spans)
    counts = {
        "meta": ("the meta of", sum(bool(one.meta) for one in records), "document"),
        "ids": ("the ids of", sum(one.id != str(at) for at, one in enumerate(records)), "document"),
        "scores": ("the scores of", sum(one.score is not None for one in spans), "span"),
        "links": ("the entity links of", sum(one.entity_id is not None for one in spans), "span"),
        "values": ("values absent from the text:", absent, "value"),
    }
    found = (counts[kind] for kind in (*kinds, "values"))
    return [f"{format} cannot hold {what} {counted(n, noun)}." for what, n, noun in found if n]
