"""Read a corpus of any size for a review, keeping only the texts that are drawn first."""

import threading
from array import array
from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np

from leakbound.core.arrays import Ints, starts_of
from leakbound.core.columns.characters import Outline
from leakbound.core.columns.meta import Meta, as_text, record_id
from leakbound.core.corpus import Block, Corpus, Spans, no_scores
from leakbound.core.errors import Fault, InputError
from leakbound.formats.corpus.batches import batches, report_repeated_id
from leakbound.formats.files.review_folder import TextsDigest
from leakbound.formats.files.review_records import Place
from leakbound.formats.files.source import Documents, Source
from leakbound.formats.records import Reading, ReadOptions, Record
from leakbound.formats.registry import read_records
from leakbound.reviewing.passages import Order, draw_keys, passage_counts

# No more than this is kept. When the review gets past it, the corpus is read again.
_KEPT_DOCUMENTS, _KEPT_CHARACTERS = 20_000, 1 << 26
_KEPT_BEHIND = 20  # passages, for going back


class Texts:
    """The corpus under review. `text` may be called from any thread."""

    def __init__(self, given: Documents, options: ReadOptions, seed: int) -> None:
        self.source, self.options = Source(given, "corpus"), options
        self.synthetic = False
        self._numbers: dict[str, int] = {}
        self._firsts = array("q")  # for each text, the first one of the same chat or ticket
        self._record: str | None = None
        self._tokens: dict[int, Ints] = {}
        self._reading_again = threading.Lock()
        reading, digest, first_drawn = self._reading(), TextsDigest(), _FirstDrawn(seed)
        lengths = []
        for batch in batches(read_records(reading), reading):
            texts = [record.text or "" for record in batch]
            lengths.append(np.fromiter(map(len, texts), np.int64, len(texts)))
            first_drawn.add(texts, lengths[-1])
            self._note(batch, reading, digest)
        reading.faults.raise_any()
        self.ids, self.lengths = list(self._numbers), np.concatenate(lengths)
        self.sha256, self.notices, self._facts = digest.hex(), reading.notices, reading.facts
        self.order, self._kept = Order(self.lengths, seed), first_drawn.texts()
        if not self.order.size:
            remedy = "Check that it is the right input."
            raise InputError(Fault("it holds no text", remedy, self.source.name))

    @property
    def records(self) -> int:
        """The number of documents, with the fields of one chat or ticket counted as one."""
        return int(np.count_nonzero(np.diff(self._firsts))) + 1

    def place(self, position: int, number: int, start: int, end: int) -> Place:
        first = self._firsts[number]
        record = None if first == number else first
        return Place(position, self.ids[number], number, start, end, record)

    def text(self, number: int, position: int = 0) -> str:
        """Return a document's text. `position` says which others will be wanted soon."""
        if (text := self._kept.get(number)) is not None:
            return text
        with self._reading_again:
            if number not in self._kept:
                self._kept = self.fetched([number, *self._drawn_from(position)])
            return self._kept[number]

    def fetched(self, numbers: Sequence[int]) -> dict[int, str]:
        """Return these documents' texts, reading the corpus again if any is not at hand."""
        kept, wanted = self._kept, set(numbers)
        if wanted <= kept.keys():
            return {number: kept[number] for number in wanted}
        every = (text for texts in self._texts_by_batch() for text in texts)
        return {number: text for number, text in enumerate(every) if number in wanted}

    def as_corpus(self) -> Corpus:
        """Return as much of a `Corpus` as it takes to pair saved predictions with it."""
        none = np.zeros(0, np.int32)
        block = Block(0, self.lengths, Spans(none, none, none, none, no_scores(0)), Outline.of([]))
        facts = dict(self._facts)
        return Corpus(
            name=self.source.name,
            numbers=self._numbers,
            positional_ids=facts.pop("positional_ids", False),
            labels=[],
            meta=Meta(repeat(b"{}", len(self.ids))),
            blocks=[block],
            texts_by_block=self._texts_by_batch,
            tokens=self._tokens,
            provenance={**facts, "sha256": self.sha256},
            notices=[],
        )

    def _reading(self) -> Reading:
        return Reading(self.source, "corpus", self.options, texts_only=True)

    def _note(self, batch: Sequence[Record], reading: Reading, digest: TextsDigest) -> None:
        self.synthetic |= as_text(batch[0].meta, "synthetic") == "true"
        for record in batch:
            name, number = record.id or "", len(self._numbers)
            if self._numbers.setdefault(name, number) != number:
                report_repeated_id(reading, record)
            owner = record_id(name, record.meta)
            self._firsts.append(self._firsts[-1] if owner and owner == self._record else number)
            self._record = owner
            if record.tokens is not None:
                self._tokens[number] = record.tokens
            digest.add(name, record.text or "")

    def _texts_by_batch(self) -> Iterator[list[str]]:
        reading, digest = self._reading(), TextsDigest()
        for batch in batches(read_records(reading), reading):
            for record in batch:
                digest.add(record.id or "", record.text or "")
            yield [record.text or "" for record in batch]
        if digest.hex() != self.sha256:
            cause = "the corpus has changed since the review began"
            raise InputError(Fault(cause, "Put it back as it was.", self.source.name))

    def _drawn_from(self, position: int) -> list[int]:
        first = max(position - _KEPT_BEHIND, 0)
        drawn = self.order.between(first, first + _KEPT_DOCUMENTS)[0]
        numbers = list(dict.fromkeys(drawn.tolist()))
        return numbers[: _how_many_fit(self.lengths[numbers])]


class _FirstDrawn:
    """Collects the documents whose passages have the smallest keys, as the corpus streams past."""

    def __init__(self, seed: int) -> None:
        self._seed, self._documents, self._passages = seed, 0, 0
        self._found: list[tuple[int, int, str]] = []  # the least key, the number and the text
        self._characters, self._largest_key = 0, np.iinfo(np.uint64).max

    def add(self, texts: Sequence[str], lengths: Ints) -> None:
        counts = passage_counts(lengths)
        filled, first = np.flatnonzero(counts), self._passages
        self._passages += int(counts.sum())
        if len(filled):
            keys = draw_keys(self._seed, first, self._passages)
            least = np.minimum.reduceat(keys, starts_of(counts[filled]))
            is_early = least <= np.uint64(self._largest_key)
            for key, at in zip(least[is_early].tolist(), filled[is_early].tolist(), strict=True):
                self._found.append((key, self._documents + at, texts[at]))
                self._characters += len(texts[at])
        self._documents += len(texts)
        if max(len(self._found) / _KEPT_DOCUMENTS, self._characters / _KEPT_CHARACTERS) > 1.25:
            self._found.sort()
            sizes = np.array([len(text) for _, _, text in self._found])
            del self._found[_how_many_fit(sizes) :]
            self._characters = int(sizes[: len(self._found)].sum())
            self._largest_key = self._found[-1][0]

    def texts(self) -> dict[int, str]:
        return {number: text for _, number, text in self._found}


def _how_many_fit(lengths: Ints) -> int:
    fitting = int(np.searchsorted(np.cumsum(lengths), _KEPT_CHARACTERS, "right"))
    return max(1, min(fitting, _KEPT_DOCUMENTS))
