"""Read records with a list of tokens and a list of tags, as in Hugging Face data sets."""

import json
import numbers
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from leakbound.core.errors import Fault, InputError
from leakbound.core.tags import OUTSIDE, Tag, parse_tag
from leakbound.formats import key_names
from leakbound.formats.parsing.fields import Fields, as_list, as_name, as_offset
from leakbound.formats.parsing.rows import records_of, sample_fields
from leakbound.formats.parsing.span_shapes import record_of
from leakbound.formats.parsing.spreadsheets import parquet_metadata
from leakbound.formats.readers.tagged.sentences import Sentence, sentence_records
from leakbound.formats.records import Format, MalformedError, Reading, Record

_TOKENS = key_names.ROLES["tokens"]
_UNLABELLED = -1


def _recognises(reading: Reading) -> bool:
    return any(
        fields.get(*_TOKENS) is not None and fields.key(*key_names.TAGS) in fields
        for fields in sample_fields(reading)
        if "spans" not in fields
    )


def read(reading: Reading) -> Iterator[Record]:
    sentences: list[Sentence] = []
    for _ in records_of(reading, partial(_add, sentences, {})):
        pass
    return sentence_records(sentences, reading)


def _add(
    sentences: list[Sentence], known: dict[Any, Any], fields: Fields, reading: Reading, line: int
) -> list[Record]:
    key = fields.key(*key_names.TAGS)
    tokens = [as_name(one, "a token") for one in as_list(fields.need(*_TOKENS), '"tokens"')]
    given = as_list(fields.need(key), f'"{key}"')
    if len(given) != len(tokens):
        cause = f"there are {len(tokens):,} tokens and {len(given):,} tags"
        raise MalformedError(cause, "Give each token one tag.")
    annotated = not given or any(str(tag) != str(_UNLABELLED) for tag in given)
    tags = [_tag(one, key, known, reading) if annotated else OUTSIDE for one in given]
    used = (key, *_TOKENS, "trailing_whitespace", *(k for k in fields.others() if "_tags" in k))
    record = record_of(fields, [], reading, line, *used, text="")
    sentence = Sentence(line, tokens, tags, record.id, dict(record.meta), annotated)
    sentence.text = text if isinstance(text := fields.get(*key_names.TEXT), str) else None
    sentences.append(sentence)
    return []


def _tag(given: object, key: str, known: dict[Any, Any], reading: Reading) -> Tag:
    if isinstance(given, numbers.Number) or str(given).strip(" -").isdigit():
        if None not in known:
            known[None] = _tag_names(key, reading)
        number = as_offset(given, "a tag")
        if not 0 <= number < len(known[None]):
            remedy = "Check the names; -1 and -100 mark tokens that nobody labelled."
            raise MalformedError(f"a tag's number is not from 0 to {len(known[None]) - 1}", remedy)
        given = known[None][number]
    name = as_name(given, "a tag").strip()
    if name not in known:
        if name in ("", "-"):
            raise MalformedError("a token has no tag", "Write O for a token that is no PII.")
        known[name] = parse_tag(name) or Tag("I", name)
    tag: Tag = known[name]
    return tag


def _tag_names(key: str, reading: Reading) -> Sequence[str]:
    given, source = reading.options.tag_names, reading.source
    if given is not None:
        return [name.strip() for name in (given.split(",") if isinstance(given, str) else given)]
    features: Any = source.cache.get("features")
    try:
        if source.container == "parquet":
            features = json.loads(parquet_metadata(source)["huggingface"])["info"]["features"]
        feature = next(one for name, one in features.items() if key_names.folded(name) == key)
        if found := _names_in(feature):
            return found
    except (AttributeError, LookupError, StopIteration, TypeError, ValueError, RecursionError):
        pass
    remedy = "List them in order with --tag-names O,B-PER,I-PER; 0 is not assumed to be O."
    raise InputError(Fault("the tags are numbers, and it does not name them", remedy, source.name))


def _names_in(feature: Any) -> list[str] | None:
    """The ClassLabel lies in a wrapper that each release of `datasets` spells differently."""
    if isinstance(feature, list):
        return _names_in(feature[0])
    parts = feature if isinstance(feature, Mapping) else vars(feature)
    return list(map(str, parts["names"])) if "names" in parts else _names_in(parts["feature"])


FORMAT = Format(_recognises, read)
