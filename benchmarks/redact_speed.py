"""The time and memory of `redact` against those of `detect`, with the `patterns` detector.

python benchmarks/redact_speed.py
"""

import json
import tempfile
from functools import partial
from pathlib import Path

from locations import DATA
from timing import alternating, cost_of, ratios, spread

import leakbound

CORPORA = {"MEDDOCAN": ("meddocan/test", 8), "Stockmark": ("stockmark/gold.json", 20)}


def corpus_of(gold: str, copies: int, path: Path) -> Path:
    """The texts several times over, as records with an id and a field that is not masked."""
    texts = [document.text for document in leakbound.read(DATA / gold)] * copies
    records = ({"id": f"d{n}", "text": text, "source": "ward"} for n, text in enumerate(texts))
    with path.open("w") as file:  # line by line: a child's peak memory starts at its parent's
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, (gold, copies) in CORPORA.items():
            corpus = corpus_of(gold, copies, Path(folder, "corpus.jsonl"))
            arguments = corpus, "-d", "patterns", "-o", "out.jsonl"
            run = partial(cost_of, "-m", "leakbound")
            costs = alternating({n: partial(run, n, *arguments) for n in ("detect", "redact")})
            ratio = spread(ratios(costs["redact"], costs["detect"]))
            print(f"{name} x {copies}: redact takes {ratio} of the CPU time of detect")
        for copies in (20, 200):
            corpus = corpus_of(CORPORA["Stockmark"][0], copies, Path(folder, "corpus.jsonl"))
            cost = cost_of("-m", "leakbound", "redact", corpus, "-d", "patterns", "-o", "out.jsonl")
            print(f"{copies * 1000:,} records: {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
