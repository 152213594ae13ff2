"""Record which text of the gold was read, where annotators or reviewers saw only some of it.

Every span is counted for one **owner**: its document or, in a review's gold, the passage in which
it starts. A span that starts in unread text has no owner, and is not counted.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from leakbound.core.arrays import Flags, Floats, Ints

NO_OWNER = -1
REVIEW_FIELD = "leakbound_review"  # the meta field that marks a review's documents
Stretches: TypeAlias = Sequence[tuple[int, int]]  # half-open, sorted and disjoint


@dataclass(frozen=True)
class ReadText:
    """The stretches of a block's line that were read, in order."""

    start: Ints
    end: Ints
    owner: Ints  # each stretch's, counted from the block's first
    is_whole: Flags  # for each owner: whether it is a document that was read to the last character

    @classmethod
    def around(cls, unread: Sequence[Stretches | None], origins: Ints, lengths: Ints) -> "ReadText":
        """Take each document's unread stretches, and keep the rest of its text."""
        documents = enumerate(zip(unread, origins.tolist(), lengths.tolist(), strict=True))
        rows = [
            (origin + start, origin + end, owner)
            for owner, (own, origin, length) in documents
            # A whole document takes its separator too, so that an empty one is read.
            for start, end in (gaps_between(own, length) if own else [(0, length + 1)])
        ]
        start, end, owner = np.array(rows, np.int64).reshape(-1, 3).T
        return cls(start, end, owner, np.array([not own for own in unread]))

    def owner_at(self, positions: Ints) -> Ints:
        """Return the owner of each position on the line, or `NO_OWNER` if it was not read."""
        at = np.searchsorted(self.end, positions, "right")
        is_read = np.append(self.start, np.iinfo(np.int64).max)[at] <= positions
        return np.where(is_read, np.append(self.owner, NO_OWNER)[at], NO_OWNER)

    def unread_in(self, origin: int, length: int) -> list[tuple[int, int]]:
        """Return the unread stretches of the document that lies at `origin`, in its offsets."""
        own = slice(*np.searchsorted(self.start, [origin, origin + length + 1]))
        read = zip(*((ends[own] - origin).tolist() for ends in (self.start, self.end)), strict=True)
        return list(gaps_between(list(read), length))


@dataclass(frozen=True)
class ReviewedBlock:
    passages: slice  # the corpus's numbers for the block's passages, which are its owners
    leaks: Ints  # where on the line the gold spans start that the shown detector did not mask


@dataclass(frozen=True)
class Passages:
    """The passages of a review's gold, in the order of the corpus, and how each was reviewed."""

    document: Ints
    reviewer: Ints  # numbered from 0
    # The checks on the reviewers have an entry for each passage and label of the shown masks.
    check_passage: Ints
    check_label: Sequence[str]
    check_counts: Floats  # a row for each entry, with the fields of `stats.reviews.Checks`
    # The leaks that a later edit took off again, unless the review accepted that.
    removed_passage: Ints
    removed_label: Sequence[str]
    is_complete: bool  # every passage of the corpus was reviewed
    is_narrowed: bool  # the reviewers marked only some labels
    suggesters: Sequence[str]  # hashes by which to know the detectors that made suggestions


def gaps_between(stretches: Stretches, length: int) -> Iterator[tuple[int, int]]:
    """Yield the stretches of a text that these leave out."""
    reached = 0
    for start, end in (*stretches, (length, length)):
        if reached < start:
            yield reached, start
        reached = end
