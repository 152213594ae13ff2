"""Reduce the outcomes of spans to each metric's hits and totals, by document and group.

A group is a row (overall, or one label) within a span kind (all spans, or those of one script).
In a review's gold, each passage is counted as a document of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from leakbound.core.arrays import Flags, Floats, Ints, add_up, compact, order_by
from leakbound.core.columns.read_text import NO_OWNER
from leakbound.scoring.outcomes import Cover, Outcomes, Side
from leakbound.scoring.ranges import Ranges

# More shares are counted on a review's gold. This one is the shown detector's masked recall, and
# `shown.recall` and `shown.masked_recall` count the spans that it masked and this detector misses.
SHOWN = "shown"


class Share(NamedTuple):
    """A metric's hits and total for each entry of a `Counts`.

    Some totals also count documents with no entry. `base` then holds what each document adds.
    """

    hits: Floats
    total: Floats
    base: Floats | None = None


@dataclass(frozen=True)
class Counts:
    """The counts of consecutive documents: an entry for each document and group with a span."""

    documents: slice
    document: Ints
    group: Ints
    shares: dict[str, Share]
    false_spans: Floats  # unmatched predictions, in entries without a gold span
    is_weighted: bool = False  # if not, all are whole numbers, and add up exactly in any order

    def weighted(self, weights: Floats) -> "Counts":
        """Multiply each document's counts by its weight. `weights` covers the whole corpus."""
        by_entry, by_doc = weights[self.document], weights[self.documents]
        shares = {
            name: Share(hits * by_entry, total * by_entry, None if base is None else base * by_doc)
            for name, (hits, total, base) in self.shares.items()
        }
        return replace(self, shares=shares, is_weighted=True)

    @staticmethod
    def concatenate(runs: Sequence["Counts"]) -> "Counts":
        """Join the counts of consecutive runs of documents."""

        def joined(name: str) -> Share:
            hits, total, base = zip(*(run.shares[name] for run in runs), strict=True)
            bases = None if base[0] is None else np.concatenate(base)
            return Share(np.concatenate(hits), np.concatenate(total), bases)

        return Counts(
            slice(runs[0].documents.start, runs[-1].documents.stop),
            np.concatenate([run.document for run in runs]),
            np.concatenate([run.group for run in runs]),
            {name: joined(name) for name in runs[0].shares},
            np.concatenate([run.false_spans for run in runs]),
            runs[0].is_weighted,
        )


class Members(NamedTuple):
    """A (span, group) pair for each group that a span is in, by group and then position."""

    span: Ints
    group: Ints
    counted: Flags  # false for a prediction that masks text but is not itself scored

    def where(self, kept: Flags) -> "Members":
        if kept.all():
            return self
        return Members(self.span[kept], self.group[kept], self.counted[kept])


def members(row: Ints, counted: Flags, kind: Ints | None, width: int) -> Members:
    """Put each span in its kind's overall group, and in that kind's group for its label."""
    every, in_row = np.arange(len(row)), np.flatnonzero(row >= 0)
    span = np.concatenate([every, in_row])
    # The overall group is `kind * width`, and a label's is `kind * width + 1 + row`.
    group = np.concatenate([np.zeros_like(every), row[in_row] + 1])
    if kind is not None:
        group += kind[span] * width
    order = order_by(group)
    counted = np.concatenate([counted, np.ones(len(in_row), bool)])
    return Members(span[order], group[order], counted[order])


def gold_members(gold: Side, kind: Ints | None, width: int) -> Members:
    every = members(gold.row, gold.counted, kind, width)
    return every.where(every.counted)


def cover_members(cover: Cover, predicted_kind: Ints | None, width: int) -> Members:
    kind = None if predicted_kind is None else predicted_kind[cover.span]
    return members(cover.row, np.ones(len(cover.row), bool), kind, width)


