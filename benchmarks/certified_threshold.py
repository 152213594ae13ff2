"""How often a chosen threshold misses its floor in truth; it should be 2.5% at most.

Also how often the true cost lies outside the 95% interval. Exit status 1 if a rate is too high.

Usage: python benchmarks/certified_threshold.py [SAMPLES]
"""

import sys
from dataclasses import replace
from functools import partial

import numpy as np
from locations import DATA
from scipy.stats import binom

from leakbound.analysis.shared.signature import scorer_for
from leakbound.analysis.shared.units import Units
from leakbound.analysis.threshold.costs import CostCurve, Stakes
from leakbound.analysis.threshold.curves import Curves
from leakbound.analysis.threshold.sweep import choose
from leakbound.core.arrays import Floats, Ints, ranges
from leakbound.formats.corpus.gold import read_gold
from leakbound.formats.corpus.predictions import read_predictions
from leakbound.inputs.options import Options
from leakbound.scoring.survival import Rows, Scored, Survival, survival_of

SIZES = (30, 100, 300, 1000)
POPULATION = 100_000
FLOOR = 0.85
STAKES = Stakes(miss_cost=197, false_alarm_cost=0.05)
COST_AT = np.array([0.3])


def meddocan() -> Survival:
    gold = read_gold(DATA / "meddocan/test")
    predictions = read_predictions(DATA / "meddocan/crf.jsonl", gold)
    return survival_of(scorer_for(gold, predictions, Options()), alone=False)


def invented(rng: np.random.Generator, spans: Ints, spread: float, failing: float) -> Survival:
    """A document's scores share a level, drawn with this `spread`; some documents fail whole."""
    document = np.repeat(np.arange(len(spans)), spans)
    level = rng.normal(2, spread, len(spans))[document] + rng.normal(0, 1, len(document))
    score = np.where(
        (rng.random(len(spans)) < failing)[document], -np.inf, 1 / (1 + np.exp(-level))
    )
    every = np.ones(len(score), bool)
    rows = Rows(Scored(document, score, every), np.zeros(len(score), int), every)
    return Survival(rows, rows, None, rows, rows, np.zeros(len(spans), int), 1.0)


def sample_of(population: Survival, documents: Ints) -> Survival:
    def drawn(rows: Rows) -> Rows:
        first, last = (rows.every.document.searchsorted(documents, s) for s in ("left", "right"))
        at = ranges(first, last - first)
        numbers = np.repeat(np.arange(len(documents)), last - first)
        return Rows(replace(rows.every[at], document=numbers), rows.row[at], rows.overall[at])

    found, predictions = drawn(population.found), drawn(population.predictions)
    innocent = population.innocent[documents]
    return replace(population, found=found, predictions=predictions, innocent=innocent)


def curves_of(survival: Survival, interval: str = "guarded") -> Curves:
    return Curves(survival, Units(None, None, len(survival.innocent)), Options(interval=interval))


def trial(population: Survival, size: int, rng: np.random.Generator) -> Floats:
    """The certified threshold, Wilson's, the one whose sample recall is the floor, and the cost."""
    sample = sample_of(population, rng.integers(len(population.innocent), size=size, dtype="i4"))
    scores, floors = np.array([0.0, 1.0]), {"recall": FLOOR}
    guarded, wilson = curves_of(sample), curves_of(sample, "wilson")
    chosen = [choose(one, floors, scores, alone=False).threshold for one in (guarded, wilson)]
    plain = np.quantile(sample.found.every.score, 1 - FLOOR, method="lower")
    (cost,) = CostCurve(guarded, STAKES).at(COST_AT)
    return np.array([*chosen, plain if plain >= 0 else None, cost.low, cost.high], float)


def report(name: str, population: Survival, samples: int, rng: np.random.Generator) -> bool:
    truth = curves_of(population)
    (cost,) = CostCurve(truth, STAKES).at(COST_AT)
    rows: dict[str, list[float]] = {}
    for size in SIZES:
        *chosen, low, high = np.array([trial(population, size, rng) for _ in range(samples)]).T
        recalls = [np.where(np.isnan(t), np.nan, truth.sums("recall", t).share) for t in chosen]
        given = recalls[0][~np.isnan(recalls[0])]
        figures = {
            "certified: below the floor": (recalls[0] < FLOOR).mean(),
            "certified: gave a threshold": len(given) / samples,
            "certified: mean true recall": given.mean() if len(given) else np.nan,
            "Wilson over spans: below the floor": (recalls[1] < FLOOR).mean(),
            "sample recall: below the floor": (recalls[2] < FLOOR).mean(),
            "cost: above the interval": (cost.value > high).mean(),
            "cost: below the interval": (cost.value < low).mean(),
        }
        for row, figure in figures.items():
            rows.setdefault(row, []).append(figure)
    print(f"\n{name:<36}" + "".join(f"{size:>7}" for size in SIZES))
    for row, shares in rows.items():
        print(f"{row:<36}" + "".join(f"{100 * share:7.1f}" for share in shares))
    # Allowing for the simulation's own noise.
    return max(rows["certified: below the floor"]) <= binom.ppf(0.999, samples, 0.025) / samples


def main(samples: int = 1000) -> None:
    rng = np.random.default_rng(0)
    several = 1 + rng.poisson(9, POPULATION)
    populations = {
        "MEDDOCAN": meddocan,
        "one span a document": partial(invented, rng, np.ones(POPULATION, int), 1, 0),
        "scores move together": partial(invented, rng, several, 2, 0),
        "3% of documents fail whole": partial(invented, rng, several, 0.5, 0.03),
    }
    print(f"Percent of {samples:,} samples of n documents; the floor is recall {FLOOR}.")
    held = [report(name, make(), samples, rng) for name, make in populations.items()]
    sys.exit(not all(held))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
