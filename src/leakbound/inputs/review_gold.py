"""Prepare a review's documents for scoring: count by passage, and say what such gold can show."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from leakbound.core.arrays import Floats
from leakbound.core.columns.read_text import (
    NO_OWNER,
    REVIEW_FIELD,
    Passages,
    ReadText,
    ReviewedBlock,
)
from leakbound.core.corpus import Block, Corpus, Predictions
from leakbound.core.doubts import Doubt
from leakbound.core.errors import Fault, InputError, require
from leakbound.core.files import StrPath
from leakbound.core.wording import counted, listing
from leakbound.formats.corpus.gold import read_gold
from leakbound.formats.records import ReadOptions
from leakbound.inputs.options import Options
from leakbound.inputs.review_counts import skipping_doubts
from leakbound.inputs.review_documents import (
    PassageRecord,
    ReviewRecord,
    damaged_record,
    detector_hashes,
    review_records,
    reviewed_documents,
)
from leakbound.stats.reviews import LEAST_CATCH_RATE, Checks, miss_factor

_UNCHECKED = Doubt(
    "unread-review",
    "The planted checks do not show that every reviewer read the passages, so the gold may be no "
    "more than the masks that they were shown.",
    "Review more passages, and mark all the PII in each.",
)
_MOST_PIECES = 0.2  # as in the review's own verdict
_SUGGESTED = Doubt(
    "suggested-by-detector",
    "This detector made suggestions during the review, so the gold holds more of the PII that it "
    "finds than of the PII that it misses.",
    "Review it in a folder of its own, with --detector.",
)


def read_review_gold(folder: StrPath, options: Options) -> Corpus:
    reviewed = reviewed_documents(folder, options.texts)
    reading = ReadOptions(meta=options.meta, entity_rule=options.entity_rule)
    gold = read_gold(reviewed.documents, reading)
    return replace(
        gold,
        name=os.fspath(folder),
        positional_ids=reviewed.positional_ids,
        tokens=reviewed.tokens,
        left_out=reviewed.others,
        provenance=gold.provenance | {"format": "review"},
        notices=[*gold.notices, *reviewed.notices],
    )


def by_passage(gold: Corpus, options: Options) -> Corpus:
    """Return gold whose documents hold a review's record, with the passage as what is counted."""
    rules = {
        "a review's bounds are always guarded, so it takes no --interval": (
            options.interval == "guarded"
        ),
        "a review's passages had equal chances, so it takes no --weight": (
            options.weight in (None, "none")
        ),
        "a review samples long documents fairly, so it takes no --population": (
            options.population is None
        ),
    }
    require(rules)
    records = review_records(map(gold.meta.of, range(len(gold))), gold.name)
    blocks, first = [], 0
    for block in gold.blocks:
        blocks.append(_block_by_passage(block, records[block.documents], first, gold.name))
        first = blocks[-1].owners.stop
    passages = _passages(records)
    return replace(
        gold,
        blocks=blocks,
        passages=passages,
        provenance=gold.provenance | {"passages": first},
        notices=[*gold.notices, *_notices(records, passages)],
        doubts=[*gold.doubts, *_doubts(records)],
    )


def suggestion_doubts(gold: Corpus, found: Predictions) -> list[Doubt]:
    """Doubt a detector that made suggestions in the review which the gold came from."""
    if gold.passages is None:
        return []
    own = detector_hashes(found.provenance.get("identity", {}), found.provenance.get("sha256"))
    return [_SUGGESTED] if set(own) & set(gold.passages.suggesters) else []


def notices_for_plain_copy(metas: Sequence[Mapping[str, Any]], format: str, name: str) -> list[str]:
    """Warn that a format drops a review's checks, and refuse if they show careless reading."""
    if not any(REVIEW_FIELD in meta for meta in metas):
        return []
    if _reading_doubts(review_records(metas, name)):
        cause = (
            f"{format} cannot hold the checks on the reviewers, and these do not show that the "
            "passages were read: the copy would pass for sound gold"
        )
        raise InputError(Fault(cause, "Write JSON Lines, which keeps them, or review more.", name))
    return [
        f"{format} cannot hold the checks on the reviewers, so figures on this copy will not allow "
        "for what they missed, and will lean towards the detector that they were shown. For a "
        "verdict, score against the review's folder or a JSON Lines copy."
    ]


def _block_by_passage(
    block: Block, records: Sequence[ReviewRecord], first: int, name: str
) -> Block:
    places, leaks = [], []
    columns = records, block.origins.tolist(), block.lengths.tolist()
    for record, origin, length in zip(*columns, strict=True):
        reached = 0
        for passage in record.passages:
            if not reached <= passage.start < passage.end <= length:
                raise damaged_record(name)
            reached = passage.end
            places.append((origin + passage.start, origin + passage.end))
            leaks += [origin + start for start in passage.leaks]
    start, end = np.array(places, np.int64).T
    read = ReadText(start, end, np.arange(len(start)), np.zeros(len(start), bool))
    if (read.owner_at(block.place(block.spans)[0]) == NO_OWNER).any():
        raise damaged_record(name)
    reviewed = ReviewedBlock(slice(first, first + len(start)), np.array(leaks, np.int64))
    return replace(block, read=read, reviewed=reviewed)


