"""List the input formats, recognise a file's format, and run its reader."""

import importlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from leakbound.core.errors import Fault, InputError, require_choice
from leakbound.core.tags import REPAIRS
from leakbound.formats import limits
from leakbound.formats.annotators import one_a_document
from leakbound.formats.files.source import Source
from leakbound.formats.offsets import words_in
from leakbound.formats.records import Format, Reading, Record

# Each format's module in `readers/` and its `Format`. Recognition tries them in this order, so
# specific formats come before general ones.
FORMATS = {
    "brat": "tools.brat.FORMAT",
    "docbin": "tools.docbin.FORMAT",
    "i2b2": "corpora.i2b2.FORMAT",
    "label-studio": "tools.label_studio.FORMAT",
    "presidio": "corpora.published.PRESIDIO",
    "stockmark": "corpora.published.STOCKMARK",
    "ai4privacy": "corpora.published.AI4PRIVACY",
    "nemotron": "corpora.published.NEMOTRON",
    "gretel": "corpora.published.GRETEL",
    "cluener": "corpora.published.CLUENER",
    "tab": "corpora.published.TAB",
    "prodigy": "tools.annotation_tools.PRODIGY",
    "spacy": "tools.spacy_json.FORMAT",
    "tokens": "tagged.token_lists.FORMAT",
    "comprehend": "services.clouds.COMPREHEND",
    "azure": "services.clouds.AZURE",
    "google-dlp": "services.clouds.GOOGLE_DLP",
    "openmed": "services.replies.OPENMED",
    "transformers": "services.replies.TRANSFORMERS",
    "presidio-rest": "services.replies.PRESIDIO_REST",
    "doccano": "tools.annotation_tools.DOCCANO",
    "by-id": "services.replies.BY_ID",
    "inline": "inline.FORMAT",
    "table": "span_rows.FORMAT",
    "jsonl": "native.FORMAT",
    "conll": "tagged.conll.FORMAT",
    "text": "inline.PLAIN",
}
_ALIASES = {
    **dict.fromkeys(("csv", "tsv", "excel", "xlsx", "parquet"), "table"),
    "json": "jsonl",
    "native": "jsonl",
    "meddocan": "i2b2",
    "n2c2": "i2b2",
    "xml": "i2b2",
}
# A folder's documents are its files from the first of these groups that it holds.
_SUFFIX_GROUPS = (
    (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx", ".parquet", ".spacy", ".xml", ".out"),
    (".conll", ".bio", ".iob", ".iob2", ".bmes"),
    (".txt", ".text"),
)
_SIDECARS = ("readme", "license", "licence", "dataset_info", "dataset_infos", "state")


def read_records(reading: Reading) -> Iterator[Record]:
    return one_a_document(every_record(reading), reading)


def every_record(reading: Reading) -> Iterator[Record]:
    """Read the input, with one record for each annotator of a document."""
    options = reading.options
    require_choice("--repair", options.repair, REPAIRS)
    if options.offsets is not None:
        words_in(options.offsets, reading.option("offsets"))
    name = _ALIASES.get(options.format or "", options.format)
    if name is not None:
        require_choice(reading.option("format"), name, list(FORMATS))
    if reading.source.container in ("folder", "zip"):
        brat = _format("brat")
        if name != "brat" and (name or not brat.recognises(reading)):
            return _read_members(reading, name)
        name = "brat"
    return _read_file(reading, name)


def format_of(reading: Reading) -> str | None:
    """Name the format of a file, or of a folder's first file. Return None if none fits."""
    if name := reading.options.format:
        return _ALIASES.get(name, name)
    if reading.source.container in ("folder", "zip"):
        if _format("brat").recognises(reading):
            return "brat"
        members = _document_files(reading.source)
        return format_of(replace(reading, source=members[0])) if members else None
    with limits.within_memory(reading.source.name):
        return next((name for name in FORMATS if _format(name).recognises(reading)), None)


def shards_of(reading: Reading) -> list[Path]:
    """List the files that can be read independently, or none if the input cannot be split."""
    source = reading.source
    if not source.is_folder or format_of(reading) == "brat":
        return []
    members = _document_files(source)
    is_plain = len(members) == len(source.members) and not any(
        m.container == "zip" for m in members
    )
    return source.files if is_plain else []


def no_documents(reading: Reading) -> Fault:
    return Fault("it holds no documents", "Check that it is the right input.", reading.source.name)


def _format(name: str) -> Format:
    module, _, attribute = FORMATS[name].rpartition(".")
    readers = importlib.import_module(f"leakbound.formats.readers.{module}")
    found: Format = getattr(readers, attribute)
    return found


def _read_file(reading: Reading, name: str | None) -> Iterator[Record]:
    name = name or _recognise(reading)
    # A reply with no findings looks like plain JSON, and must not rename a folder's format.
    if reading.facts.get("format", "jsonl") == "jsonl":
        reading.facts["format"] = name
    for sampled in ("samples", "fields"):
        reading.source.cache.pop(sampled, None)
    with limits.within_memory(reading.source.name):
        return _format(name).read(reading)


def _document_files(source: Source) -> list[Source]:
    files = [one for one in source.members if one.stem.lower() not in _SIDECARS]
    for file in files:
        file.cache["parent"] = source
    kinds = ([one for one in files if one.suffix in kind] for kind in _SUFFIX_GROUPS)
    return next(filter(None, kinds), files)


def _read_members(reading: Reading, name: str | None) -> Iterator[Record]:
    source, members = reading.source, _document_files(reading.source)
    notice = f"Passed over {{}} of another kind in the {reading.subject}'s {source.container}."
    reading.tally(notice, "file", len(source.members) - len(members))
    are_shards = False  # if so, a last shard with one record is not named after its file
    for member in members:
        records = _read_file(replace(reading, source=member), name)
        first = list(islice(records, 2))
        are_shards |= len(first) > 1
        if len(first) == 1 and first[0].id is None and not are_shards:
            first[0].id, source.cache["named by file"] = member.stem, True
        yield from chain(first, records)
        member.forget()


def _recognise(reading: Reading) -> str:
    source = reading.source
    if name := format_of(reading):
        return name
    if source.container is None and not source.head.strip():
        raise InputError(no_documents(reading))
    remedy = f"Name it with {reading.option('format')}: {', '.join(FORMATS)}."
    raise InputError(Fault("its format was not recognised", remedy, source.name))
