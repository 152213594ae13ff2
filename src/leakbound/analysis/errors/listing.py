"""Build the list of a detector's errors, from the same matches that the metrics count."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from leakbound.analysis.errors.causes import CauseFinder
from leakbound.analysis.errors.excerpts import context_of, leaks_of, span_text
from leakbound.analysis.errors.result import Errors, KindCounts, Mistake, Value, Values
from leakbound.analysis.shared.confusion import ConfusionCounter
from leakbound.analysis.shared.notices import scorer_notices
from leakbound.analysis.shared.selection import Selection, Selector
from leakbound.analysis.shared.units import units_of
from leakbound.core.arrays import Flags, Ints
from leakbound.core.corpus import Spans
from leakbound.inputs.options import Options
from leakbound.labels.taxonomy import class_of
from leakbound.scoring.mistakes import EXPOSED, KINDS, Mistakes, mistakes_of
from leakbound.scoring.outcomes import Outcomes, Scorer
from leakbound.scoring.partners import NONE
from leakbound.scoring.traits import Page

_CLASS_ORDER = ("direct-identifiers", "special-care", "confidential", "quasi-identifiers", None)
_MAX_VALUES = 20


def errors(
    scorer: Scorer,
    options: Options,
    signature: str,
    selection: Selection,
    *,
    baseline: Scorer | None = None,
    show_text: bool = False,
) -> Errors:
    gold, selector = scorer.gold, Selector(scorer, selection)
    confusion, lister = ConfusionCounter(scorer), _Lister(scorer, selector, show_text)
    finder = CauseFinder(gold, units_of(gold, options.cluster), options)
    gold_spans = predictions = 0
    for page in map(Page, gold.blocks, gold.texts_by_block()):
        outcomes = scorer.score(page.block)
        sides = outcomes.gold, outcomes.predicted
        gold_in, predicted_in = (selector.is_selected(page, side) for side in sides)
        chosen = gold_in & selector.counted(outcomes.gold)
        found = predicted_in & selector.counted(outcomes.predicted)
        gold_spans, predictions = gold_spans + int(chosen.sum()), predictions + int(found.sum())
        new = np.ones(len(chosen), bool) if baseline is None else _newly_lost(outcomes, baseline)
        finder.add(page, outcomes, chosen, chosen & new & ~outcomes.masking.masked)
        # Against a baseline, only newly lost gold spans are listed, and no predictions.
        confusion.add(outcomes, gold_in & new, predicted_in & (baseline is None))
        lister.add(page, outcomes, chosen & new, found & (baseline is None))
    causes, elsewhere = finder.result()
    listed = lister.result(elsewhere)
    before = [*baseline.predictions.notices, *scorer_notices(baseline)] if baseline else []
    return Errors(
        signature=signature,
        selection=selection,
        newly_lost=baseline is not None,
        gold_spans=gold_spans,
        predictions=predictions,
        counts=_counts(listed, selection.kind or KINDS),
        confusion=confusion.result(),
        causes=causes,
        values=_commonest_values(listed) if show_text else None,
        errors=listed,
        notices=[
            *gold.notices,
            *scorer.predictions.notices,
            *scorer_notices(scorer),
            *(f"Baseline: {notice}" for notice in before),
        ],
    )


def _newly_lost(outcomes: Outcomes, baseline: Scorer) -> Flags:
    """Flag the gold spans that the baseline matched or masked and these predictions do not."""
    before = baseline.score(outcomes.block)
    unmatched = (before.matches.pieces > 0) & (outcomes.matches.pieces == 0)
    lost: Flags = unmatched | (before.masking.masked & ~outcomes.masking.masked)
    return lost


class _Lister:
    """Turns each block's errors into `Mistake` objects. `side` is 0 for gold, 1 for predictions."""

    def __init__(self, scorer: Scorer, selector: Selector, show_text: bool) -> None:
        self._scorer, self._kinds, self._show_text = scorer, selector.kinds, show_text
        labels = scorer.labels
        self._names = labels.gold, list(labels.compatible)
        self._classes = (
            [labels.classes[name] for name in labels.gold],
            [
                min((labels.classes[one] for one in targets), key=_CLASS_ORDER.index, default=None)
                or class_of(name)
                for name, targets in labels.compatible.items()
            ],
        )
        self._listed: list[Mistake] = []
        self._gold_places: list[Ints] = []  # indices among all gold spans; NONE for a prediction
        self._gold_seen = 0

    def add(self, page: Page, outcomes: Outcomes, gold: Flags, predicted: Flags) -> None:
        for side, found in enumerate(mistakes_of(self._scorer, outcomes, gold, predicted)):
            asked = np.isin(found.kind, self._kinds)
            found = Mistakes(*(column[asked] for column in vars(found).values()))
            self._listed += map(Mistake, *self._columns(page, outcomes, side, found))
            places = np.full(len(found.span), NONE) if side else self._gold_seen + found.span
            self._gold_places.append(places)
        self._gold_seen += len(gold)

    def result(self, masked_elsewhere: Ints) -> list[Mistake]:
        listed, places = self._listed, np.concatenate(self._gold_places)
        counts = np.append(masked_elsewhere, 0)[places]
        for at in np.flatnonzero(counts).tolist():
            if listed[at].leaks:
                listed[at] = msgspec.structs.replace(listed[at], masked_elsewhere=int(counts[at]))
        return sorted(listed, key=_sort_key)

    def _columns(self, page: Page, outcomes: Outcomes, side: int, found: Mistakes) -> Iterator[Any]:
        """Yield one list for each field of `Mistake`, in the order of its fields."""
        sides = outcomes.gold.spans, outcomes.predicted.spans
        own, size = sides[side][found.span], len(found.span)
        leaks = np.zeros(size, bool) if side else ~outcomes.masking.masked[found.span]
        yield _look_up(self._scorer.gold.ids, own.document)
        yield _look_up(KINDS, found.kind)
        yield [("gold", "prediction")[side]] * size
        yield _look_up(self._names[side], own.label)
        yield _look_up(self._classes[side], own.label)
        yield from (own.start.tolist(), own.end.tolist())
        yield _scores(own) if side else [None] * size
        yield [False] * size if side else (outcomes.matches.pieces[found.span] > 0).tolist()
        yield leaks.tolist()
        yield _look_up(EXPOSED, found.exposed)
        has_partner = found.partner != NONE
        other = sides[1 - side][found.partner[has_partner]]
        names, scores = _look_up(self._names[1 - side], other.label), [] if side else _scores(other)
        for column in (names, other.start.tolist(), other.end.tolist(), scores):
            values = iter(column)
            yield [next(values, None) if present else None for present in has_partner.tolist()]
        yield [0] * size
        if self._show_text:
            quotes = list(_quotes(page, outcomes, own, leaks))
            yield from ([value for value, _ in quotes], [context for _, context in quotes])


