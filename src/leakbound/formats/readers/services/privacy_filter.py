"""Read the gold and the outputs of OpenAI's Privacy Filter."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from leakbound.formats import limits
from leakbound.formats.parsing.fields import Fields, as_list, as_meta, as_name, as_offset
from leakbound.formats.parsing.rows import looked_ahead, objects_in, records_of, sample_fields
from leakbound.formats.parsing.span_shapes import is_brief, marks_in, record_of
from leakbound.formats.records import Format, MalformedError, RawSpan, Reading, Record

# `example_id` is a hash of the record, which no gold file holds.
_KEYS = (
    *("spans", "label", "predicted_spans", "detected_spans", "info", "example_id"),
    *("schema_version", "summary", "redacted_text", "warning", "token_logprobs_topk"),
)
_RECORDS_SEARCHED = 5_000  # those without PII have nothing to know the format by


def _recognises(reading: Reading) -> bool:
    sampled = sample_fields(reading)
    if any(map(_shows_format, sampled)):
        return True
    if not any(isinstance(one.get("spans", "predicted_spans"), Mapping) for one in sampled):
        return False
    ahead = (one for row in looked_ahead(reading, _RECORDS_SEARCHED) for one in objects_in([row]))
    return any(map(_shows_format, ahead))


def _shows_format(fields: Fields) -> bool:
    if "detected_spans" in fields and fields.key("redacted_text", "schema_version") in fields:
        return True
    by_label = fields.get("predicted_spans", "spans")
    if isinstance(by_label, Mapping):
        firsts = (one[0] for one in by_label.values() if isinstance(one, list | tuple) and one)
        return ("example_id" in fields and "predicted_spans" in fields) or any(
            map(_is_pair, firsts)
        )
    labels = objects_in(fields.get("label"))
    return not by_label and any("category" in one and "start" in one for one in labels)


def _is_pair(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) == 2 and str(value[0])[:1].isdecimal()


def read(reading: Reading) -> Iterator[Record]:
    for record in records_of(reading, _record):
        # The outputs have no ids, but they carry their texts, which are checked against the gold's.
        is_output = record.id is None and record.text is not None and reading.role == "predictions"
        if (
            is_output
            and not reading.gold_facts.get("positional_ids")
            and "parent" not in reading.source.cache
        ):
            reading.options = msgspec.structs.replace(reading.options, pair_by="position")
        yield record


def _record(fields: Fields, reading: Reading, line: int) -> Record:
    if any(one.get("decoded_mismatch") is True for one in objects_in([fields.get("summary")])):
        cause = "the filter's offsets count in its own decoding of the text, not in the text"
        raise MalformedError(cause, "Mend the characters that its tokenizer cannot keep.")
    outputs, gold = ("predicted_spans", "detected_spans"), ("spans", "label")
    keys = (*outputs, *gold) if reading.role == "predictions" else (*gold, *outputs)
    key = fields.key(*keys)
    if key == "spans" and not fields.get(key) and fields.get("label"):
        key = "label"
    given, text = fields.need(key), fields.get("text")
    if isinstance(given, Mapping) or str(given).lstrip().startswith("{"):
        spans = _by_label(
            as_meta(given, f'"{key}"'), text if isinstance(text, str) else "", reading
        )
    else:
        spans = marks_in(given, f'"{key}"', reading)
    record = record_of(
        Fields(fields.others("example_id"), fields.what), spans, reading, line, *_KEYS
    )
    info = {k: v for k, v in as_meta(fields.get("info"), '"info"').items() if is_brief(v)}
    if record.id is None and "id" in info:
        record.id = as_name(info.pop("id"), 'the "id" in "info"')
    record.meta = {**info, **record.meta}
    return record


def _by_label(places: Mapping[str, Any], text: str, reading: Reading) -> list[RawSpan]:
    """Read `{"LABEL: value": [[start, end]]}`. The value must never end up in the label."""
    spans: list[RawSpan] = []
    for key, pairs in places.items():
        listed = [] if pairs is None else as_list(pairs, "a label's entry")
        limits.check_spans(len(spans) + len(listed), reading.source.name)
        for pair in listed:
            offsets = [as_offset(one, "an offset") for one in as_list(pair, "a place")]
            if len(offsets) != 2:
                raise MalformedError("a place does not hold two numbers", "Write [start, end].")
            start, end = offsets
            label, _, value = key.partition(": ")
            if not value and key.partition(":")[2].strip() == text[start:end]:
                label = key.partition(":")[0]
            spans.append(RawSpan(start, end, label.strip(), text=value or None))
    return spans


FORMAT = Format(_recognises, read)
