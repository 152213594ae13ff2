"""How soon a review of a million documents shows its first passage, and how quick later ones are.

Usage: python benchmarks/review_scale.py [DOCUMENTS [CHARACTERS]]

It needs about 1.3 GB of temporary disk. Each review runs in a process of its own.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

PASSAGES = 2000


def write_corpus(folder: Path, documents: int, characters: int) -> None:
    filler = "The patient was seen again today and is doing well. " * (characters // 52)
    with (folder / "notes.jsonl").open("w") as notes, (folder / "found.jsonl").open("w") as found:
        for number in range(documents):
            text = f"Write to user{number:07}@example.org. {filler}"
            span = {"start": 9, "end": 32, "label": "EMAIL_ADDRESS"}
            notes.write(json.dumps({"id": f"note-{number}", "text": text}) + "\n")
            found.write(json.dumps({"id": f"note-{number}", "spans": [span]}) + "\n")


def measure(folder: Path, kind: str) -> None:
    began = time.perf_counter()
    import leakbound

    shown = {"predictions": folder / "found.jsonl"} if kind == "saved" else {"detector": kind}
    floor = {"masked_recall": 0.99}
    review = leakbound.review(folder / "notes.jsonl", output=folder / kind, floor=floor, **shown)
    passage = review.next()
    wall, cpu, turns = time.perf_counter() - began, time.process_time(), []
    for _ in range(PASSAGES):
        began = time.process_time()
        review.answer(passage, passage.masks)
        review.progress()
        passage = review.next()
        turns.append(1000 * (time.process_time() - began))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(
        f"| {kind} | {wall:.0f} s | {cpu:.0f} s | {megabytes} MB | {median(turns[-100:]):.0f} ms |"
    )


def main(documents: int = 1_000_000, characters: int = 1000) -> None:
    print(f"{documents:,} documents of about {characters:,} characters, in one JSON Lines file.\n")
    print(
        f"| spans | first passage | its CPU time | peak memory | CPU a passage, after {PASSAGES:,} |"
    )
    print("|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        write_corpus(Path(folder), documents, characters)
        for kind in ("patterns", "saved"):
            subprocess.run([sys.executable, __file__, "--measure", folder, kind], check=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(Path(sys.argv[2]), sys.argv[3])
    else:
        main(*map(int, sys.argv[1:]))
