"""Build the record of a cloud service's reply, and tell a whole reply from one of its pages."""

from collections.abc import Iterable, Iterator

from leakbound.core.errors import Fault
from leakbound.formats import key_names
from leakbound.formats.parsing.failures import PAGE_TOKENS
from leakbound.formats.parsing.fields import Fields, as_name, as_text
from leakbound.formats.records import MalformedError, RawSpan, Reading, Record

NEXT_PAGE = "has_next_page"  # in a record's meta, until the pages have been joined


def reply_record(fields: Fields, spans: list[RawSpan], reading: Reading, line: int) -> Record:
    name = fields.get(*key_names.ID)
    name = None if name is None else as_name(name, '"id"')
    return Record(name, as_text(fields.get("text"), '"text"'), spans, {}, reading.source.name, line)


def has_next_page(reply: Fields) -> bool:
    return str(reply.get(*PAGE_TOKENS) or "") != ""


def unfinished() -> MalformedError:
    cause = "the reply is cut short: it points to a next page, which does not follow"
    return MalformedError(cause, "Save every page of the reply, or send shorter texts.")


def report_unfinished(record: Record, reading: Reading) -> None:
    error = unfinished()
    reading.faults.add(Fault(error.cause, error.remedy, record.file, record.line))


def joined_pages(records: Iterable[Record], reading: Reading) -> Iterator[Record]:
    """Join each page to the next one, which must have the same id or, like it, none."""
    earlier: Record | None = None
    for record in records:
        if earlier is not None and (earlier.id, earlier.meta.get("line")) == (
            record.id,
            record.meta.get("line"),
        ):
            earlier.spans += record.spans
            record.spans = earlier.spans
            notice = f"Joined {{}} of the {reading.subject} to the page that follows."
            reading.tally(notice, "page")
        elif earlier is not None:
            report_unfinished(earlier, reading)
        earlier = record if NEXT_PAGE in record.meta else None
        if earlier is None:
            yield record
    if earlier is not None:
        report_unfinished(earlier, reading)
