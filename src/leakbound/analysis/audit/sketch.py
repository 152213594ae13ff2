"""Find near-duplicate documents with MinHash and locality-sensitive hashing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from rensa import RMinHash
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from leakbound.analysis.shared.text_hashes import FoldedText, Hashes, block_lines, mix_bits
from leakbound.core.arrays import Flags, Ints, starts_of
from leakbound.core.corpus import Corpus

# Near-identical: the two sets of shingles have at least this Jaccard similarity. One word
# changed in ten leaves about 0.7; different clinical cases on one form have under 0.3.
SIMILARITY = 0.5
_SHINGLE = {"spaced": 5, "dense": 3}
# A pair at that similarity shares one of the bands with chance 0.98.
_SLOTS, _BANDS, _BAND_SLOTS = 256, 64, 4
_BATCH_SIZE = 4096

Signatures = NDArray[np.uint16]


@dataclass(frozen=True)
class CorpusHashes:
    """The hashes of a corpus, which ignore case, character width and spacing."""

    documents: Hashes
    templates: Hashes
    signatures: Signatures  # one MinHash signature for each document
    values: Hashes  # by gold span, in the order of the blocks

    @classmethod
    def of(cls, corpus: Corpus) -> "CorpusHashes":
        signatures = np.empty((len(corpus), _SLOTS), np.uint16)
        documents, templates, values = [], [], []
        for line in block_lines(corpus):
            block, folded = line.block, line.folded
            signatures[block.documents] = _signatures(folded)
            documents.append(folded.documents())
            templates.append(line.templates())
            values.append(folded.between(*block.place(block.spans)))
        return cls(
            np.concatenate(documents), np.concatenate(templates), signatures, np.concatenate(values)
        )


def near_duplicate_groups(signatures: Signatures) -> Ints:
    """Number each document's group. A chain of near-identical documents is one group."""
    group: Ints = np.arange(len(signatures))
    for band in range(_BANDS):
        order, first = _buckets(signatures, band)
        later = np.flatnonzero(first != np.arange(len(order)))
        # Compare only with the bucket's first and the previous document: all pairs is quadratic.
        ours, theirs = np.tile(order[later], 2), order[np.concatenate([first[later], later - 1])]
        apart = group[ours] != group[theirs]
        ours, theirs = ours[apart], theirs[apart]
        near = _similar(signatures, ours, theirs)
        if near.any():
            group = _components(len(group), group[ours[near]], group[theirs[near]])[group]
    return group


def has_near_copy(signatures: Signatures, others: Signatures) -> Flags:
    """Flag the documents that are near-identical to one of `others`."""
    both, found = np.concatenate([others, signatures]), np.zeros(len(signatures), bool)
    for band in range(_BANDS):
        order, first = _buckets(both, band)
        places, is_other = np.arange(len(order)), order < len(others)
        last_other = np.maximum.accumulate(np.where(is_other, places, 0))
        for partner in (first, last_other):
            pending = np.flatnonzero(~is_other & is_other[first])
            pending = pending[~found[order[pending] - len(others)]]
            near = _similar(both, order[pending], order[partner[pending]])
            found[order[pending[near]] - len(others)] = True
    return found


def join_groups(*groupings: Ints | Hashes) -> Ints:
    """Number each document's group, where a shared key in any grouping joins two documents."""
    firsts = []
    for keys in groupings:
        _, first, place = np.unique(keys, return_index=True, return_inverse=True)
        firsts.append(first[place])
    size = len(groupings[0])
    return _components(size, np.tile(np.arange(size), len(firsts)), np.concatenate(firsts))


def _signatures(folded: FoldedText) -> Signatures:
    windows, sizes = folded.windows(**_SHINGLE)
    shingles = folded.hasher.of(*windows)
    # A document shorter than a shingle uses its own hash as its only shingle.
    short = sizes == 0
    shingles = np.insert(shingles, starts_of(sizes)[short], folded.documents()[short])
    offsets = np.concatenate([[0], np.cumsum(sizes + short)]).astype(np.uint64)
    batches = []
    for first in range(0, len(sizes), _BATCH_SIZE):
        batch = offsets[first : first + _BATCH_SIZE + 1]
        flat = shingles[batch[0] : batch[-1]]
        matrix = RMinHash.digest_matrix_from_flat_token_hashes(flat, batch - batch[0], _SLOTS, 0)
        batches.append(np.array(matrix.to_rows(), np.uint32).astype(np.uint16))
    return np.concatenate(batches)


def _buckets(signatures: Signatures, band: int) -> tuple[Ints, Ints]:
    """Return the documents sorted by this band's hash, and the start of each one's bucket."""
    keys = np.zeros(len(signatures), np.uint64)
    for slot in np.ascontiguousarray(
        signatures[:, band * _BAND_SLOTS : (band + 1) * _BAND_SLOTS]
    ).T:
        keys = mix_bits(keys + slot)
    order = np.argsort(keys, kind="stable")
    starts_bucket = np.concatenate([[True], keys[order[1:]] != keys[order[:-1]]])
    return order, np.flatnonzero(starts_bucket)[np.cumsum(starts_bucket) - 1]


def _similar(signatures: Signatures, left: Ints, right: Ints) -> Flags:
    near = np.zeros(len(left), bool)
    for first in range(0, len(left), _BATCH_SIZE):
        batch = slice(first, first + _BATCH_SIZE)
        same = (signatures[left[batch]] == signatures[right[batch]]).sum(axis=1)
        near[batch] = same >= SIMILARITY * _SLOTS
    return near


def _components(size: int, left: Ints, right: Ints) -> Ints:
    links = coo_array((np.ones(len(left), bool), (left, right)), shape=(size, size))
    found: Ints = connected_components(links, directed=False)[1].astype(np.int64)
    return found
