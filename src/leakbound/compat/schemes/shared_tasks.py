"""Count as the scorers of two de-identification shared tasks do: i2b2 2014 and MEDDOCAN."""

from collections import defaultdict

import numpy as np

from leakbound.compat.marks import Marks, equal_pairs
from leakbound.compat.schemes.figures import Found
from leakbound.compat.schemes.labelled import LabelledBlock
from leakbound.core.arrays import Flags, Ints
from leakbound.core.columns.bits import Bits
from leakbound.core.columns.characters import DIGIT, LETTER, kinds_of
from leakbound.labels.resolution import LabelMap
from leakbound.labels.taxonomy import fold
from leakbound.scoring.ranges import Ranges

_RELAXED_BY = 2
_I2B2_CATEGORIES = ("", "name", "location", "contact", "id")
# IDNUM is outside, as in the task's own scorer, whose pattern for it never matches.
_HIPAA_TYPES = (
    "patient city street zip organization date age phone fax email ssn medicalrecord healthplan "
    "account license vehicle device bioid"
)
_OTHER_TYPES = (
    "doctor username profession room department hospital state country other url ipaddr idnum"
)
_IS_ASCII_WORD = np.array([chr(point).isalnum() for point in range(128)] + [False])


class SharedTasks:
    """Accumulates each row's counts. The HIPAA rows need a gold that has only i2b2's types."""

    def __init__(self, labels: LabelMap) -> None:
        self._counts: dict[str, Ints] = defaultdict(lambda: np.zeros(4, np.int64))
        self._hipaa: tuple[Flags, Flags] | None = None
        if labels.gold and all(_is_type(f"{_HIPAA_TYPES} {_OTHER_TYPES}", n) for n in labels.gold):
            by_prediction = (targets or [name] for name, targets in labels.compatible.items())
            self._hipaa = (
                np.array([_is_type(_HIPAA_TYPES, name) for name in labels.gold], bool),
                np.array([_is_type(_HIPAA_TYPES, *names) for names in by_prediction], bool),
            )

    @property
    def rows(self) -> dict[str, Found]:
        return {name: Found(*counts.tolist()) for name, counts in self._counts.items()}

    def add(self, block: LabelledBlock) -> None:
        is_word = _IS_ASCII_WORD.take(block.points, mode="clip")
        edges = np.flatnonzero(np.diff(is_word, prepend=False))
        words = Ranges(edges[::2].copy(), edges[1::2].copy())
        found = _i2b2(block.gold, block.predicted, words)
        rows = {f"i2b2_{name}": counts for name, counts in found.items()}
        if self._hipaa is not None:
            subset = _i2b2(*self._hipaa_spans(block, *self._hipaa), words)
            rows |= {f"i2b2_hipaa_{name}": counts for name, counts in subset.items()}
        rows["meddocan_ner"] = found["strict"]
        rows["meddocan_spans_strict"] = found["binary_strict"]
        rows["meddocan_spans_merged"] = _merged(block)
        for name, counts in rows.items():
            self._counts[name] += np.array(counts)

    @staticmethod
    def _hipaa_spans(block: LabelledBlock, by_gold: Flags, by_own: Flags) -> tuple[Marks, Marks]:
        gold, predicted = block.outcomes.gold, block.outcomes.predicted
        kept = by_own[predicted.spans.label[predicted.counted]]
        # A general label, such as PERSON, is outside if it took that of a gold DOCTOR.
        label = block.predicted.label
        if block.has_labels:
            kept &= np.append(by_gold, True)[np.minimum(label, len(by_gold))]
        return block.gold.take(by_gold[gold.spans.label[gold.counted]]), block.predicted.take(kept)


def _is_type(types: str, *labels: str) -> bool:
    """Whether any label is one of the types, alone or after its category, as in NAME/PATIENT."""
    names = {category + name for category in _I2B2_CATEGORIES for name in types.split()}
    return any(fold(label).replace("/", "") in names for label in labels)


def _i2b2(gold: Marks, predicted: Marks, words: Ranges) -> dict[str, Found]:
    typed = gold.distinct(), predicted.distinct()
    binary = gold.unlabelled().distinct(), predicted.unlabelled().distinct()
    return {
        "token": _tokens(*typed, words),
        "strict": _strict(*typed),
        "relaxed": _relaxed(*typed),
        "binary_token": _tokens(*binary, words),
        "binary_strict": _strict(*binary),
    }


