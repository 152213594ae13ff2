"""Turn a review's folder into labelled documents, so that it can be read like any other gold.

Each document that has a reviewed passage keeps its whole text, with the rest marked as unread. Its
metadata records the passages and the checks on their reviewers. That record travels with it through
`convert` and `leakbound.read`, so a copy is scored by the same rules as the folder.
"""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from typing import Annotated, Any, NamedTuple

import msgspec

from leakbound.core.arrays import Ints
from leakbound.core.columns.read_text import REVIEW_FIELD, gaps_between
from leakbound.core.documents import Document, Span
from leakbound.core.errors import Fault, InputError, require_known_version
from leakbound.core.files import StrPath, exists
from leakbound.core.wording import counted
from leakbound.formats.corpus.batches import batches
from leakbound.formats.files.review_folder import (
    ReviewFolder,
    StoredReview,
    TextsDigest,
    corpus_path,
    is_review,
    read_review,
)
from leakbound.formats.files.review_records import ReviewedPassage
from leakbound.formats.files.source import Documents, Source
from leakbound.formats.records import Reading, ReadOptions, Record
from leakbound.formats.registry import read_records
from leakbound.inputs.review_counts import COLUMNS, checks_of, row_of
from leakbound.stats.reviews import Checks

_Count = Annotated[int, msgspec.Meta(ge=0, le=2**31)]
_CheckCounts = Annotated[
    list[_Count], msgspec.Meta(min_length=len(Checks._fields), max_length=len(Checks._fields))
]


class PassageRecord(msgspec.Struct, frozen=True):
    start: _Count
    end: _Count
    reviewer: _Count  # numbered from 0, so that no name is copied
    leaks: list[_Count]  # the starts of the gold spans that the shown detector did not mask
    checks: dict[str, _CheckCounts]  # by the label of the masks: the fields of `Checks`
    removed: list[str]  # the labels of the leaks that an edit took off
    masked: _Count  # the gold spans that the shown detector masked
    pieces: _Count  # those of them that continue the masked span before them
    is_second_reading: bool = False


class ReviewRecord(msgspec.Struct, frozen=True, kw_only=True):
    """What a document's metadata holds of the review that labelled it."""

    format_version: int = 1
    review: str  # a hash that all documents of one review share
    corpus_passages: int
    only: list[str] | None
    accepted: list[str]  # the codes of the doubts that the review accepted
    suggesters: list[str]  # the `detector_hashes` of the detectors that made suggestions
    passages: Annotated[list[PassageRecord], msgspec.Meta(min_length=1)]


class Reviewed(NamedTuple):
    documents: list[Document]
    others: dict[str, int]  # the corpus's other documents, each with its position
    tokens: dict[int, Ints]  # as in `Corpus`
    positional_ids: bool
    notices: list[str]


def detector_hashes(identity: Mapping[str, Any], predictions_sha256: str | None) -> list[str]:
    """Return hashes that recognise a detector again, by what it loaded or by its saved output."""
    known_by = identity.get("artifact_sha256") or identity.get("detector"), predictions_sha256
    own = [hashlib.sha256(ascii(one).encode()).hexdigest()[:16] for one in known_by if one]
    members = identity.get("members", ())  # a union is also recognised by any of its detectors
    return own + [one for member in members for one in detector_hashes(member, None)]


def reviewed_documents(folder: StrPath, texts: Documents | None = None) -> Reviewed:
    """Read the folder and its corpus. `texts` is the corpus, if it is not where it was."""
    stored = read_review(folder)
    run = stored.counted
    if not run:
        remedy = "Run the leakbound review command again, and answer from the first passage on."
        raise InputError(Fault("no passage of the review counts yet", remedy, os.fspath(folder)))
    by_document: dict[int, list[ReviewedPassage]] = defaultdict(list)
    for passage in sorted(run, key=lambda one: one.place.start):
        by_document[passage.place.number].append(passage)
    reading = _corpus_reading(folder, stored, texts)
    records, others, digest = dict[int, Record](), dict[str, int](), TextsDigest()
    every = (record for batch in batches(read_records(reading), reading) for record in batch)
    for number, record in enumerate(every):
        digest.add(record.id or "", record.text or "")
        if number in by_document:
            records[number] = record
        else:
            others[record.id or ""] = number
    reading.faults.raise_any()
    if digest.hex() != stored.setup.corpus.sha256:
        cause = "its ids, texts or their order differ from those that were reviewed"
        remedy = "Restore it, or name an unchanged copy with --texts."
        raise InputError(Fault(cause, remedy, reading.source.name))
    reviewers = list(dict.fromkeys(passage.reviewer for passage in run))
    shared = _shared_record(stored)
    return Reviewed(
        [_document(one, by_document[at], reviewers, shared) for at, one in records.items()],
        others,
        {at: one.tokens for at, one in enumerate(records.values()) if one.tokens is not None},
        bool(reading.facts.get("positional_ids")),
        _notices(len(stored.passages) - len(run)),
    )


