"""Read a language model's saved replies: chat completions, and the output of a Batch job."""

from collections.abc import Iterator, Mapping
from typing import Any

from leakbound.formats import key_names
from leakbound.formats.parsing.chat_replies import tokens_used, values_in_completion
from leakbound.formats.parsing.fields import Fields, as_name, as_text
from leakbound.formats.parsing.json_values import is_json, json_values
from leakbound.formats.parsing.rows import converted, objects_in, refuse_failure, sample_fields
from leakbound.formats.records import Format, Reading, Record, UnplacedValue

_WRAPPERS = ("response", "body", "completion", "reply", "result", "output")
_SERVICE_IDS = ("chatcmpl", "cmpl-", "gen-", "resp_")  # these name a request, not a document


def _layers(record: Fields) -> list[Fields]:
    """Return the record and the objects nested in it, down to the completion."""
    layers = [record]
    while not _is_completion(layers[-1]) and len(layers) < 4:
        inner = objects_in([layers[-1].get(key) for key in _WRAPPERS])
        if not inner:
            break
        layers.append(inner[0])
    return layers


def _is_completion(fields: Fields) -> bool:
    if fields.get("object") in ("chat.completion", "response"):
        return True
    return any("message" in choice for choice in objects_in(fields.get("choices")))


def _recognises(reading: Reading) -> bool:
    return is_json(reading.source) and any(
        ("custom_id" in one and "response" in one) or _is_completion(_layers(one)[-1])
        for one in objects_in([row for _, row in _rows_of_samples(reading)])
    )


def _rows_of_samples(reading: Reading) -> Iterator[tuple[int, Any]]:
    return _by_id((0, one.given) for one in sample_fields(reading))


def _by_id(rows: Iterator[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """Open `{"d1": completion, "d2": completion}`, and pass any other row on."""
    for line, row in rows:
        is_object = isinstance(row, Mapping) and row.keys().isdisjoint(_WRAPPERS)
        if is_object and any(map(_is_completion, objects_in(list(row.values())))):
            yield from ((line, {"id": name, "response": one}) for name, one in row.items())
        else:
            yield line, row


def _record(fields: Fields, reading: Reading, line: int) -> Record:
    layers = _layers(fields)
    for layer in layers:
        refuse_failure(layer)
    completion = layers[-1].given
    spans = values_in_completion(completion, reading)
    read, written = tokens_used(completion) or (0, 0)
    reading.tally("The model read {}, according to its saved replies.", "token", read)
    reading.tally("The model wrote {}, according to its saved replies.", "token", written)
    name = fields.get("custom_id", *key_names.ID[1:], "id")
    is_own = len(layers) > 1 or not str(name).startswith(_SERVICE_IDS)
    return Record(
        as_name(name, '"id"') if name is not None and is_own else None,
        as_text(fields.get(*key_names.SURE_TEXT), '"text"') if len(layers) > 1 else None,
        spans,
        {},
        reading.source.name,
        line,
        has_values=any(isinstance(span, UnplacedValue) for span in spans),
    )


FORMAT = Format(_recognises, lambda r: converted(_by_id(json_values(r)), r, _record))
