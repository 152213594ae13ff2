"""Read published PII data sets in the layouts that their authors release."""

import re
from collections.abc import Iterator
from functools import partial

from leakbound.formats import limits
from leakbound.formats.parsing.fields import Fields, as_list, as_meta, as_offset, as_text
from leakbound.formats.parsing.rows import objects_in, records_of, sample_fields, with_keys
from leakbound.formats.parsing.span_shapes import marks_in, record_of
from leakbound.formats.readers import native
from leakbound.formats.records import Format, MalformedError, RawSpan, Reading, Record

_AI4PRIVACY_KEYS = (
    *("privacy_mask", "span_labels", "unmasked_text", "target_text", "masked_text"),
    *("mbert_text_tokens", "mbert_bio_labels", "tokenised_text", "bio_labels"),
    *("mbert_tokens", "mbert_token_classes", "tokenised_unmasked_text", "token_entity_labels"),
)
_NUMBERED_LABEL = re.compile(r"^\[|(_\d+)?\]$|_\d+$")


def _presidio(fields: Fields, reading: Reading, line: int) -> Record:
    spans = marks_in(fields.need("spans"), '"spans"', reading)
    return record_of(fields, spans, reading, line, "spans", "masked")


def _stockmark(fields: Fields, reading: Reading, line: int) -> Record:
    """`curid` names the article, not the row, so it is meta."""
    entities = [Fields(one, "an entity") for one in as_list(fields.need("entities"), '"entities"')]
    spans = [{**one.others("name", "text"), "text": one.get("name")} for one in entities]
    return record_of(fields, marks_in(spans, '"entities"', reading), reading, line, "entities")


def _is_ai4privacy(reading: Reading) -> bool:
    return any(
        ("source_text" in one and "privacy_mask" in one)
        or ("unmasked_text" in one and one.key("span_labels", "privacy_mask") in one)
        for one in sample_fields(reading)
    )


def _ai4privacy(fields: Fields, reading: Reading, line: int) -> Record:
    text = as_text(fields.get("unmasked_text"), '"unmasked_text"')
    if text is None:
        spans = marks_in(fields.need("privacy_mask"), '"privacy_mask"', reading)
        return record_of(fields, spans, reading, line, *_AI4PRIVACY_KEYS)
    # The first releases number each value, as in CITY_1, and label the rest of the text O.
    given = fields.need("span_labels", "privacy_mask")
    spans = [one for one in marks_in(given, "the labels", reading) if one.label != "O"]
    for span in spans:
        span.label = _NUMBERED_LABEL.sub("", span.label)
    return record_of(fields, spans, reading, line, *_AI4PRIVACY_KEYS, text=text)


def _by_uid(reading: Reading) -> Iterator[Record]:
    """Nothing promises that `uid` is unique; where it is not, it becomes meta."""
    records = list(records_of(reading, native.record))
    uids = [record.id for record in records if record.id is not None]
    if len(set(uids)) < len(uids):
        reading.notices.append(
            f'Rows of the {reading.subject} share a "uid", so each has its position as its id; '
            "--cluster uid treats those rows as one unit."
        )
        for record in records:
            record.id, record.meta = None, {**record.meta, "uid": record.id}
    return iter(records)


def _is_gretel(reading: Reading) -> bool:
    return with_keys("uid", "entities")(reading) or with_keys("generated_text", "pii_spans")(
        reading
    )


def _cluener(fields: Fields, reading: Reading, line: int) -> Record:
    spans: list[RawSpan] = []
    for label, values in as_meta(fields.get("label"), '"label"').items():
        for surface, places in as_meta(values, "a label's entry").items():
            listed = as_list(places, "a value's entry")
            limits.check_spans(len(spans) + len(listed), reading.source.name, line)
            for place in listed:
                offsets = [as_offset(one, "an offset") for one in as_list(place, "a place")]
                if len(offsets) != 2:
                    raise MalformedError("a place does not hold two numbers", "Write [start, end].")
                spans.append(RawSpan(offsets[0], offsets[1], label, text=surface))
    record = record_of(fields, spans, reading, line, "label")
    record.countings, record.annotated = ("inclusive",), fields.get("label") is not None
    return record


def _is_cluener(reading: Reading) -> bool:
    labels = [one.get("label") for one in sample_fields(reading) if "spans" not in one]
    return any(
        isinstance(one, dict) and all(isinstance(values, dict) for values in one.values())
        for one in labels
    )


def _tab(fields: Fields, reading: Reading, line: int) -> Iterator[Record]:
    """The original has every annotator in one record; a Hugging Face copy, a row for each."""
    if "entity_mentions" in fields:
        work = {str(fields.get("annotator_id", "annotator") or ""): fields.given}
    else:
        work = as_meta(fields.get("annotations"), '"annotations"')
    work = {name: one for name, one in work.items() if one is not None}
    for annotator, annotation in (work or {"": {"entity_mentions": []}}).items():
        mentions = Fields(annotation, "an annotation").need("entity_mentions")
        spans = marks_in(mentions, '"entity_mentions"', reading)
        if reading.keeps_first_mention:
            _class_by_first_mention(spans, mentions)
        # "task" names the person to be protected.
        record = record_of(fields, spans, reading, line, "annotations", "entity_mentions", "task")
        record.annotator, record.annotated = annotator, bool(work)
        yield record


def _class_by_first_mention(spans: list[RawSpan], mentions: object) -> None:
    objects = [one for one in as_list(mentions, '"entity_mentions"') if isinstance(one, dict)]
    listed = (Fields(one, "a span") for one in reversed(objects))
    first = {str(one.get("entity_id")): str(one.get("identifier_type")) for one in listed}
    for span in spans:
        if first.get(span.entity_id or "", "").upper() == "NO_MASK":
            span.identifier_type = "QUASI"


def _is_tab(reading: Reading) -> bool:
    for fields in sample_fields(reading):
        work = fields.get("annotations")
        annotations = objects_in(list(work.values())) if isinstance(work, dict) else []
        if any("entity_mentions" in one for one in (fields, *annotations)):
            return True
    return False


PRESIDIO = Format(with_keys("full_text", "spans"), partial(records_of, convert=_presidio))
STOCKMARK = Format(with_keys("curid", "entities"), partial(records_of, convert=_stockmark))
AI4PRIVACY = Format(_is_ai4privacy, partial(records_of, convert=_ai4privacy))
NEMOTRON = Format(with_keys("uid", "spans", "document_type"), _by_uid)
GRETEL = Format(_is_gretel, _by_uid)
CLUENER = Format(_is_cluener, partial(records_of, convert=_cluener))
TAB = Format(_is_tab, partial(records_of, convert=_tab))
