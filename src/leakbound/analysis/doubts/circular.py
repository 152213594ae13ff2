"""Detect a gold that is no independent test: it is the predictions, or was copied from them."""

from typing import NamedTuple

import numpy as np

from leakbound.analysis.shared.text_hashes import mix_bits
from leakbound.analysis.shared.units import is_synthetic
from leakbound.core.arrays import Flags, Ints
from leakbound.core.corpus import Corpus, Spans
from leakbound.core.doubts import Doubt
from leakbound.core.wording import counted
from leakbound.scoring.outcomes import Scorer

# Annotators disagree on more than one span in this many, so no detector agrees with them all.
_IMPLAUSIBLE_SPANS = 50
# Opening and submitting a task takes this long, and skimming is no faster (600 words a minute).
_SECONDS_A_TASK, _CHARACTERS_A_SECOND = 2, 60
# The pre-labels are this detector's if it repeats them in this share of the documents.
_SAME_DETECTOR = 0.8


class Findings(NamedTuple):
    doubts: list[Doubt]
    notices: list[str]


def input_findings(scorer: Scorer, *, has_verdict: bool = True) -> Findings:
    """Return the doubts raised while loading, and any about the gold's independence."""
    gold = scorer.gold
    own = Findings([], [])
    if _is_self_scored(scorer):
        sentence = "The predictions are the gold itself, so the figures say nothing of a detector."
        remedy = "Give the detector's own output as the predictions."
        own.doubts.append(Doubt("self-scored", sentence, remedy))
    elif gold.unchanged_prelabels:
        own = _prelabel_findings(scorer)
    if has_verdict and not any(own) and _is_implausibly_flawless(scorer):
        own.notices.append(
            f"The predictions equal the gold in every one of {_gold_spans(gold):,} spans. That is "
            "rare for a real detector: check that neither was made from the other."
        )
    return Findings([*gold.doubts, *scorer.predictions.doubts, *own.doubts], own.notices)


def _is_self_scored(scorer: Scorer) -> bool:
    """One file may hold both sides, as two tag columns do, so its spans must agree as well."""
    gold, predictions = scorer.gold, scorer.predictions
    members = predictions.provenance.get("members_sha256", [])
    hashes = {predictions.provenance.get("sha256"), *members, *predictions.unpacked_sha256}
    gold_hashes = {gold.provenance.get("sha256", ""), *gold.unpacked_sha256}
    if not predictions.from_gold_input and gold_hashes.isdisjoint(hashes):
        return False
    # A post-filter or a union takes spans from the gold or adds some, and it is still the gold.
    is_altered = bool(members or predictions.provenance.get("identity", {}).get("filters"))
    for block in gold.blocks:
        own, found = _keys(block.spans), _keys(predictions.within(block))
        # The gold has lost any spans in text that is marked as unread.
        has_more = block.read is None and not np.isin(found, own).all()
        has_fewer = not np.isin(own, found).all()
        if (has_more and has_fewer) if is_altered else (has_more or has_fewer):
            return False
    return True


def _is_implausibly_flawless(scorer: Scorer) -> bool:
    gold, predictions = scorer.gold, scorer.predictions
    if not _IMPLAUSIBLE_SPANS <= _gold_spans(gold) == predictions.span_count():
        return False
    pairs = ((_keys(block.spans), _keys(predictions.within(block))) for block in gold.blocks)
    is_flawless = all(np.array_equal(np.sort(own), np.sort(found)) for own, found in pairs)
    # A review that found no leak is the shown detector's spans, and rules can be flawless on
    # generated text.
    is_shown = all(block.reviewed and not len(block.reviewed.leaks) for block in gold.blocks)
    return is_flawless and not is_shown and not is_synthetic(gold)


def _prelabel_findings(scorer: Scorer) -> Findings:
    gold = scorer.gold
    unchanged = np.fromiter(gold.unchanged_prelabels, np.int64)
    seconds = np.fromiter(gold.unchanged_prelabels.values(), np.float64)
    rushed = int((seconds < _SECONDS_A_TASK + gold.lengths[unchanged] / _CHARACTERS_A_SECOND).sum())
    repeats, has_spans = _documents_repeated(scorer, unchanged)
    compared = unchanged[has_spans[unchanged]]  # any two detectors agree on an empty document
    is_own = len(compared) > 0 and repeats[compared].mean() >= _SAME_DETECTOR
    whose = "this detector's pre-labels" if is_own else "pre-labels"
    documents = counted(len(gold), "document")
    if rushed:
        sentence = (
            f"In {rushed:,} of {documents}, the gold is {whose}, submitted with nothing added or "
            "changed, and too quickly to have been read."
        )
        if is_own and 2 * rushed > len(gold):
            remedy = "Have those documents read, and add what the detector missed."
            return Findings([Doubt("unread-prelabels", sentence, remedy)], [])
        return Findings([], [f"{sentence} PII that the pre-labels missed is not counted."])
    if is_own and 2 * len(unchanged) > len(gold):
        notice = (
            f"In {len(unchanged):,} of {documents}, the gold is {whose} with nothing added or "
            "changed. Annotators tend to overlook what pre-labels miss, so recall may be too high."
        )
        return Findings([], [notice])
    return Findings([], [])


def _documents_repeated(scorer: Scorer, unchanged: Ints) -> tuple[Flags, Flags]:
    """Flag the documents whose predictions have the gold's offsets, and those with any span.

    The pre-labels may have been made at any threshold. So the predictions count as they are
    scored, and also from the lowest score that an `unchanged` document kept.
    """
    size = len(scorer.gold)
    differs, has_spans = np.zeros((2, size), bool), np.zeros(size, bool)
    for outcomes in scorer:
        own, every = outcomes.gold.spans, scorer.predictions.within(outcomes.block)
        has_spans[own.document] = has_spans[outcomes.predicted.spans.document] = True
        is_kept = np.isin(every.document, unchanged) & np.isin(_keys(every), _keys(own))
        lowest = np.fmin.reduce(every.score[is_kept], initial=np.nan)
        ways = (every[~(every.score < lowest)], outcomes.predicted.spans)
        for flags, found in zip(differs, ways, strict=True):
            flags[own.document[~np.isin(_keys(own), _keys(found))]] = True
            flags[found.document[~np.isin(_keys(found), _keys(own))]] = True
    return ~(differs[0] & differs[1]), has_spans


def _keys(spans: Spans) -> np.ndarray:
    """Hash each span's document and offsets. Labels are left out, since they may be renamed."""
    keys = np.zeros(len(spans), np.uint64)
    for column in (spans.document, spans.start, spans.end):
        keys = mix_bits(keys + column.astype(np.uint64) + np.uint64(1))
    return keys


def _gold_spans(gold: Corpus) -> int:
    return sum(gold.label_counts().values())
