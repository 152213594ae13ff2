"""Decode a model's tag scores into spans, by argmax or by Viterbi."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leakbound.core.documents import Span
from leakbound.core.errors import DetectorError
from leakbound.core.tags import chunks_of
from leakbound.detectors.kinds.models.tags import TagSet

DECODERS = ("argmax", "viterbi")
EDGE_PUNCTUATION = frozenset("，。、；：！？（）《》“”‘’【】—…·,.;:!?()[]<>\"'")

Scores = NDArray[np.float32]


class _Run(NamedTuple):
    start: int
    end: int
    label: str
    probabilities: list[float]


def decode(
    text: str,
    offsets: Sequence[tuple[int, int]],
    logits: Scores,
    tags: TagSet,
    *,
    decoder: str,
    trim_punctuation: bool,
    biases: Mapping[str, float] | None = None,
) -> list[Span]:
    """Return the spans of `text`, where `logits[i]` scores the characters `offsets[i]`.

    A span's score is the mean probability of the tags that were chosen for it.
    """
    if not len(offsets):
        return []
    if not np.isfinite(logits).all():
        # argmax of NaNs picks the first tag, usually O, which would read as "found nothing".
        raise DetectorError("the model gave scores that are not finite numbers")
    path = best_legal_path(logits, tags, biases) if decoder == "viterbi" else logits.argmax(axis=1)
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    probabilities = (weights[np.arange(len(path)), path] / weights.sum(axis=1)).tolist()
    runs = (
        _Run(offsets[first][0], offsets[last - 1][1], label, probabilities[first:last])
        for first, last, label, _, _ in chunks_of([tags.tags[index] for index in path.tolist()])
    )
    trimmed = (_trimmed(text, run, trim_punctuation) for run in runs)
    kept = (run for run in trimmed if run.start < run.end)
    return [
        Span(run.start, run.end, run.label, round(fmean(run.probabilities), 6))
        for run in _joined(text, kept, over_space=decoder == "argmax")
    ]


def best_legal_path(
    logits: Scores, tags: TagSet, biases: Mapping[str, float] | None = None
) -> NDArray[np.intp]:
    """Find the legal tag sequence with the highest total score. Ties go to the earlier tag."""
    path: NDArray[np.intp] = logits.argmax(axis=1)
    has_legal_ends = tags.opens[path[0]] and tags.closes[path[-1]]
    if not biases and has_legal_ends and tags.follows[path[:-1], path[1:]].all():
        return path
    steps = np.ascontiguousarray(tags.step_scores(biases or {}).T)
    every_tag = np.arange(len(tags.tags))
    came_from = np.empty(logits.shape, dtype=np.int32)
    best = np.where(tags.opens, logits[0].astype(np.float64), -np.inf)
    for position in range(1, len(logits)):
        candidates = best + steps
        came_from[position] = candidates.argmax(axis=1)
        best = candidates[every_tag, came_from[position]] + logits[position]
    path[-1] = np.where(tags.closes, best, -np.inf).argmax()
    for position in range(len(logits) - 1, 0, -1):
        path[position - 1] = came_from[position, path[position]]
    return path


def _trimmed(text: str, run: _Run, punctuation: bool) -> _Run:
    def is_edge(character: str) -> bool:
        return character.isspace() or (punctuation and character in EDGE_PUNCTUATION)

    start, end = run.start, run.end
    while start < end and is_edge(text[start]):
        start += 1
    while start < end and is_edge(text[end - 1]):
        end -= 1
    # A tokenizer that strips accents leaves a name's last accent outside its offsets.
    while start < end < len(text) and unicodedata.combining(text[end]):
        end += 1
    return run._replace(start=start, end=end)


def _joined(text: str, runs: Iterable[_Run], *, over_space: bool) -> list[_Run]:
    joined: list[_Run] = []
    latest: dict[str, int] = {}
    for run in runs:
        if (at := latest.get(run.label)) is not None:
            before = joined[at]
            neighbours = at == len(joined) - 1 and not text[before.end : run.start].strip()
            # Runs overlap when a tokenizer has cut one character into bytes.
            if run.start < before.end or (over_space and neighbours):
                before.probabilities.extend(run.probabilities)
                joined[at] = before._replace(end=max(before.end, run.end))
                continue
        latest[run.label] = len(joined)
        joined.append(run)
    return joined
