"""Convert character spans to one tag for each token, as Presidio Evaluator does."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from operator import attrgetter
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
class ScoredSpan:
    """A mutable span, whose offsets and score change while overlaps are resolved."""

    start: int
    end: int
    label: str
    score: float = 0.5


def tokenize(text: str, model_version: str = DEFAULT_MODEL) -> Any:
    """Return a spaCy `Doc` of the text. Only the tokenizer is run."""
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
    """Return a tag for each token. In an overlap the higher score wins, then the later span."""
    if tokens is None or not len(tokens):
        tokens = tokenize(text, token_model_version)
    scores = scores or [0.5] * len(tags)
    spans = [ScoredSpan(*fields) for fields in zip(starts, ends, tags, scores, strict=True)]
    return io_to_scheme(tag_tokens(tokens, offsets_of(tokens, text), spans), scheme)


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
    """Strip the scheme's prefix or suffix from a tag such as `B-PERSON` or `PERSON-B`."""
    if len(tag) > 2 and tag[0] in "BILUES" and tag[1] == "-":
        return tag[2:]
    if len(tag) > 2 and tag[-1] in "BILUES" and tag[-2] == "-":
        return tag[:-2]
    return tag


def offsets_of(tokens: Iterable[Any], text: str) -> list[int]:
    """Return each token's start: spaCy's `idx`, or for a string its next place in the text."""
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


def tag_tokens(
    tokens: Iterable[Any], starts: Sequence[int], spans: Iterable[ScoredSpan]
) -> list[str]:
    """Label each token by the first span that covers its first character or lies within it."""
    ends = [start + len(token) for start, token in zip(starts, tokens, strict=True)]
    tags = [OUTSIDE] * len(starts)
    for span in reversed(cut_apart(spans)):
        for token in range(bisect_left(starts, span.start), bisect_left(starts, span.end)):
            tags[token] = span.label
        low, high = sorted((span.start, span.end))
        for token in range(bisect_left(ends, high), bisect_right(starts, low)):
            tags[token] = span.label
    return tags


def cut_apart(spans: Iterable[ScoredSpan]) -> list[ScoredSpan]:
    """Resolve the overlaps among spans, and sort the pieces by their starts."""
    resolved = (span for cluster in _clusters(spans) for span in _resolve_overlaps(cluster))
    return sorted(resolved, key=attrgetter("start"))


def _clusters(spans: Iterable[ScoredSpan]) -> Iterator[list[ScoredSpan]]:
    """Group the spans that overlap or touch, so that each group can be resolved alone."""
    cluster: list[ScoredSpan] = []
    reach = 0
    for span in sorted(spans, key=attrgetter("start")):
        if cluster and span.start > reach:
            yield cluster
            cluster = []
        cluster.append(span)
        reach = max(reach, span.end)
    yield cluster


def _resolve_overlaps(spans: list[ScoredSpan]) -> list[ScoredSpan]:
    """Cut overlapping spans apart, leaving one-character gaps as Presidio Evaluator does."""
    if len(spans) < 2:
        return spans
    # Negated (start, position), kept sorted: the earliest is last, where a list changes cheaply.
    waiting = sorted((-span.start, -position) for position, span in enumerate(spans))
    for position, span in enumerate(spans):  # remainders join the list as it is walked
        del waiting[bisect_left(waiting, (-span.start, -position))]
        near = slice(bisect_left(waiting, (-span.end,)), bisect_left(waiting, (1 - span.start,)))
        for later in sorted(-negated for _, negated in waiting[near]):
            other = spans[later]
            if other.start > span.end:
                continue
            if span.score <= other.score:
                if span.end > other.end:
                    insort(waiting, (-other.end - 1, -len(spans)))
                    spans.append(replace(span, start=other.end + 1))
                span.end = other.start - 1
            elif other.end <= span.end:
                other.score = 0
            else:
                del waiting[bisect_left(waiting, (-other.start, -later))]
                other.start = span.end + 1
                insort(waiting, (-other.start, -later))
    return spans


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
