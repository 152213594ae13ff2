"""Keep a review's answers in memory, in step with its folder, and ready to be added up."""

import numpy as np

from leakbound.formats.files.review_folder import ReviewFolder, StoredReview
from leakbound.formats.files.review_records import ReviewedPassage, Setup, with_answer
from leakbound.inputs.review_counts import COLUMNS, ReviewCounts, row_of


class Ledger:
    def __init__(self, folder: ReviewFolder, setup: Setup) -> None:
        self.folder, self.setup = folder, setup
        self.passages: dict[int, ReviewedPassage] = {}  # by position, in the order answered
        self.counted = 0  # the length of the unbroken run from the first position
        self.reviewers: list[str] = []
        self._rows = np.full((1024, len(COLUMNS)), -1.0)  # by position
        self._answers = 0
        self.catch_up()

    def catch_up(self) -> None:
        """Take in the answers that are new in the folder, from this process or another."""
        for answer in self.folder.answers(after=self._answers):
            position = answer.position
            passage = self.passages[position] = with_answer(self.passages.get(position), answer)
            if answer.reviewer not in self.reviewers:
                self.reviewers.append(answer.reviewer)
            while position >= len(self._rows):
                self._rows = np.concatenate([self._rows, np.full_like(self._rows, -1)])
            self._rows[position] = row_of(passage, self.reviewers.index(answer.reviewer))
            self._answers += 1
        while self.counted in self.passages:
            self.counted += 1

    @property
    def is_complete(self) -> bool:
        return self.counted == self.setup.corpus.passages

    @property
    def counts(self) -> ReviewCounts:
        """The counts of the unbroken run, on which every figure rests."""
        return ReviewCounts(self._rows[: self.counted], self.reviewers)

    @property
    def all_counts(self) -> ReviewCounts:
        """A row for every position. One that is still open has the reviewer -1."""
        return ReviewCounts(self._rows, self.reviewers)

    def stored(self) -> StoredReview:
        return StoredReview(self.setup, dict(self.passages))
