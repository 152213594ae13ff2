"""Read the replies of Google Cloud DLP (Sensitive Data Protection)."""

from collections.abc import Mapping
from functools import partial

from leakbound.formats import key_names
from leakbound.formats.parsing.failures import refuse_failure
from leakbound.formats.parsing.fields import Fields, as_list, as_name, as_offset, as_text
from leakbound.formats.parsing.rows import objects_in, records_of, sample_fields
from leakbound.formats.readers.services.pages import has_next_page, reply_record, unfinished
from leakbound.formats.records import Format, MalformedError, RawSpan, Reading, Record

_LIKELIHOODS = ("VERY_UNLIKELY", "UNLIKELY", "POSSIBLE", "LIKELY", "VERY_LIKELY")
# A finding in one of these has a range that counts from the start of that part.
_PARTS = {
    "recordlocation": "a table's cell",
    "conversationlocation": "one message of a conversation",
    "batchcontentlocation": "one item of a batch",
    "metadatalocation": "a file's metadata",
    "imagelocation": "an image",
}


def _recognises(reading: Reading) -> bool:
    for reply in sample_fields(reading):
        result = reply.get("result")
        if isinstance(result, Mapping) and "spans" not in reply and "error" not in result:
            return True
        if any(
            one.key("infotype", "info_type") in one for one in objects_in(reply.get("findings"))
        ):
            return True
    return False


def _record(reply: Fields, reading: Reading, line: int) -> Record:
    refuse_failure(reply)
    result = reply if reply.get("result") is None else Fields(reply.get("result"), '"result"')
    refuse_failure(result)
    if has_next_page(reply) or has_next_page(result):
        raise unfinished()
    if "findings" not in result and result.others(
        *key_names.ID, "text", "findingstruncated", "findings_truncated"
    ):
        raise MalformedError('the reply has no "findings"', "Save the reply to content:inspect.")
    findings = [
        Fields(one, "a finding") for one in as_list(result.get("findings") or [], '"findings"')
    ]
    places = [Fields(one.need("location"), '"location"') for one in findings]
    _require_one_text(places)
    keys = ("codepointrange", "codepoint_range")
    in_bytes = any(one.get(*keys) is None for one in places)
    keys = ("byterange", "byte_range") if in_bytes else keys
    ranges = [Fields(one.need(*keys), "a range") for one in places]
    record = reply_record(reply, list(map(_span, findings, ranges)), reading, line)
    record.countings, record.derived = ("bytes",) * in_bytes, not in_bytes
    if findings:
        reading.notices.append(
            "Google's likelihood is a rank, read as scores from 0.2 (VERY_UNLIKELY) to 1 "
            "(VERY_LIKELY); they are not probabilities."
        )
    return record


def _span(finding: Fields, place: Fields) -> RawSpan:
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


def _require_one_text(places: list[Fields]) -> None:
    """The reply does not say how long each part was, so such a range cannot be placed."""
    remedy = "Send each text by itself, and save each reply beside the id of its document."
    files = set()
    for place in places:
        for within in objects_in(place.get("contentlocations", "content_locations")):
            keys = {key.replace("_", "") for key, one in within.others().items() if one is not None}
            for key in keys & _PARTS.keys():
                cause = f"a finding lies in {_PARTS[key]}, and counts from the start of that"
                raise MalformedError(cause, remedy)
            files.add(str(within.get("containername", "container_name") or ""))
    if len(files) > 1:
        raise MalformedError("the findings of one reply lie in several files", remedy)


FORMAT = Format(_recognises, partial(records_of, convert=_record))
