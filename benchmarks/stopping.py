"""Does a plan come true at its power, and does the curve's verdict survive stopping early?

Usage: python benchmarks/stopping.py [SAMPLES]
"""

import sys

import numpy as np
from coverage import POPULATION, failing_whole, meddocan, rare_giants

from leakbound.analysis.shared.projection import Projection
from leakbound.core.arrays import Floats
from leakbound.inputs.options import Options
from leakbound.stats.intervals import bounds
from leakbound.stats.sequences import anytime_confidence
from leakbound.stats.sums import Sums

# The bound is looked at after every document up to 100, then after every tenth up to 2,000.
LOOKS = np.concatenate([np.arange(100), np.arange(109, 2000, 10)])

Population = tuple[Floats, Floats]


def populations(rng: np.random.Generator) -> dict[str, tuple[Population, tuple[float, ...]]]:
    """Each with the targets to plan for."""

    def found(spans: Floats, recall: float | Floats) -> Population:
        return 1.0 * rng.binomial(spans.astype(int), recall), 1.0 * spans

    def uneven() -> Floats:
        return rng.beta(3.8, 0.2, POPULATION)  # mean 0.95, correlation 0.2

    lengths, rare = np.ceil(rng.lognormal(1.5, 1, POPULATION)), rng.poisson(0.1, POPULATION)
    return {
        "MEDDOCAN, all labels": (meddocan(None), (0.8, 0.9, 0.92)),
        "MEDDOCAN, patient names": (meddocan("NOMBRE_SUJETO_ASISTENCIA"), (0.9, 0.98)),
        "3% of documents fail whole": (failing_whole(rng), (0.9, 0.95)),
        "one span a document": (found(np.ones(POPULATION), 0.95), (0.8, 0.9)),
        "log-normal sizes, correlation 0.2": (found(lengths, uneven()), (0.8, 0.9)),
        "a label in one document of ten": (found(rare, 0.97), (0.9,)),
        "the same, never missed": (found(rare, 1), (0.9,)),
        "1% of documents have 200 spans at 0.5": (rare_giants(rng), (0.7,)),
    }


def plan_comes_true(
    population: Population, target: float, samples: int, rng: np.random.Generator
) -> str:
    k, m = population
    projection = Projection("recall", {"recall": Sums.of(k, m)}, len(k), len(k), Options())
    needed = projection.documents_needed(target, fewer=True)
    drawn = rng.integers(len(k), size=(samples, needed))
    passed = np.mean(bounds(Sums.of(k[drawn], m[drawn])).low >= target)
    return f"{target}: {needed:,} documents, {passed:.0%}"


def ever_overclaims(
    population: Population, samples: int, rng: np.random.Generator
) -> tuple[float, float]:
    """The share of runs in which the ordinary, and the anytime, bound ever passes the truth."""
    k, m = population
    drawn = rng.integers(len(k), size=(samples, LOOKS[-1] + 1))
    hits, total = k[drawn], m[drawn]
    terms = (hits, total, hits * hits, hits * total, total * total, total > 0)
    *running, units = (np.cumsum(term, axis=1)[:, LOOKS] for term in terms)
    ordinary, anytime = (
        np.mean((bounds(Sums(*running), "guarded", level).low > k.sum() / m.sum()).any(axis=1))
        for level in (0.95, anytime_confidence(units, 0.95))
    )
    return ordinary, anytime


def main(samples: int = 4000) -> None:
    rng = np.random.default_rng(0)
    print(f"{samples:,} samples a plan, which should pass 80% of the time.")
    print(f"{samples // 2:,} runs of {len(LOOKS)} looks, which may overclaim 2.5% of the time.\n")
    print("| population (recall) | plans that pass | ordinary | anytime |\n|---|---|---|---|")
    for name, (population, targets) in populations(rng).items():
        plans = "; ".join(plan_comes_true(population, one, samples, rng) for one in targets)
        ordinary, anytime = ever_overclaims(population, samples // 2, rng)
        truth = population[0].sum() / population[1].sum()
        print(f"| {name} ({truth:.3f}) | {plans} | {ordinary:.1%} | {anytime:.1%} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
