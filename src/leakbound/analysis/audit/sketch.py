"""A corpus as hashes: enough to find its copies, and no text."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from rensa import RMinHash
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from leakbound.analysis.shared.text_hashes import Folded, Hashes, letters_of, mixed
from leakbound.core.arrays import Flags, Ints, starts_of
from leakbound.core.corpus import Corpus

# Near-identical: the two sets of shingles have at least this Jaccard similarity. One word
# changed in ten leaves about 0.7; different clinical cases on one form have under 0.3.
SIMILARITY = 0.5
_SHINGLE = {"spaced": 5, "dense": 3}
# A pair at that similarity shares one of the bands with chance 0.98.
_SLOTS, _BANDS, _BAND = 256, 64, 4
_ROWS_AT_ONCE = 4096

Signatures = NDArray[np.uint16]


@dataclass(frozen=True)
class Sketch:
    """Case, width and spacing make no difference to any of these."""

    documents: Hashes
    templates: Hashes
    signatures: Signatures  # MinHash, a row a document
    values: Hashes  # by gold span, in the order of the blocks

    @classmethod
    def of(cls, corpus: Corpus) -> "Sketch":
        signatures = np.empty((len(corpus), _SLOTS), np.uint16)
        documents, templates, values = [], [], []
        for letters in letters_of(corpus):
            block, folded = letters.block, letters.folded
            signatures[block.documents] = _signatures(folded)
            documents.append(folded.documents())
            templates.append(letters.templates())
            values.append(folded.between(*block.place(block.spans)))
        return cls(
            np.concatenate(documents), np.concatenate(templates), signatures, np.concatenate(values)
        )


def near_duplicate_groups(signatures: Signatures) -> Ints:
    """Each document's group. A chain of near-identical documents is one group."""
    group: Ints = np.arange(len(signatures))
    for band in range(_BANDS):
        order, first = _buckets(signatures, band)
        later = np.flatnonzero(first != np.arange(len(order)))
        # Against the bucket's first and the one before: all pairs would cost their square.
        ours, theirs = np.tile(order[later], 2), order[np.concatenate([first[later], later - 1])]
        apart = group[ours] != group[theirs]
        ours, theirs = ours[apart], theirs[apart]
        near = _similar(signatures, ours, theirs)
        if near.any():
            group = _components(len(group), group[ours[near]], group[theirs[near]])[group]
    return group


def has_near_copy(signatures: Signatures, others: Signatures) -> Flags:
    """Which documents are near-identical to one of the others."""
    both, found = np.concatenate([others, signatures]), np.zeros(len(signatures), bool)
    for band in range(_BANDS):
        order, first = _buckets(both, band)
        places, is_other = np.arange(len(order)), order < len(others)
        last_other = np.maximum.accumulate(np.where(is_other, places, 0))
        for partner in (first, last_other):
            asked = np.flatnonzero(~is_other & is_other[first])
            asked = asked[~found[order[asked] - len(others)]]
            near = _similar(both, order[asked], order[partner[asked]])
            found[order[asked[near]] - len(others)] = True
    return found


def joined(*groupings: Ints | Hashes) -> Ints:
    """Each document's group, if sharing a key in any of the groupings joins two documents."""
    firsts = []
    for keys in groupings:
        _, first, place = np.unique(keys, return_index=True, return_inverse=True)
        firsts.append(first[place])
    size = len(groupings[0])
    return _components(size, np.tile(np.arange(size), len(firsts)), np.concatenate(firsts))


def _signatures(folded: Folded) -> Signatures:
    windows, sizes = folded.windows(**_SHINGLE)
    shingles = folded.hasher.of(*windows)
    # A document too short for a shingle stands for itself.
    short = sizes == 0
    shingles = np.insert(shingles, starts_of(sizes)[short], folded.documents()[short])
    offsets = np.concatenate([[0], np.cumsum(sizes + short)]).astype(np.uint64)
    parts = []
    for first in range(0, len(sizes), _ROWS_AT_ONCE):
        some = offsets[first : first + _ROWS_AT_ONCE + 1]
        flat = shingles[some[0] : some[-1]]
        matrix = RMinHash.digest_matrix_from_flat_token_hashes(flat, some - some[0], _SLOTS, 0)
        parts.append(np.array(matrix.to_rows(), np.uint32).astype(np.uint16))
    return np.concatenate(parts)


def _buckets(signatures: Signatures, band: int) -> tuple[Ints, Ints]:
    """The documents in order of this band's slots, and the place where each one's bucket begins."""
    keys = np.zeros(len(signatures), np.uint64)
    for slot in np.ascontiguousarray(signatures[:, band * _BAND : (band + 1) * _BAND]).T:
        keys = mixed(keys + slot)
    order = np.argsort(keys, kind="stable")
    opens = np.concatenate([[True], keys[order[1:]] != keys[order[:-1]]])
    return order, np.flatnonzero(opens)[np.cumsum(opens) - 1]


def _similar(signatures: Signatures, these: Ints, those: Ints) -> Flags:
    near = np.zeros(len(these), bool)
    for first in range(0, len(these), _ROWS_AT_ONCE):
        some = slice(first, first + _ROWS_AT_ONCE)
        same = (signatures[these[some]] == signatures[those[some]]).sum(axis=1)
        near[some] = same >= SIMILARITY * _SLOTS
    return near


def _components(size: int, these: Ints, those: Ints) -> Ints:
    links = coo_array((np.ones(len(these), bool), (these, those)), shape=(size, size))
    found: Ints = connected_components(links, directed=False)[1].astype(np.int64)
    return found
