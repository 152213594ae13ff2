"""Turn `Ana|B-PER` and CoNLL-2012's `(PERSON*` into the usual cells of a token and its tag."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from leakbound.formats.files.lines import filled_lines
from leakbound.formats.readers.tagged.tag_columns import holds_bare_labels
from leakbound.formats.readers.tagged.tag_sets import holds_tags

_SAMPLED_CHARACTERS, _SAMPLED_LINES = 100_000, 50
_NUMBER, _WORD, _ENTITY = 2, 3, 10  # the columns of CoNLL-2012
_BRACKETS = re.compile(r"(?:\(([\w-]+))?\*?(\))?")


def joined_by(text: str) -> tuple[str, int] | None:
    """In a file with a sentence on each line, what joins a token to its tag, and how often."""
    lines = islice(filled_lines(text[:_SAMPLED_CHARACTERS]), _SAMPLED_LINES)
    words = [word for _, line in lines for word in line.split()]
    for mark in "|/":
        tags = Counter(word.rpartition(mark)[2] for word in words if mark in word[1:])
        is_tagged = "O" in tags and (holds_tags(tags) or holds_bare_labels(tags))
        if is_tagged and 10 * tags.total() > 9 * len(words):
            return mark, Counter(word.count(mark) for word in words).most_common(1)[0][0]
    return None


def joined_sentences(text: str, mark: str, marks: int) -> Iterator[tuple[int, list[list[str]]]]:
    """Yield each line's number, and the cells of its tokens."""
    for number, line in filled_lines(text):
        if words := line.split():
            yield number, [word.rsplit(mark, marks) for word in words]


def without_brackets(rows: Sequence[Sequence[str]]) -> list[list[str]] | None:
    """The word and the entity tag of each row of CoNLL-2012, or None for any other file."""
    tagged, label = [], None
    for row in rows:
        if len(row) <= _ENTITY or not row[_NUMBER].isdecimal() or not row[_ENTITY]:
            return None
        if not (cell := _BRACKETS.fullmatch(row[_ENTITY])):
            return None
        tag = f"B-{cell[1]}" if cell[1] else f"I-{label}" if label else "O"
        label = None if cell[2] else cell[1] or label
        tagged.append([row[_WORD], tag])
    return tagged
