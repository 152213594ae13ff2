"""Read and write `PREDICTIONS.identity.json`, which records what ran and what it cost."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec

from leakbound.core.files import StrPath, is_file, write_atomically
from leakbound.core.wording import counted, printable

_HASH_BYTES = 6


class Cost(msgspec.Struct, frozen=True, kw_only=True):
    """A run's time and memory, with loading apart from inference. None means not measured."""

    load_seconds: float | None = None
    latency_median_ms: float | None = None  # one document a call, warm
    latency_p95_ms: float | None = None
    latency_documents: int = 0  # how many calls the two latencies rest on
    documents_per_second: float | None = None  # of one warm worker
    model_bytes: int | None = None
    peak_memory_bytes: int | None = None  # of the largest worker
    workers: int = 1
    input_tokens: int | None = None  # of a language model, in the whole run
    output_tokens: int | None = None


class Unread(msgspec.Struct, frozen=True):
    """How much text the detector never saw, because of truncation."""

    documents: int = 0
    characters: int = 0


class RunRecord(msgspec.Struct, frozen=True, kw_only=True):
    """One run of a detector. It holds no text, document id, secret or absolute path."""

    format_version: Literal[1] = 1
    predictions_sha256: str
    texts_sha256: str | None = None  # of the whole corpus that the detector was given
    identity: dict[str, Any]
    cost: Cost = Cost()
    documents: int = 0  # in the corpus, failed ones included
    failed_documents: int = 0
    unread: Unread = Unread()
    text_hashes: bytes | None = None  # a short hash of each document's id and text, sorted
    later_runs: tuple[str, ...] = ()  # with `repeats`, the `predictions_sha256` of runs 2, 3, ...
    trained_on: bytes | None = None  # the `text_hashes` of those that the model was trained on

    def changed(self, documents: Iterable[tuple[str, str]]) -> list[str]:
        """Return the ids of the (id, text) pairs that the detector was not given."""
        known = _hash_set(self.text_hashes)
        return [name for name, text in documents if _digest(name, text)[:_HASH_BYTES] not in known]

    def count_trained_on(self, documents: Iterable[tuple[str, str]]) -> int:
        """Count the (id, text) pairs that the model was trained on."""
        known = _hash_set(self.trained_on)
        return sum(_digest(name, text)[:_HASH_BYTES] in known for name, text in documents)

    def notices(self) -> list[str]:
        """Return the notices that belong with any figure from these predictions."""
        notices = []
        if self.unread.documents:
            notices.append(
                f"Truncation kept {counted(self.unread.characters, 'character')} of "
                f"{counted(self.unread.documents, 'document')} from the detector."
            )
        if self.failed_documents:
            notices.append(
                f"The detector failed on {self.failed_documents:,} of "
                f"{counted(self.documents, 'document')}; nothing there counts as found."
            )
        return notices


def texts_sha256(documents: Iterable[tuple[str, str]]) -> str:
    """Hash (id, text) pairs, whatever their order."""
    return hashes_of(documents)[0]


def hashes_of(documents: Iterable[tuple[str, str]]) -> tuple[str, bytes]:
    """Return a record's `texts_sha256` and `text_hashes` for these (id, text) pairs."""
    digests = sorted(_digest(name, text) for name, text in documents)
    whole = hashlib.sha256(b"".join(digests)).hexdigest()
    return whole, b"".join(digest[:_HASH_BYTES] for digest in digests)


def _hash_set(hashes: bytes | None) -> set[bytes]:
    joined = hashes or b""
    return {joined[at : at + _HASH_BYTES] for at in range(0, len(joined), _HASH_BYTES)}


def _digest(name: str, text: str) -> bytes:
    return hashlib.sha256(f"{len(name)}:{name}{text}".encode(errors="surrogatepass")).digest()


def record_path(predictions_path: StrPath) -> Path:
    return Path(os.fspath(predictions_path) + ".identity.json")


def run_path(predictions_path: StrPath, number: int) -> Path:
    """Return where a repeated run is saved: run 2 of `found.jsonl` is `found.run2.jsonl`."""
    path = Path(predictions_path)
    return path.with_name(f"{path.stem}.run{number}{path.suffix}")


def write_record(predictions_path: StrPath, record: RunRecord) -> None:
    content = msgspec.json.format(msgspec.json.encode(record)) + b"\n"
    write_atomically(record_path(predictions_path), content)


def read_record(
    predictions_path: StrPath, notices: list[str] | None = None, *, sha256: str | None = None
) -> RunRecord | None:
    """Return the record of these predictions, or None.

    One that is damaged, or was written for other content, is left out with a line added to
    `notices`. Give the file's `sha256` when it is known, to save reading the file again.
    """
    path = record_path(predictions_path)
    if not is_file(path):
        return None
    if (record := record_beside(predictions_path)) is None:
        reason = "it is damaged, or from a newer leakbound"
    else:
        if sha256 is None:
            with suppress(OSError), Path(predictions_path).open("rb") as file:
                sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        if record.predictions_sha256 == sha256:
            return record
        reason = "the predictions have changed since it was written"
    if notices is not None:
        notices.append(f"{printable(path.name)} was ignored: {reason}.")
    return None


def record_beside(predictions_path: StrPath) -> RunRecord | None:
    """Return the record that was written for this path, whatever the file holds now."""
    path = record_path(predictions_path)
    try:
        return msgspec.json.decode(path.read_bytes(), type=RunRecord) if is_file(path) else None
    except (OSError, ValueError, RecursionError, msgspec.DecodeError):
        return None
