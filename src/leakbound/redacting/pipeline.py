"""Run a loaded detector over a stream of records, a chunk at a time, so that memory stays flat."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from leakbound.core.documents import Document
from leakbound.detectors.running.batches import batches
from leakbound.detectors.running.runner import Runner
from leakbound.redacting.masks import Mask, masks_of

Outcome = list[Mask] | str  # a text's masks, or why the detector failed on it
_Item = TypeVar("_Item")

_CHUNK_ITEMS, _CHUNK_CHARACTERS = 4096, 1 << 21


class Pipeline:
    """`work` is a folder that keeps each chunk's spans, from which a broken run resumes."""

    def __init__(self, runner: Runner, work: Path | None = None) -> None:
        self._runner, self._work = runner, work
        self._chunks = 0
        self.notices: dict[str, None] = {}
        self.unread_characters = 0  # that `--truncate` kept from the detector

    def outcomes(self, texts: Sequence[str]) -> list[Outcome]:
        self._chunks += 1
        resume = self._work / f"{self._chunks}.resume" if self._work else None
        documents = [Document(str(number), text) for number, text in enumerate(texts)]
        found = self._runner.find(documents, resume=resume)
        # A count of the documents that were resumed would be of this chunk only.
        self.notices |= dict.fromkeys(one for one in found.notices if "Resumed: " not in one)
        self.unread_characters += found.unread.characters
        masks = {one.id: masks_of(one.text or "", one.spans) for one in found.documents}
        return [found.failures.get(one.id) or masks[one.id] for one in documents]

    def stream(
        self, items: Iterable[tuple[_Item, Sequence[str]]]
    ) -> Iterator[tuple[_Item, list[Outcome]]]:
        """Yield each item, in order, with the outcomes of its texts."""
        waiting: deque[tuple[_Item, int]] = deque()
        texts: list[str] = []
        done: deque[Outcome] = deque()
        added = characters = 0

        def finished(cut: int) -> Iterator[tuple[_Item, list[Outcome]]]:
            done.extend(self.outcomes(texts[:cut]) if cut else ())
            del texts[:cut]
            while waiting and waiting[0][1] <= len(done):
                item, size = waiting.popleft()
                yield item, [done.popleft() for _ in range(size)]

        for item, own in items:
            waiting.append((item, len(own)))
            texts += own
            added, characters = added + 1, characters + sum(map(len, own))
            if added >= _CHUNK_ITEMS or characters >= _CHUNK_CHARACTERS:
                yield from finished(self._whole_batches(texts))
                added = characters = 0
        yield from finished(len(texts))

    def _whole_batches(self, texts: Sequence[str]) -> int:
        """Leave the last batch open, so that texts are batched exactly as `detect` batches them."""
        size = self._runner.batch_size
        groups = batches(texts, size) if size > 1 else []
        return groups[-1][0] if groups else len(texts)
