"""Time whole processes on the planted workload, by the median of alternating pairs.

Usage: python benchmarks/speed.py [DOCUMENTS] [--all]

It compares `evaluate` with seqscore, `--redacted` with offsets, and `check` with `evaluate`, in
under two minutes. `--all` adds the other commands, `--redacted` on the whole workload, and every
slower peer that is installed. The planted counts are checked.
"""

import argparse
import compileall
import importlib.util
import json
import sys
import tempfile
from functools import partial
from pathlib import Path

from locations import DATA, SHARED, TOOLS
from timing import Cost, alternating, cost_of, table

SLOWER_PEERS = ("seqeval", "nervaluate", "spacy")
REDACTED_DOCUMENTS = 10_000
MANY_SLICES = SHARED / "cases/gates/slow-check"
VERDICTS = (0, 1, 3)  # the exit statuses of pass, fail and insufficient


def workload(folder: Path, documents: int, spans: int = 10) -> Path:
    cost_of(TOOLS / "make_workload.py", folder, documents, spans)
    return folder


def leakbound(command: str, folder: Path, *options: object, suffix: str = ".jsonl") -> Cost:
    files = folder / f"gold{suffix}", folder / f"predictions{suffix}"
    return cost_of("-m", "leakbound", command, *files, *options)


def evaluate(folder: Path, *options: object, suffix: str = ".jsonl") -> Cost:
    cost = leakbound("evaluate", folder, "--json", *options, suffix=suffix)
    overall = json.loads(cost.output)["overall"]
    counted = {
        "exact_hits": overall["boundary_agreement"]["hits"],
        "overlap_hits": overall["recall"]["hits"],
        "masked_hits": overall["masked_recall"]["hits"],
        "gold": overall["recall"]["total"],
        "predicted": overall["precision"]["total"],
    }
    if counted != planted(folder):
        sys.exit(f"leakbound counted {counted}, not {planted(folder)}")
    return cost


def peer(name: str, folder: Path) -> Cost:
    cost = cost_of(TOOLS / "peer_score.py", name, folder)
    if int(cost.output.split()[0]) != planted(folder)["exact_hits"]:
        sys.exit(f"{name} did not count the planted exact hits")
    return cost


def planted(folder: Path) -> dict[str, int]:
    return json.loads((folder / "planted.json").read_text())


def weaker_predictions(folder: Path) -> Path:
    """A second detector, which loses the first one's least certain tenth."""
    with (folder / "predictions.jsonl").open() as lines, (folder / "weaker.jsonl").open("w") as out:
        for record in map(json.loads, lines):
            record["spans"] = [span for span in record["spans"] if span["score"] >= 0.1]
            print(json.dumps(record), file=out)
    return folder / "weaker.jsonl"


def redacted_texts(folder: Path) -> Path:
    """What a redactor would write that puts `[LABEL]` in place of each prediction."""
    path = folder / "redacted.jsonl"
    with (
        (folder / "gold.jsonl").open("rb") as gold,
        (folder / "predictions.jsonl").open("rb") as predictions,
        path.open("w") as out,
    ):
        for one, found in zip(map(json.loads, gold), map(json.loads, predictions), strict=True):
            text = one["text"]
            for span in reversed(found["spans"]):
                text = f"{text[: span['start']]}[{span['label']}]{text[span['end'] :]}"
            print(json.dumps({"id": one["id"], "text": text}), file=out)
    return path


def time_redacted(folder: Path, rounds: int) -> None:
    files = folder / "gold.jsonl", redacted_texts(folder)
    name = f"--redacted, {planted(folder)['gold']:,} spans"
    redacted = partial(cost_of, "-m", "leakbound", "evaluate", *files, "--redacted", "--json")
    costs = alternating({"offsets": partial(evaluate, folder), name: redacted}, rounds)
    table(costs)
    masked = json.loads(costs[name][0].output)["overall"]["masked_recall"]["hits"]
    print(f"\nIt finds {masked:,} of the {planted(folder)['masked_hits']:,} masked spans.")


def time_check() -> None:
    run = partial(cost_of, "-m", "leakbound", statuses=VERDICTS)
    files = MANY_SLICES / "gold.jsonl", MANY_SLICES / "p.jsonl"
    jobs = {
        "evaluate --by": partial(run, "evaluate", *files, "--by=cust", "--json"),
        "check": partial(run, "check", MANY_SLICES / "policy.toml", "--json"),
    }
    table(alternating(jobs, rounds=3))


def time_other_commands(folder: Path) -> None:
    jobs = {
        "evaluate": partial(evaluate, folder),
        "evaluate --by domain,language": partial(evaluate, folder, "--by=domain,language"),
        "compare": partial(leakbound, "compare", folder, weaker_predictions(folder)),
        "threshold": partial(leakbound, "threshold", folder, "--floor=recall=0.85"),
        "curve": partial(leakbound, "curve", folder, "--floor=recall=0.9"),
        "errors": partial(leakbound, "errors", folder),
    }
    table(alternating(jobs))
    meddocan = DATA / "meddocan/test", DATA / "meddocan/crf.jsonl"
    small = {"--help": ["--help"], "MEDDOCAN": ["evaluate", *meddocan], "demo": ["demo"]}
    table(alternating({n: partial(cost_of, "-m", "leakbound", *a) for n, a in small.items()}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("documents", nargs="?", type=int, default=100_000)
    parser.add_argument("--all", action="store_true", help="add the slower peers and commands")
    arguments = parser.parse_args()
    documents = arguments.documents
    print(f"{documents:,} documents of 10 gold spans; median ratios, with the least and most.")
    # pip compiled the peers when it installed them; an editable install may have no bytecode.
    compileall.compile_dir(Path(__file__).parents[1] / "src", quiet=1)
    slower = filter(importlib.util.find_spec, SLOWER_PEERS) if arguments.all else ()
    with tempfile.TemporaryDirectory() as name:
        folder = workload(Path(name, "whole"), documents)
        jobs = {
            "seqscore": partial(peer, "seqscore", folder),
            "leakbound": partial(evaluate, folder),
        }
        table(alternating(jobs | {one: partial(peer, one, folder) for one in slower}, rounds=4))
        time_check()
        time_redacted(workload(Path(name, "part"), min(documents, REDACTED_DOCUMENTS)), rounds=3)
        if arguments.all:
            time_redacted(folder, rounds=3)
            time_other_commands(folder)


if __name__ == "__main__":
    main()
