"""Write CoNLL: a token and its BIO tag on each line, and a blank line after each document."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from leakbound.core.wording import counted
from leakbound.formats.records import RawSpan, Record
from leakbound.formats.writers.losses import lost, placed

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_TOKEN = regex.compile(rf"(?V1)[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]++|[^\s\x1c-\x1f]\p{{M}}*+")
_UNWRITABLE = re.compile(r"[\s,]")
_NOTICES = {
    "spans": (
        "span",
        "CoNLL cannot hold overlaps or blank spans: left out {}, keeping the longer.",
    ),
    "labels": ("span", "Spaces and commas became _ in the labels of {}."),
    "blank": ("document", "CoNLL cannot hold a blank text: left out {}, so later ones move up."),
    "respaced": ("document", "CoNLL cannot hold spacing: offsets in {} will differ when read."),
}


def lines(records: Sequence[Record], notices: list[str]) -> Iterator[bytes]:
    """`notices` is complete once every line has been taken."""
    counts: Counter[str] = Counter()
    for record in records:
        text, spans = record.text or "", _without_overlaps(placed(record))
        rows = list(_rows(text, spans, _tokens(record)))
        counts["spans"] += len(placed(record)) - sum(tag[0] == "B" for _, tag in rows)
        counts["labels"] += sum(bool(_UNWRITABLE.search(span.label)) for span in spans)
        counts["blank"] += not rows
        counts["respaced"] += text not in (gap.join(word for word, _ in rows) for gap in ("", " "))
        if rows:
            yield "".join([*(f"{word}\t{tag}\n" for word, tag in rows), "\n"]).encode()
    notices += lost(records, "CoNLL", "ids", "meta", "scores", "links")
    for kind, (noun, notice) in _NOTICES.items():
        if counts[kind]:
            notices.append(notice.format(counted(counts[kind], noun)))


def _without_overlaps(spans: list[RawSpan]) -> list[RawSpan]:
    """Sort the spans and, of two that overlap, keep the longer."""
    kept: list[RawSpan] = []
    for span in sorted(spans, key=lambda one: (one.start, -one.end, one.label)):
        if not kept or span.start >= kept[-1].end:
            kept.append(span)
        elif span.end - span.start > kept[-1].end - kept[-1].start:
            kept[-1] = span
    return kept


def _tokens(record: Record) -> list[tuple[int, int]] | None:
    """Return the input's own tokens, if it had any and none contains white space."""
    tokens = [] if record.tokens is None else [(a, b) for a, b in record.tokens.tolist()]
    words = ((record.text or "")[start:end] for start, end in tokens)
    return tokens if tokens and all(re.fullmatch("[^ \t\r\n]+", word) for word in words) else None


def _rows(
    text: str, spans: list[RawSpan], tokens: list[tuple[int, int]] | None
) -> Iterator[tuple[str, str]]:
    if tokens is None:  # a span's edge always ends a token
        edges = [0, *(edge for span in spans for edge in (span.start, span.end)), len(text)]
        tokens = [token.span() for a, b in pairwise(edges) for token in _TOKEN.finditer(text, a, b)]
    following = iter(spans)
    span, opened = next(following, None), False
    for start, end in tokens:
        while span and span.end <= start:
            span, opened = next(following, None), False
        if span is None or start < span.start:
            yield text[start:end], "O"
        else:
            yield text[start:end], f"{'I' if opened else 'B'}-{_UNWRITABLE.sub('_', span.label)}"
            opened = True
