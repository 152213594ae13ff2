"""Audit check: train-test contamination, from documents, passages or values in the training set."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from leakbound.analysis.audit.result import Check, not_supplied
from leakbound.analysis.audit.sketch import CorpusHashes, has_near_copy
from leakbound.analysis.audit.subject import Subject
from leakbound.analysis.planning.series import Series, estimate_of
from leakbound.analysis.shared.figures import Estimate
from leakbound.analysis.shared.text_hashes import NO_TEXT, Hashes, among, block_lines
from leakbound.core.arrays import Flags, Ints, add_up
from leakbound.core.corpus import Corpus
from leakbound.core.doubts import Doubt
from leakbound.core.wording import counted
from leakbound.inputs.trained_on_test import TRAINED_ON_TEST

# A passage has this many non-space characters. One in `_KEEP_ONE_IN` is kept, chosen by its hash.
_PASSAGE = {"spaced": 120, "dense": 40}
_KEEP_ONE_IN = np.uint64(8)
# A passage in more training documents than this number and this share is boilerplate.
_BOILERPLATE, _BOILERPLATE_SHARE = 3, 0.01
# Writers reuse a sentence now and then, so copied passages fail only from this share of documents.
_MAX_COPIED = 0.01
# Cities and ages recur in any corpus. Above this share of seen values, the test rewards memory.
_MAX_SEEN = 0.8


def trained_on_test(subject: Subject) -> list[Doubt]:
    found = subject.predictions.doubts if subject.predictions else ()
    return [doubt for doubt in found if doubt.code == TRAINED_ON_TEST]


def leakage(subject: Subject, train: Corpus | None) -> Check:
    found = _against_training_set(subject, train)
    for doubt in trained_on_test(subject):
        finding = f"{doubt.sentence} This is the doubt {doubt.code}."
        finding += "" if train is None else f" {found.finding}"
        return Check("not_met", finding, doubt.remedy, found.figures)
    return found


def _against_training_set(subject: Subject, train: Corpus | None) -> Check:
    if train is None:
        step = "Pass what the detector was trained or tuned on as --train."
        return not_supplied("training set", step)
    ours, theirs = subject.sketch, CorpusHashes.of(train)
    if (ours.documents == NO_TEXT).all() or (theirs.documents == NO_TEXT).all():
        return Check("unknown", "There is no text to compare.", "Give both sets with their texts.")
    has_text = ours.documents != NO_TEXT
    identical = np.isin(ours.documents, theirs.documents) & has_text
    near = has_near_copy(ours.signatures, theirs.signatures) & has_text & ~identical
    copied = _has_copied_passage(subject.gold, train, theirs) & ~identical & ~near
    known = np.unique(theirs.values)
    seen = float(among(ours.values, known).mean()) if len(known) and len(ours.values) else None
    figures: dict[str, Any] = {
        "train_documents": len(train),
        "identical": int(identical.sum()),
        "near_identical": int(near.sum()),
        "copied_passages": int(copied.sum()),
        "values_seen": seen,
    }
    finding = (
        f"Of {counted(len(identical), 'document')}, {identical.sum():,} are in the training set, "
        f"{near.sum():,} more are nearly so, and {copied.sum():,} more share a passage with it. "
    )
    if seen is None:
        finding += "Values were not compared, for want of labelled spans."
    else:
        finding += f"{seen:.1%} of gold spans have a value that is labelled there."
    if seen is not None and subject.predictions is not None:
        recalls = dict(zip(("seen", "unseen"), _recall_by_seen(subject, known), strict=True))
        figures |= {f"recall_{name}": msgspec.to_builtins(one) for name, one in recalls.items()}
        phrases = [f"{one.value:.3f} on {name}" for name, one in recalls.items() if one.total]
        finding += f" Recall is {' and '.join(phrases)} values." if phrases else ""
    if (identical | near).any() or copied.mean() >= _MAX_COPIED:
        step = "Take those documents out of the training set and retrain, or out of the test set."
        return Check("not_met", finding, step, figures)
    if seen is not None and seen > _MAX_SEEN:
        return Check("not_met", finding, "Test on documents with values of their own.", figures)
    return Check("met", finding, None, figures)


def _passages(corpus: Corpus) -> Iterator[tuple[Hashes, Hashes, Ints]]:
    """Yield, for each block, the kept passages' hashes, middle thirds' hashes and documents."""
    for line in block_lines(corpus):
        windows, sizes = line.folded.windows(**_PASSAGE)
        hasher, third = line.folded.hasher, windows.sizes // 3
        middles = hasher.of(windows.start + third, windows.end - third)
        kept = middles % _KEEP_ONE_IN == 0
        document = np.repeat(np.arange(len(sizes)) + line.block.first, sizes)
        yield hasher.of(*windows.take(kept)), middles[kept], document[kept]


def _has_copied_passage(gold: Corpus, train: Corpus, train_hashes: CorpusHashes) -> Flags:
    """Flag the gold documents that share a rare passage with the training set."""
    wholes, middles, document = map(np.concatenate, zip(*_passages(gold), strict=True))
    (ours, whole), (our_middles, middle) = (
        np.unique(one, return_inverse=True) for one in (wholes, middles)
    )
    # Copies of a training document count once, or its passages would look like boilerplate.
    is_first = np.zeros(len(train), bool)
    is_first[np.unique(train_hashes.documents, return_index=True)[1]] = True
    shared, train_counts = np.zeros(len(ours), bool), np.zeros(len(our_middles), np.int64)
    for theirs, their_middles, source in _passages(train):
        common = np.flatnonzero(among(their_middles, our_middles) & is_first[source])
        shared[np.searchsorted(ours, theirs[common][among(theirs[common], ours)])] = True
        pairs = np.searchsorted(our_middles, their_middles[common]) * len(train) + source[common]
        np.add.at(train_counts, np.unique(pairs) // len(train), 1)
    # Rarity is judged by the middle third, or boilerplate plus a letter or two would look rare.
    is_rare = train_counts <= max(_BOILERPLATE, _BOILERPLATE_SHARE * len(train))
    return np.bincount(document[shared[whole] & is_rare[middle]], minlength=len(gold)) > 0


def _recall_by_seen(subject: Subject, known: Hashes) -> list[Estimate]:
    """Return the recall on values that are labelled in the training set, and on the others."""
    gold = subject.gold
    hits, total = np.zeros((2, 2, len(gold)))
    for line in block_lines(gold):
        block, outcomes = line.block, subject.scorer.score(line.block)
        seen = among(line.folded.between(*outcomes.gold.placed), known)
        document, size = outcomes.gold.spans.document - block.first, len(block.lengths)
        for at, chosen in enumerate((seen, ~seen)):
            spans = chosen & outcomes.gold.counted
            total[at, block.documents] = add_up(document, spans, size)
            found = spans & (outcomes.matches.pieces > 0)
            hits[at, block.documents] = add_up(document, found, size)
    series = (Series.of(k, m, subject.units) for k, m in zip(hits, total, strict=True))
    return [estimate_of({"recall": one}, "recall", subject.options) for one in series]
