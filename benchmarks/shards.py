"""Time `evaluate` on shards that line up, with two workers against one.

Usage: python benchmarks/shards.py [DOCUMENTS]

By default there are ten million spans, which need about 4 GB of temporary disk. The peak memory is
that of the largest process. The planted counts are checked.
"""

import os
import sys
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path

from speed import evaluate, workload
from timing import alternating, table

SHARDS = 20


def split(folder: Path, documents: int) -> None:
    for side in ("gold", "predictions"):
        (folder / side).mkdir()
        with (folder / f"{side}.jsonl").open("rb") as whole:
            for part in range(SHARDS):
                with (folder / side / f"{part:02}.jsonl").open("wb") as shard:
                    shard.writelines(islice(whole, -(-documents // SHARDS)))


def main(documents: int = 1_000_000) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = workload(Path(name, "workload"), documents)
        split(folder, documents)
        os.sync()  # writing those gigabytes out would slow the first runs
        jobs = {
            f"--workers {workers}": partial(evaluate, folder, "--workers", workers, suffix="")
            for workers in (1, 2)
        }
        costs = alternating(jobs, rounds=3)
    table(costs)
    if len({run.output for runs in costs.values() for run in runs}) > 1:
        sys.exit("the results differ")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
