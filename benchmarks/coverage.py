"""How often a 95% interval's lower bound lies above the true recall; it should be 2.5% at most.

Usage: python benchmarks/coverage.py [SAMPLES]
"""

import sys
from collections.abc import Callable

import difference_coverage
import numpy as np
from locations import DATA

from leakbound.analysis.shared.measurement import measure
from leakbound.analysis.shared.population import shares_far_longer, with_unmeasured
from leakbound.analysis.shared.signature import scorer_for
from leakbound.analysis.shared.units import units_of
from leakbound.core.arrays import Floats
from leakbound.formats.corpus.gold import read_gold
from leakbound.formats.corpus.predictions import read_predictions
from leakbound.inputs.options import Options
from leakbound.stats.intervals import bootstrap_bounds, bounds
from leakbound.stats.sums import Sums

SIZES = (10, 30, 100, 300, 1000)
POPULATION = 400_000


def meddocan(label: str | None) -> tuple[Floats, Floats]:
    """Each document's hits and gold spans, for the larger CRF."""
    options = Options(interval="bootstrap")
    gold = read_gold(DATA / "meddocan/test")
    scorer = scorer_for(gold, read_predictions(DATA / "meddocan/crf.jsonl", gold), options)
    (whole,) = measure(scorer, [()], units_of(gold, None), options)
    return whole.tally.table.per_unit(
        "recall", 0 if label is None else scorer.rows.index(label) + 1
    )


def failing_whole(rng: np.random.Generator) -> tuple[Floats, Floats]:
    spans = 1 + rng.poisson(9, POPULATION)
    return 1.0 * rng.binomial(spans, 0.99) * (rng.random(POPULATION) > 0.03), 1.0 * spans


def rare_giants(rng: np.random.Generator) -> tuple[Floats, Floats]:
    giant = np.arange(POPULATION) % 100 == 0
    spans = np.where(giant, 200, 5)
    return 1.0 * rng.binomial(spans, np.where(giant, 0.5, 0.99)), 1.0 * spans


def truncated(rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Document sizes are log-normal, and the detector is blind after its first 100 spans."""
    spans = np.ceil(rng.lognormal(1.5, 1.3, POPULATION)).astype(int)
    return 1.0 * rng.binomial(np.minimum(spans, 100), 0.99), 1.0 * spans


def with_population(rng: np.random.Generator, samples: int) -> None:
    """Allow for far longer documents, as `--population` does. Invented ones are as long as m."""
    giants, blind, real = rare_giants(rng), truncated(rng), meddocan(None)
    populations = {
        "1% of documents are 40 times longer and worse": (*giants, giants[1]),
        "log-normal sizes; the detector is blind after 100 spans": (*blind, blind[1]),
        "MEDDOCAN": (*real, read_gold(DATA / "meddocan/test").lengths),
    }
    for name, (k, m, lengths) in populations.items():
        truth, plain, allowing, cost = k.sum() / m.sum(), [], [], 0.0
        for drawn in (rng.integers(len(k), size=(samples, size)) for size in SIZES):
            found = bounds(Sums.of(k[drawn], m[drawn]))
            unmeasured = shares_far_longer(lengths, lengths[drawn].max(axis=1))
            low = with_unmeasured("recall", found, unmeasured).low
            plain.append(np.mean(found.low > truth))
            allowing.append(np.mean(low > truth))
            cost = max(cost, np.mean(found.low - low))
        row(f"{name} ({truth:.3f})", "guarded", plain)
        row("", f"with the population (mean bound lower by at most {cost:.3f})", allowing)


def oversampled(rng: np.random.Generator, samples: int) -> None:
    """Half of each sample comes from a stratum that is a tenth of the population."""
    spans = 1 + rng.poisson(4, POPULATION)
    strata = {
        "easy": (1.0 * rng.binomial(spans, 0.99), 1.0 * spans),
        "hard": failing_whole(rng),
    }
    for rare, common in (("easy", "hard"), ("hard", "easy")):
        k, m = (np.concatenate(pair) for pair in zip(strata[rare], strata[common], strict=True))
        weights = np.repeat([1.0, 9.0], POPULATION)
        truth = (weights * k).sum() / (weights * m).sum()
        found: dict[str, list[float]] = {"guarded, weights ignored": [], "guarded, weighted": []}
        for size in SIZES:
            drawn = (
                rng.integers(POPULATION, size=(samples, size)) + np.arange(size) % 2 * POPULATION
            )
            hits, total, w = k[drawn], m[drawn], weights[drawn]
            weighted = Sums.of(w * hits, w * total).at_effective_size((w * w * total).sum(axis=1))
            for shares, sums in zip(found.values(), (Sums.of(hits, total), weighted), strict=True):
                shares.append(np.mean(bounds(sums).low > truth))
        name = f"the {rare} tenth is half of the sample ({truth:.3f})"
        for first, (interval, shares) in zip((name, ""), found.items(), strict=True):
            row(first, interval, shares)


LOWER_BOUNDS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "wilson": lambda k, m: bounds(Sums.of(k, m), "wilson").low,
    "bootstrap": lambda k, m: np.array(
        [
            bootstrap_bounds(*sample, 0.95, seed)[0]
            for seed, sample in enumerate(zip(k, m, strict=True))
        ]
    ),
    "guarded": lambda k, m: bounds(Sums.of(k, m)).low,
}


def row(name: str, interval: str, shares: list[float]) -> None:
    print(
        f"| {name} | {interval} | " + " | ".join(f"{100 * s:.1f}" for s in shares) + " |",
        flush=True,
    )


def header() -> None:
    print("| population (truth) | interval | " + " | ".join(f"n={n}" for n in SIZES) + " |")
    print("|---" * (2 + len(SIZES)) + "|")


def main(samples: int = 4000) -> None:
    rng = np.random.default_rng(0)
    populations = {
        "MEDDOCAN, all labels": meddocan(None),
        "MEDDOCAN, patient names": meddocan("NOMBRE_SUJETO_ASISTENCIA"),
        "1 + Poisson(9) spans at 0.99; 3% of documents fail whole": failing_whole(rng),
        "5 spans at 0.99; 1% of documents have 200 at 0.5": rare_giants(rng),
    }
    print(
        f"Per cent of {samples:,} samples ({samples // 10:,} for the bootstrap) that overclaim.\n"
    )
    header()
    for name, (k, m) in populations.items():
        truth = k.sum() / m.sum()
        draws = [rng.integers(len(k), size=(samples, size)) for size in SIZES]
        for interval, lower in LOWER_BOUNDS.items():
            some = samples // 10 if interval == "bootstrap" else samples
            shares = [np.mean(lower(k[drawn[:some]], m[drawn[:some]]) > truth) for drawn in draws]
            row(f"{name} ({truth:.3f})" if interval == "wilson" else "", interval, shares)
    oversampled(np.random.default_rng(0), samples)
    with_population(np.random.default_rng(0), samples)
    print()
    difference_coverage.main(samples)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
