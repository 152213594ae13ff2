"""List the input formats, recognise a file's format, and run its reader."""

import importlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from types import ModuleType

from leakbound.core.errors import Fault, InputError, require_choice
from leakbound.core.tags import REPAIRS
from leakbound.formats import limits
from leakbound.formats.annotators import one_a_document
from leakbound.formats.files.source import Source
from leakbound.formats.offsets import words_in
from leakbound.formats.readers.inception.projects import project_files
from leakbound.formats.readers.refused import refuse_by_name
from leakbound.formats.readers.text_folder import many_texts
from leakbound.formats.records import Format, Reading, Record

# Each format's module in `readers/` and its `Format`. Recognition tries them in this order, so
# specific formats come before general ones.
FORMATS = {
    "brat": "tools.brat.FORMAT",
    "fields": "fields.reader.FIELDS",
    "docbin": "tools.docbin.FORMAT",
    "uima-xmi": "inception.uima.XMI",
    "uima-json": "inception.uima.JSON",
    "webanno-tsv": "inception.webanno_tsv.FORMAT",
    "bioc": "corpora.bioc.FORMAT",
    "pubtator": "corpora.pubtator.FORMAT",
    "i2b2": "corpora.i2b2.FORMAT",
    "conll": "tagged.conll.FORMAT",
    "chat": "fields.reader.CHAT",
    "argilla": "tools.argilla.FORMAT",
    "label-studio": "tools.label_studio.FORMAT",
    "dataturks": "tools.dataturks.FORMAT",
    "privacy-filter": "services.privacy_filter.FORMAT",
    "presidio": "corpora.published.PRESIDIO",
    "stockmark": "corpora.published.STOCKMARK",
    "ai4privacy": "corpora.published.AI4PRIVACY",
    "nemotron": "corpora.published.NEMOTRON",
    "gretel": "corpora.published.GRETEL",
    "cluener": "corpora.published.CLUENER",
    "prodigy": "tools.prodigy.FORMAT",
    "spacy": "tools.spacy_json.FORMAT",
    "token-spans": "tagged.token_spans.FORMAT",
    "tab": "corpora.published.TAB",
    "token-rows": "tagged.token_rows.FORMAT",
    "tokens": "tagged.token_lists.FORMAT",
    "chat-completions": "services.chat.FORMAT",
    "comprehend": "services.comprehend.FORMAT",
    "azure": "services.azure.FORMAT",
    "google-dlp": "services.google_dlp.FORMAT",
    "openmed": "services.replies.OPENMED",
    "transformers": "services.replies.TRANSFORMERS",
    "presidio-rest": "services.replies.PRESIDIO_REST",
    "doccano": "tools.doccano.FORMAT",
    "by-id": "services.replies.BY_ID",
    "inline": "inline.FORMAT",
    "table": "span_rows.FORMAT",
    "jsonl": "native.FORMAT",
    "text": "inline.PLAIN",
}
# The replies of these may be split over files, so their module's `whole_replies` sees them all.
_SPLIT_REPLIES = ("comprehend", "azure")
# The files of these depend on each other, and cannot be read as independent shards.
_READ_TOGETHER = ("brat", "uima-xmi", "uima-json", "webanno-tsv", *_SPLIT_REPLIES)
_TEXT_FILES = ("conll", "uima-xmi", "webanno-tsv", "bioc", "pubtator", "i2b2", "text")
_ALIASES = {
    **dict.fromkeys(("csv", "tsv", "excel", "xlsx", "parquet"), "table"),
    "json": "jsonl",
    "native": "jsonl",
    "batch": "chat-completions",
    "meddocan": "i2b2",
    "n2c2": "i2b2",
    "xml": "i2b2",
    "conllu": "conll",
    "xmi": "uima-xmi",
    **dict.fromkeys(("gliner", "spert", "dygie"), "token-spans"),
}
# A folder's documents are its files from the first of these groups that it holds.
_SUFFIX_GROUPS = (
    (".xmi",),
    (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx", ".parquet", ".spacy", ".xml", ".out"),
    (".conll", ".conllu", ".conllup", ".pubtator", ".bio", ".iob", ".iob2", ".bmes"),
    (".txt", ".text"),
)
_SIDECARS = ("readme", "license", "licence", "dataset_info", "dataset_infos", "state", "typesystem")


def read_records(reading: Reading) -> Iterator[Record]:
    return one_a_document(every_record(reading), reading)


def every_record(reading: Reading) -> Iterator[Record]:
    """Read the input, with one record for each annotator of a document."""
    options = reading.options
    require_choice("--repair", options.repair, REPAIRS)
    name = _named_format(reading)
    if name is not None:
        require_choice(reading.option("format"), name, list(FORMATS))
    if reading.source.container not in ("folder", "zip"):
        name = name or _recognise(reading)
        return _whole(_read_file(reading, name), name, reading)
    if name in (None, "text") and (texts := many_texts(reading, _SIDECARS, format_of)):
        return texts
    if name == "brat" or (name is None and _format("brat").recognises(reading)):
        return _read_file(reading, "brat")
    of_first = format_of(reading)
    return _whole(_read_members(reading, name, of_first), of_first, reading)


def _named_format(reading: Reading) -> str | None:
    options, flag = reading.options, reading.option("offsets")
    name = _ALIASES.get(options.format or "", options.format)
    if name in ("jsonl", "table"):  # these say how records are stored, not how many texts they have
        name = next((one for one in ("fields", "chat") if _format(one).recognises(reading)), name)
    if options.offsets is None or "tokens" not in words_in(options.offsets, flag):
        return name
    if name not in (None, "token-spans", "jsonl", "table"):
        cause = f"{flag} tokens is for records that list their tokens"
        raise InputError(Fault(cause, f"Leave out {reading.option('format')}."))
    return "token-spans"


def _whole(records: Iterator[Record], name: str | None, reading: Reading) -> Iterator[Record]:
    if name in _SPLIT_REPLIES:
        records = _module(name).whole_replies(records, reading)
    return records


def format_of(reading: Reading) -> str | None:
    """Name the format of a file, or of a folder's first file. Return None if none fits."""
    if name := _named_format(reading):
        return name
    if reading.source.container in ("folder", "zip"):
        if _format("brat").recognises(reading):
            return "brat"
        members = _document_files(reading.source)
        return format_of(replace(reading, source=members[0])) if members else None
    with limits.within_memory(reading.source.name):
        refuse_by_name(reading.source)
        return next((name for name in FORMATS if _format(name).recognises(reading)), None)


def shards_of(reading: Reading) -> list[Path]:
    """List the files that can be read independently, or none if the input cannot be split."""
    source = reading.source
    if not source.is_folder or format_of(reading) in _READ_TOGETHER:
        return []
    members = _document_files(source)
    is_plain = len(members) == len(source.members) and not any(
        m.container == "zip" for m in members
    )
    return source.files if is_plain else []


def no_documents(reading: Reading) -> Fault:
    return Fault("it holds no documents", "Check that it is the right input.", reading.source.name)


def _module(name: str) -> ModuleType:
    return importlib.import_module(f"leakbound.formats.readers.{FORMATS[name].rpartition('.')[0]}")


def _format(name: str) -> Format:
    found: Format = getattr(_module(name), FORMATS[name].rpartition(".")[2])
    return found


def _read_file(reading: Reading, name: str) -> Iterator[Record]:
    if name in _TEXT_FILES and reading.source.container is not None:
        cause = f"the format {name} is read from a text file"
        raise InputError(Fault(cause, "Give the path of one.", reading.source.name))
    # A reply with no findings looks like plain JSON, and must not rename a folder's format.
    if reading.facts.get("format", "jsonl") == "jsonl":
        reading.facts["format"] = name
    for sampled in ("samples", "fields"):
        reading.source.cache.pop(sampled, None)
    with limits.within_memory(reading.source.name):
        return _format(name).read(reading)


def _document_files(source: Source) -> list[Source]:
    files = project_files(source)
    source.cache["is project"] = bool(files)
    if not files:
        files = [one for one in source.members if one.stem.lower() not in _SIDECARS]
        groups = ([one for one in files if one.suffix in group] for group in _SUFFIX_GROUPS)
        files = next(filter(None, groups), files)
    for file in files:
        file.cache["parent"] = source
    source.cache["documents"] = files
    return files


def _read_members(reading: Reading, name: str | None, of_first: str | None) -> Iterator[Record]:
    source, members = reading.source, _document_files(reading.source)
    notice = f"Passed over {{}} of another kind in the {reading.subject}'s {source.container}."
    reading.tally(notice, "file", len(source.members) - len(members))
    are_shards = False  # if so, a last shard with one record is not named after its file
    for member in members:
        one = replace(reading, source=member)
        own = name or _recognise(one)
        records = _read_file(one, own)
        if own != of_first:  # the first file may be a reply with nothing to know its format by
            records = _whole(records, own, one)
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
