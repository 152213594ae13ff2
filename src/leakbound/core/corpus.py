"""The gold corpus and a detector's predictions, stored as NumPy columns in blocks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from leakbound.core.arrays import Flags, Floats, Ints, ranges, starts_of
from leakbound.core.columns.characters import Outline
from leakbound.core.columns.meta import Meta
from leakbound.core.columns.read_text import Passages, ReadText, ReviewedBlock, Stretches
from leakbound.core.documents import Document, Span
from leakbound.core.doubts import Doubt


@dataclass(frozen=True)
class Spans:
    """Spans as parallel arrays. `label` is an index into a list of names kept elsewhere."""

    document: Ints
    start: Ints
    end: Ints
    label: Ints
    score: Floats  # NaN where there is none

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, which: Ints | Flags | slice) -> "Spans":
        return Spans(**{name: column[which] for name, column in vars(self).items()})

    def relabelled(self, codes: Ints) -> "Spans":
        return replace(self, label=codes[self.label])

    @staticmethod
    def concatenate(parts: Sequence["Spans"]) -> "Spans":
        names = vars(parts[0])
        return Spans(**{n: np.concatenate([getattr(part, n) for part in parts]) for n in names})

    def __reduce__(self) -> tuple[Any, ...]:
        # Absent scores are one broadcast NaN, which pickling would expand into a full array.
        is_unscored = len(self) > 0 and self.score.strides == (0,)
        score = None if is_unscored else self.score
        return _unpickle, (self.document, self.start, self.end, self.label, score)


def no_scores(spans: int) -> Floats:
    """Return a column of NaN scores that takes no memory."""
    return np.broadcast_to(np.nan, spans)


def _unpickle(document: Ints, start: Ints, end: Ints, label: Ints, score: Floats | None) -> Spans:
    return Spans(document, start, end, label, no_scores(len(start)) if score is None else score)


@dataclass(frozen=True)
class Block:
    """A run of consecutive gold documents, small enough to be scored at once.

    Its texts are laid end to end, with a separator after each. That is the block's "line":
    with spans placed on it, one array operation serves all the documents.
    """

    first: int  # the corpus's number for the first document
    lengths: Ints
    spans: Spans  # `document` counts from the start of the corpus
    outline: Outline
    entities: Ints | None = None  # each span's entity, where mentions are linked; -1 for none
    read: ReadText | None = None  # None if all of it was read
    reviewed: ReviewedBlock | None = None  # in a review's gold

    @property
    def documents(self) -> slice:
        return slice(self.first, self.first + len(self.lengths))

    @property
    def owners(self) -> slice:
        """The numbers of what its spans are counted for: documents, or a review's passages."""
        return self.documents if self.reviewed is None else self.reviewed.passages

    @property
    def is_whole(self) -> Flags:
        """For each owner, whether it is a whole document, all of which was read."""
        return np.ones(len(self.lengths), bool) if self.read is None else self.read.is_whole

    def with_unread(self, unread: Sequence[Stretches | None]) -> "Block":
        """Take, for each document, the stretches of its text that nobody annotated."""
        if not any(unread):
            return self
        return replace(self, read=ReadText.around(unread, self.origins, self.lengths))

    def unread_in(self, document: int) -> list[tuple[int, int]]:
        if self.read is None:
            return []
        at = document - self.first
        return self.read.unread_in(int(self.origins[at]), int(self.lengths[at]))

    @cached_property
    def origins(self) -> Ints:
        """The position on the line at which each document begins."""
        return starts_of(self.lengths + 1)

    @property
    def extent(self) -> int:
        """A number greater than every position on the line."""
        return int(self.origins[-1] + self.lengths[-1]) + 2

    def place(self, spans: Spans) -> tuple[Ints, Ints]:
        """Convert spans' offsets in their documents to starts and ends on the line."""
        origin = self.origins[spans.document - self.first]
        return origin + spans.start, origin + spans.end


@dataclass(frozen=True)
class Population:
    """The lengths and metadata of the documents from which the gold was taken."""

    lengths: Ints
    meta: Meta


