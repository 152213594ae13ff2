"""Read records with a list of tokens and a list of tags, as in Hugging Face data sets."""

import json
import numbers
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from leakbound.core.errors import Fault, InputError
from leakbound.core.tags import Tag
from leakbound.core.wording import listing, quoted
from leakbound.formats import key_names
from leakbound.formats.parsing.fields import Fields, as_list, as_name, as_offset
from leakbound.formats.parsing.rows import converted, objects_in, rows_of, sample_fields
from leakbound.formats.parsing.spreadsheets import parquet_metadata
from leakbound.formats.readers.choosing import choose_one, columns_flag, named
from leakbound.formats.readers.tagged import tag_lists
from leakbound.formats.readers.tagged.listed_tokens import TOKENS, listed, sentence_of, take_ids
from leakbound.formats.readers.tagged.sentences import Sentence, sentence_records
from leakbound.formats.readers.tagged.tag_sets import (
    are_phrases,
    given_tag_names,
    holds_tags,
    labels_in,
    looks_like_tag,
    note_outside,
    tag_set,
)
from leakbound.formats.readers.tagged.tagged_texts import is_tagged_text, with_tokens
from leakbound.formats.records import Format, MalformedError, Reading, Record

_IN_TOKEN = ("ner", "ner_tag", "label", "tag", "bio")
_NOT_TAGS = {*TOKENS, *key_names.TEXT}
_NAMED_FOR_TAGS = re.compile(r"tag|label|ner|pred")
_OF_SYNTAX = re.compile(r"pos|chunk|dep")
_NOT_ANNOTATED, _SUBWORD = "-1", "-100"


def _recognises(reading: Reading) -> bool:
    sampled = sample_fields(reading)
    if tag_lists.are_bare(reading) or any(map(_has_tags, sampled)):
        return True
    # A detector needs no tokens where there is a text.
    has_texts = any(isinstance(one.get(*key_names.TEXT), str) for one in sampled)
    return not (reading.texts_only and has_texts) and any(map(is_tagged_text, sampled))


def _has_tags(fields: Fields) -> bool:
    has_text = fields.get(*key_names.SURE_TEXT) is not None
    spans = listed(fields.get("spans"))
    # WikiANN's "spans" only repeat its tags, as strings such as "PER: Ana".
    has_spans = "spans" in fields and has_text and not any(isinstance(s, str) for s in spans[:1])
    if has_spans or any(hasattr(one, "__len__") and not isinstance(one, str) for one in spans[:1]):
        return False
    if fields.get(*TOKENS) is None:
        tags = listed(fields.get(*key_names.TAGS))
        return fields.get(*key_names.TEXT) is None and tag_lists.are_tags(tags)
    return fields.key(*key_names.TAGS) in fields or bool(_tag_lists(fields) or _in_tokens(fields))


def read(reading: Reading) -> Iterator[Record]:
    lists = _TagLists(reading)
    rows = tag_lists.rows_in(reading) if tag_lists.are_bare(reading) else rows_of(reading)
    list(converted(rows, reading, lists.add))
    return sentence_records(lists.sentences(), reading)


