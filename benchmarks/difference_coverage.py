"""How often a 95% interval for a difference misses the truth on either side (2.5% at most each).

Run by coverage.py. Usage alone: python benchmarks/difference_coverage.py [SAMPLES]
"""

import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from locations import DATA

from leakbound.analysis.compare.differences import measure_pairs
from leakbound.analysis.shared.signature import scorer_for
from leakbound.analysis.shared.units import units_of
from leakbound.core.arrays import Floats, Ints
from leakbound.formats.corpus.gold import read_gold
from leakbound.formats.corpus.predictions import read_predictions
from leakbound.inputs.options import Options
from leakbound.stats.difference import Changes, PairedBootstrap
from leakbound.stats.intervals import f_score
from leakbound.stats.sums import Sums

SIZES = (10, 30, 100, 300, 1000)


class Population(NamedTuple):
    gained: Floats
    lost: Floats
    # A row a document; the columns are recall and precision, the baseline's, then the candidate's.
    hits: Floats
    totals: Floats


def meddocan() -> Population:
    options = Options()
    gold = read_gold(DATA / "meddocan/test")
    files = (DATA / "meddocan" / name for name in ("crf-small.jsonl", "crf.jsonl"))
    scorers = [scorer_for(gold, read_predictions(file, gold), options) for file in files]
    # Each document as a cluster of its own makes the tallies keep their counts.
    units = units_of(gold, None)._replace(of=np.arange(len(gold)))
    (cut,) = measure_pairs(scorers, [(0, 1)], [()], units, options)
    changes = cut.differences[0, 1].tally.table
    gained, lost = (changes.per_unit(f"{name}.recall", 0)[0] for name in ("gained", "lost"))
    shares = [
        side.tally.table.per_unit(metric, 0)
        for side in cut.measurements
        for metric in ("recall", "precision")
    ]
    hits, totals = map(np.column_stack, zip(*shares, strict=True))
    return Population(gained, lost, hits, totals)


def equals(differing: float, rng: np.random.Generator) -> Population:
    """Where they differ, one finds every span and the other finds none and raises false alarms."""
    spans = 1.0 + rng.poisson(9, 50_000)
    differs = rng.random(len(spans)) < differing
    good, bad = np.column_stack([spans] * 4), np.column_stack([spans * ~differs, spans] * 2)
    hits, totals = (
        np.vstack([np.hstack([a[:, at::2], b[:, at::2]]) for a, b in ((good, bad), (bad, good))])
        for at in (0, 1)
    )
    change, none = spans * differs, np.zeros(len(spans))
    return Population(np.concatenate([none, change]), np.concatenate([change, none]), hits, totals)


def recall_misses(people: Population, drawn: Ints) -> tuple[float, float]:
    spans = people.totals[:, 0]
    truth = (people.gained.sum() - people.lost.sum()) / spans.sum()
    columns = people.gained, people.lost, people.gained + people.lost
    _, low, high = Changes.of(*(Sums.of(k[drawn], spans[drawn]) for k in columns)).bounds(0.95)
    return np.mean(low > truth), np.mean(high < truth)


RESAMPLED: dict[str, Callable[[Floats], Floats]] = {
    "precision": lambda shares: shares[:, 1],
    "f1": lambda shares: f_score(shares[:, 1], shares[:, 0]),
}


def resampled_misses(people: Population, drawn: Ints) -> dict[str, tuple[float, float]]:
    old, new = np.hsplit((people.hits.sum(axis=0) / people.totals.sum(axis=0))[None], 2)
    found = {name: [] for name in RESAMPLED}
    for seed, sample in enumerate(drawn):
        draws = PairedBootstrap(people.hits[sample], people.totals[sample], seed)
        for name, metric in RESAMPLED.items():
            (truth,), (low, high, _) = metric(new) - metric(old), draws.interval(metric, 0.95)
            found[name].append((low > truth, high < truth))
    return {name: tuple(np.mean(misses, axis=0)) for name, misses in found.items()}


def main(samples: int = 4000) -> None:
    rng = np.random.default_rng(0)
    populations = {
        "MEDDOCAN, the two CRFs": meddocan(),
        "equal, differing on 20% of documents": equals(0.2, rng),
        "equal, differing on 80% of documents": equals(0.8, rng),
    }
    print(f"Per cent of {samples:,} samples ({samples // 4:,} resampled) too high / too low.\n")
    print("| detectors | difference in | " + " | ".join(f"n={n}" for n in SIZES) + " |")
    print("|---" * (2 + len(SIZES)) + "|")
    for name, people in populations.items():
        draws = [rng.integers(len(people.hits), size=(samples, size)) for size in SIZES]
        columns = [
            {"recall": recall_misses(people, drawn)}
            | resampled_misses(people, drawn[: samples // 4])
            for drawn in draws
        ]
        for metric in columns[0]:
            cells = (" / ".join(f"{100 * tail:.1f}" for tail in one[metric]) for one in columns)
            print(
                f"| {name if metric == 'recall' else ''} | {metric} | {' | '.join(cells)} |",
                flush=True,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
