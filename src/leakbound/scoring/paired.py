"""Count what a candidate detector gained and lost against a baseline, per document."""

from typing import NamedTuple

import numpy as np

from leakbound.core.arrays import Flags, Floats, Ints, add_up, compact, order_by
from leakbound.core.metrics import F_SCORES, METRIC_TABLE
from leakbound.scoring.counts import (
    Counts,
    Share,
    gold_members,
    members,
    once_a_group,
    safe_entities,
)
from leakbound.scoring.outcomes import Outcomes
from leakbound.scoring.ranges import Ranges

# The totals of these shares differ between detectors, so they have no "gained" and "lost".
UNPAIRED = tuple(
    name
    for name, row in METRIC_TABLE.items()
    if row.pairing == "resampled" and name not in F_SCORES
)
RESAMPLED = ("recall", *UNPAIRED)


class BlockCounts(NamedTuple):
    """One detector's outcomes and counts on one block of documents."""

    outcomes: Outcomes
    kinds: tuple[Ints, Ints] | None
    counts: Counts


def count_pair(baseline: BlockCounts, candidate: BlockCounts, width: int) -> tuple[Counts, Counts]:
    """Return the shares (`gained.M`, `lost.M`, `either.M`) and (`baseline.M`, `candidate.M`)."""
    entries = _Entries(baseline.counts, candidate.counts)
    before, after = (entries.align(side.counts) for side in (baseline, candidate))
    both = _hit_by_both(baseline, candidate, entries, width)
    both["over_masking"] += before["over_masking"].hits + after["over_masking"].hits
    changes = {}
    for metric in (
        metric for metric in before if metric in METRIC_TABLE and metric not in UNPAIRED
    ):
        (old, total, base), new = before[metric], after[metric].hits
        by_document = METRIC_TABLE[metric].pairing == "documents"
        # A document is one hit or miss, so both detectors hit it if each does.
        shared = np.minimum(old, new) if by_document else both[metric]
        for name, hits in (("gained", new), ("lost", old), ("either", new + old - shared)):
            changes[f"{name}.{metric}"] = Share(hits - shared, total, base)
    sides = {"baseline": before, "candidate": after}
    own = {f"{side}.{m}": shares[m] for side, shares in sides.items() for m in RESAMPLED}
    return entries.counts(changes), entries.counts(own)


class _Entries:
    """The (group, document) pairs that occur in either detector's counts."""

    def __init__(self, one: Counts, other: Counts) -> None:
        self._documents = one.documents
        self._size = one.documents.stop - one.documents.start
        keys = np.concatenate([self._key(side.group, side.document) for side in (one, other)])
        self._keys, _ = compact(keys, int(keys.max(initial=0)) + 1)

    def align(self, counts: Counts) -> dict[str, Share]:
        entry, size = self._entry(counts.group, counts.document), len(self._keys)
        return {
            metric: Share(add_up(entry, hits, size), add_up(entry, total, size), base)
            for metric, (hits, total, base) in counts.shares.items()
        }

    def add_up(self, group: Ints, document: Ints, values: Ints | Flags) -> Floats:
        return add_up(self._entry(group, document), values, len(self._keys))

    def counts(self, shares: dict[str, Share]) -> Counts:
        group, document = np.divmod(self._keys, self._size)
        document += self._documents.start
        return Counts(self._documents, document, group, shares, np.zeros(len(group)))

    def _key(self, group: Ints, document: Ints) -> Ints:
        key: Ints = group * self._size + (document - self._documents.start)
        return key

    def _entry(self, group: Ints, document: Ints) -> Ints:
        return np.searchsorted(self._keys, self._key(group, document))


def _hit_by_both(
    one: BlockCounts, other: BlockCounts, entries: _Entries, width: int
) -> dict[str, Floats]:
    """Count the hits that the two detectors share, for each metric that pairs by spans.

    For `over_masking` this is minus the union; the caller adds each detector's own count.
    """
    a, b, side = one.outcomes, other.outcomes, one.outcomes.gold
    gold = gold_members(side, one.kinds and one.kinds[0], width)
    graphemes = once_a_group(a.masking.gold_graphemes, gold, a.block.extent)
    hidden = a.masking.hidden_graphemes, b.masking.hidden_graphemes
    covered = [own.covered_within(graphemes) for own in hidden]
    either = _sorted_together(*hidden)[0].merged()
    masked = a.masking.masked & b.masking.masked
    hits = {
        "recall": ((a.matches.pieces > 0) & (b.matches.pieces > 0))[gold.span],
        "masked_recall": masked[gold.span],
        "grapheme_recall": covered[0] + covered[1] - either.covered_within(graphemes),
    }
    if a.entities is not None:
        hits["entity_recall"] = np.logical_and(*safe_entities(a.entities, masked, gold))
    document = side.owner[gold.span]
    shared = {name: entries.add_up(gold.group, document, own) for name, own in hits.items()}
    return shared | {"over_masking": -_over_masked_by_either(one, other, entries, width)}


def _over_masked_by_either(
    one: BlockCounts, other: BlockCounts, entries: _Entries, width: int
) -> Floats:
    a, b = one.outcomes.cover, other.outcomes.cover
    placed, order = _sorted_together(a.placed, b.placed)
    innocent = placed.through(one.outcomes.masking.innocent_before)
    order, innocent = order[innocent.sizes > 0], innocent.take(innocent.sizes > 0)

    def joined(first: Ints, second: Ints) -> Ints:
        return np.concatenate([first, second])[order]

    kind = None
    if one.kinds and other.kinds:
        kind = joined(one.kinds[1][a.span], other.kinds[1][b.span])
    found = members(joined(a.row, b.row), np.ones(len(order), bool), kind, width)
    sizes = once_a_group(innocent, found, one.outcomes.block.extent).sizes
    documents = joined(a.owner, b.owner)[found.span]
    return entries.add_up(found.group, documents, sizes)


def _sorted_together(one: Ranges, other: Ranges) -> tuple[Ranges, Ints]:
    both = Ranges(*map(np.concatenate, zip(one, other, strict=True)))
    order = order_by(both.start)
    return both.take(order), order
