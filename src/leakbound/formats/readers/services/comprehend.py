"""Read the replies of AWS Comprehend and Comprehend Medical, and their batch jobs' output."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import PurePosixPath

from leakbound.formats.parsing.fields import Fields, as_list, as_name, as_offset
from leakbound.formats.parsing.rows import objects_in, records_of, sample_fields
from leakbound.formats.parsing.span_shapes import marks_in
from leakbound.formats.readers.services.pages import (
    NEXT_PAGE,
    has_next_page,
    joined_pages,
    reply_record,
)
from leakbound.formats.records import Format, MalformedError, Reading, Record


def _recognises(reading: Reading) -> bool:
    return any(
        "responsemetadata" in reply
        or "resultlist" in reply
        or ("entities" in reply and "paginationtoken" in reply)
        or ("entities" in reply and "file" in reply and "text" not in reply)
        or any("beginoffset" in one for one in objects_in(reply.get("entities")))
        for reply in sample_fields(reading)
    )


def _records(reply: Fields, reading: Reading, line: int) -> Iterator[Record]:
    if "resultlist" not in reply:
        yield _record(reply, reading, line)
        return
    if reply.get("errorlist"):  # BatchDetectEntities
        raise MalformedError("the service failed on some of this batch", "Send those again.")
    results = [Fields(one, "a result") for one in as_list(reply.need("resultlist"), '"ResultList"')]
    for result in sorted(results, key=lambda one: as_offset(one.need("index"), '"Index"')):
        yield _record(result, reading, line)


def _record(fields: Fields, reading: Reading, line: int) -> Record:
    """What `whole_replies` needs to know travels in the record's meta."""
    spans = marks_in(fields.need("entities"), '"Entities"', reading)
    record = reply_record(fields, spans, reading, line)
    meta: dict[str, object] = {NEXT_PAGE: True} if has_next_page(fields) else {}
    if record.id is None and fields.get("line") is not None:
        meta["line"] = as_offset(fields.get("line"), '"Line"')
    if record.id is None and fields.get("file") is not None:
        meta["file"] = file = as_name(fields.get("file"), '"File"')
        record.id = PurePosixPath(file).stem
    record.meta = meta
    return record


def whole_replies(given: Iterable[Record], reading: Reading) -> Iterator[Record]:
    """Join the pages of a reply, and put a job's rows, which come in any order, in the input's.

    With a document a line, the id is its line, or `FILE:LINE` where there are several files.
    """
    records = sorted(joined_pages(given, reading), key=_place_in_job)
    files = {one.meta.get("file") for one in records if "line" in one.meta}
    is_by_line = len(files) == 1 or any(one.meta.get("line") for one in records)
    for record in records:
        line, file = record.meta.get("line"), record.meta.get("file")
        if is_by_line and line is not None:
            record.id = str(line) if len(files) == 1 else f"{PurePosixPath(file or '').stem}:{line}"
        record.meta = {} if line is None else {"line": line}
        yield record


def _place_in_job(record: Record) -> tuple[str, int]:
    """2.txt comes before 10.txt, as in a folder."""
    file = re.sub("[0-9]+", lambda digits: digits[0].zfill(20), str(record.meta.get("file", "")))
    line = record.meta.get("line")
    return file, line if isinstance(line, int) else 0


FORMAT = Format(_recognises, partial(records_of, convert=_records))
