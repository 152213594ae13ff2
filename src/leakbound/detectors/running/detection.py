"""Hold the result of a detector's run: its predictions, failures and record."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, overload

import msgspec

from leakbound.core.absent_values import AbsentValue
from leakbound.core.documents import Document
from leakbound.core.errors import MAX_FAULTS, DetectorError
from leakbound.core.files import StrPath, atomic_writer
from leakbound.core.wording import counted, listing, quoted
from leakbound.detectors.running.record import Cost, RunRecord, run_path, write_record


@dataclass(frozen=True, repr=False)
class Detection(Sequence[Document]):
    """The predicted documents, in the corpus's order and without their texts."""

    documents: Sequence[Document]
    record: RunRecord
    failures: Mapping[str, str]  # document id to cause
    notices: Sequence[str]  # they name no document, so a stored result may carry them
    later_runs: Sequence["Detection"] = ()  # with `repeats`, the second run and those after it

    @property
    def identity(self) -> dict[str, Any]:
        return self.record.identity

    @property
    def cost(self) -> Cost:
        return self.record.cost

    def to_dict(self) -> dict[str, Any]:
        """Return the record of the run, with the number of spans and the notices."""
        spans = sum(len(document.spans) for document in self.documents)
        record = msgspec.to_builtins(msgspec.structs.replace(self.record, text_hashes=None))
        del record["text_hashes"]  # only the stored record needs them
        return {**record, "spans": spans, "notices": list(self.notices)}

    def lines(self) -> Iterator[bytes]:
        """Yield the predictions as JSON Lines."""
        return _lines(self.documents)

    def save(self, path: StrPath) -> None:
        """Write the predictions as JSON Lines, with the record and any later runs beside them."""
        for number, run in enumerate(self.later_runs if is_stored(path) else (), 2):
            run.save(run_path(path, number))
        with atomic_writer(path) as file:
            file.writelines(self.lines())
        if is_stored(path):
            write_record(path, self.record)

    @overload
    def __getitem__(self, index: int) -> Document: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Document]: ...
    def __getitem__(self, index: int | slice) -> Document | Sequence[Document]:
        return self.documents[index]

    def __len__(self) -> int:
        return len(self.documents)

    def __repr__(self) -> str:
        size = counted(len(self), "document")
        return f"Detection({self.identity['detector']!r}, {size}, {len(self.failures)} failed)"


class IncompleteError(DetectorError):
    """The detector failed on some documents. `detection` holds the rest, and the causes."""

    def __init__(self, detection: Detection) -> None:
        super().__init__(detection)
        self.detection = detection

    @property
    def _message(self) -> str:
        failures, total = self.detection.failures, self.detection.record.documents
        return "\n".join(
            [
                f"the detector failed on {len(failures):,} of {counted(total, 'document')}:",
                *failure_lines(failures),
                "--on-failure empty counts them as nothing found; --show-text shows the "
                "detector's own messages, which may quote the corpus.",
            ]
        )


def with_later_runs(first: Detection, later: Sequence[Detection]) -> Detection:
    hashes = tuple(run.record.predictions_sha256 for run in later)
    record = msgspec.structs.replace(first.record, later_runs=hashes)
    return replace(first, record=record, later_runs=tuple(later))


def failure_lines(failures: Mapping[str, str]) -> list[str]:
    """Return one line for each cause of failure, with the ids of its documents."""
    by_cause = defaultdict(list)
    for name, cause in failures.items():
        by_cause[cause].append(quoted(name))
    lines = [f"  {listing(names, most=MAX_FAULTS)}: {cause}" for cause, names in by_cause.items()]
    if len(lines) > MAX_FAULTS:
        lines[MAX_FAULTS:] = [f"  and {counted(len(lines) - MAX_FAULTS, 'more cause')}"]
    return lines


def is_stored(path: StrPath) -> bool:
    """Whether `path` is a regular file. No record can be kept beside a pipe or a device."""
    target = Path(path).absolute()
    return not target.is_relative_to("/dev/fd") and (
        target != Path("/dev/stdout") and (target.is_file() or not target.exists())
    )


def predictions_sha256(documents: Sequence[Document]) -> str:
    digest = hashlib.sha256()
    for line in _lines(documents):
        digest.update(line)
    return digest.hexdigest()


def _lines(documents: Sequence[Document]) -> Iterator[bytes]:
    for document in documents:
        spans = [s.as_value() if isinstance(s, AbsentValue) else s for s in document.spans]
        yield msgspec.json.encode({"id": document.id, "spans": spans}) + b"\n"