def _sort_key(mistake: Mistake) -> tuple[int, int, str]:
    return _CLASS_ORDER.index(mistake.label_class), KINDS.index(mistake.kind), mistake.side


def _look_up(names: Sequence[Any], codes: Ints) -> list[Any]:
    return [names[code] for code in codes.tolist()]


def _scores(spans: Spans) -> list[float | None]:
    return [None if math.isnan(score) else score for score in spans.score.tolist()]


def _quotes(
    page: Page, outcomes: Outcomes, spans: Spans, leaks: Flags
) -> Iterator[tuple[str, str]]:
    number, hidden = spans.document - page.block.first, outcomes.masking.hidden
    columns = number, page.block.origins[number], spans.start, spans.end, leaks
    for at, origin, start, end, leaking in zip(*(one.tolist() for one in columns), strict=True):
        text = page.texts[at]
        gaps = leaks_of(text, start, end, hidden, origin) if leaking else []
        # A lone surrogate cannot be written to a file, so it is escaped.
        value = span_text(text, start, end).encode("utf-8", "backslashreplace").decode()
        yield value, context_of(text, start, end, gaps)


def _counts(listed: Sequence[Mistake], kinds: Sequence[str]) -> dict[str, KindCounts]:
    tally = Counter((one.kind, one.side == "gold", one.leaks, one.matched) for one in listed)
    sums = {kind: np.zeros(4, np.int64) for kind in KINDS if kind in kinds}
    for (kind, is_gold, leaks, matched), count in tally.items():
        sums[kind] += count * np.array([is_gold, leaks, is_gold and not matched, not is_gold])
    return {kind: KindCounts(*counts.tolist()) for kind, counts in sums.items()}


def _commonest_values(listed: Sequence[Mistake]) -> Values:
    def commonest(mistakes: Iterable[Mistake]) -> list[Value]:
        tally = Counter((one.text or "", one.label, one.masked_elsewhere) for one in mistakes)
        ranked = sorted(tally.items(), key=lambda pair: (-pair[1], pair[0]))[:_MAX_VALUES]
        return [Value(text, label, count, masked) for (text, label, masked), count in ranked]

    return Values(
        leaked=commonest(one for one in listed if one.leaks),
        over_masked=commonest(one for one in listed if one.kind == "false_alarm"),
        inconsistent=commonest(one for one in listed if one.masked_elsewhere),
    )
