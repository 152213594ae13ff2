"""The function `leakbound.sample`: draw a seeded, stratified sample of documents to annotate."""

import os
from collections.abc import Iterator, Sequence
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from leakbound.analysis.planning import sample as analysis
from leakbound.api.result import Result
from leakbound.core.documents import Document
from leakbound.core.errors import InputError, require, require_choice
from leakbound.core.files import StrPath, atomic_writer, check_output
from leakbound.formats.corpus.gold import read_gold
from leakbound.formats.files.source import Documents
from leakbound.formats.records import RawSpan, ReadOptions, Record
from leakbound.formats.writers import label_studio, native
from leakbound.inputs.options import names_in, read_options
from leakbound.reports.terminal.draw import draw_lines

if TYPE_CHECKING:
    from rich.text import Text


class Draw(Result, analysis.Draw, frozen=True):
    """The record of a draw: its seed, and each stratum's size and weight."""

    def _lines(self) -> "list[Text]":
        return draw_lines(self)


class Sample(NamedTuple):
    documents: list[Document]
    record: Draw

    def __repr__(self) -> str:
        return repr(self.record)


def sample(
    population: Documents,
    n: int,
    *,
    by: str | Sequence[str] = (),
    allocation: str = "proportional",
    min_per_stratum: int = 0,
    seed: int = 0,
    output: StrPath | None = None,
    **options: Any,
) -> Sample:
    """Draw `n` documents to annotate, each with its `sample_weight` in its meta.

    Args:
        population: Documents in any format; they need no labels.
        by: The meta fields, or `document_length`, whose values make the strata.
        allocation: `proportional` to each stratum's size, or `equal`.
        min_per_stratum: The fewest to draw from a stratum, if it has so many.
        output: Write Label Studio tasks to this `.json` file, or documents to this `.jsonl`
            file, and the record beside it as `NAME.draw.json`.
        options: Those of `read`.
    """
    chosen, fields = read_options(options), list(dict.fromkeys(names_in(by or ())))
    require_choice("--allocation", allocation, analysis.ALLOCATIONS)
    require(
        {
            "-n must be a whole number above 0": _is_count(n) and n > 0,
            "--min-per-stratum must be a whole number": _is_count(min_per_stratum)
            and min_per_stratum < 2**31,
            "--seed must be a whole number": _is_count(seed) and seed < 2**63,
            "--allocation and --min-per-stratum need --by": (
                bool(fields) or (allocation, min_per_stratum) == ("proportional", 0)
            ),
            "-o must end in .json, for Label Studio, or .jsonl": (
                output is None or Path(output).suffix.lower() in (".json", ".jsonl")
            ),
        }
    )
    inputs = [one for one in (population, chosen.meta) if isinstance(one, str | os.PathLike)]
    for path in () if output is None else (output, record_path(output)):
        check_output(path, inputs)
    population = list(population) if isinstance(population, Iterator) else population
    corpus = read_gold(population, chosen, role="corpus")
    documents, draw = analysis.draw(
        corpus, int(n), fields, allocation, int(min_per_stratum), int(seed)
    )
    labelled = bool(corpus.labels) and _is_gold(population, chosen, len(corpus))
    if output is not None and Path(output).suffix.lower() == ".json":
        # Label Studio cannot mark text as not annotated, so it would pass for text without PII.
        labelled &= not any(one.unread for one in documents)
    if corpus.labels and not labelled:
        documents = [replace(one, spans=(), unread=()) for one in documents]
        draw.notices.append("The population is not gold as it stands, so its spans were left out.")
    drawn = Sample(documents, Draw._of(draw))
    if output is not None:
        write = _json_lines if Path(output).suffix.lower() == ".jsonl" else _tasks
        with atomic_writer(output) as file:
            file.writelines(write(documents, labelled))
            drawn.record.save(record_path(output))
    return drawn


def record_path(output: StrPath) -> Path:
    return Path(output).with_suffix(".draw.json")


def _is_gold(population: Documents, options: ReadOptions, documents: int) -> bool:
    """Whether every document is labelled. If not, the rest would seem to hold no PII."""
    try:
        return len(read_gold(population, options)) == documents
    except InputError:
        return False


def _tasks(documents: list[Document], labelled: bool) -> Iterator[bytes]:
    return label_studio.tasks(documents, "annotations" if labelled else None)


def _json_lines(documents: list[Document], labelled: bool) -> Iterator[bytes]:
    def record(one: Document) -> Record:
        spans = [RawSpan(span.start, span.end, span.label) for span in one.spans]
        unread = list(one.unread) if labelled else None
        return Record(
            one.id, one.text, spans, one.meta, "", None, annotated=labelled, unread=unread or None
        )

    return native.lines(map(record, documents))


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 0
