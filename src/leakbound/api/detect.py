"""The function `leakbound.detect`: run a detector on a corpus."""

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Unpack

from leakbound.api.keywords import DetectKeywords
from leakbound.core.files import StrPath, check_output
from leakbound.detectors.adapting.named_files import files_named_by
from leakbound.detectors.registry import DetectorSource, check_applicable
from leakbound.detectors.running.detection import Detection, IncompleteError, is_stored
from leakbound.detectors.running.journal import discard, journal_path
from leakbound.detectors.running.options import run_options_of
from leakbound.detectors.running.record import record_path, run_path
from leakbound.detectors.running.runner import Runner
from leakbound.formats.corpus.documents import documents_of
from leakbound.formats.files.source import Documents, Source
from leakbound.formats.records import Reading
from leakbound.formats.writers.check_output import check_json_lines
from leakbound.inputs.options import read_options


def detect(
    corpus: Documents | Iterable[str],
    detector: DetectorSource,
    *,
    output: StrPath | None = None,
    format: str | None = None,
    encoding: str | None = None,
    columns: str | Mapping[str, str] | None = None,
    fields: str | Sequence[str] | None = None,
    tag_names: str | Sequence[str] | None = None,
    restart: bool = False,
    **options: Unpack[DetectKeywords],
) -> Detection:
    """Run a detector on every document of a corpus.

    Args:
        corpus: A path, or documents, dicts or plain strings.
        detector: A name such as `"patterns"` or `"onnx:models/int8"`, or any callable from a
            text to its spans.
        output: Where to write the predictions. A broken run with the same output resumes.
        format: The corpus's format, when it is not recognised.
        encoding, columns, fields, tag_names: As for `read`.
        restart: Discard the work of an earlier, unfinished run.
        options: Those of `leakbound detect --help`, with `_` for `-`: `filter`, `threshold`,
            `timeout`, `workers`, `on_failure`, `window` and so on; and `progress=True`.

    Raises:
        DetectorError: If the detector failed on some documents, the error's `detection` holds
            the others, and `output` has been written without the failed ones.
    """
    running = run_options_of(options)
    check_applicable(detector, running.detector)
    stored = output is not None and is_stored(output)
    if output is not None:
        given = (corpus, options.get("threshold"), options.get("prompt"))
        inputs: list[StrPath] = [one for one in given if isinstance(one, str | os.PathLike)]
        filters = options.get("filter")
        inputs += files_named_by(
            [detector, *(filters if isinstance(filters, list | tuple) else [filters])]
        )
        later = range(2, (running.repeats or 1) + 1) if stored else ()
        for file in (output, *(run_path(output, number) for number in later)):
            check_json_lines(file, inputs, lambda path: record_path(path).exists())
            if stored:
                check_output(record_path(file), inputs)
    chosen = read_options(
        {
            "format": format,
            "encoding": encoding,
            "columns": columns,
            "fields": fields,
            "tag_names": tag_names,
        }
    )
    reading = Reading(Source(corpus, "corpus"), "corpus", chosen, texts_only=True)  # type: ignore[arg-type]
    documents = documents_of(reading)
    resume = journal_path(output) if output is not None and stored else None
    with Runner(detector, running) as runner:
        if resume and restart:
            discard(resume)
        try:
            detection = runner.run(documents, resume=resume)
        except IncompleteError as error:
            # With nothing to keep, earlier predictions are worth more than an empty file.
            if output is not None and error.detection:
                error.detection.save(output)
            raise
    if output is not None:
        detection.save(output)
    if resume and not detection.failures:
        discard(resume)
    return dataclasses.replace(detection, notices=[*reading.notices, *detection.notices])
