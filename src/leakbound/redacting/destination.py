"""Decide which files are copied and where to, and put the copies in place once all are whole."""

import gzip
import os
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, cast

from leakbound.core.errors import Fault, InputError
from leakbound.core.files import StrPath, check_output, exists, is_folder, take_lock
from leakbound.core.wording import counted, listing
from leakbound.detectors.running.detection import is_stored
from leakbound.formats.files.source import Source
from leakbound.formats.parsing.json_values import is_json
from leakbound.formats.records import Reading, ReadOptions
from leakbound.redacting.copies import Copy, JsonCopy, TextCopy
from leakbound.redacting.csv_copy import CsvCopy

_SHAPES = {
    **dict.fromkeys((".txt", ".text", ".md"), "text"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "JSON"),
    **dict.fromkeys((".csv", ".tsv"), "CSV"),
    ".parquet": "Parquet",
}
_SNIFFED = ("", ".log")  # such as standard input
_MARKER = "made-by-leakbound-redact"


class Destination:
    """Copies are drafted in `OUTPUT.resume/`, beside the spans from which a broken run resumes."""

    def __init__(self, source: Source, output: StrPath | None, options: ReadOptions) -> None:
        self._source, self._options = source, options
        self._output = None if output is None else Path(output)
        self._drafts: list[tuple[Path, Path]] = []
        self._withheld: set[Path] = set()  # the drafts of texts on which the detector failed
        self._lock: BinaryIO | None = None
        self._left_out: Counter[str] = Counter()
        self._readings: list[Reading] = []
        self.work: Path | None = None  # None for a pipe, which gets each record at once
        self.is_resumed = False
        if source.is_folder:
            self._check_folder()
        else:
            self._check_file()
        if self._output is not None and (source.is_folder or is_stored(self._output)):
            self.work = Path(f"{os.path.realpath(self._output)}.resume")

    def begin(self, *, restart: bool) -> None:
        if self.work is None:
            return
        if exists(self.work) and not exists(self.work / _MARKER):
            cause = "this name is needed for the run's progress, and something else has it"
            raise InputError(Fault(cause, "Remove it, or choose another output.", str(self.work)))
        with self._writing():
            self.work.mkdir(mode=0o700, exist_ok=True)
            marker = (self.work / _MARKER).open("ab")
            if not take_lock(marker):
                marker.close()
                remedy = "Wait for it, or name another output."
                raise InputError(Fault("another run is writing here", remedy, str(self._output)))
            self._lock = marker
            for spans in self.work.glob("*.resume") if restart else ():
                spans.unlink()
            shutil.rmtree(self.work / "drafts", ignore_errors=True)
            (self.work / "drafts").mkdir()
        self.is_resumed = any(self.work.glob("*.resume"))

    def copies(self) -> Iterator[Copy]:
        """Yield a copy for each file that can be masked. A folder's other files are left out."""
        for source in self._source.members if self._source.is_folder else [self._source]:
            reading = Reading(source, "corpus", self._options)
            if (shape := self._shape_of(source)) is None:
                self._left_out[source.suffix or "without a suffix"] += 1
                continue
            self._readings[:] = [reading]  # a folder's files share what is known of encodings
            yield _copy_class(shape)(reading)
            source.forget()
        if not self._readings:
            remedy = f"It reads files that end in {listing(_SHAPES, most=len(_SHAPES))}."
            raise InputError(Fault("it holds no file that redact reads", remedy, self._source.name))

    @contextmanager
    def opened(self, copy: Copy) -> Iterator[BinaryIO]:
        target = self._target_of(copy)
        if target is None:
            yield sys.stdout.buffer
            sys.stdout.flush()
            return
        path = target if self.work is None else self.work / "drafts" / str(len(self._drafts))
        self._drafts.append((path, target))
        with self._writing(), path.open("wb") as file:
            is_packed = target.suffix.lower() == ".gz"
            with gzip.GzipFile("", "wb", 6, file, 0) if is_packed else nullcontext(file) as inner:
                yield cast(BinaryIO, inner)

    def withhold_last_file(self) -> None:
        self._withheld.update(draft for draft, _ in self._drafts[-1:])

    def publish(self) -> None:
        """Move the drafts into place. No earlier file stays under a withheld file's name."""
        for draft, target in self._drafts if self.work is not None else ():
            with self._writing():
                if draft in self._withheld:
                    target.unlink(missing_ok=True)
                    continue
                target.parent.mkdir(parents=True, exist_ok=True)
                if target.exists():
                    shutil.copymode(target, draft)
                shutil.move(draft, os.path.realpath(target))

    def end(self, *, is_complete: bool) -> None:
        """Keep the finished spans only if there is work left that they would save."""
        if self.work is not None and self._lock is not None:
            self._lock.close()
            is_needed = not is_complete and any(self.work.glob("*.resume"))
            shutil.rmtree(self.work / "drafts" if is_needed else self.work, ignore_errors=True)

    def notices(self) -> list[str]:
        said = []
        for reading in self._readings:
            reading.finish()
            said += reading.notices
        if self._left_out:
            kinds = listing(f"{number:,} {kind}" for kind, number in self._left_out.items())
            files = counted(self._left_out.total(), "file")
            said.append(f"{files} of other kinds were neither masked nor copied: {kinds}.")
        return said

    def _shape_of(self, source: Source) -> str | None:
        if source.container is not None:
            return "Parquet" if source.container == "parquet" else None
        shape, has_fields = _SHAPES.get(source.suffix), self._options.fields is not None
        if source.suffix in _SNIFFED or (shape == "text" and has_fields and is_json(source)):
            if is_json(source):
                return "JSON"
            if self._source.is_folder and not source.suffix:
                return None
            return "CSV" if has_fields and not source.suffix else "text"
        return shape

    def name_in_folder(self, copy: Copy) -> str | None:
        """The name that a file keeps in the copy of a folder."""
        is_kept = self._source.path is not None and self._source.is_folder
        return os.path.relpath(copy.source.name, self._source.path) if is_kept else None

    def _target_of(self, copy: Copy) -> Path | None:
        name = self.name_in_folder(copy)
        return self._output if self._output is None or name is None else self._output / name

    def _check_file(self) -> None:
        name, shape = self._source.name, self._shape_of(self._source)
        if shape is None:
            cause = "redact writes text, JSON, CSV and Parquet, and this is none of them"
            remedy = "Make it JSON Lines with leakbound convert, or end a text's name in .txt."
            raise InputError(Fault(cause, remedy, name))
        if self._output is None:
            return
        check_output(self._output, [name])
        suffix = Path(self._output.name.lower().removesuffix(".gz")).suffix
        if _SHAPES.get(suffix, shape) != shape or suffix in (".xlsx", ".zip"):
            remedy = f"End its name in {next(key for key, one in _SHAPES.items() if one == shape)}."
            raise InputError(
                Fault(f"the output is {shape}, as the input is", remedy, str(self._output))
            )

    def _check_folder(self) -> None:
        if self._output is None or (exists(self._output) and not is_folder(self._output)):
            raise InputError(Fault("a folder is masked into a folder", "Name one with -o."))
        inside, outside = Path(self._source.path or "").resolve(), self._output.resolve()
        is_glob = not is_folder(self._source.name)
        if any(file.resolve().is_relative_to(outside) for file in self._source.files) or (
            outside.is_relative_to(inside) and not is_glob
        ):
            cause = "the output folder and the input lie one inside the other"
            raise InputError(Fault(cause, "Choose a folder beside the input.", str(self._output)))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            cause = f"cannot be written ({(error.strerror or 'system error').lower()})"
            remedy = "Name a place that exists, has room, and that you may write to."
            raise InputError(Fault(cause, remedy, str(self._output))) from None


def _copy_class(shape: str) -> type[Copy]:
    if shape == "Parquet":
        from leakbound.redacting.parquet_copy import ParquetCopy

        return ParquetCopy
    return {"text": TextCopy, "JSON": JsonCopy, "CSV": CsvCopy}[shape]
