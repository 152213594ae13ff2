"""Hash the texts that a model was trained on, so that a test on the same texts can be noticed.

The hashes are stored with a model for good, so they depend on no other part of leakbound. They
ignore case, character width and spacing, and no text can be rebuilt from them.
"""

import hashlib
import io
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from leakbound.core.arrays import Flags
from leakbound.core.documents import Document
from leakbound.core.errors import Fault, InputError

HASHES_FILE = "trained_on.npz"

# Sizes are in bytes of UTF-8, since a Chinese character says about as much as three letters.
# A shorter text, such as "Thanks!", recurs by chance. It counts only if many texts are known.
_SHORT_TEXT, _MANY_KNOWN = 24, 0.2
_SHORT_SENTENCE = 40
_BOILERPLATE = 3  # a sentence in this many training texts says nothing of where it came from
# Shorter sentences, such as a form's lines, are hashed only in runs. A run needs several rare
# lines, as long together as a sentence, so that no hash is of a known form around one value.
_RARE_LINES, _LONGEST_RUN = 3, 12
_SHINGLE = 6
_SLOTS, _BAND = 64, 4
# Shares of equal MinHash slots. One word changed in twenty leaves about 0.8.
_NEAR_COPY, _SAME_TEMPLATE = 0.75, 0.5
_SENTENCE_END = regex.compile(r"[\r\n]+|(?<=[.!?])\s|(?<=[。！？])")
_IGNORED = regex.compile(r"[\s\p{Cf}]+")

Hashes = NDArray[np.uint64]
Signatures = NDArray[np.uint16]


class TrainedOn(NamedTuple):
    documents: Hashes
    sentences: Hashes  # of long sentences, and of runs of short ones
    signatures: Signatures  # MinHash, of the texts that do not share a template with another

    @classmethod
    def of(cls, texts: Iterable[str]) -> "TrainedOn":
        distinct = {_folded(text): text for text in texts}
        distinct.pop(b"", None)
        long = [folded for folded in distinct if len(folded) >= _SHORT_SENTENCE]
        signatures = _signatures(long)
        uses = Counter(one for text in distinct.values() for one in set(_sentences(text)))
        rare = [
            sentence
            for sentence, count in uses.items()
            if count < _BOILERPLATE and len(sentence) >= _SHORT_SENTENCE
        ]
        rare += [run for text in distinct.values() for run in _rare_runs(_sentences(text), uses)]
        # Another filling of a form is no copy, however much of its text is the form's.
        is_template = _has_similar(signatures, None, _SAME_TEMPLATE)
        return cls(np.unique(_hashes(distinct)), np.unique(_hashes(rare)), signatures[~is_template])

    @classmethod
    def joined(cls, parts: Sequence["TrainedOn"]) -> "TrainedOn":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def from_bytes(cls, content: bytes) -> "TrainedOn":
        try:
            with np.load(io.BytesIO(content), allow_pickle=False) as stored:
                documents, sentences, signatures = (stored[name] for name in cls._fields)
            return cls(documents, sentences, signatures.reshape(-1, _SLOTS))
        except (EOFError, KeyError, OSError, TypeError, ValueError, zipfile.BadZipFile):
            cause = f"the model's {HASHES_FILE} is damaged"
            raise InputError(Fault(cause, "Copy or download the model again.")) from None

    def to_bytes(self) -> bytes:
        content = io.BytesIO()
        np.savez(content, **self._asdict())
        return content.getvalue()

    def overlap(self, texts: Sequence[str]) -> Flags:
        """Flag each text that was trained on: whole, lightly edited, or most of its sentences."""
        folded = [_folded(text) for text in texts]
        sizes = np.array([len(one) for one in folded], np.int64)
        known: Flags = np.isin(_hashes(folded), self.documents)
        if known.sum() <= _MANY_KNOWN * len(texts):
            known &= sizes >= _SHORT_TEXT
        pending = np.flatnonzero(~known & (sizes >= _SHORT_SENTENCE))
        signatures = _signatures([folded[at] for at in pending])
        known[pending] = _has_similar(signatures, self.signatures, _NEAR_COPY)
        stored = set(self.sentences.tolist())
        for at in pending.tolist():
            known[at] |= 2 * _known_bytes(_sentences(texts[at]), stored) > sizes[at]
        return known


