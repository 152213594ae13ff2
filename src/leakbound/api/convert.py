"""The function `leakbound.convert`: write documents in another format."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Unpack, cast

import msgspec

from leakbound.analysis.inspect import reading_of
from leakbound.api.keywords import ReadKeywords
from leakbound.core.errors import Fault, InputError, require_choice
from leakbound.core.files import StrPath, atomic_writer, check_output, write_atomically
from leakbound.formats.corpus.documents import as_document, checked_records, documents_of
from leakbound.formats.corpus.offset_hints import edge_notices
from leakbound.formats.files.review_folder import is_review
from leakbound.formats.files.source import Documents, Source
from leakbound.formats.records import Reading, ReadOptions, Record
from leakbound.formats.registry import read_records
from leakbound.formats.writers import brat, conll, label_studio, losses, native
from leakbound.formats.writers.read_stretches import without_unread
from leakbound.inputs.options import read_options
from leakbound.inputs.review_documents import review_reading, reviewed_corpus_path
from leakbound.inputs.review_gold import notices_for_plain_copy

TARGETS = ("jsonl", "conll", "brat", "label-studio")
_BY_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".conll": "conll", ".bio": "conll"}


class Conversion(msgspec.Struct, frozen=True):
    """What was written. The notices say what the format could not hold."""

    format: str
    documents: int
    spans: int
    notices: list[str]


def convert(
    source: Documents,
    output: StrPath,
    *,
    to: str | None = None,
    texts: Documents | None = None,
    label_config: StrPath | None = None,
    **options: Unpack[ReadKeywords],
) -> Conversion:
    """Write documents in another format.

    Args:
        source: Gold, predictions or unlabelled texts, in any format that `read` takes; or a
            review's folder.
        output: A file; for brat, a new folder; `"-"` for standard output.
        to: `jsonl`, `conll`, `brat` or `label-studio`, unless the output's suffix says.
        texts: The corpus that predictions were made for, to take their texts and meta from.
            Label Studio then gets the spans as predictions to correct, not as annotations.
            For a review's folder, it is the reviewed corpus, if that has moved.
        label_config: Where to write the labelling interface for a Label Studio project.
        options: Those of `read`.
    """
    chosen, to = read_options(options), _target(output, to)
    inputs = [source, texts, chosen.meta, reviewed_corpus_path(source)]
    _check_outputs(output, to, label_config, inputs)
    records, reading = _records(source, chosen, texts)
    notices = reading.notices
    if to != "jsonl":
        losses.require_texts(records, to)
        notices += notices_for_plain_copy([one.meta for one in records], to, reading.source.name)
        records = without_unread(records, to, notices)
    if to == "brat":
        notices += brat.write(records, output)
    elif to == "conll":
        if reading.role == "corpus":
            cause = 'the input has no labels, and CoNLL would tag it all as "no PII"'
            remedy = "Label it with leakbound review, or write label-studio or brat to label it."
            raise InputError(Fault(cause, remedy))
        _write(output, conll.lines(records, notices))
    elif to == "jsonl":
        _write(output, native.lines(records))
    else:
        _write(
            output,
            label_studio.tasks(map(as_document, records), _label_studio_key(records, reading)),
        )
        notices += losses.lost(records, "Label Studio", "links")
    if label_config is not None:
        labels = (span.label for record in records for span in record.spans)
        write_atomically(label_config, label_studio.labelling_config(labels).encode())
    return Conversion(to, len(records), sum(len(one.spans) for one in records), notices)


def _target(output: StrPath, to: str | None) -> str:
    to = to or ("jsonl" if output == "-" else _BY_SUFFIX.get(Path(output).suffix.lower()))
    if to is None:
        remedy = f"Name it with --to: {', '.join(TARGETS)}."
        raise InputError(Fault("the name does not say which format to write", remedy, str(output)))
    require_choice("--to", to, TARGETS)
    return to


def _check_outputs(output: StrPath, to: str, config: StrPath | None, inputs: list[Any]) -> None:
    paths = [one for one in inputs if isinstance(one, str | os.PathLike)]
    if to == "brat" and output == "-":
        raise InputError(Fault("brat is a folder of files", "Name a new folder with -o."))
    if to == "brat":
        brat.check_folder(output)
    elif output != "-":
        check_output(output, paths)
    if config is not None:
        if to != "label-studio" or Path(config).resolve() == Path(output).resolve():
            cause = "--label-config names a second file, for --to label-studio"
            raise InputError(Fault(cause, "Give it a name of its own, or leave it out."))
        check_output(config, paths)


def _records(
    source: Documents, options: ReadOptions, texts: Documents | None
) -> tuple[list[Record], Reading]:
    given, texts_by_id = Source(source, "input"), None
    if is_review(source):
        reading = review_reading(cast(StrPath, source), options, texts)
    elif texts is None:
        reading = reading_of(given, options)
    else:
        corpus = ReadOptions(
            columns=options.columns, fields=options.fields, tag_names=options.tag_names
        )
        documents = documents_of(Reading(Source(texts, "texts"), "corpus", corpus, texts_only=True))
        texts_by_id = {document.id: document for document in documents}
        reading = Reading(given, "predictions", options, is_only_input=True)
    records = list(checked_records(read_records(reading), reading, texts_by_id))
    reading.faults.raise_any()
    for record in records:
        record.annotated = reading.role != "corpus"
    if options.offsets is None:
        reading.notices += edge_notices(records, "--offsets")
    return records, reading


def _label_studio_key(records: Sequence[Record], reading: Reading) -> str | None:
    if reading.role == "corpus":
        return None
    is_scored = any(span.score is not None for record in records for span in record.spans)
    return "predictions" if is_scored or reading.role == "predictions" else "annotations"


def _write(output: StrPath, pieces: Iterable[bytes]) -> None:
    if output == "-":
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.flush()
        return
    with atomic_writer(output) as file:
        file.writelines(pieces)
