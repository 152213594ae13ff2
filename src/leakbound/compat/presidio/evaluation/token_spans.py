"""Build spans from token tags for `SpanEvaluator`, and compute their IoU."""

from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from leakbound.compat.sentences import Sentence, runs


@dataclass(eq=False)
class TokenSpan:
    """A span whose `start` and `end` exclude skip words at its edges, unlike `outer_*`."""

    label: str
    outer_start: int
    start: int
    end: int = 0
    outer_end: int = 0
    words: dict[int, str] = field(default_factory=dict)  # lower-cased, by position; none skipped

    @cached_property
    def surface(self) -> str:
        return " ".join(self.words.values())


def build_spans(
    sentence: Sentence, tags: Sequence[str], skipped: Container[str]
) -> list[TokenSpan]:
    """Make a span of each run of one label, joining runs that only skip words separate."""
    spans: list[TokenSpan] = []
    previous_stop = 0
    for label, positions in runs(tags):
        lowered = {at: sentence.tokens[at].lower() for at in positions}
        words = {at: word for at, word in lowered.items() if word not in skipped}
        if not words:
            continue
        between = (token.lower().strip() for token in sentence.tokens[previous_stop : positions[0]])
        if not (spans and spans[-1].label == label and all(word in skipped for word in between)):
            outer_start, start = sentence.starts[positions[0]], sentence.starts[min(words)]
            spans.append(TokenSpan(label, outer_start, start))
        last = max(words)
        spans[-1].words.update(words)
        spans[-1].end = sentence.starts[last] + len(words[last])
        spans[-1].outer_end = sentence.starts[positions[-1]] + len(sentence.tokens[positions[-1]])
        previous_stop = positions.stop
    return spans


def overlaps(
    gold: Sequence[TokenSpan], predicted: Sequence[TokenSpan], char_based: bool
) -> Iterator[tuple[TokenSpan, list[TokenSpan]]]:
    """Yield each gold span with the predictions that overlap it."""
    starts = [span.start for span in predicted]
    reaches = list(accumulate((span.end for span in predicted), max))
    for span in gold:
        near = predicted[bisect_left(reaches, span.start) : bisect_right(starts, span.end)]
        yield span, [other for other in near if plain_iou(span, other, char_based) > 0]


def plain_iou(gold: TokenSpan, found: TokenSpan, char_based: bool) -> float:
    if not char_based:
        shared = len(gold.words.keys() & found.words.keys())
        return shared / (len(gold.words) + len(found.words) - shared)
    shared = min(gold.end, found.end) - max(gold.start, found.start)
    return shared / (max(gold.end, found.end) - min(gold.start, found.start)) if shared > 0 else 0


def pooled_iou(gold: TokenSpan, members: Sequence[TokenSpan], char_based: bool) -> float:
    """Return the IoU (Jaccard index) of a gold span and several predictions together.

    Characters are counted as Presidio Evaluator counts them: both ends included, and every
    member after the first moved back by one.
    """
    if char_based:
        wanted = set(range(gold.start, gold.end + 1))
        found = set(range(members[0].start, members[0].end + 1))
        found.update(*(range(member.start - 1, member.end) for member in members[1:]))
    else:
        wanted = set(gold.words)
        found = {position for member in members for position in member.words}
    return len(wanted & found) / len(wanted | found)