def trained_on(documents: Sequence[Document], stored: Iterable[bytes | None]) -> list[Document]:
    """Return the documents that any of these models, given by their stored hashes, has seen."""
    if not (models := [TrainedOn.from_bytes(content) for content in stored if content]):
        return []
    seen = TrainedOn.joined(models).overlap([document.text or "" for document in documents])
    return list(compress(documents, seen))


def _folded(text: str) -> bytes:
    plain = _IGNORED.sub("", unicodedata.normalize("NFKC", text).casefold())
    return plain.encode(errors="surrogatepass")


def _sentences(text: str) -> list[bytes]:
    return list(filter(None, map(_folded, _SENTENCE_END.split(text))))


def _runs_from(start: int, lines: Sequence[bytes]) -> Iterator[slice]:
    for stop in range(start + _RARE_LINES, min(start + _LONGEST_RUN, len(lines)) + 1):
        yield slice(start, stop)


def _rare_runs(sentences: Sequence[bytes], uses: Counter[bytes]) -> Iterator[bytes]:
    """The runs never overlap: else one who knew a run could guess the next line by itself."""
    lines, taken = [one for one in sentences if len(one) < _SHORT_SENTENCE], 0
    for start in range(len(lines)):
        for run in _runs_from(start, lines) if start >= taken else ():
            rare = {line for line in lines[run] if uses[line] < _BOILERPLATE}
            if len(rare) >= _RARE_LINES and sum(map(len, rare)) >= _SHORT_SENTENCE:
                taken = run.stop
                yield b"".join(lines[run])
                break


def _known_bytes(sentences: Sequence[bytes], stored: set[int]) -> int:
    """Count the bytes in the long sentences, and in the runs of short ones, that are stored."""
    long = [one for one in sentences if len(one) >= _SHORT_SENTENCE]
    known = [one for one, key in zip(long, _hashes(long).tolist(), strict=True) if key in stored]
    lines = [one for one in sentences if len(one) < _SHORT_SENTENCE]
    runs = [run for start in range(len(lines)) for run in _runs_from(start, lines)]
    is_known = np.zeros(len(lines), bool)
    for run, key in zip(runs, _hashes(b"".join(lines[run]) for run in runs).tolist(), strict=True):
        if key in stored:
            is_known[run] = True
    return sum(map(len, [*known, *compress(lines, is_known)]))


def _hashes(items: Iterable[bytes]) -> Hashes:
    digests = b"".join(hashlib.blake2b(item, digest_size=8).digest() for item in items)
    return np.frombuffer(digests, "<u8")


def _signatures(texts: Sequence[bytes]) -> Signatures:
    factors = _hashes(bytes([slot]) for slot in range(_SLOTS))[:, None] | np.uint64(1)
    places = np.uint64(256) ** np.arange(_SHINGLE, dtype=np.uint64)
    signatures = np.empty((len(texts), _SLOTS), np.uint16)
    for row, text in enumerate(texts):
        windows = np.lib.stride_tricks.sliding_window_view(np.frombuffer(text, np.uint8), _SHINGLE)
        parts = (windows[at : at + 4096] @ places for at in range(0, len(windows), 4096))
        least = np.min([(factors * shingles).min(axis=1) for shingles in parts], axis=0)
        signatures[row] = (least >> np.uint64(32)).astype(np.uint16)
    return signatures


def _has_similar(ours: Signatures, theirs: Signatures | None, share: float) -> Flags:
    """Flag the signatures that resemble one of `theirs`, or with None another of `ours`."""
    found = np.zeros(len(ours), bool)
    others = ours if theirs is None else theirs
    for band in range(0, _SLOTS if len(others) else 0, _BAND):
        keys, their_keys = (
            np.ascontiguousarray(one[:, band : band + _BAND]).view(np.uint64).ravel()
            for one in (ours, others)
        )
        order = np.argsort(their_keys, kind="stable")
        first = np.searchsorted(their_keys[order], keys)
        # Comparing with all that share a band would be quadratic; the first two will do.
        for place in (first, first + 1):
            partner = order[np.minimum(place, len(order) - 1)]
            similar = (ours == others[partner]).mean(axis=1) >= share
            found |= similar & (partner != np.arange(len(ours))) if theirs is None else similar
    return found
