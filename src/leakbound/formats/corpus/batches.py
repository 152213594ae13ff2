"""Give records their ids, check them against the limits, and group them into batches."""

import re
import shlex
from collections.abc import Iterable, Iterator

from leakbound.core.columns.meta import record_id
from leakbound.core.errors import Fault, InputError
from leakbound.core.messages.activity import activity
from leakbound.core.wording import listing, quoted
from leakbound.formats import limits
from leakbound.formats.annotators import FIRST
from leakbound.formats.corpus.meta_table import MetaTable
from leakbound.formats.parsing.failures import FAILURE_KEYS, refuse_failure
from leakbound.formats.parsing.fields import Fields
from leakbound.formats.parsing.unread_keys import UnreadKeys
from leakbound.formats.records import MalformedError, Reading, Record, shown_id
from leakbound.formats.registry import no_documents

# Large enough to spread NumPy's cost for a call, small enough to stay in the processor's cache.
_BATCH_CHARACTERS = 1 << 20
_BATCH_SPANS = 1 << 12


def batches(records: Iterable[Record], reading: Reading) -> Iterator[list[Record]]:
    """Yield lists of records that each have an id, and a text if their role needs one.

    A list is emptied when the next is asked for, so that the next records reuse memory that is
    still in the processor's cache.
    """
    batch: list[Record] = []
    characters = spans = documents = 0
    name = reading.source.name
    with limits.within_memory(name), activity(f"reading {name}") as tell:
        for record in _usable(records, reading):
            batch.append(record)
            characters += len(record.text or "") + 1
            spans += len(record.spans) + 1
            if characters >= _BATCH_CHARACTERS or spans >= _BATCH_SPANS:
                documents += len(batch)
                tell(f"{documents:,} documents")
                yield batch
                batch.clear()
                characters = spans = 0
    if batch:
        yield batch
    reading.finish()


def report(reading: Reading, record: Record, cause: str, remedy: str, span: int = -1) -> None:
    line = record.span_lines[span] if record.span_lines and span >= 0 else record.line
    reading.faults.add(Fault(cause, remedy, record.file, line))


def report_repeated_id(reading: Reading, record: Record) -> None:
    cause = f"the id {shown_id(record.id)} was used before"
    report(reading, record, cause, "Give each document one record, with an id of its own.")


def _usable(records: Iterable[Record], reading: Reading) -> Iterator[Record]:
    meta = None if reading.options.meta is None else MetaTable(reading)
    needs_text, is_corpus = reading.needs_text, reading.role == "corpus"
    position, unannotated, holds_results = -1, 0, reading.holds_results
    for position, record in enumerate(records):
        if record.id is None:
            record.id = str(position)
            reading.facts["positional_ids"] = True
        if not position and not holds_results:
            _require_fields_applied(record, reading)
        if reading.texts_only:
            record.spans, record.has_values, record.unread = [], False, None
        if not record.annotated and not is_corpus:
            reading.left_out[record.id] = position
            unannotated += 1
        elif record.text is None and needs_text:
            cause = f'document {shown_id(record.id)} has no "text"'
            report(reading, record, cause, _how_to_read_text(reading))
        elif record.meta and holds_results and _reports_failure(record, reading):
            continue
        elif _is_within_limits(record, reading):
            if meta:
                meta.join(record)
            yield record
    # A table of spans with only its header is whole, where an empty file is more likely cut short.
    found_nothing = reading.options.missing == "empty" and reading.role == "predictions"
    found_nothing &= reading.facts.get("format") == "table" and bool(reading.source.head.strip())
    if position < 0 and not reading.faults and not found_nothing:
        reading.finish()  # a tracker may know why
        if not reading.faults:
            reading.faults.add(no_documents(reading))
        reading.faults.raise_any()
    if unannotated:
        _report_unannotated(unannotated, position + 1, reading)
    if meta:
        meta.finish()


def _require_fields_applied(first: Record, reading: Reading) -> None:
    is_field = record_id(first.id or "", first.meta) is not None
    if reading.options.fields is not None and not is_field and not reading.faults:
        cause = f"--fields does not apply to the format {quoted(reading.facts.get('format'))}"
        remedy = "It reads JSON and tables; leave it out, or leave the format to be recognised."
        raise InputError(Fault(cause, remedy, reading.source.name))


def _how_to_read_text(reading: Reading) -> str:
    paths = reading.tracker(UnreadKeys).free_text()
    if len(paths) == 1 and re.fullmatch(r"[^.\[]+", paths[0]):
        return f"{quoted(paths[0])} seems to hold it: give {reading.with_columns(text=paths[0])}."
    if paths and reading.role == "corpus":
        return f"To read its free text, give --fields {shlex.quote(','.join(paths))}."
    if paths:
        return f"Name it with --columns text=NAME: it may be {listing(map(quoted, paths))}."
    if reading.role == "corpus":
        return "Name it with --columns text=NAME, or several texts with --fields."
    return "Only predictions may leave it out; are the two inputs the wrong way round?"


def _reports_failure(record: Record, reading: Reading) -> bool:
    """A script may put its error in the meta."""
    own = {key.lower(): one for key, one in record.meta.items() if key.lower() in FAILURE_KEYS}
    try:
        if own:
            text = {} if record.text is None else {"text": record.text}
            refuse_failure(Fields({**own, "id": record.id, **text}, "the record"), reading)
    except MalformedError as error:
        report(reading, record, error.cause, error.remedy)
        return True
    return False


def _is_within_limits(record: Record, reading: Reading) -> bool:
    if len(record.spans) > limits.DOCUMENT_SPANS:
        most = f"{limits.DOCUMENT_SPANS:,} spans"
    elif len(record.text or "") > limits.DOCUMENT_CHARACTERS:
        most = f"{limits.DOCUMENT_CHARACTERS:,} characters"
    elif record.meta and limits.is_too_deep(record.meta):
        most = f"{limits.JSON_DEPTH} levels of nesting in its meta"
    else:
        return True
    cause = f"document {shown_id(record.id)} has more than the limit of {most}"
    report(reading, record, cause, "Split it, or simplify it.")
    return False


def _report_unannotated(number: int, of: int, reading: Reading) -> None:
    chosen = reading.options.annotator not in (None, FIRST)
    who = "this annotator did not annotate" if chosen else "nobody annotated"
    if number == of and not reading.faults:
        remedy = "Export it again once annotations were submitted and accepted."
        reading.fault("none of its documents was annotated", remedy)
    notice = f'Left out {{}} of the {reading.subject} that {who}: unannotated is not "no PII".'
    reading.tally(notice, "document", number)
