"""What audit and curve cost beside evaluate, and how well near-copies are found.

Usage: python benchmarks/audit.py [DOCUMENTS]
"""

import json
import random
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

from locations import DATA, TOOLS
from timing import Cost, alternating, cost_of, table

import leakbound

PLANTED = 100


def command(name: str, folder: Path, *flags: str) -> Cost:
    files = folder / "gold.jsonl", folder / "predictions.jsonl"
    return cost_of("-m", "leakbound", name, *files, *flags, "--json")


def costs(documents: int) -> None:
    for size in (documents // 4, documents):
        with tempfile.TemporaryDirectory() as name:
            cost_of(TOOLS / "make_workload.py", name, size)
            jobs = {
                f"evaluate, {size:,} documents": partial(command, "evaluate", Path(name)),
                "curve": partial(command, "curve", Path(name), "--floor", "recall=0.9"),
                "audit": partial(command, "audit", Path(name)),
            }
            found = alternating(jobs, rounds=3)
        if json.loads(found["audit"][0].output)["padding"]["near_duplicates"]:
            sys.exit("audit found near-duplicates among random documents")
        table(found)


def words_of(text: str) -> list[str]:
    """With the space after each. Two characters stand for a word where there are no spaces."""
    return re.findall(r"[\u3000-\u9fff]{1,2}|[^\s\u3000-\u9fff]+\s*|\s+", text)


def swapped(text: str, other: str, rng: random.Random, one_in: int) -> str:
    """With one word in so many, and at least one, replaced by a word of another document."""
    words = words_of(text)
    for at in rng.sample(range(len(words)), max(1, round(len(words) / one_in))):
        words[at] = rng.choice(words_of(other))
    return "".join(words)


def misspelt(text: str, other: str, rng: random.Random) -> str:
    characters = list(text)
    for at in rng.sample(range(len(text)), max(1, round(0.05 * len(text)))):
        characters[at] = rng.choice(other)
    return "".join(characters)


def lengthened(text: str, other: str, rng: random.Random) -> str:
    return f"{text} {''.join(words_of(other)[:8])}"


EDITS = {
    "1 word in 20": partial(swapped, one_in=20),
    "1 in 10": partial(swapped, one_in=10),
    "1 in 5": partial(swapped, one_in=5),
    "8 words added": lengthened,
    "5% of characters": misspelt,
}


def near_duplicates(texts: list[str]) -> int:
    return leakbound.audit([{"text": text, "spans": []} for text in texts]).padding.near_duplicates


def detection() -> None:
    corpora = {
        "WNUT-17 (English posts)": "wnut17/emerging.test.annotated",
        "Stockmark (Japanese sentences)": "stockmark/gold.json",
        "MEDDOCAN (Spanish cases, one form)": "meddocan/test",
    }
    print(f"\nOf {PLANTED} planted copies, those found, by what was changed.\n")
    print(f"| corpus | as it is | {' | '.join(EDITS)} |")
    print("|---" * (2 + len(EDITS)) + "|")
    for name, path in corpora.items():
        rng, texts = random.Random(0), [one.text for one in leakbound.read(DATA / path)]
        before, chosen = near_duplicates(texts), rng.sample(texts, PLANTED)
        copies = ([edit(one, rng.choice(texts), rng) for one in chosen] for edit in EDITS.values())
        found = (str(near_duplicates(texts + some) - before) for some in copies)
        print(f"| {name} | {before} of {len(texts):,} | {' | '.join(found)} |", flush=True)


def main(documents: int = 100_000) -> None:
    costs(documents)
    detection()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
