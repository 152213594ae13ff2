"""Turn tagged tokens into a text with spans. All the token formats share this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import regex

from leakbound.core.arrays import Ints, starts_of
from leakbound.core.tags import Chunk, Tag, chunks_of, scheme_of
from leakbound.core.wording import counted
from leakbound.formats.records import RawSpan, Reading, Record

_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")
_SCHEMES_WITHOUT_BEGIN = ("IO", "IOB1")


@dataclass(repr=False)
class Sentence:
    line: int
    tokens: list[str] = field(default_factory=list)
    tags: list[Tag] = field(default_factory=list)
    id: str | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    annotated: bool = True
    text: str | None = None  # the text before tokenisation, if the file has it


def sentence_records(sentences: Sequence[Sentence], reading: Reading) -> Iterator[Record]:
    """One document a sentence. The tag scheme and the spacing are decided for the whole file."""
    chunks = _repaired([chunks_of(sentence.tags) for sentence in sentences], reading)
    unspaced = sum(bool(_UNSPACED.match(token)) for one in sentences for token in one.tokens)
    gap = "" if 2 * unspaced > sum(len(one.tokens) for one in sentences) else " "
    for sentence, found in zip(sentences, chunks, strict=True):
        sizes = np.fromiter(map(len, sentence.tokens), np.int64, len(sentence.tokens))
        text, starts = _layout(sentence, starts_of(sizes + len(gap)), gap, reading)
        tokens = np.stack([starts, starts + sizes], axis=1)
        spans = [RawSpan(int(starts[c.first]), int(tokens[c.last - 1, 1]), c.label) for c in found]
        record = Record(sentence.id, text, spans, sentence.meta, reading.source.name, sentence.line)
        record.tokens, record.annotated, record.derived = tokens, sentence.annotated, True
        yield record


def _layout(sentence: Sentence, joined: Ints, gap: str, reading: Reading) -> tuple[str, Ints]:
    """Return the text and each token's start. The file's own text is used if the tokens fit it."""
    text, starts, at = sentence.text, [], 0
    if text is None:
        return gap.join(sentence.tokens), joined
    for token in sentence.tokens:
        found = text.find(token, at)
        if found < 0 or text[at:found].strip():
            notice = (
                f"The tokens of {{}} in the {reading.subject} do not spell the text beside them, "
            )
            reading.tally(f"{notice}so they were joined to make one.", "document")
            return gap.join(sentence.tokens), joined
        starts.append(found)
        at = found + len(token)
    return text, np.array(starts, np.int64)


def _repaired(sentences: list[list[Chunk]], reading: Reading) -> list[list[Chunk]]:
    scheme = scheme_of(sentences)
    # A detector that never writes B- is more likely broken BIO than another scheme.
    if scheme in _SCHEMES_WITHOUT_BEGIN and reading.gold_facts.get("scheme") == "BIO":
        scheme = "BIO"
    reading.facts["scheme"] = scheme
    illegal = sum(not chunk.is_legal(scheme) for chunks in sentences for chunk in chunks)
    if not illegal:
        return sentences
    found = f"The {reading.subject} had {counted(illegal, 'span')} with invalid {scheme} tags"
    if reading.options.repair == "discard":
        reading.notices.append(f"{found}, discarded as --repair discard asks.")
        return [[chunk for chunk in chunks if chunk.is_legal(scheme)] for chunks in sentences]
    reading.notices.append(f"{found}, repaired as conlleval does; --repair discard drops them.")
    return sentences