def _passages(records: Sequence[ReviewRecord]) -> Passages:
    passages = [one for record in records for one in record.passages]
    checks = [(at, *pair) for at, one in enumerate(passages) for pair in one.checks.items()]
    counts = np.array([own for _, _, own in checks], np.float64).reshape(-1, len(Checks._fields))
    removed = [(at, label) for at, one in enumerate(passages) for label in one.removed]
    if "leaks-removed" in records[0].accepted:
        removed = []
    return Passages(
        document=np.repeat(np.arange(len(records)), [len(one.passages) for one in records]),
        reviewer=np.unique([one.reviewer for one in passages], return_inverse=True)[1],
        check_passage=np.array([at for at, _, _ in checks], np.int64),
        check_label=[label for _, label, _ in checks],
        check_counts=counts,
        removed_passage=np.array([at for at, _ in removed], np.int64),
        removed_label=[label for _, label in removed],
        is_complete=len(passages) == records[0].corpus_passages,
        is_narrowed=records[0].only is not None,
        suggesters=records[0].suggesters,
    )


def _by_reviewer(records: Sequence[ReviewRecord]) -> list[list[PassageRecord]]:
    passages: dict[int, list[PassageRecord]] = {}
    for passage in (one for record in records for one in record.passages):
        passages.setdefault(passage.reviewer, []).append(passage)
    return list(passages.values())


def _check_table(passages: Sequence[PassageRecord]) -> Floats:
    """Return a row for each passage, with the columns of `Checks` added up over its labels."""
    table = np.zeros((len(passages), len(Checks._fields)))
    for row, passage in zip(table, passages, strict=True):
        row += np.sum(list(passage.checks.values()), axis=0)
    return table


def _reviewers(records: Sequence[ReviewRecord]) -> list[tuple[int, Checks]]:
    """Return, for each reviewer, the number of leaks that they marked and their checks."""
    return [
        (sum(len(one.leaks) for one in own), Checks(*_check_table(own).sum(axis=0)))
        for own in _by_reviewer(records)
    ]


def _doubts(records: Sequence[ReviewRecord]) -> list[Doubt]:
    doubts = _reading_doubts(records)
    passages = [one for record in records for one in record.passages]
    pieces, masked = sum(one.pieces for one in passages), sum(one.masked for one in passages)
    if pieces > _MOST_PIECES * masked:
        sentence = (
            f"In the review, {pieces:,} of {counted(masked, 'masked span')} directly follow "
            "another of the same label. A value that is masked in pieces counts several times, and "
            "one that leaks whole counts once."
        )
        doubts.append(Doubt("masked-in-pieces", sentence, "Mark each such value as one span."))
    return doubts


def _reading_doubts(records: Sequence[ReviewRecord]) -> list[Doubt]:
    """Some plant must have been met, and every reviewer who met one must catch a fair share."""
    rates = [1 / miss_factor(own, 0.95).value for _, own in _reviewers(records) if own.planted]
    if not rates or min(rates) < LEAST_CATCH_RATE:
        return [_UNCHECKED]
    first = ([one for one in own if not one.is_second_reading] for own in _by_reviewer(records))
    return skipping_doubts(map(_check_table, first))


def _notices(records: Sequence[ReviewRecord], passages: Passages) -> list[str]:
    notices = [
        f"The gold is a review of {counted(len(passages.document), 'passage')} out of "
        f"{records[0].corpus_passages:,}. Only those are scored, each as one sampling unit, so "
        "figures on whole documents are not measured, and the sizes of slices and samples count "
        "passages.",
        "Such gold leans towards the detector that the reviewers were shown: its boundaries and "
        f"labels were their starting point. {_checks_sentence(records)}",
    ]
    if passages.removed_label:
        notices.append(
            f"Later edits took off {counted(len(passages.removed_label), 'marked leak')}. The "
            "lower bounds still count those, unless the review is run with --accept leaks-removed."
        )
    if records[0].only is not None:
        notices.append(
            f"The review covered only {listing(records[0].only)}. Other labels are not measured, "
            "and masks on such PII count as over-masking, whose lower bound is therefore 0."
        )
    return notices


def _checks_sentence(records: Sequence[ReviewRecord]) -> str:
    reviewers = _reviewers(records)
    planted, caught = (int(sum(checks[at] for _, checks in reviewers)) for at in (0, 1))
    found = f"The reviewers caught {caught:,} of {counted(planted, 'planted value')}"
    factors = [float(miss_factor(checks, 0.95).value) for _, checks in reviewers]
    if np.inf in factors:
        who = "that is" if len(reviewers) == 1 else "one of them caught none, which is"
        return f"{found}: {who} no evidence of reading, so no recall can pass."
    hidden = sum(leaks * max(r - 1, 0) for (leaks, _), r in zip(reviewers, factors, strict=True))
    return (
        f"{found}, so an estimated {hidden:,.1f} values that both they and that detector missed "
        "are not in the gold. The lower bounds count those as leaking, with a margin."
    )