def _strict(gold: Marks, predicted: Marks) -> Found:
    hits = int(equal_pairs(gold, predicted)[0].sum())
    return Found(hits, len(predicted.start), hits, len(gold.start))


def _relaxed(gold: Marks, predicted: Marks) -> Found:
    """A span is a hit if the other side has one with its start and label, and nearly its end."""
    both = gold.joined(predicted)
    order = np.lexsort((both.end, both.label, both.start))
    both, is_gold = both.take(order), order < len(gold.start)
    is_hit = np.zeros(len(order), bool)
    # Each side has an end only once, so a partner is at most this many places away.
    for step in range(1, 2 * _RELAXED_BY + 2):
        one, other = (Marks(*(c[at] for c in both)) for at in (np.s_[:-step], np.s_[step:]))
        is_near = (one.start == other.start) & (one.label == other.label) & (one.end > one.start)
        is_near &= (other.end - one.end <= _RELAXED_BY) & (is_gold[:-step] != is_gold[step:])
        is_hit[:-step] |= is_near
        is_hit[step:] |= is_near
    right, found = int(is_hit[~is_gold].sum()), int(is_hit[is_gold].sum())
    return Found(right, len(predicted.start), found, len(gold.start))


def _tokens(gold: Marks, predicted: Marks, words: Ranges) -> Found:
    """Count the runs of ASCII letters and digits in the spans, without listing them all."""
    (gold_whole, gold_cut), (whole, cut) = (_split(side, words) for side in (gold, predicted))
    hits = int(gold_whole.covered_within(whole).sum()) + _strict(gold_cut, cut).found
    in_gold = int(gold_whole.sizes.sum()) + len(gold_cut.start)
    return Found(hits, int(whole.sizes.sum()) + len(cut.start), hits, in_gold)


def _split(spans: Marks, words: Ranges) -> tuple[Ranges, Marks]:
    """Return the numbers of the words inside spans, by label; and the tokens that are no word."""
    first, stop = words.end.searchsorted(spans.start, "right"), words.start.searchsorted(spans.end)
    is_blank = (stop <= first) | (spans.start == spans.end)
    blank, spans = spans.take(is_blank), spans.take(~is_blank)
    first, stop = first[~is_blank], stop[~is_blank]
    cut_first, cut_last = words.start[first] < spans.start, words.end[stop - 1] > spans.end
    heads = spans._replace(end=np.minimum(spans.end, words.end[first])).take(cut_first)
    tails = spans._replace(start=np.maximum(spans.start, words.start[stop - 1])).take(cut_last)
    # The task's scorer gives a span with no such character one token, at its end.
    cut = heads.joined(tails).joined(blank._replace(start=np.maximum(blank.end - 1, blank.start)))
    inside = Marks(first + cut_first, stop - cut_last, spans.label)
    whole = inside.take(inside.start < inside.end).in_lanes(len(words.start) + 1)
    return whole.take(np.argsort(whole.start, kind="stable")).merged(), cut.distinct()


def _merged(block: LabelledBlock) -> Found:
    """MEDDOCAN's merged spans. Its hits include joined spans, so they can outnumber the gold's."""
    source = block.outcomes.block
    parts = kinds_of(block.points) & (LETTER | DIGIT)
    parts[source.origins + source.lengths] = LETTER  # nothing is joined across documents
    parted_before = Bits(parts).rank

    def joined(spans: Marks) -> Marks:
        spans = spans.take(spans.start < spans.end)
        opens = np.ones(len(spans.start), bool)
        opens[1:] = parted_before(spans.start[1:]) > parted_before(spans.end[:-1])
        return spans.take(opens)._replace(end=spans.end[np.roll(opens, -1)])

    gold, predicted = (side.unlabelled().distinct() for side in (block.gold, block.predicted))
    hits = _common(gold, predicted).joined(_common(joined(gold), joined(predicted))).distinct()
    reach = np.append(-1, np.maximum.accumulate(hits.end))

    def outside(spans: Marks) -> int:
        is_beyond = reach[np.searchsorted(hits.start, spans.start, "right")] < spans.end
        return int((is_beyond | (spans.start == spans.end)).sum())

    right = len(hits.start)
    return Found(right, right + outside(predicted), right, right + outside(gold))


def _common(gold: Marks, predicted: Marks) -> Marks:
    return gold.take(equal_pairs(gold, predicted)[0])
