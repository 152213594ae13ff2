"""Does the cost grow no faster than the job: ten times the corpus, shards, one huge document?

Usage: python benchmarks/scale.py [DOCUMENTS]

It needs about 4 GB of temporary disk. With shards, the CPU time and memory are those of the main
process and the workers it has waited for, so read the wall time.
"""

import json
import os
import random
import sys
import tempfile
from functools import partial
from itertools import islice
from multiprocessing import Process
from pathlib import Path
from statistics import fmean

from speed import evaluate, workload
from timing import Cost, alternating, table

SHARDS = 20


def shuffle_and_shard(folder: Path, documents: int) -> None:
    lines = (folder / "predictions.jsonl").read_bytes().splitlines(keepends=True)
    random.Random(0).shuffle(lines)
    (folder / "predictions.jsonl").write_bytes(b"".join(lines))
    for side in ("gold", "predictions"):
        (folder / side).mkdir()
        with (folder / f"{side}.jsonl").open("rb") as whole:
            for part in range(SHARDS):
                content = b"".join(islice(whole, -(-documents // SHARDS)))
                (folder / side / f"{part:02}.jsonl").write_bytes(content)


def mean_of_ten(folder: Path) -> Cost:
    """As long as one run on ten times the corpus, which no calm moment of the machine can hold."""
    runs = [evaluate(folder) for _ in range(10)]
    return max(runs, key=lambda run: run.megabytes)._replace(
        seconds=fmean(run.seconds for run in runs), elapsed=fmean(run.elapsed for run in runs)
    )


def main(documents: int = 100_000) -> None:
    with tempfile.TemporaryDirectory() as name:
        spread, huge = (
            workload(Path(name, "spread"), 20_000),
            workload(Path(name, "huge"), 1, 200_000),
        )
        jobs = {"200,000 spans, spread": spread, "in one document": huge}
        table(alternating({n: partial(evaluate, one) for n, one in jobs.items()}))
        small, large = (
            workload(Path(name, "1"), documents),
            workload(Path(name, "10"), 10 * documents),
        )
        # Elsewhere, since a child's peak memory starts from its parent's.
        preparing = Process(target=shuffle_and_shard, args=(large, 10 * documents))
        preparing.start()
        preparing.join()
        os.sync()  # writing those gigabytes out would slow the first runs
        costs = alternating(
            {
                f"{documents:,} documents": partial(mean_of_ten, small),
                "ten times that, predictions shuffled": partial(evaluate, large),
                f"the same in {SHARDS} shards": partial(evaluate, large, suffix=""),
            },
            rounds=3,
        )
    table(costs)
    _, whole, sharded = (json.loads(runs[0].output) | {"inputs": None} for runs in costs.values())
    if whole != sharded:
        sys.exit("the shards gave another result")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
