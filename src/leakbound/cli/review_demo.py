"""Give `leakbound review` without arguments a corpus: the demo's documents in one language."""

from importlib.resources import files
from pathlib import Path

import msgspec

from leakbound.core.errors import require_choice
from leakbound.core.files import exists, write_atomically

DETECTOR, FLOOR = "patterns", "masked_recall=0.9"
GUIDELINES = (
    "Mark the names of people and organisations, places, addresses, dates, ages, phone numbers, "
    "email and web addresses, and account or ID numbers.\n\n"
    "The demo's documents are synthetic. Its detector does not look for names, so it should fail "
    "within minutes."
)


def corpus_and_folder(language: str, output: str | None) -> tuple[str, str]:
    """Write the documents without their spans, so that the review can later serve as gold."""
    lines = (files("leakbound.fixtures") / "data" / "demo.jsonl").read_bytes().splitlines()
    documents = [msgspec.json.decode(line) for line in lines]
    require_choice("demo language", language, sorted({d["meta"]["language"] for d in documents}))
    folder = output or f"leakbound-demo-review-{language}"
    path = Path(folder).parent / f"leakbound-demo-{language}.jsonl"
    if not exists(path):
        chosen = [
            {name: document[name] for name in ("id", "text", "meta")}
            for document in documents
            if document["meta"]["language"] == language
        ]
        write_atomically(path, msgspec.json.Encoder().encode_lines(chosen))
    return str(path), folder