class _TagLists:
    """Gathers every record before decoding, since the whole file shows how tags are written."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._found: list[tuple[Sentence, list[str]]] = []
        self._plain: set[str] = set()  # the tags met so far that need no translating
        self._names: dict[str, Sequence[str]] = {}

    def add(self, fields: Fields, reading: Reading, line: int) -> list[Record]:
        if fields.get(*TOKENS) is None and fields.get(*key_names.TEXT) is not None:
            fields = with_tokens(fields)
        keys = _tag_lists(fields)
        key = self._key(fields, keys)
        own = _in_tokens(fields) if key not in fields else None
        given = as_list(fields.need(key), f'"{key}"') if own is None else own
        if fields.get(*TOKENS) is None and not any(name in fields for name in TOKENS):
            tokens = tag_lists.stand_ins(len(self._found), len(given))
            fields = Fields({**fields.given, "tokens": tokens}, fields.what)
        syntax = (name.lower() for name in fields.others() if "_tags" in name)
        sentence = sentence_of(fields, reading, line, key, "spans", *keys, *syntax)
        if len(given) != len(sentence.tokens):
            cause = f"there are {len(sentence.tokens):,} tokens and {len(given):,} tags"
            raise MalformedError(cause, "Give each token one tag.")
        names = [
            one if type(one) is str and one in self._plain else self._name(one, key)
            for one in given
        ]
        self._found.append((sentence, names))
        return []

    def sentences(self) -> list[Sentence]:
        reading = self._reading
        tags = tag_set({name for _, names in self._found for name in names})
        note_outside(tags, reading)
        bare = {name: Tag("I", name) for name, tag in tags.items() if tag is None}
        every = bare | {name: tag for name, tag in tags.items() if tag}
        for sentence, names in self._found:
            sentence.tags = [every[name] for name in names]
            if bare:
                notice = f"In the {reading.subject}, {{}} had a label without B- or I- as its tag."
                reading.tally(notice, "token", sum(name in bare for name in names))
            pairs = zip(sentence.tags, names[1:], strict=False) if _SUBWORD in tags else ()
            if any(tag.label and following == _SUBWORD for tag, following in pairs):
                cause = "the tag -100 follows a span, which may go on in that token"
                reading.fault(cause, "Give whole words, each with its tag.", sentence.line)
        sentences = [sentence for sentence, _ in self._found]
        take_ids(
            sentences, ["document"]
        )  # other keys stay meta, or saved predictions would not pair
        return sentences

    def _key(self, fields: Fields, keys: list[str]) -> str:
        """Choose among a record's lists of tags, and say so if there was a choice."""
        reading, usual = self._reading, fields.key(*key_names.TAGS)
        if named(reading, "tags") or keys in ([], [usual]):
            return usual
        predicted = [key for key in keys if "pred" in key]
        likely = [key for key in keys if key not in predicted] or predicted
        if reading.role == "predictions" and predicted:
            likely = predicted
        elif "ner_tags" in fields:
            likely = ["ner_tags"]
        lists = [listed(fields.get(key)) for key in likely]
        if any(one != lists[0] for one in lists) and not reading.texts_only:
            raise choose_one(reading, "several keys hold tags", "tags", likely)
        if others := [key for key in keys if key not in likely]:
            notice = (
                f"The tags of the {reading.subject} were read from {quoted(likely[0])}, not from "
                f"{listing(map(quoted, others))}. {columns_flag(reading)} tags=KEY reads another."
            )
            if notice not in reading.notices:
                reading.notices.append(notice)
        return likely[0]

    def _name(self, given: object, key: str) -> str:
        if given is None:  # spaCy's missing value
            return _NOT_ANNOTATED
        if isinstance(given, numbers.Number) or str(given).strip(" -").isdigit():
            number = as_offset(given, "a tag")
            if str(number) in (_NOT_ANNOTATED, _SUBWORD) or self._reading.texts_only:
                return str(min(number, -1))
            if key not in self._names:
                self._names[key] = _tag_names(key, self._reading)
            if not 0 <= number < len(self._names[key]):
                cause = f"a tag's number is not from 0 to {len(self._names[key]) - 1}"
                raise MalformedError(cause, "Check the names; -1 marks a token nobody labelled.")
            given = self._names[key][number]
        if not (name := as_name(given, "a tag").strip()):
            raise MalformedError("a token has no tag", "Write O for a token that is no PII.")
        if not name.strip(" -").isdigit():
            self._plain.add(name)
        return name


def _tag_lists(fields: Fields) -> list[str]:
    """The keys that hold an entity tag for each token."""
    size, found = len(listed(fields.get(*TOKENS))), []
    keys = (key for key in fields.keys() if key not in _NOT_TAGS and not _OF_SYNTAX.search(key))  # noqa: SIM118
    lists = {key: values for key in keys if len(values := listed(fields.get(key))) == size > 0}
    if len(lists) == 1 and not lists.keys().isdisjoint(key_names.TAGS):
        return list(lists)
    for key, values in lists.items():
        if isinstance(values[0], str):
            seen = Counter(map(str, values))
            is_tags = (holds_tags(seen) or "O" in seen) and not are_phrases(labels_in(seen))
        else:
            is_tags = type(values[0]) is int and bool(_NAMED_FOR_TAGS.search(key))
        if is_tags:
            found.append(key)
    return found


def _in_tokens(fields: Fields) -> list[Any] | None:
    """The tags of tokens that are objects and carry their own."""
    tokens = listed(fields.get(*TOKENS))
    sample = objects_in(tokens)
    for key in _IN_TOKEN:
        if any(looks_like_tag(str(one.get(key))) for one in sample):
            return [Fields(one, "a token").get(key) for one in tokens]
    return None


def _tag_names(key: str, reading: Reading) -> Sequence[str]:
    source = reading.source
    if (given := given_tag_names(reading)) is not None:
        return given
    features: Any = source.cache.get("features")
    key = named(reading, "tags") or key
    with suppress(
        AttributeError, LookupError, StopIteration, TypeError, ValueError, RecursionError
    ):
        if source.container == "parquet":
            features = json.loads(parquet_metadata(source)["huggingface"])["info"]["features"]
        feature = next(one for name, one in features.items() if key_names.folded(name) == key)
        if found := _names_in(feature):
            return found
    remedy = "List them in order with --tag-names O,B-PER,I-PER; 0 is not assumed to be O."
    raise InputError(Fault("the tags are numbers, and it does not name them", remedy, source.name))


def _names_in(feature: Any) -> list[str] | None:
    """The ClassLabel lies in a wrapper that each release of `datasets` spells differently."""
    if isinstance(feature, list):
        return _names_in(feature[0])
    parts = feature if isinstance(feature, Mapping) else vars(feature)
    return list(map(str, parts["names"])) if "names" in parts else _names_in(parts["feature"])


FORMAT = Format(_recognises, read)