@dataclass(frozen=True)
class Corpus:
    """The gold documents and their spans. Documents are numbered in the order read."""

    name: str  # for messages; never stored
    numbers: Mapping[str, int]  # each document's number, by id, in order
    positional_ids: bool
    labels: Sequence[str]
    meta: Meta
    blocks: Sequence[Block]
    texts_by_block: Callable[[], Iterator[Sequence[str]]]  # a large file is read again
    tokens: Mapping[int, Ints]  # for token formats: each document's (start, end) of every token
    provenance: dict[str, Any]  # what a result records about this input, such as format and hash
    notices: Sequence[str]
    left_out: Mapping[str, int] = field(default_factory=dict)  # unannotated ids, with positions
    opening_texts: Sequence[str] = ()  # the first blocks' texts, kept to save reading them again
    passages: Passages | None = None  # in a review's gold
    population: Population | None = None  # what the gold stands for, if the user gave it
    doubts: Sequence[Doubt] = ()
    # By document: the seconds spent on pre-labels that nobody changed, or NaN if not recorded.
    unchanged_prelabels: Mapping[int, float] = field(default_factory=dict)
    unpacked_sha256: Sequence[str] = ()  # of its file without the compression, if it has any

    def __len__(self) -> int:
        return len(self.numbers)

    def __repr__(self) -> str:
        return f"Corpus({len(self):,} documents)"

    @cached_property
    def ids(self) -> list[str]:
        return list(self.numbers)

    @cached_property
    def lengths(self) -> Ints:
        return np.concatenate([block.lengths for block in self.blocks])

    def by_owner(self, by_document: Ints) -> Ints:
        """Return each owner's value, given each document's. They differ only in a review."""
        return by_document if self.passages is None else by_document[self.passages.document]

    @cached_property
    def texts(self) -> list[str]:
        """All texts in one list. Prefer `texts_by_block`, which needs little memory."""
        return [text for texts in self.texts_by_block() for text in texts]

    def documents_at(self, numbers: Ints) -> list[Document]:
        """Rebuild the documents with these numbers, with text and spans, in that order."""
        found, wanted = {}, np.unique(numbers)
        for block, texts in zip(self.blocks, self.texts_by_block(), strict=True):
            in_block = wanted[slice(*np.searchsorted(wanted, [block.first, block.documents.stop]))]
            spans_of: dict[int, list[Span]] = {number: [] for number in in_block.tolist()}
            spans = block.spans[np.isin(block.spans.document, in_block)]
            columns = spans.document, spans.start, spans.end, spans.label
            for number, start, end, label in zip(*(one.tolist() for one in columns), strict=True):
                spans_of[number].append(Span(start, end, self.labels[label]))
            for number, its_spans in spans_of.items():
                text, meta = texts[number - block.first], self.meta.of(number)
                unread = block.unread_in(number) or ()
                found[number] = Document(self.ids[number], text, its_spans, meta, unread)
        return [found[number] for number in numbers.tolist()]

    def label_counts(self) -> dict[str, int]:
        counts = np.zeros(len(self.labels), np.int64)
        for block in self.blocks:
            counts += np.bincount(block.spans.label, minlength=len(self.labels))
        return dict(zip(self.labels, counts.tolist(), strict=True))


@dataclass(frozen=True)
class Predictions:
    """A detector's spans, with documents numbered as in one gold corpus.

    An empty span at 0 stands for a predicted value that is not in the text. It matches nothing
    and masks nothing.
    """

    spans: Spans  # in any order of documents, but each document's together
    labels: Sequence[str]
    documents: int  # how many the gold has
    provenance: dict[str, Any] = field(default_factory=dict)
    notices: Sequence[str] = ()
    doubts: Sequence[Doubt] = ()
    without_record: Sequence[int] = ()  # the gold documents that `--missing empty` filled in
    runs: Sequence["Predictions"] = ()  # of a detector that was repeated: every run, in order
    from_gold_input: bool = False  # read from the very file, list or frame that the gold was
    unpacked_sha256: Sequence[str] = ()  # of each compressed file, without the compression

    def span_count(self) -> int:
        return len(self.spans)

    def unscored_count(self) -> int:
        return int(np.isnan(self.spans.score).sum())

    @cached_property
    def _first_span_and_count(self) -> tuple[Ints, Ints]:
        document = self.spans.document
        firsts = np.flatnonzero(np.diff(document, prepend=document.dtype.type(-1)))
        first, size = np.zeros((2, self.documents), np.int64)
        first[document[firsts]] = firsts
        size[document[firsts]] = np.diff(firsts, append=len(document))
        return first, size

    def within(self, block: Block) -> Spans:
        """Return the predictions for the block's documents."""
        first, size = self._first_span_and_count
        return self.spans[ranges(first[block.documents], size[block.documents])]
