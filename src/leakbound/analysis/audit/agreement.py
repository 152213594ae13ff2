"""Audit check: inter-annotator agreement, as span F1 and Cohen's kappa."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from leakbound.analysis.audit.result import Check, not_supplied
from leakbound.analysis.shared.measurement import measure
from leakbound.analysis.shared.signature import scorer_for
from leakbound.analysis.shared.text_hashes import mix_bits
from leakbound.analysis.shared.units import Units
from leakbound.core.arrays import Flags, Ints
from leakbound.core.corpus import Block
from leakbound.core.documents import Document
from leakbound.core.wording import counted, listing
from leakbound.formats.corpus.gold import read_gold
from leakbound.formats.corpus.predictions import read_predictions
from leakbound.inputs.options import Options
from leakbound.scoring.outcomes import Scorer
from leakbound.scoring.ranges import Ranges

_MIN_AGREEMENT = 0.8
_MIN_SPANS = 10
_MAX_LISTED_PAIRS = 45

Pairs = Sequence[tuple[Document, Document]]


def agreement(annotators: Sequence[Mapping[str, Document]]) -> Check:
    """Check agreement, given each annotator's documents by id. Results number them from 1."""
    by_pair = {
        (a, b): shared
        for (a, ours), (b, theirs) in combinations(enumerate(annotators, 1), 2)
        if (shared := [(one, theirs[name]) for name, one in ours.items() if name in theirs])
    }
    if not by_pair:
        step = "Have some documents labelled again, independently: --second-annotation FILE."
        return not_supplied("second annotation", step)
    pooled = _figures([pair for shared in by_pair.values() for pair in shared])
    documents = len({one.id for shared in by_pair.values() for one, _ in shared})
    figures = {"annotators": len(annotators), **pooled, "documents": documents}
    if 1 < len(by_pair) <= _MAX_LISTED_PAIRS:
        figures["pairs"] = [
            {"annotators": list(numbers), **_figures(one)} for numbers, one in by_pair.items()
        ]
    if pooled["kappa"] is None:
        step = "Have documents with PII labelled twice."
        return Check("unknown", "The annotators had nothing to tell apart.", step, figures)
    finding = (
        f"{len(annotators)} annotators on {counted(documents, 'document')}: span F1 "
        f"{pooled['f1_exact']:.3f} exact and {pooled['f1_overlap']:.3f} by overlap; Cohen's kappa "
        f"{pooled['kappa']:.3f} over characters."
    )
    labels = pooled["labels"]
    weak = sorted((row["f1_overlap"], name) for name, row in labels.items())
    if named := [f"{name} {f1:.2f}" for f1, name in weak if f1 < _MIN_AGREEMENT]:
        finding += f" Weakest by overlap: {listing(named)}."
    step = "Settle the disagreements and write the rulings into the guidelines."
    if min(pooled["f1_overlap"], pooled["kappa"]) < _MIN_AGREEMENT:
        return Check("not_met", finding, f"{step} Both should reach {_MIN_AGREEMENT}.", figures)
    if (spans := max(pooled["spans"])) < _MIN_SPANS:
        step = f"Have more documents labelled twice: at least {_MIN_SPANS} spans."
        return Check("unknown", f"{finding} That rests on {counted(spans, 'span')}.", step, figures)
    return Check("met", finding, step if named else None, figures)


def _figures(pairs: Pairs) -> dict[str, Any]:
    # They can agree or disagree only on text that both of them read.
    ours = [
        Document(str(at), a.text, a.spans, unread=[*a.unread, *b.unread])
        for at, (a, b) in enumerate(pairs)
    ]
    gold = read_gold(ours)
    theirs = [Document(str(at), None, b.spans) for at, (_, b) in enumerate(pairs)]
    second = read_predictions(theirs, gold)
    scores = {}
    for match in ("exact", "overlap"):
        options = Options(match=match)
        scorer = scorer_for(gold, second, options)
        (whole,) = measure(scorer, [()], Units(None, None, len(gold)), options)
        # A label that only the second annotator uses has no recall, so its F1 counts as 0.
        scores[f"f1_{match}"] = np.nan_to_num(whole.bounds["f1"].value).tolist()
    spans = np.stack([whole.sums["recall"].m, whole.sums["precision"].m], 1).astype(int).tolist()
    overall, *rows = (
        {"spans": spans[at], **{name: f1[at] for name, f1 in scores.items()}, "kappa": kappa}
        for at, kappa in enumerate(_kappas(scorer))
    )
    return {"documents": len(pairs), **overall, "labels": dict(zip(scorer.rows, rows, strict=True))}


def _kappas(scorer: Scorer) -> list[float | None]:
    """Return Cohen's kappa over non-space characters: for label sets, then for each label."""
    tables: list[Counter[tuple[int, int]]] = [Counter() for _ in range(len(scorer.rows) + 1)]
    codes = mix_bits(np.arange(1, len(scorer.rows) + 1, dtype=np.uint64))
    for outcomes in scorer:
        block, sides = outcomes.block, (outcomes.gold, outcomes.predicted)
        characters = int(block.outline.solid.rank(np.array([block.extent - 1]))[0])
        read: Flags | slice = slice(None)
        if block.read is not None:
            read = _covered(block, Ranges(block.read.start, block.read.end), characters)
        sets = np.zeros((2, characters), np.uint64)[:, read]
        for row, code in enumerate(codes):
            ours, theirs = (
                _covered(block, side.placed.take(side.row == row), characters)[read]
                for side in sides
            )
            sets[0, ours] += code
            sets[1, theirs] += code
            _add_to_table(tables[row + 1], np.bincount(2 * ours + theirs, minlength=4), [0, 1])
        kinds, kind = np.unique(sets.ravel(), return_inverse=True)
        pairs = np.bincount(kind[: sets.shape[1]] * len(kinds) + kind[sets.shape[1] :])
        _add_to_table(tables[0], pairs, kinds.tolist())
    return [_kappa(table) for table in tables]


def _covered(block: Block, ranges: Ranges, characters: int) -> Flags:
    """Flag the block's non-space characters that these ranges cover."""
    starts, ends = ranges.through(block.outline.solid.rank)
    opened, closed = (np.bincount(at, minlength=characters + 1) for at in (starts, ends))
    return np.cumsum(opened - closed)[:-1] > 0


def _add_to_table(table: Counter[tuple[int, int]], pairs: Ints, kinds: list[int]) -> None:
    for at in np.flatnonzero(pairs).tolist():
        table[kinds[at // len(kinds)], kinds[at % len(kinds)]] += int(pairs[at])


def _kappa(table: Counter[tuple[int, int]]) -> float | None:
    ours, theirs, total = Counter[int](), Counter[int](), table.total()
    for (one, other), characters in table.items():
        ours[one] += characters
        theirs[other] += characters
    agreed = total * sum(characters for (one, other), characters in table.items() if one == other)
    by_chance = sum(characters * theirs[kind] for kind, characters in ours.items())
    return None if by_chance == total**2 else (agreed - by_chance) / (total**2 - by_chance)
