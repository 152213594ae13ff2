"""Read spans whose offsets count tokens, as in GLiNER's training data, SpERT and DyGIE."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import Any

import msgspec

from leakbound.core.arrays import Ints
from leakbound.formats import key_names
from leakbound.formats.offsets import words_in
from leakbound.formats.parsing.fields import Fields, as_list, as_name
from leakbound.formats.parsing.rows import looked_ahead, objects_in, records_of, sample_fields
from leakbound.formats.parsing.span_shapes import marks_in
from leakbound.formats.readers.tagged.listed_tokens import (
    TOKENS,
    gold_tokens,
    listed,
    sentence_of,
    take_ids,
)
from leakbound.formats.readers.tagged.sentences import Sentence, token_records, token_starts
from leakbound.formats.records import (
    Format,
    MalformedError,
    RawSpan,
    Reading,
    Record,
    UnplacedValue,
)

_SPANS = ("ner", *key_names.SPANS, "entity_mentions")
_OTHER_LAYERS = ("relations", "clusters", "events", "predicted_ner", "negatives")
_RECORDS_SEARCHED = 2_000


def _recognises(reading: Reading) -> bool:
    sampled = sample_fields(reading)
    if any(_is_dygie(one) or ("tokenized_text" in one and "ner" in one) for one in sampled):
        return True
    if not any(_tokens(one) and one.key(*_SPANS) in one for one in sampled):
        return False
    has_text = any(one.get(*key_names.TEXT) is not None for one in sampled)
    if any(_has_tags(one) for one in sampled) or (has_text and reading.options.offsets):
        return False
    ahead = (one for row in looked_ahead(reading, _RECORDS_SEARCHED) for one in objects_in([row]))
    try:
        votes = [vote for fields in ahead for vote in _count_tokens(fields, reading)]
    except MalformedError:
        return False
    return 2 * sum(votes) > len(votes) or (not has_text and not votes and reading.needs_text)


def _is_dygie(fields: Fields) -> bool:
    is_tokenised = any(isinstance(one, list) for one in listed(fields.get("sentences"))[:1])
    return is_tokenised and fields.key("ner", "ners", "predicted_ner", "doc_key") in fields


def _tokens(fields: Fields) -> Sequence[str]:
    tokens = listed(fields.get(*TOKENS))
    return tokens if all(isinstance(one, str) for one in tokens) else []


def _has_tags(fields: Fields) -> bool:
    return any(isinstance(one, str | int) for one in listed(fields.get(*key_names.TAGS))[:1])


def _count_tokens(fields: Fields, reading: Reading) -> Iterator[bool]:
    """For each span that shows it, whether its offsets fit tokens better than characters."""
    tokens, text = _tokens(fields), fields.get(*key_names.TEXT)
    spans = marks_in(
        fields.get(*_SPANS) or [], "spans", Reading(reading.source, "any", reading.options)
    )
    if not isinstance(text, str):
        text = " ".join(tokens)
        if "ner" in fields or reading.role != "predictions":
            text = ""  # there are no characters to count
    found = token_starts(text, tokens) if text else None
    starts = set(found or ())
    ends = {at + len(token) for at, token in zip(found or (), tokens, strict=False)}
    for span in (one for one in spans if not isinstance(one, UnplacedValue)):
        start, end = span.start, span.end
        if not 0 <= start <= end <= len(tokens):
            yield "ner" in fields and not text
        elif span.text:
            yield text[start:end] != span.text and _fitting_ends(span, tokens) != []
        elif start == end or end > len(text):
            yield True
        elif found is None:
            yield _cuts_word(text, start) or _cuts_word(text, end) or text[start].isspace()
        else:
            yield start not in starts or end not in ends


def _cuts_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and text[at - 1 : at + 1].isalnum()


def _fitting_ends(span: RawSpan, tokens: Sequence[str]) -> list[bool]:
    """Those of inclusive (True) and exclusive (False) ends under which the surface fits."""
    surface = "".join((span.text or "").split()).casefold()
    found = ("".join(tokens[span.start : span.end + extra]) for extra in (0, 1))
    return [bool(at) for at, one in enumerate(found) if "".join(one.split()).casefold() == surface]


def read(reading: Reading) -> Iterator[Record]:
    sentences: list[Sentence] = []
    lists: list[list[RawSpan] | None] = []
    keys: set[str] = set()

    def add(fields: Fields, reading: Reading, line: int) -> list[Record]:
        fields = _one_sentence(fields, reading) if _is_dygie(fields) else fields
        if fields.get(*TOKENS) is None and reading.role == "predictions":
            name = fields.get(*key_names.ID, "document", "doc_key", "orig_id")
            text, tokens = gold_tokens(
                as_name(len(sentences) if name is None else name, '"id"'), reading
            )
            fields = Fields({**fields.others("text"), "text": text, "tokens": tokens}, fields.what)
        key = fields.key(*_SPANS)
        given = fields.get(key)
        spans = None if given is None else marks_in(given, f'"{key}"', reading)
        if any(isinstance(one, UnplacedValue) for one in spans or ()):
            raise MalformedError("a span has no offsets", "Give its first and last token.")
        sentences.append(sentence_of(fields, reading, line, key, *_OTHER_LAYERS))
        lists.append(spans)
        keys.add(key)
        return []

    list(records_of(reading, add))
    take_ids(sentences)
    words = words_in(reading.options.offsets or "tokens")
    origin = int("one-based" in words)
    is_inclusive = "inclusive" in words
    if words.isdisjoint(("inclusive", "tokens")) or reading.options.offsets is None:
        is_inclusive = _has_inclusive_ends(sentences, lists, "ner" in keys, reading)
    for record, sentence, spans in zip(
        token_records(sentences, reading), sentences, lists, strict=True
    ):
        assert record.tokens is not None
        record.annotated = spans is not None
        try:
            for span in () if reading.texts_only else spans or ():
                first, last = span.start - origin, span.end - origin + is_inclusive
                record.spans.append(_placed(span, first, last, record.tokens, reading))
        except MalformedError as error:
            reading.fault(error.cause, error.remedy, sentence.line)
        yield record


def _one_sentence(fields: Fields, reading: Reading) -> Fields:
    """DyGIE lists tokens and spans by sentence, but counts tokens through the whole document."""
    key = fields.key("ner", "ners")
    if (reading.role == "predictions" or key not in fields) and "predicted_ner" in fields:
        key = "predicted_ner"
    sentences = [
        as_list(one, "a sentence") for one in as_list(fields.need("sentences"), '"sentences"')
    ]
    tokens = list(chain.from_iterable(sentences))
    spans: list[Any] | None = None
    if fields.get(key) is not None:
        lists = (as_list(one, f'"{key}"') for one in as_list(fields.get(key), f'"{key}"'))
        # A prediction ends in a logit and a probability.
        by_sentence = [[[*one[:3], *one[3:][-1:]] for one in map(listed, some)] for some in lists]
        spans = _through_document(by_sentence, sentences)
    others = fields.others("sentences", "ner", "ners")
    return Fields({**others, "tokens": tokens, "ner": spans}, "the record")


def _through_document(lists: list[list[list[Any]]], sentences: list[Sequence[Any]]) -> list[Any]:
    """Some files count from each sentence's start, which shows as a span before its sentence."""
    firsts = accumulate(map(len, sentences), initial=0)
    placed = [(first, one) for first, some in zip(firsts, lists, strict=False) for one in some]
    is_numbered = all(len(one) > 1 and type(one[0]) is type(one[1]) is int for _, one in placed)
    if (
        len(lists) == len(sentences)
        and is_numbered
        and any(one[0] < first for first, one in placed)
    ):
        return [[first + one[0], first + one[1], *one[2:]] for first, one in placed]
    return list(chain.from_iterable(lists))


