"""Read a record's list of tokens, which may be strings or objects, and how they are spaced."""

from collections.abc import Mapping, Sequence
from typing import Any

from leakbound.formats import key_names
from leakbound.formats.parsing.fields import Fields, as_list, as_name, as_offset
from leakbound.formats.parsing.span_shapes import record_of
from leakbound.formats.readers.tagged.sentences import Sentence
from leakbound.formats.records import MalformedError, Reading, shown_id

TOKENS = ("tokens", "words", "tokenized_text", "token")
_SPACES = ("trailing_whitespace", "spaces", "ws", "whitespace", "space_after")
_IDS = ("doc_key", "orig_id", "document")


def listed(value: object) -> Sequence[Any]:
    """The value as a list, or an empty one if it is anything else."""
    if isinstance(value, list):
        return value
    if value is None:
        return []
    try:
        return as_list(value, "it")
    except MalformedError:
        return []


def sentence_of(fields: Fields, reading: Reading, line: int, *used: str) -> Sentence:
    """Read everything but the tags or spans, which are under the keys `used`."""
    record = record_of(fields, [], reading, line, *used, *TOKENS, *_SPACES, *_IDS, text="")
    sentence = Sentence(line, id=record.id, meta=dict(record.meta))
    for key in (one for one in _IDS if fields.get(one) is not None):
        # Sentences that share a document's number cannot all have it as their id.
        if isinstance(value := fields.get(key), int) or len(str(value).split()) == 1:
            sentence.meta[key] = value
    tokens, spaces = as_list(fields.need(*TOKENS), '"tokens"'), listed(fields.get(*_SPACES))
    if tokens and isinstance(tokens[0], Mapping):
        objects = [Fields(one, "a token") for one in tokens]
        tokens = [one.need("text", "token", "word", "orth", "form") for one in objects]
        if all(one.get(*key_names.START) is not None for one in objects):
            sentence.starts = [as_offset(one.get(*key_names.START), '"start"') for one in objects]
        if all(one.key(*_SPACES) in one for one in objects):
            spaces = [one.get(*_SPACES) for one in objects]
    sentence.tokens = [one if type(one) is str else as_name(one, "a token") for one in tokens]
    if spaces:
        if len(spaces) != len(tokens):
            cause = f"there are {len(tokens):,} tokens and {len(spaces):,} values for their spaces"
            raise MalformedError(cause, "Give each token one.")
        sentence.spaces_after = [str(one).lower() in ("true", "1", " ") for one in spaces]
    texts = (fields.get(key) for key in key_names.TEXT if key not in sentence.meta)
    sentence.text = next((text for text in texts if isinstance(text, str)), None)
    return sentence


def gold_tokens(name: str, reading: Reading) -> tuple[str, list[str]]:
    """The text and tokens of a gold document, for predictions that only number its tokens."""
    gold = reading.gold
    if gold is None or not gold.tokens:
        cause = "it numbers tokens, and does not list them"
        raise MalformedError(cause, "Evaluate it against gold that has the tokens.")
    number = gold.numbers.get(name)
    if number is None or number not in gold.tokens:
        cause = f"the gold has no document {shown_id(name)} with tokens"
        raise MalformedError(cause, "Documents pair by id.")
    text = gold.texts[number]
    return text, [text[start:end] for start, end in gold.tokens[number].tolist()]


def take_ids(sentences: Sequence[Sentence], keys: Sequence[str] = _IDS) -> None:
    """Where a key such as Kaggle's `document` names each record, make it the id."""
    if any(one.id is not None for one in sentences):
        return
    for key in keys:
        names = {str(one.meta[key]) for one in sentences if key in one.meta}
        if len(names) == len(sentences):
            for one in sentences:
                one.id = str(one.meta.pop(key))
            return
