"""Read the replies of AWS Comprehend, Azure AI Language and Google Cloud DLP."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import PurePosixPath

from leakbound.core.wording import quoted
from leakbound.formats import key_names
from leakbound.formats.parsing.fields import Fields, as_list, as_name, as_offset, as_text
from leakbound.formats.parsing.rows import objects_in, records_of, refuse_failure, sample_fields
from leakbound.formats.parsing.span_shapes import marks_in
from leakbound.formats.records import Format, MalformedError, RawSpan, Reading, Record

_LIKELIHOODS = ("VERY_UNLIKELY", "UNLIKELY", "POSSIBLE", "LIKELY", "VERY_LIKELY")


def _record(fields: Fields, spans: list[RawSpan], reading: Reading, line: int) -> Record:
    name = fields.get(*key_names.ID)
    name = None if name is None else as_name(name, '"id"')
    return Record(name, as_text(fields.get("text"), '"text"'), spans, {}, reading.source.name, line)


def _is_comprehend(reading: Reading) -> bool:
    return any(
        "responsemetadata" in reply
        or ("entities" in reply and "file" in reply and "text" not in reply)
        or any("beginoffset" in one for one in objects_in(reply.get("entities")))
        for reply in sample_fields(reading)
    )


def _comprehend(fields: Fields, reading: Reading, line: int) -> Record:
    spans = marks_in(fields.need("entities"), '"Entities"', reading)
    record = _record(fields, spans, reading, line)
    if record.id is None:
        file, number = fields.get("file"), fields.get("line")
        record.id = None if file is None else PurePosixPath(as_name(file, '"File"')).stem
        record.meta = {} if number is None else {"line": as_offset(number, '"Line"')}
    return record


def _in_line_order(reading: Reading) -> Iterator[Record]:
    """Use a batch job's line numbers as ids, unless each of its files has only one line."""
    records = sorted(records_of(reading, _comprehend), key=lambda one: one.meta.get("line", 0))
    if len({one.id for one in records}) < 2 or records[-1].meta.get("line"):
        for record in (one for one in records if one.meta):
            record.id = str(record.meta["line"])
    return iter(records)


def _is_azure(reading: Reading) -> bool:
    for reply in sample_fields(reading):
        bodies = [reply, *objects_in([reply.get("results")])]
        if any(
            "documents" in body and ("errors" in body or "modelversion" in body) for body in bodies
        ):
            return True
        documents = [reply, *(one for body in bodies for one in objects_in(body.get("documents")))]
        entities = (one for document in documents for one in objects_in(document.get("entities")))
        if any("category" in one and "offset" in one for one in entities):
            return True
        if any("items" in tasks for tasks in objects_in([reply.get("tasks")])):
            return True
    return False


def _azure(reply: Fields, reading: Reading, line: int) -> Iterator[Record]:
    refuse_failure(reply)
    if "tasks" in reply:  # a long-running job
        items = as_list(Fields(reply.need("tasks"), '"tasks"').need("items"), '"items"')
        for item in items:
            yield from _azure(Fields(item, "a task"), reading, line)
        return
    body = reply if "results" not in reply else Fields(reply.need("results"), '"results"')
    for error in as_list(body.get("errors") or [], '"errors"'):
        name = quoted(as_name(Fields(error, "an error").need("id"), '"id"'))
        raise MalformedError(f"the service failed on document {name}", "Send that one again.")
    documents = (
        [body.given] if "entities" in body else as_list(body.need("documents"), '"documents"')
    )
    for document in (Fields(one, "a document") for one in documents):
        if "truncat" in str(document.get("warnings")).lower():
            raise MalformedError("the service truncated a document", "Send it in smaller pieces.")
        spans = marks_in(document.need("entities"), '"entities"', reading)
        has_own_id = len(documents) == 1 and reply.get(*key_names.ID) is not None
        record = _record(reply if has_own_id else document, spans, reading, line)
        # The request chooses the unit, and the reply does not repeat it.
        record.countings = ("graphemes", "codepoints", "utf16")
        yield record


def _is_google(reading: Reading) -> bool:
    for reply in sample_fields(reading):
        result = reply.get("result")
        if isinstance(result, Mapping) and "spans" not in reply and "error" not in result:
            return True
        if any(
            one.key("infotype", "info_type") in one for one in objects_in(reply.get("findings"))
        ):
            return True
    return False


def _google(reply: Fields, reading: Reading, line: int) -> Record:
    refuse_failure(reply)
    result = reply if reply.get("result") is None else Fields(reply.get("result"), '"result"')
    refuse_failure(result)
    if "findings" not in result and result.others(
        *key_names.ID, "text", "findingstruncated", "findings_truncated"
    ):
        raise MalformedError('the reply has no "findings"', "Save the reply to content:inspect.")
    findings = [
        Fields(one, "a finding") for one in as_list(result.get("findings") or [], '"findings"')
    ]
    places = [Fields(one.need("location"), '"location"') for one in findings]
    if any("recordlocation" in str(one.given).lower().replace("_", "") for one in places):
        cause = "a finding lies in a table's cell, and counts from the start of that"
        raise MalformedError(cause, "Inspect each document as text.")
    keys = ("codepointrange", "codepoint_range")
    in_bytes = any(one.get(*keys) is None for one in places)
    keys = ("byterange", "byte_range") if in_bytes else keys
    ranges = [Fields(one.need(*keys), "a range") for one in places]
    record = _record(reply, list(map(_google_span, findings, ranges)), reading, line)
    record.countings, record.derived = ("bytes",) * in_bytes, not in_bytes
    if findings:
        reading.notices.append(
            "Google's likelihood is a rank, read as scores from 0.2 (VERY_UNLIKELY) to 1 "
            "(VERY_LIKELY); they are not probabilities."
        )
    return record


def _google_span(finding: Fields, place: Fields) -> RawSpan:
    kind = Fields(finding.need("infotype", "info_type"), '"infoType"').need("name")
    likelihood = str(finding.get("likelihood")).upper()
    ranks = (rank for rank, name in enumerate(_LIKELIHOODS, 1) if likelihood in (name, str(rank)))
    return RawSpan(
        as_offset(place.get("start") or 0, '"start"'),  # Google omits a start of 0
        as_offset(place.need("end"), '"end"'),
        as_name(kind, '"name"'),
        next((rank / len(_LIKELIHOODS) for rank in ranks), None),
        as_text(finding.get("quote") or None, '"quote"'),
    )


COMPREHEND = Format(_is_comprehend, _in_line_order)
AZURE = Format(_is_azure, partial(records_of, convert=_azure))
GOOGLE_DLP = Format(_is_google, partial(records_of, convert=_google))
