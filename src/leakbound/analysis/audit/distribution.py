"""Does the sample look like the population that it stands for?"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from leakbound.analysis.audit.result import Check, not_supplied
from leakbound.analysis.audit.subject import Subject
from leakbound.analysis.planning.sample import RECORD_FIELDS
from leakbound.analysis.shared.weights import effective_documents
from leakbound.core.arrays import Floats, Ints, add_up
from leakbound.core.corpus import Corpus, Spans
from leakbound.core.wording import listing
from leakbound.labels.taxonomy import fold
from leakbound.scoring import traits
from leakbound.scoring.ranges import Ranges

# An effect is the share of the sample that would have to change to match the population.
LARGEST_EFFECT = 0.1
# A sample in which chance alone reaches this cannot show a difference that matters.
_BLUNTEST = 0.3
_MOST_VALUES = 50  # a field with more is an id or a date
_DRAWS, _RARE = 2000, 0.99
_KOLMOGOROV = 1.63  # that quantile of its distribution

Column = tuple[Ints, Sequence[str | None]]


class Effect(NamedTuple):
    effect: float
    chance: float  # one random sample in a hundred exceeds this


def distribution(subject: Subject, population: Corpus | None) -> Check:
    if population is None:
        step = "Pass documents from production as --population; they need no labels."
        return not_supplied("population", step)
    effects = dict(_effects(subject, population))
    figures = {
        "population_documents": len(population),
        "median_length": float(np.median(subject.gold.lengths)),
        "population_median_length": float(np.median(population.lengths)),
        "effects": {name: one._asdict() for name, one in effects.items()},
    }
    ranked = sorted(effects, key=lambda name: -effects[name].effect)
    sizes = listing((f"{name} {effects[name].effect:.2f}" for name in ranked), most=8)
    finding = f"Effect sizes, from 0 (alike) to 1: {sizes}."
    if unlike := [n for n in ranked if effects[n].effect > max(LARGEST_EFFECT, effects[n].chance)]:
        finding = f"It differs from the population in {listing(unlike)}. {finding}"
        return Check("not_met", finding, "Draw from the population with leakbound sample.", figures)
    if effects["length"].chance > _BLUNTEST:
        finding = f"There are too few documents to tell. {finding}"
        return Check("unknown", finding, "Use a larger sample or population.", figures)
    return Check(
        "met", f"{finding} None is both over {LARGEST_EFFECT} and beyond chance.", None, figures
    )


def _effects(subject: Subject, population: Corpus) -> Iterator[tuple[str, Effect]]:
    gold, seed = subject.gold, subject.options.seed
    weights = np.ones(len(gold)) if subject.units.weights is None else subject.units.weights
    size = _comparable_size(effective_documents(weights), len(population))
    yield (
        "length",
        Effect(_widest_gap(gold.lengths, weights, population.lengths), _KOLMOGOROV / size**0.5),
    )
    yield "script", _variation(_scripts(gold), weights, _scripts(population), size, seed)
    for field in sorted(set(gold.meta.fields) & set(population.meta.fields) - {*RECORD_FIELDS}):
        ours, theirs = gold.meta.column(field), population.meta.column(field)
        if len(theirs[1]) <= min(_MOST_VALUES, max(len(population) // 2, 1)):
            yield f"meta.{field}", _variation(ours, weights, theirs, size, seed)
    own, other = (Spans.concatenate([b.spans for b in one.blocks]) for one in (gold, population))
    if len(own) and len(other):
        # A document's labels come together, so it counts as one draw, however many it has.
        size = _comparable_size(
            effective_documents(add_up(own.document, weights[own.document], len(gold))),
            effective_documents(np.bincount(other.document).astype(np.float64)),
        )
        ours, theirs = (
            (own.label, [*map(fold, gold.labels)]),
            (other.label, [*map(fold, population.labels)]),
        )
        yield "labels", _variation(ours, weights[own.document], theirs, size, seed)


def _comparable_size(sample: float, population: float) -> int:
    """The size of one sample that strays as far from the truth as these two from each other."""
    return max(round(sample * population / (sample + population)), 1)


def _widest_gap(sample: Ints, weights: Floats, population: Ints) -> float:
    """The Kolmogorov-Smirnov distance."""
    lengths, place = np.unique(np.concatenate([sample, population]), return_inverse=True)
    steps = np.concatenate(
        [weights / weights.sum(), np.full(len(population), -1 / len(population))]
    )
    return float(np.abs(np.cumsum(add_up(place, steps, len(lengths)))).max())


def _variation(ours: Column, weights: Floats, theirs: Column, size: int, seed: int) -> Effect:
    """The total variation distance."""
    places = {name: at for at, name in enumerate(dict.fromkeys([*ours[1], *theirs[1]]))}

    def shares(column: Column, weights: Floats) -> Floats:
        codes = np.array([places[name] for name in column[1]])[column[0]]
        return add_up(codes, weights / weights.sum(), len(places))

    sample, truth = shares(ours, weights), shares(theirs, np.ones(len(theirs[0])))
    met = truth[truth > 0] / truth.sum()
    draws = np.random.default_rng(seed).multinomial(size, met, _DRAWS) / size
    chance = np.quantile(np.abs(draws - met).sum(axis=1) / 2, _RARE)
    return Effect(float(np.abs(sample - truth).sum() / 2), float(chance))


def _scripts(corpus: Corpus) -> Column:
    """The script of most of each document's letters."""
    trait, codes = traits.script(corpus), []
    for page in map(traits.Page, corpus.blocks, corpus.texts_by_block()):
        origins = page.block.origins
        codes.append(trait.of(page, Ranges(origins, origins + page.block.lengths)))
    return np.concatenate(codes), trait.values