def _has_inclusive_ends(
    sentences: list[Sentence], lists: list[list[RawSpan] | None], is_ner: bool, reading: Reading
) -> bool:
    """The spans themselves mostly show it. If they do not, the key's convention decides."""
    signs = set()
    for sentence, spans in zip(sentences, lists, strict=True):
        for span in spans or ():
            if span.text and len(fitting := _fitting_ends(span, sentence.tokens)) == 1:
                signs.add(fitting[0])
            elif span.start == span.end or span.end == len(sentence.tokens):
                signs.add(span.start == span.end)
    is_inclusive = True in signs if len(signs) == 1 else is_ner
    if not (is_ner and signs == {True}) and any(lists):
        flag = reading.option("offsets")
        ends, other = ("on", "tokens") if is_inclusive else ("after", "tokens,inclusive")
        has_text = any(one.text is not None for one in sentences)
        characters = f", or {flag} codepoints if they count characters" if has_text else ""
        reading.notices.append(
            f"The offsets of the {reading.subject} were read as counting tokens, with each span "
            f"ending {ends} its last token. If not, add {flag} {other}{characters}."
        )
    return is_inclusive


def _placed(span: RawSpan, first: int, last: int, tokens: Ints, reading: Reading) -> RawSpan:
    if not 0 <= first < last <= len(tokens):
        flag = reading.option("offsets")
        cause = f"a span is empty, or is not within the record's {len(tokens):,} tokens"
        remedy = f"Check its offsets, or say how they count: {flag} tokens or tokens,inclusive."
        raise MalformedError(cause, remedy)
    start, end = int(tokens[first, 0]), int(tokens[last - 1, 1])
    return msgspec.structs.replace(span, start=start, end=end)


FORMAT = Format(_recognises, read)
