"""Whole-process CPU time of `compare --by` and the bootstrap on many slices, and of `schemes`.

Usage: python benchmarks/slices.py [RELEASE_SOURCE [ROUNDS]]

`RELEASE_SOURCE` is the `src` folder of an earlier release, against which `schemes` is timed.
"""

import compileall
import json
import sys
import tempfile
from functools import partial
from pathlib import Path

from locations import TOOLS
from timing import ROUNDS, alternating, cost_of, table

DOCUMENTS, VALUES, SCHEMES_DOCUMENTS = 1_000, 500, 10_000
SOURCE = Path(__file__).resolve().parents[1] / "src"
FROM_SOURCE = (
    "import sys; sys.path.insert(0, sys.argv.pop(1)); import leakbound.cli.main as m; m.main()"
)


def job(*arguments: object, source: Path = SOURCE) -> partial:
    return partial(cost_of, "-c", FROM_SOURCE, source, *arguments)


def workload(folder: Path, documents: int) -> tuple[Path, Path]:
    cost_of(TOOLS / "make_workload.py", folder, documents)
    return folder / "gold.jsonl", folder / "predictions.jsonl"


def records(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def many_slices(folder: Path, rounds: int) -> None:
    gold, predictions = workload(folder, DOCUMENTS)
    weaker = folder / "weaker.jsonl"
    sliced = [one | {"meta": {"site": at % VALUES}} for at, one in enumerate(records(gold))]
    kept = [
        one | {"spans": [span for span in one["spans"] if span["score"] >= 0.1]}
        for one in records(predictions)
    ]
    for path, rows in ((gold, sliced), (weaker, kept)):
        path.write_text("".join(f"{json.dumps(row)}\n" for row in rows), "utf-8")
    files, bootstrap = (gold, predictions, "--by=site"), "--interval=bootstrap"
    jobs = {
        "evaluate --by": job("evaluate", *files),
        "evaluate --by, bootstrap": job("evaluate", *files, bootstrap),
        "compare --by": job("compare", *files, weaker),
        "compare --by, bootstrap": job("compare", *files, weaker, bootstrap),
    }
    table(alternating(jobs, rounds))


def schemes(folder: Path, release: Path, rounds: int) -> None:
    files = workload(folder, SCHEMES_DOCUMENTS)
    sources = {"schemes": SOURCE, "the release's schemes": release}
    jobs = {name: job("schemes", *files, "--json", source=one) for name, one in sources.items()}
    costs = alternating(jobs, rounds)
    new, old = (json.loads(runs[0].output)["schemes"] for runs in costs.values())
    if not old.items() <= new.items():
        sys.exit("the two count differently")
    table(costs)


def main(release: str = "", rounds: int | str = ROUNDS) -> None:
    for source in filter(None, (SOURCE, release)):  # as pip would have compiled them
        compileall.compile_dir(source, quiet=1)
    with tempfile.TemporaryDirectory() as name:
        many_slices(Path(name, "slices"), int(rounds))
        if release:
            schemes(Path(name, "schemes"), Path(release).resolve(), int(rounds))


if __name__ == "__main__":
    main(*sys.argv[1:])