def review_reading(
    folder: StrPath, options: ReadOptions, texts: Documents | None = None
) -> Reading:
    """Return a reading of a review's documents, for a command that takes any one input."""
    reviewed = reviewed_documents(folder, texts)
    source = Source(reviewed.documents, "review")
    return Reading(source, "gold", ReadOptions(meta=options.meta), notices=reviewed.notices)


def reviewed_corpus_path(given: Any) -> str | None:
    """If this is a review's folder, return the path of its corpus, which is an input too."""
    if not is_review(given):
        return None
    with closing(ReviewFolder(given)) as folder:
        setup = folder.setup()
    return None if setup is None else corpus_path(given, setup)


def _corpus_reading(folder: StrPath, stored: StoredReview, texts: Documents | None) -> Reading:
    options = msgspec.convert(stored.setup.corpus.reading, ReadOptions)
    if texts is None:
        texts = corpus_path(folder, stored.setup)
        if texts is None or not (exists(texts) or set("*?[") & set(texts)):
            lost = "was not given as a file" if texts is None else "is no longer where it was"
            cause = f"a review holds no text, and its corpus {lost}"
            raise InputError(Fault(cause, "Name the corpus with --texts.", os.fspath(folder)))
    return Reading(Source(texts, "corpus"), "corpus", options, texts_only=True)


def _shared_record(stored: StoredReview) -> ReviewRecord:
    setup = stored.setup
    hashes = (detector_hashes(one.identity, one.sha256) for one in setup.suggesters)
    return ReviewRecord(
        review=stored.sha256[:16],
        corpus_passages=setup.corpus.passages,
        only=None if setup.only is None else list(setup.only),
        accepted=list(setup.accept),
        suggesters=[one for own in hashes for one in own],
        passages=[],
    )


def _document(
    record: Record, passages: Sequence[ReviewedPassage], reviewers: list[str], shared: ReviewRecord
) -> Document:
    text = record.text or ""
    spans = [Span(mark.start, mark.end, mark.label) for one in passages for mark in one.marks]
    own = [_passage_record(one, reviewers.index(one.reviewer)) for one in passages]
    review = msgspec.to_builtins(msgspec.structs.replace(shared, passages=own))
    unread = list(gaps_between([(one.start, one.end) for one in own], len(text)))
    return Document(record.id or "", text, spans, {**record.meta, REVIEW_FIELD: review}, unread)


def _passage_record(passage: ReviewedPassage, reviewer: int) -> PassageRecord:
    masks = passage.first.masks
    checks = {
        label: list(checks_of(passage, [one for one in masks if one.label == label]))
        for label in sorted({one.label for one in masks})
    }
    leaks = [mark.start for mark in passage.leaks]
    removed = [mark.label for mark in passage.removed_leaks]
    place, row = passage.place, dict(zip(COLUMNS, row_of(passage, reviewer), strict=True))
    counts = row["masked"], row["pieces"]
    again = passage.is_second_reading
    return PassageRecord(place.start, place.end, reviewer, leaks, checks, removed, *counts, again)


def _notices(held_back: int) -> list[str]:
    if not held_back:
        return []
    return [
        f"Left out {counted(held_back, 'answered passage')} of the review: only an unbroken run "
        "from the start of its order counts, and an earlier passage is still open."
    ]


def review_records(metas: Iterable[Mapping[str, Any]], name: str) -> list[ReviewRecord]:
    """Check and return the record in each document's metadata. All must be of one review."""
    try:
        records = [msgspec.convert(meta.get(REVIEW_FIELD), ReviewRecord | None) for meta in metas]
    except msgspec.ValidationError:
        raise damaged_record(name) from None
    if len({record and record.review for record in records}) > 1:
        cause = "it mixes the documents of a review with others"
        raise InputError(Fault(cause, "Score each review on its own.", name))
    for record in records:
        if record is None:
            raise damaged_record(name)
        require_known_version(record.format_version, name)
    return records


def damaged_record(name: str) -> InputError:
    cause = f'"{REVIEW_FIELD}" in its meta is damaged, or does not fit its text and spans'
    return InputError(Fault(cause, "Convert the review's folder again, or give the folder.", name))
