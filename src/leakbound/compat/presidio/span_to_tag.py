"""From character spans to one tag a token, as Presidio Evaluator does it."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from operator import attrgetter, itemgetter
from typing import Any

from leakbound.compat.sentences import OUTSIDE, runs
from leakbound.core.errors import Fault, InputError, require_choice
from leakbound.core.wording import quoted
from leakbound.detectors.adapting.extras import require

DEFAULT_MODEL = "en_core_web_sm"

# The prefixes of a span's first, inner and last token, and of a span of one token.
_PREFIXES = {"BIO": "BIIB", "IOB": "BIIB", "BILUO": "BILU", "BILOU": "BILU"}
SCHEMES = ("IO", *_PREFIXES)


@dataclass
class Piece:
    """A span whose bounds and score are edited while overlaps are settled."""

    start: int
    end: int
    label: str
    score: float = 0.5


def tokenize(text: str, model_version: str = DEFAULT_MODEL) -> Any:
    """A spaCy `Doc` of the text. Only the tokenizer is run."""
    return _pipeline(model_version).make_doc(text)


def span_to_tag(
    scheme: str,
    text: str,
    starts: Sequence[int],
    ends: Sequence[int],
    tags: Sequence[str],
    scores: Sequence[float] | None = None,
    tokens: Any = None,
    token_model_version: str = DEFAULT_MODEL,
) -> list[str]:
    """One tag a token. Where spans overlap, the higher score wins, and then the later span."""
    if tokens is None or not len(tokens):
        tokens = tokenize(text, token_model_version)
    pieces = [
        Piece(*fields)
        for fields in zip(starts, ends, tags, scores or [0.5] * len(tags), strict=True)
    ]
    return io_to_scheme(tag_tokens(tokens, offsets_of(tokens, text), pieces), scheme)


def io_to_scheme(io_tags: Sequence[str], scheme: str) -> list[str]:
    require_choice("tagging scheme", scheme, SCHEMES)
    tags = list(io_tags)
    if scheme == "IO":
        return tags
    first, inner, last, only = tuple(_PREFIXES[scheme])
    for label, positions in runs(io_tags):
        prefixes = only if len(positions) == 1 else first + inner * (len(positions) - 2) + last
        tags[positions.start : positions.stop] = [f"{prefix}-{label}" for prefix in prefixes]
    return tags


def bare(tag: str) -> str:
    """The label in `B-PERSON` or `PERSON-B`."""
    if len(tag) > 2 and tag[0] in "BILUES" and tag[1] == "-":
        return tag[2:]
    if len(tag) > 2 and tag[-1] in "BILUES" and tag[-2] == "-":
        return tag[:-2]
    return tag


def offsets_of(tokens: Iterable[Any], text: str) -> list[int]:
    """Where each token starts: spaCy's tokens know, and plain strings are looked for in order."""
    starts, reached = [], 0
    for position, token in enumerate(tokens):
        if hasattr(token, "idx"):
            start = token.idx
        elif position and text.startswith(f" {token}", reached):
            start = reached + 1  # the space after a word is in no token, even before more spaces
        else:
            start = text.find(token, reached)
        if start < 0:
            cause = f"token {position} is not in the sample's text after offset {reached}"
            raise InputError(Fault(cause, "Give the tokens as they are spelt, or start_indices."))
        starts.append(start)
        reached = start + len(token)
    return starts


def tag_tokens(tokens: Iterable[Any], starts: Sequence[int], pieces: Iterable[Piece]) -> list[str]:
    """A token takes the first piece that covers its first character or lies within it."""
    ends = [start + len(token) for start, token in zip(starts, tokens, strict=True)]
    settled = [piece for cluster in _clusters(pieces) for piece in _settle(cluster)]
    settled.sort(key=attrgetter("start"))
    tags = [OUTSIDE] * len(starts)
    for piece in reversed(settled):
        for token in range(bisect_left(starts, piece.start), bisect_left(starts, piece.end)):
            tags[token] = piece.label
        low, high = sorted((piece.start, piece.end))
        for token in range(bisect_left(ends, high), bisect_right(starts, low)):
            tags[token] = piece.label
    return tags


def _clusters(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    """Pieces that overlap or touch. Each cluster is settled by itself."""
    cluster: list[Piece] = []
    reach = 0
    for piece in sorted(pieces, key=attrgetter("start")):
        if cluster and piece.start > reach:
            yield cluster
            cluster = []
        cluster.append(piece)
        reach = max(reach, piece.end)
    yield cluster


def _settle(pieces: list[Piece]) -> list[Piece]:
    """Cut overlapping pieces apart. The gaps of one character are Presidio Evaluator's."""
    if len(pieces) < 2:
        return pieces
    waiting = [(piece.start, position) for position, piece in enumerate(pieces)]  # kept sorted
    for position, piece in enumerate(pieces):  # remainders join the list as it is walked
        del waiting[bisect_left(waiting, (piece.start, position))]
        near = waiting[
            bisect_left(waiting, (piece.start,)) : bisect_left(waiting, (piece.end + 1,))
        ]
        for start, later in sorted(near, key=itemgetter(1)):
            other = pieces[later]
            if start > piece.end:
                continue
            if piece.score <= other.score:
                if piece.end > other.end:
                    insort(waiting, (other.end + 1, len(pieces)))
                    pieces.append(replace(piece, start=other.end + 1))
                piece.end = start - 1
            elif other.end <= piece.end:
                other.score = 0
            else:
                del waiting[bisect_left(waiting, (start, later))]
                other.start = piece.end + 1
                insort(waiting, (other.start, later))
    return pieces


@cache
def _pipeline(name: str) -> Any:
    spacy = require("spacy", "compat,spacy")
    if name == DEFAULT_MODEL:
        # That model's tokenizer is the language's own, so nothing need be downloaded or loaded.
        return spacy.blank("en")
    try:
        return spacy.load(name)
    except OSError:
        cause = f"the spaCy model {quoted(name)} is not installed"
        raise InputError(Fault(cause, "Install it with: python -m spacy download NAME")) from None
