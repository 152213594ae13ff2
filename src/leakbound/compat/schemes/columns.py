"""Read conlleval's input format: one token a line, ending in its gold and predicted tags."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import eq

import numpy as np

from leakbound.compat.conlleval import spans_of
from leakbound.core.arrays import Ints, starts_of
from leakbound.core.documents import Document, Span
from leakbound.core.errors import Fault, Faults
from leakbound.core.files import StrPath
from leakbound.core.tags import parse_tag
from leakbound.formats.files.source import Source

_Row = tuple[int, list[str]]
_ONE_FILE = "One file holds lines of TOKEN GOLD PREDICTED; otherwise give PREDICTIONS too."


@dataclass(frozen=True, repr=False)
class Columns:
    gold: list[Document]
    predictions: list[Document]
    tokens: dict[int, Ints]
    correct_tags: int


def read_columns(path: StrPath) -> Columns:
    sentences = _read_sentences(path)
    gold, predictions, tokens = [], [], {}
    for number, rows in enumerate(sentences):
        sizes = np.array([len(row[0]) for row in rows])
        starts = starts_of(sizes + 1)
        tokens[number] = np.stack([starts, starts + sizes], axis=1)
        ours, theirs = (_spans([row[at] for row in rows], tokens[number]) for at in (-2, -1))
        gold.append(Document(str(number), " ".join(row[0] for row in rows), ours))
        predictions.append(Document(str(number), spans=theirs))
    correct_tags = sum(row[-2] == row[-1] for rows in sentences for row in rows)
    return Columns(gold, predictions, tokens, correct_tags)


def agreeing_tags(gold: StrPath, predictions: StrPath) -> tuple[int, int] | None:
    """Count the tokens of two CoNLL files, and those whose tags are written the same."""
    ours, theirs = (
        [columns[-1] for _, columns in _rows(path) if columns and parse_tag(columns[-1])]
        for path in (gold, predictions)
    )
    return (len(ours), sum(map(eq, ours, theirs))) if len(ours) == len(theirs) else None


def _read_sentences(path: StrPath) -> list[list[list[str]]]:
    faults = Faults()
    sentences: list[list[list[str]]] = []
    for has_tokens, group in groupby(_rows(path), lambda row: bool(row[1]) and row[1][0] != "-X-"):
        if not has_tokens:
            continue
        rows = list(group)
        for line, columns in rows:
            if len(columns) < 3 or not all(map(parse_tag, columns[-2:])):
                faults.add(Fault("the line does not end in two tags", _ONE_FILE, str(path), line))
                if not sentences:
                    faults.raise_any()  # another kind of file, where every line would be a fault
        sentences.append([columns for _, columns in rows])
    if not sentences:
        faults.add(Fault("it holds no tokens", _ONE_FILE, str(path)))
    faults.raise_any()
    return sentences


def _rows(path: StrPath) -> Iterator[_Row]:
    source = Source(path, "gold")
    text = "" if source.is_folder else source.text()
    for number, line in enumerate(re.split("\r\n|\n|\r", text), 1):
        yield number, re.findall("[^ \t]+", line)


def _spans(tags: Sequence[str], tokens: Ints) -> list[Span]:
    return [
        Span(int(tokens[one.start, 0]), int(tokens[one.end - 1, 1]), one.label)
        for one in spans_of(tags)
    ]
