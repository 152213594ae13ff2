"""Turn tagged tokens into a text with spans. All the token formats share this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
import regex

from leakbound.core.arrays import Ints, starts_of
from leakbound.core.tags import OUTSIDE, Chunk, Tag, chunks_of, scheme_of
from leakbound.core.wording import counted
from leakbound.formats.readers.tagged.tag_sets import UNKNOWN
from leakbound.formats.records import RawSpan, Reading, Record

_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")
_SCHEMES_WITHOUT_BEGIN = ("IO", "IOB1")
_PADDING = 200  # spaces for each token; past it, the offsets count in some longer text


@dataclass(repr=False)
class Sentence:
    line: int
    tokens: list[str] = field(default_factory=list)
    tags: list[Tag] = field(default_factory=list)
    id: str | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    lines: Sequence[int] | None = None  # where each token has a line of its own
    # What the file says about the spacing. The first of these that fits the tokens is used.
    text: str | None = None
    starts: Sequence[int] | None = None
    spaces_after: Sequence[bool] | None = None


def sentence_records(sentences: Sequence[Sentence], reading: Reading) -> Iterator[Record]:
    """One document a sentence. The tag scheme is decided for the whole file."""
    chunks = _repaired(sentences, reading)
    for sentence, found, record in zip(
        sentences, chunks, token_records(sentences, reading), strict=True
    ):
        assert record.tokens is not None
        record.spans = [span_of(record.tokens, one.first, one.last, one.label) for one in found]
        if UNKNOWN in sentence.tags:
            mark_unread(record, record.tokens, [tag == UNKNOWN for tag in sentence.tags], reading)
        yield record


def token_records(sentences: Sequence[Sentence], reading: Reading) -> Iterator[Record]:
    """Each sentence's text and the places of its tokens, as yet without spans."""
    unspaced = sum(bool(_UNSPACED.match(token)) for one in sentences for token in one.tokens)
    total = sum(len(one.tokens) for one in sentences)
    # A file in which a space is a token, as in KLUE, needs no other spaces.
    by_character = all(len(token) == 1 for one in sentences for token in one.tokens)
    spaces = sum(one.tokens.count(" ") for one in sentences)
    has_spaces = spaces > 0 if by_character else 8 * spaces > total
    gap = "" if 2 * unspaced > total or has_spaces else " "
    for sentence in sentences:
        sizes = np.fromiter(map(len, sentence.tokens), np.int64, len(sentence.tokens))
        text, starts = _layout(sentence, sizes, gap, reading)
        record = Record(sentence.id, text, [], sentence.meta, reading.source.name, sentence.line)
        record.tokens, record.derived = np.stack([starts, starts + sizes], axis=1), True
        yield record


def span_of(tokens: Ints, first: int, last: int, label: str) -> RawSpan:
    """The span from token `first` up to but not including token `last`."""
    return RawSpan(int(tokens[first, 0]), int(tokens[last - 1, 1]), label)


def known_chunks(tags: Sequence[Tag]) -> list[Chunk]:
    return chunks_of([OUTSIDE if tag == UNKNOWN else tag for tag in tags])


def mark_unread(record: Record, tokens: Ints, unknown: Sequence[bool], reading: Reading) -> None:
    """Leave out the tokens that nobody annotated, or the document if that is all of them."""
    if all(unknown):
        record.annotated = not unknown
        return
    if reading.role == "predictions" or reading.texts_only:
        return
    stretches, at = [], 0
    for is_unknown, run in groupby(unknown):
        first, at = at, at + len(list(run))
        if is_unknown:  # the space before a token goes with it, as in most tokenizers
            stretches.append((int(tokens[first - 1, 1]) if first else 0, int(tokens[at - 1, 1])))
    record.unread = stretches or None
    reading.tally(
        f'The {reading.subject} marks {{}} as not annotated, with a tag such as "NA" or a missing '
        "value. That text is left out of every count.",
        "token",
        sum(unknown),
    )


def token_starts(text: str, tokens: Sequence[str]) -> list[int] | None:
    """Find the tokens in a text that holds nothing else but white space."""
    starts, at = [], 0
    for token in tokens:
        found = text.find(token, at)
        if found < 0 or text[at:found].strip():
            return None
        starts.append(found)
        at = found + len(token)
    return starts


def _layout(sentence: Sentence, sizes: Ints, gap: str, reading: Reading) -> tuple[str, Ints]:
    """Return the text and each token's start."""
    tokens, text = sentence.tokens, sentence.text
    own = None if sentence.starts is None else list(zip(sentence.starts, tokens, strict=True))
    if text is not None:
        if own is not None and all(at >= 0 and text.startswith(token, at) for at, token in own):
            return text, np.array(sentence.starts, np.int64)
        if (starts := token_starts(text, tokens)) is not None:
            return text, np.array(starts, np.int64)
    elif own is not None and (padded := _padded(own)) is not None:
        return padded, np.array(sentence.starts, np.int64)
    if text is not None or own is not None:
        fault = "do not spell the text beside them" if own is None else "do not fit their offsets"
        notice = f"The tokens of {{}} in the {reading.subject} {fault}, "
        reading.tally(f"{notice}so they were joined to make one.", "document")
    if sentence.spaces_after is None:
        return gap.join(tokens), starts_of(sizes + len(gap))
    spaced = zip(tokens, sentence.spaces_after, strict=True)
    text = "".join(f"{token} " if has_space else token for token, has_space in spaced)
    return text, starts_of(sizes + np.array(sentence.spaces_after, np.int64))


def _padded(placed: list[tuple[int, str]]) -> str | None:
    """A text with each token at its own offset, and spaces elsewhere."""
    longest = sum(len(token) + _PADDING for _, token in placed)
    pieces, at = [], 0
    for start, token in placed:
        if not at <= start <= longest:
            return None
        pieces.append(" " * (start - at) + token)
        at = start + len(token)
    return "".join(pieces)


def _repaired(sentences: Sequence[Sentence], reading: Reading) -> list[list[Chunk]]:
    chunks = [
        known_chunks(one.tags) if UNKNOWN in one.tags else chunks_of(one.tags) for one in sentences
    ]
    scheme = scheme_of(chunks)
    # A detector that never writes B- is more likely broken BIO than another scheme.
    if scheme in _SCHEMES_WITHOUT_BEGIN and reading.gold_facts.get("scheme") == "BIO":
        scheme = "BIO"
    reading.facts["scheme"] = scheme
    lines = []
    for sentence, found in zip(sentences, chunks, strict=True):
        invalid = {one for one in found if not _is_valid(one, sentence.tags, scheme)}
        lines += [sentence.lines[one.first] if sentence.lines else sentence.line for one in invalid]
        if invalid and reading.options.repair == "discard":
            found[:] = [one for one in found if one not in invalid]
    if lines:
        done = "repaired as conlleval does; --repair discard drops them"
        if reading.options.repair == "discard":
            done = "discarded as --repair discard asks"
        place = "on line" if reading.source.container is None else "in record"
        reading.notices.append(
            f"The {reading.subject} had {counted(len(lines), 'span')} with invalid {scheme} tags, "
            f"{done}. The first is {place} {min(lines)}."
        )
    return chunks


def _is_valid(chunk: Chunk, tags: Sequence[Tag], scheme: str) -> bool:
    """A span may begin or end among the tokens that nobody annotated."""
    return chunk.is_legal(scheme) or UNKNOWN in tags[max(chunk.first - 1, 0) : chunk.last + 1]
