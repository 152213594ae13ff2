"""Cut a block's texts into tokens, and tag them as Presidio Evaluator does."""

import sys
from collections.abc import Mapping

import numpy as np
import regex
from numpy.typing import NDArray

from leakbound.compat.marks import Marks
from leakbound.compat.presidio.span_to_tag import ScoredSpan, cut_apart
from leakbound.compat.schemes.labelled import LabelledBlock
from leakbound.core.arrays import Flags, Floats, Ints, ranges
from leakbound.core.columns.characters import CodePoints
from leakbound.core.columns.read_text import NO_OWNER
from leakbound.scoring.ranges import Ranges

UNTAGGED = -1
DEEPEST = 32  # Presidio's way of cutting overlaps apart is quadratic in the depth of a pile

_DEFAULT_SCORE = 0.5
# A character's class is the number of the first group that it matches, or else punctuation.
_CLASS = regex.compile(
    r"([\s\p{Cf}])|(\p{M})|([\p{Han}\p{Hiragana}])|([\p{Katakana}ーｰﾞﾟ])|([\p{L}\p{N}])"
)
_SPACE, _MARK, _UNSPACED, _KATAKANA, _LETTER, _PUNCTUATION = range(1, 7)
_CLASSES = np.zeros(sys.maxunicode + 1, np.uint8)  # filled in as characters are met


def tokens_of(block: LabelledBlock, given: Mapping[int, Ints]) -> Ranges:
    """Use a token file's tokens. Otherwise split into words, and at gold spans' edges."""
    source = block.outcomes.block
    own = {
        at: given[n]
        for at, n in enumerate(range(source.first, source.documents.stop))
        if n in given
    }
    tokens = _words(block)
    if own:
        placed = [pairs.reshape(-1, 2) + source.origins[at] for at, pairs in own.items()]
        others = tokens.take(~np.isin(block.document_at(tokens.start), list(own)))
        every = np.concatenate([*placed, np.stack(others, axis=1)])
        tokens = Ranges(*every[np.argsort(every[:, 0], kind="stable")].T)
    if source.read is None:
        return tokens
    first_characters = Ranges(tokens.start, tokens.start + 1)
    in_gold = block.gold.ranges.merged().covered_within(first_characters) > 0
    return tokens.take(in_gold | (source.read.owner_at(tokens.start) != NO_OWNER))


def _words(block: LabelledBlock) -> Ranges:
    """A word is a run of letters and digits, a run of katakana, or one Han or hiragana."""
    source, classes = block.outcomes.block, _classes_of(block.points)
    classes[source.origins + source.lengths] = _SPACE
    # A mark continues the word before it, or else starts a run of letters.
    marks = np.flatnonzero(classes == _MARK)
    bases = np.maximum.accumulate(np.where(np.diff(marks, prepend=-2) > 1, marks - 1, -1))
    is_attached = ~np.isin(classes[bases], (_SPACE, _PUNCTUATION))
    classes[marks] = np.where(is_attached, classes[bases], _LETTER)
    breaks = (classes == _UNSPACED) | (classes == _PUNCTUATION)
    breaks[0] = True
    breaks[1:] |= classes[1:] != classes[:-1]
    breaks[marks[is_attached]] = False
    breaks[block.gold.start] = breaks[block.gold.end] = True
    edges = np.flatnonzero(breaks)  # the line ends in a separator, so the last one starts no token
    return Ranges(edges[:-1], edges[1:]).take(np.flatnonzero(classes[edges[:-1]] != _SPACE))


def _classes_of(points: CodePoints) -> NDArray[np.uint8]:
    classes = _CLASSES.take(points)
    if classes.all():
        return classes
    for point in np.flatnonzero(np.bincount(points[classes == 0])).tolist():
        found = _CLASS.match(chr(point))
        _CLASSES[point] = (found and found.lastindex) or _PUNCTUATION
    return _CLASSES.take(points)


def tags_of(tokens: Ranges, spans: Marks, scores: Floats) -> tuple[Ints, int]:
    """Label each token by the first span that covers its first character or lies within it.

    Also return the number of spans that lie in piles too deep to be cut apart.
    """
    spans, piled = _without_overlaps(spans, scores)
    winner = np.full(len(tokens.start), len(spans.start))
    covered = spans.ranges.through(tokens.start.searchsorted).without_overlaps()
    winner[ranges(covered.start, covered.sizes)] = np.repeat(
        np.arange(len(spans.start)), covered.sizes
    )
    # Cutting can leave a span empty or reversed, and it still tags the token around it.
    first = np.searchsorted(tokens.end, np.maximum(spans.start, spans.end))
    stop = np.searchsorted(tokens.start, np.minimum(spans.start, spans.end), "right")
    around = np.maximum(stop - first, 0)
    np.minimum.at(winner, ranges(first, around), np.repeat(np.arange(len(around)), around))
    return np.append(spans.label, UNTAGGED)[winner], piled


def _without_overlaps(spans: Marks, scores: Floats) -> tuple[Marks, int]:
    tangled, piled = _tangled_and_piled(spans.ranges)
    if tangled.any():
        columns = *spans.take(tangled), np.nan_to_num(scores[tangled], nan=_DEFAULT_SCORE)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        cut = cut_apart(ScoredSpan(a, b, str(label), score) for a, b, label, score in rows)
        pieces = np.array([(one.start, one.end, int(one.label)) for one in cut], np.int64)
        spans = spans.take(~tangled).joined(Marks(*pieces.T))
        spans = spans.take(np.argsort(spans.start, kind="stable"))
    return spans, int(piled.sum())


def _tangled_and_piled(spans: Ranges) -> tuple[Flags, Flags]:
    """Flag the spans that touch others, apart from those in deep piles; and then those."""
    opens = np.ones(len(spans.start), bool)
    opens[1:] = spans.start[1:] > np.maximum.accumulate(spans.end)[:-1]
    cluster = np.cumsum(opens) - 1
    depth = np.arange(1, len(opens) + 1) - np.searchsorted(np.sort(spans.end), spans.start)
    piled = np.isin(cluster, cluster[depth > DEEPEST])
    return (np.bincount(cluster)[cluster] > 1) & ~piled, piled
