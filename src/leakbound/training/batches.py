"""Cut encoded documents into windows, and group the windows into batches."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from leakbound.core.arrays import Ints
from leakbound.detectors.kinds.models.tokens import TokenReader
from leakbound.training.targets import ANY_TAG, Encoded

# Most of a long document holds no span. An epoch takes this many such windows for each other one.
_EMPTY_WINDOWS = 0.4
_BATCH_TOKENS = 384
_FEWEST_BATCHES = 40  # in an epoch; a small corpus gets smaller batches, and so enough steps
_VALIDATION_TOKENS = 20_000


class Window(NamedTuple):
    document: int
    start: int
    end: int


Batch = list[Window]


class Batches:
    """The windows of some documents, cut afresh for each epoch."""

    def __init__(
        self, documents: Sequence[Encoded], reader: TokenReader, window: int, pad_id: int
    ) -> None:
        self._documents, self._reader, self._pad_id = documents, reader, pad_id
        self._specials = len(reader.before) + len(reader.after)
        self._room = window - self._specials

    def epoch(self, chance: np.random.Generator) -> list[Batch]:
        """Return one pass over the documents, in random order."""
        windows = self._windows(chance)
        size = min(_BATCH_TOKENS, self.tokens([windows]) // _FEWEST_BATCHES)
        batches: list[Batch] = []
        # Windows of one length go together, so that little of the work is padding.
        for window in sorted(windows, key=self._length):
            if not batches or self._length(window) * (len(batches[-1]) + 1) > size:
                batches.append([])
            batches[-1].append(window)
        return [batches[at] for at in chance.permutation(len(batches))]

    def schedule(self, epochs: float, seed: int) -> list[Batch]:
        chance = np.random.default_rng(seed)
        whole, part = divmod(epochs, 1)
        batches = [batch for _ in range(int(whole)) for batch in self.epoch(chance)]
        if part:
            last = self.epoch(chance)
            batches += last[: max(1, round(part * len(last)))]
        return batches

    def sample(self) -> list[Batch]:
        """Return a fixed sample of batches, on which every seed's loss is measured."""
        batches = self.epoch(np.random.default_rng(0))
        so_far = np.cumsum([self.tokens([batch]) for batch in batches])
        return batches[: so_far.searchsorted(_VALIDATION_TOKENS) + 1]

    def tokens(self, batches: Sequence[Batch]) -> int:
        return sum(self._length(window) for batch in batches for window in batch)

    def arrays(self, batch: Batch) -> tuple[Ints, Ints, Ints]:
        """Return a batch's token ids, attention mask and targets."""
        shape = len(batch), max(map(self._length, batch))
        ids, mask = np.full(shape, self._pad_id, np.int64), np.zeros(shape, np.int64)
        targets, first = np.full(shape, ANY_TAG, np.int64), len(self._reader.before)
        for row, (number, start, end) in enumerate(batch):
            document, length = self._documents[number], end - start + self._specials
            ids[row, :length] = [
                *self._reader.before,
                *document.ids[start:end],
                *self._reader.after,
            ]
            mask[row, :length] = 1
            targets[row, first : first + end - start] = document.targets[start:end]
        return ids, mask, targets

    def _length(self, window: Window) -> int:
        return window.end - window.start + self._specials

    def _windows(self, chance: np.random.Generator) -> list[Window]:
        with_spans: list[Window] = []
        empty: list[Window] = []
        for number, document in enumerate(self._documents):
            size, cuts = len(document.ids), range(0)
            if size > self._room:
                cuts = range(int(chance.integers(1, self._room + 1)), size, self._room)
            for start, end in pairwise([0, *cuts, size]):
                if document.in_span[start:end].any():
                    with_spans.append(Window(number, start, end))
                elif (document.targets[start:end] != ANY_TAG).any():
                    empty.append(Window(number, start, end))
        most = max(round(_EMPTY_WINDOWS * len(with_spans)), _FEWEST_BATCHES)
        windows = with_spans + [empty[at] for at in chance.permutation(len(empty))[:most]]
        return [windows[at] for at in chance.permutation(len(windows))]
