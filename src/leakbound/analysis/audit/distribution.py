"""Audit check: the test set matches the population in length, script, metadata and labels."""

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
_MAX_EFFECT = 0.1
# If chance alone gives an effect this large, the sample is too small to judge.
_MAX_CHANCE_EFFECT = 0.3
_MAX_VALUES = 50  # a field with more values is probably an id or a date
_DRAWS, _QUANTILE = 2000, 0.99
_KOLMOGOROV = 1.63  # the 0.99 quantile of the Kolmogorov distribution

Column = tuple[Ints, Sequence[str | None]]


class Effect(NamedTuple):
    effect: float
    chance: float  # the effect that one random sample in a hundred exceeds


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
    if differing := [n for n in ranked if effects[n].effect > max(_MAX_EFFECT, effects[n].chance)]:
        finding = f"It differs from the population in {listing(differing)}. {finding}"
        return Check("not_met", finding, "Draw from the population with leakbound sample.", figures)
    if effects["length"].chance > _MAX_CHANCE_EFFECT:
        finding = f"There are too few documents to tell. {finding}"
        return Check("unknown", finding, "Use a larger sample or population.", figures)
    finding += f" None is both over {_MAX_EFFECT} and beyond chance."
    return Check("met", finding, None, figures)


def _effects(subject: Subject, population: Corpus) -> Iterator[tuple[str, Effect]]:
    gold, seed = subject.gold, subject.options.seed
    weights = np.ones(len(gold)) if subject.units.weights is None else subject.units.weights
    size = _comparable_size(effective_documents(weights), len(population))
    distance = _ks_distance(gold.lengths, weights, population.lengths)
    yield "length", Effect(distance, _KOLMOGOROV / size**0.5)
    yield "script", _total_variation(_scripts(gold), weights, _scripts(population), size, seed)
    for field in sorted(set(gold.meta.fields) & set(population.meta.fields) - {*RECORD_FIELDS}):
        ours, theirs = gold.meta.column(field), population.meta.column(field)
        if len(theirs[1]) <= min(_MAX_VALUES, max(len(population) // 2, 1)):
            yield f"meta.{field}", _total_variation(ours, weights, theirs, size, seed)
    own, other = (Spans.concatenate([b.spans for b in one.blocks]) for one in (gold, population))
    if len(own) and len(other):
        # The labels of one document are correlated, so each document counts as one draw.
        size = _comparable_size(
            effective_documents(add_up(own.document, weights[own.document], len(gold))),
            effective_documents(np.bincount(other.document).astype(np.float64)),
        )
        ours = own.label, [*map(fold, gold.labels)]
        theirs = other.label, [*map(fold, population.labels)]
        yield "labels", _total_variation(ours, weights[own.document], theirs, size, seed)


def _comparable_size(sample: float, population: float) -> int:
    """Return the effective size of a two-sample comparison, n * m / (n + m)."""
    return max(round(sample * population / (sample + population)), 1)


def _ks_distance(sample: Ints, weights: Floats, population: Ints) -> float:
    """Return the Kolmogorov-Smirnov distance between two sets of document lengths."""
    lengths, place = np.unique(np.concatenate([sample, population]), return_inverse=True)
    steps = np.append(weights / weights.sum(), np.full(len(population), -1 / len(population)))
    return float(np.abs(np.cumsum(add_up(place, steps, len(lengths)))).max())


def _total_variation(ours: Column, weights: Floats, theirs: Column, size: int, seed: int) -> Effect:
    """Return the total variation distance, and how large it can be by chance."""
    places = {name: at for at, name in enumerate(dict.fromkeys([*ours[1], *theirs[1]]))}

    def shares(column: Column, weights: Floats) -> Floats:
        codes = np.array([places[name] for name in column[1]])[column[0]]
        return add_up(codes, weights / weights.sum(), len(places))

    sample, truth = shares(ours, weights), shares(theirs, np.ones(len(theirs[0])))
    nonzero = truth[truth > 0] / truth.sum()
    draws = np.random.default_rng(seed).multinomial(size, nonzero, _DRAWS) / size
    chance = np.quantile(np.abs(draws - nonzero).sum(axis=1) / 2, _QUANTILE)
    return Effect(float(np.abs(sample - truth).sum() / 2), float(chance))


def _scripts(corpus: Corpus) -> Column:
    """Return the writing system of most of each document's letters."""
    trait, codes = traits.script(corpus), []
    for page in map(traits.Page, corpus.blocks, corpus.texts_by_block()):
        origins = page.block.origins
        codes.append(trait.of(page, Ranges(origins, origins + page.block.lengths)))
    return np.concatenate(codes), trait.values
