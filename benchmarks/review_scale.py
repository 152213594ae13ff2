"""How soon a review of a million documents shows its first passage, and how quick later ones are.

Usage: python benchmarks/review_scale.py [DOCUMENTS [CHARACTERS]]

It needs about 6 GB of temporary disk, as the corpus is written both as one file and as a file for
each document. Each review runs in a process of its own.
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
CASES = [("notes.jsonl", "patterns"), ("notes.jsonl", "saved"), ("notes", "patterns")]


def write_corpus(folder: Path, documents: int, characters: int) -> None:
    filler = "The patient was seen again today and is doing well. " * (characters // 52)
    (folder / "notes").mkdir()
    with (folder / "notes.jsonl").open("w") as notes, (folder / "found.jsonl").open("w") as found:
        for number in range(documents):
            text = f"Write to user{number:07}@example.org. {filler}"
            span = {"start": 9, "end": 32, "label": "EMAIL_ADDRESS"}
            (folder / f"notes/note-{number}.txt").write_text(text)
            notes.write(json.dumps({"id": f"note-{number}", "text": text}) + "\n")
            found.write(json.dumps({"id": f"note-{number}", "spans": [span]}) + "\n")


def measure(folder: Path, corpus: str, kind: str) -> None:
    began = time.perf_counter()
    import leakbound

    shown = {"predictions": folder / "found.jsonl"} if kind == "saved" else {"detector": kind}
    floor = {"masked_recall": 0.99}
    review = leakbound.review(
        folder / corpus, output=folder / f"{kind}-{corpus}", floor=floor, **shown
    )
    passage = review.next()
    wall, cpu, turns = time.perf_counter() - began, time.process_time(), []
    for _ in range(PASSAGES):
        began = time.process_time()
        review.answer(passage, passage.masks)
        review.progress()
        passage = review.next()
        turns.append(1000 * (time.process_time() - began))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    turn = median(turns[-100:])
    print(f"| {corpus} | {kind} | {wall:.0f} s | {cpu:.0f} s | {megabytes} MB | {turn:.0f} ms |")


def main(documents: int = 1_000_000, characters: int = 1000) -> None:
    print(f"{documents:,} documents of about {characters:,} characters.\n")
    print("| corpus | spans | first passage | its CPU time | peak memory | CPU time a passage |")
    print("|---|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        write_corpus(Path(folder), documents, characters)
        for case in CASES:
            subprocess.run([sys.executable, __file__, "--measure", folder, *case], check=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(Path(sys.argv[2]), *sys.argv[3:])
    else:
        main(*map(int, sys.argv[1:]))
