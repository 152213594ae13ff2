"""Decode token tags (BIO, BIOES, IOE, IOB1, IO) into spans of tokens, and detect the scheme."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

REPAIRS = ("conlleval", "discard")
# BILOU, BMES and BMEOW are BIOES with other letters.
_ROLES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S", "W": "S"}


class Tag(NamedTuple):
    role: str  # B, I, E, S or O
    label: str


class Chunk(NamedTuple):
    """A span from token `first` up to but not including `last`, with its end tags' roles."""

    first: int
    last: int
    label: str
    opened_by: str
    closed_by: str

    def is_legal(self, scheme: str) -> bool:
        if scheme == "BIOES":
            return self.opened_by in "BS" and self.closed_by in "ES"
        return scheme != "BIO" or self.opened_by == "B"


OUTSIDE = Tag("O", "")


def parse_tag(tag: str) -> Tag | None:
    """Split a tag such as `B-PER` into role and label. Return None if it has no prefix."""
    if tag in ("O", "o"):
        return OUTSIDE
    role = _ROLES.get(tag[:1].upper())
    if role and len(tag) > 2 and tag[1] in "-_":
        return Tag(role, tag[2:])
    return None


def chunks_of(tags: Sequence[Tag]) -> list[Chunk]:
    """Decode tags as conlleval does: a tag that cannot continue a span starts a new one."""
    chunks = []
    first = 0
    for at, (role, label) in enumerate(tags):
        if role == "O":
            first = at + 1
            continue
        following = tags[at + 1] if at + 1 < len(tags) else OUTSIDE
        if role in "ES" or following.role in "BSO" or following.label != label:
            chunks.append(Chunk(first, at + 1, label, tags[first].role, role))
            first = at + 1
    return chunks


def scheme_of(sentences: Iterable[Sequence[Chunk]]) -> str:
    """Infer the tagging scheme of a whole file: BIOES, BIO, IOE, IOB1 or IO."""
    spans = begin_tags = end_tags = adjacent_begins = 0
    for chunks in sentences:
        for previous, chunk in zip([None, *chunks], chunks, strict=False):
            spans += 1
            begin_tags += chunk.opened_by in "BS"
            end_tags += chunk.closed_by in "ES"
            if previous and (previous.last, previous.label) == (chunk.first, chunk.label):
                adjacent_begins += chunk.opened_by == "B"
    if end_tags and not begin_tags:
        return "IOE"
    if end_tags and 2 * end_tags >= spans:
        return "BIOES"
    if begin_tags > adjacent_begins:
        return "BIO"
    return "IOB1" if begin_tags else "IO"
