"""Add up the shards' counts, each of which has its own labels and slices."""

from collections.abc import Sequence

import numpy as np

from leakbound.analysis.by_shard.counting import Counted, Shard, SlicedSums
from leakbound.analysis.by_shard.joining import NeedsEverySpanError
from leakbound.analysis.evaluate import Observers, field_lists
from leakbound.analysis.shared.confusion import ConfusionCounter
from leakbound.analysis.shared.measurement import Measurement
from leakbound.analysis.shared.notices import Watcher
from leakbound.analysis.shared.slicing import Slicing
from leakbound.analysis.shared.tally import Tally
from leakbound.analysis.shared.units import Units
from leakbound.inputs.options import Options
from leakbound.labels.resolution import LabelMap
from leakbound.scoring.outcomes import Scorer

# Below this, whole numbers add up exactly in any order.
_EXACT_BELOW = 2.0**52


def is_counted_as_in_whole(shard: Shard, whole: Scorer) -> bool:
    """Whether each of the shard's labels was treated as it is among those of all the shards."""
    if shard.counted is None:
        return False
    own, rows = shard.counted.labels, shard.counted.rows
    its_rows = {*own.gold, *map(own.row_of, own.compatible)}
    has_same_rows = set(rows) == its_rows.intersection(whole.rows)
    return has_same_rows and _treatment(shard, own) == _treatment(shard, whole.labels)


def _treatment(shard: Shard, labels: LabelMap) -> tuple[object, ...]:
    """Return the name of each label, and for a predicted one its row and what it may match."""
    names = list(labels.compatible)
    predicted = [names[code] for code in labels.codes(shard.predicted_labels, names)]
    return (
        [labels.gold[code] for code in labels.codes(shard.label_counts, labels.gold)],
        [(name, labels.row_of(name), labels.compatible[name]) for name in predicted],
    )


def added_up(
    shards: Sequence[Counted], whole: Scorer, units: Units, options: Options
) -> tuple[list[Measurement], Observers]:
    slicings = [Slicing(whole.gold, fields, whole.rows) for fields in field_lists(options)]
    tallies = [Tally(slicing, units) for slicing in slicings]
    observers = Observers(Watcher(units), ConfusionCounter(whole))
    first = 0
    for shard in shards:
        observers.watcher.merge(shard.watcher)
        observers.confusion.merge(shard.confusion)
        for tally, sliced in zip(tallies, shard.slicings, strict=True):
            _add(tally, sliced, shard.rows, first)
        first += len(shard.slicings[0].part)
    if any(sums.mm.max() >= _EXACT_BELOW for sums in tallies[0].sums.values()):
        raise NeedsEverySpanError
    return [Measurement(tally, len(whole.gold_rows), options) for tally in tallies], observers


def _add(tally: Tally, shard: SlicedSums, rows: Sequence[str], first: int) -> None:
    """Add a shard's cells to the same cells of the whole. It starts at the document `first`."""
    slicing = tally.slicing
    in_whole = slicing.part[first : first + len(shard.part)]
    part = np.zeros(int(shard.part.max()) + 1, np.int64)
    part[shard.part] = in_whole
    if (part[shard.part] != in_whole).any():
        raise NeedsEverySpanError
    place = {name: at for at, name in enumerate(rows, 1)}
    spare = len(rows) + 1
    row = [0, *(place.get(name, spare) for name in slicing.rows)]
    source = np.arange(len(shard.documents)).reshape(-1, spare + 1)[:, row].ravel()
    cell = (part[:, None] * slicing.groups + np.arange(slicing.groups)).ravel()
    sums = {name: own[source] for name, own in shard.sums.items()}
    tally.add_summed(cell, shard.documents[source], shard.false_spans[source], sums)
