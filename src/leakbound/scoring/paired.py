"""Two detectors' counts side by side, with what only one of them has."""

from typing import NamedTuple

import numpy as np

from leakbound.core.arrays import Flags, Floats, Ints, add_up, compact, order_by
from leakbound.scoring.counts import Counts, Members, Share, members, once_a_group, safe_entities
from leakbound.scoring.outcomes import Outcomes
from leakbound.scoring.ranges import Ranges

# Their totals differ between detectors, so they have no "gained" and "lost".
UNPAIRED = ("precision", "boundary_agreement")
RESAMPLED = ("recall", *UNPAIRED)


class BlockCounts(NamedTuple):
    """One detector on one block."""

    outcomes: Outcomes
    kinds: tuple[Ints, Ints] | None
    counts: Counts


def count_pair(baseline: BlockCounts, candidate: BlockCounts, width: int) -> tuple[Counts, Counts]:
    """The shares `gained.M`, `lost.M` and `either.M`; and `baseline.M` and `candidate.M`."""
    lines = _Lines(baseline.counts, candidate.counts)
    before, after = (lines.spread(side.counts) for side in (baseline, candidate))
    both = _hit_by_both(baseline, candidate, lines, width)
    both["over_masking"] += before["over_masking"].hits + after["over_masking"].hits
    changes = {}
    for metric in (metric for metric in before if metric not in UNPAIRED):
        (old, total, base), new = before[metric], after[metric].hits
        # Where a line has one trial, such as a document, both have it if each does.
        shared = both.get(metric, np.minimum(old, new))
        for name, hits in (("gained", new), ("lost", old), ("either", new + old - shared)):
            changes[f"{name}.{metric}"] = Share(hits - shared, total, base)
    sides = {"baseline": before, "candidate": after}
    own = {f"{side}.{m}": shares[m] for side, shares in sides.items() for m in RESAMPLED}
    return lines.counts(changes), lines.counts(own)


class _Lines:
    """The lines that either detector's counts have."""

    def __init__(self, one: Counts, other: Counts) -> None:
        self._documents = one.documents
        self._size = one.documents.stop - one.documents.start
        keys = np.concatenate([self._key(side.group, side.document) for side in (one, other)])
        self._keys, _ = compact(keys, int(keys.max(initial=0)) + 1)

    def spread(self, counts: Counts) -> dict[str, Share]:
        line, size = self._line(counts.group, counts.document), len(self._keys)
        return {
            metric: Share(add_up(line, hits, size), add_up(line, total, size), base)
            for metric, (hits, total, base) in counts.shares.items()
        }

    def add_up(self, group: Ints, document: Ints, *values: Ints | Flags) -> list[Floats]:
        line = self._line(group, document)
        return [add_up(line, column, len(self._keys)) for column in values]

    def counts(self, shares: dict[str, Share]) -> Counts:
        group, document = np.divmod(self._keys, self._size)
        document += self._documents.start
        return Counts(self._documents, document, group, shares, np.zeros(len(group)))

    def _key(self, group: Ints, document: Ints) -> Ints:
        key: Ints = group * self._size + (document - self._documents.start)
        return key

    def _line(self, group: Ints, document: Ints) -> Ints:
        return np.searchsorted(self._keys, self._key(group, document))


def _hit_by_both(
    one: BlockCounts, other: BlockCounts, lines: _Lines, width: int
) -> dict[str, Floats]:
    """For `over_masking`, minus what either hides: adding each one's own gives what both do."""
    a, b, side = one.outcomes, other.outcomes, one.outcomes.gold
    gold = members(side.row, side.counted, one.kinds and one.kinds[0], width)
    gold = Members(*(column[gold.counted] for column in gold))  # type: ignore[arg-type]
    graphemes = once_a_group(a.masking.gold_graphemes, gold, a.block.extent)
    hidden = a.masking.hidden_graphemes, b.masking.hidden_graphemes
    either = _in_order(*hidden)[0].merged()
    found, masked, covered = lines.add_up(
        gold.group,
        side.spans.document[gold.span],
        ((a.matches.pieces > 0) & (b.matches.pieces > 0))[gold.span],
        (a.masking.masked & b.masking.masked)[gold.span],
        sum((own.covered_within(graphemes) for own in hidden), -either.covered_within(graphemes)),
    )
    over = -_over_masked_by_either(one, other, lines, width)
    linked = {}
    if a.entities is not None:
        first, safe = safe_entities(a.entities, a.masking.masked & b.masking.masked, gold)
        (linked["entity_recall"],) = lines.add_up(
            gold.group, side.spans.document[gold.span], first & safe
        )
    return {
        **linked,
        "recall": found,
        "masked_recall": masked,
        "grapheme_recall": covered,
        "over_masking": over,
    }


def _over_masked_by_either(
    one: BlockCounts, other: BlockCounts, lines: _Lines, width: int
) -> Floats:
    a, b = one.outcomes.predicted, other.outcomes.predicted
    placed, order = _in_order(a.placed, b.placed)
    innocent = placed.through(one.outcomes.masking.innocent_before)
    order, innocent = order[innocent.sizes > 0], innocent.take(innocent.sizes > 0)

    def joined(first: Ints, second: Ints) -> Ints:
        return np.concatenate([first, second])[order]

    kind = joined(one.kinds[1], other.kinds[1]) if one.kinds and other.kinds else None
    found = members(joined(a.row, b.row), np.ones(len(order), bool), kind, width)
    sizes = once_a_group(innocent, found, one.outcomes.block.extent).sizes
    return lines.add_up(found.group, joined(a.spans.document, b.spans.document)[found.span], sizes)[
        0
    ]


def _in_order(one: Ranges, other: Ranges) -> tuple[Ranges, Ints]:
    both = Ranges(*map(np.concatenate, zip(one, other, strict=True)))
    order = order_by(both.start)
    return both.take(order), order