def count(outcomes: Outcomes, width: int, kinds: tuple[Ints, Ints] | None = None) -> Counts:
    """Count one block. `kinds` holds the span kinds of the gold and of the predictions."""
    block, masking, matches = outcomes.block, outcomes.masking, outcomes.matches
    gold_kind, predicted_kind = kinds or (None, None)
    gold = gold_members(outcomes.gold, gold_kind, width)
    predicted = members(outcomes.predicted.row, outcomes.predicted.counted, predicted_kind, width)
    covering, cover = predicted, outcomes.cover
    sides = [(gold, outcomes.gold.owner), (predicted, outcomes.predicted.owner)]
    if block.read is not None:
        predicted = predicted.where(outcomes.predicted.owner[predicted.span] != NO_OWNER)
        covering = cover_members(cover, predicted_kind, width)
        sides[1:] = (predicted, outcomes.predicted.owner), (covering, cover.owner)
    first, size = block.owners.start, len(block.is_whole)
    keys = np.concatenate([side.group * size + (owner[side.span] - first) for side, owner in sides])
    entries, entry_of = compact(keys, int(keys.max(initial=0)) + 1)
    group, document = np.divmod(entries, size)
    of_gold, of_predicted, *of_cover = np.split(
        entry_of, np.cumsum([len(side.span) for side, _ in sides[:-1]])
    )

    def sum_gold(values: Ints | Flags) -> Floats:
        return add_up(of_gold, values, len(entries))

    def sum_predicted(values: Ints | Flags) -> Floats:
        return add_up(of_predicted, values, len(entries))

    spans, matched = sum_gold(gold.counted), sum_gold((matches.pieces > 0)[gold.span])
    masked = sum_gold(masking.masked[gold.span])
    predictions = sum_predicted(predicted.counted)
    correct = sum_predicted(predicted.counted & matches.correct[predicted.span])
    graphemes, of_member = _trimmed(masking.gold_graphemes, gold, block.extent)
    masked_graphemes = masking.hidden_graphemes.covered_within(graphemes)[of_member]
    innocent, of_covering = _trimmed(masking.innocent(cover.placed), covering, block.extent)
    # Figures on whole documents leave out those that were read only in part.
    is_whole = block.is_whole.astype(np.float64)
    has_gold = (spans > 0) * is_whole[document]
    false_spans = (predictions - correct) * (is_whole[document] - has_gold)
    shares = {
        "recall": Share(matched, spans),
        "precision": Share(correct, predictions),
        "boundary_agreement": Share(sum_gold(matches.exact[gold.span]), matched),
        "masked_recall": Share(masked, spans),
        "grapheme_recall": Share(sum_gold(masked_graphemes), sum_gold(graphemes.sizes[of_member])),
        "document_recall": Share(has_gold * (masked == spans), has_gold),
        "over_masking": Share(
            add_up((of_cover or [of_predicted])[0], innocent.sizes[of_covering], len(entries)),
            np.zeros(len(entries)),
            masking.innocent_characters.astype(np.float64),
        ),
        "false_alarm_rate": Share(np.sign(false_spans), -has_gold, is_whole),
    }
    if outcomes.entities is not None:
        is_first, safe = safe_entities(outcomes.entities, masking.masked, gold)
        shares["entity_recall"] = Share(sum_gold(is_first & safe), sum_gold(is_first))
    if block.reviewed is not None:
        was_masked = ~np.isin(outcomes.gold.placed.start[gold.span], block.reviewed.leaks)
        shares[SHOWN] = Share(sum_gold(was_masked), spans)
        for metric, hit in (("recall", matches.pieces > 0), ("masked_recall", masking.masked)):
            shares[f"{SHOWN}.{metric}"] = Share(sum_gold(was_masked & ~hit[gold.span]), spans)
    return Counts(block.owners, document + first, group, shares, false_spans)


def safe_entities(entities: Ints, masked: Flags, gold: Members) -> tuple[Flags, Flags]:
    """Flag each entity's first mention in a group, and mentions of fully masked entities."""
    entity = entities[gold.span].astype(np.int64) + 1
    size = int(entity.max(initial=0)) + 1
    first = np.zeros(len(entity), bool)
    first[np.unique(gold.group * size + entity, return_index=True)[1]] = True
    return first & (entity > 0), add_up(entity, ~masked[gold.span], size)[entity] == 0


def _trimmed(ranges: Ranges, group: Members, extent: int) -> tuple[Ranges, Ints | slice]:
    """Do `once_a_group`, giving ranges and each member's index. Most need no trimming or copy."""
    if ranges.is_disjoint:
        return ranges, group.span
    return once_a_group(ranges, group, extent), slice(None)


def once_a_group(ranges: Ranges, group: Members, extent: int) -> Ranges:
    """Trim the members' ranges so that no position is counted twice within a group."""
    shift = group.group * extent
    return ranges.take(group.span).shifted(shift).without_overlaps().shifted(-shift)
