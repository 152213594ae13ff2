"""Turn labelled documents into token ids, with the set of tags that each token may take.

Most tokens have one right tag. A set of several expresses what is not known: text that nobody
read may take any tag and so gives no loss, and a suspected name may be a name or nothing.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leakbound.core.tags import OUTSIDE, Tag
from leakbound.detectors.kinds.models.tags import TagSet
from leakbound.detectors.kinds.models.tokens import TokenReader

ANY_TAG, NO_SPAN = 0, 1  # the first two rows of `Targets.allowed`
# For a label that lacks a role, as in BIO, the roles that stand in for it.
_STAND_INS = {"O": "O", "B": "BISE", "I": "IBES", "E": "EIBS", "S": "SBIE"}


class Mark(NamedTuple):
    """A stretch of text that has one of `labels`, or perhaps none if it is not `certain`."""

    start: int
    end: int
    labels: tuple[str, ...]
    certain: bool = True


class Example(NamedTuple):
    """A text to learn from. Where two marks overlap, the earlier in the list holds."""

    text: str
    marks: Sequence[Mark]
    unread: Sequence[tuple[int, int]] = ()
    unlabelled: tuple[str, ...] = ()  # labels whose spans may stand anywhere without a mark

    def __repr__(self) -> str:
        return f"Example({len(self.text)} characters, {len(self.marks)} marks)"


class Encoded(NamedTuple):
    ids: NDArray[np.int32]
    targets: NDArray[np.int32]  # for each token, a row of `Targets.allowed`
    in_span: NDArray[np.bool_]  # whether the token is certainly part of a span


def bioes_tags(labels: Iterable[str], roles: str = "BIES") -> list[str]:
    return [f"{role}-{label}" for label in labels for role in roles]


def tag_for(tags: TagSet, role: str, label: str) -> int | None:
    """Find the tag that a model uses for this role of this label, if it has the label."""
    candidates = (Tag(one, label) for one in _STAND_INS[role])
    return next((tags.tags.index(tag) for tag in candidates if tag in tags.tags), None)


class Targets:
    """Encodes examples, and collects the sets of allowed tags that they use."""

    def __init__(self, tags: TagSet, reader: TokenReader) -> None:
        self._tags, self._reader = tags, reader
        self._rows = [np.ones(len(tags.tags), bool), np.array([t == OUTSIDE for t in tags.tags])]
        self._known: dict[tuple[str, tuple[str, ...]], int] = {}
        self._tolerated: dict[int, NDArray[np.bool_]] = {}
        self.spans = 0  # certain marks so far
        self.misaligned = 0  # those among them whose edges fall inside a token

    @property
    def allowed(self) -> NDArray[np.bool_]:
        return np.array(self._rows)

    @property
    def tolerated(self) -> NDArray[np.bool_]:
        """For each row, the tags that are not taught but give no loss if the model chooses them."""
        nothing = ~self._rows[ANY_TAG]
        return np.array([self._tolerated.get(row, nothing) for row in range(len(self._rows))])

    def encode(self, example: Example) -> Encoded:
        text, tokens = example.text, self._reader.tokens(example.text)
        firsts, offsets = self._reader.units(text, tokens)
        starts, ends = np.array(offsets, np.int64).reshape(-1, 2).T
        targets = np.full(len(firsts), NO_SPAN, np.int32)
        taken, in_span = np.zeros((2, len(firsts)), bool)
        for mark in example.marks:
            first, last = np.searchsorted(ends, mark.start, "right"), starts.searchsorted(mark.end)
            units = slice(first, last)
            if not mark.certain:
                targets[units][~taken[units]] = self._row("?", mark.labels)
            elif first < last and not taken[units].any():
                roles = "S" if last - first == 1 else "B" + "I" * (last - first - 2) + "E"
                targets[units] = [self._row(role, mark.labels) for role in roles]
                in_span[units] = True
                tagged = text[starts[first] : ends[last - 1]]
                self.spans += 1
                self.misaligned += tagged.strip() != text[mark.start : mark.end].strip()
            else:
                continue
            taken[units] = True
        if example.unlabelled:
            # What stands next to a span shows where it ends, and so is always taught.
            is_beside = np.convolve(np.pad(in_span, 1), np.ones(3), "same")[1:-1] > 0
            targets[~taken & ~is_beside] = self._row("!", example.unlabelled)
        for start, end in example.unread:
            units = slice(np.searchsorted(ends, start, "right"), starts.searchsorted(end))
            targets[units][~in_span[units]] = ANY_TAG
        size = len(tokens.ids)
        encoded = Encoded(
            np.array(tokens.ids, np.int32), np.full(size, ANY_TAG, np.int32), np.zeros(size, bool)
        )
        encoded.targets[firsts], encoded.in_span[firsts] = targets, in_span
        return encoded

    def _row(self, role: str, labels: tuple[str, ...]) -> int:
        """Return the row for a role of these labels.

        The role `?` allows any role or no span. `!` teaches no span, but tolerates the labels.
        """
        if (role, labels) not in self._known:
            row = np.array([tag.label in labels for tag in self._tags.tags])
            if role == "?":
                row |= self._rows[NO_SPAN]
            elif role == "!":
                self._tolerated[len(self._rows)], row = row, self._rows[NO_SPAN]
            elif len(labels) == 1:  # Several labels, such as first and last name, may share a span.
                row = np.arange(len(row)) == tag_for(self._tags, role, labels[0])
            self._known[role, labels] = len(self._rows)
            self._rows.append(row)
        return self._known[role, labels]
