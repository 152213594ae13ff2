"""Find the documents and annotators in the folders of a project that INCEpTION exported."""

import json
from contextlib import suppress
from pathlib import PurePosixPath

from leakbound.core.errors import Fault, InputError
from leakbound.formats.files.source import Source
from leakbound.formats.records import Reading, Record

_FOLDERS = ("annotation", "curation")
_SUFFIXES = (".xmi", ".json", ".tsv")
_UNTOUCHED, _CURATED = "INITIAL_CAS", "CURATION_USER"


def project_files(source: Source) -> list[Source]:
    """List each `annotation/DOCUMENT/USER` and `curation/DOCUMENT/USER`, or none if no project.

    XMI comes in a zip for each user, beside its type system.
    """
    paths = [one.plain_path for one in source.members]
    is_curated = any(path.stem == _CURATED and _document_folder(path) for path in paths)
    if not is_curated and not any(path.name == "exportedproject.json" for path in paths):
        return []
    found = []
    for one in source.members:
        if _document_folder(one.plain_path) and one.suffix in (*_SUFFIXES, ".zip"):
            inner = one.members if one.suffix == ".zip" else [one]
            found += [file for file in inner if file.suffix in _SUFFIXES]
    if not found:
        cause = "this INCEpTION project holds no annotations in a format that can be read"
        remedy = "Export it again, with UIMA CAS JSON or WebAnno TSV 3 as the secondary format."
        raise InputError(Fault(cause, remedy, source.name))
    return found


def identify(record: Record, reading: Reading) -> None:
    """Name the document after its file or, in a project, its folder and annotator."""
    source, parent = reading.source, reading.source.cache.get("parent")
    source.cache["named by file"] = True
    folder = _document_folder(source.plain_path)
    record.annotated = source.stem != _UNTOUCHED
    if folder is None or parent is None or not parent.cache.get("is project"):
        record.id = source.stem.removesuffix(".txt")
        return
    record.id, record.annotator = PurePosixPath(folder).stem, source.stem
    if "states" not in parent.cache:
        parent.cache["states"] = _states(parent)
    state = parent.cache["states"].get((folder, source.stem), "FINISHED")
    record.annotated &= state in ("FINISHED", "CURATION_FINISHED")
    notice = f"The {reading.subject} has {{}} not marked as finished, which were passed over."
    reading.tally(notice, "annotation", not record.annotated and source.stem != _UNTOUCHED)


def _document_folder(path: PurePosixPath) -> str | None:
    parts = [part for part in path.parts[:-1] if not part.endswith(".zip")]
    return parts[-1] if len(parts) > 1 and parts[-2] in _FOLDERS else None


def _states(project: Source) -> dict[tuple[str, str], str]:
    """A document is exported as soon as somebody opens it, so only its state shows it is done."""
    states = {}
    for file in (one for one in project.members if one.plain_path.name == "exportedproject.json"):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            settings = json.loads(file.text())
            for one in settings["source_documents"]:
                states[one["name"], _CURATED] = one["state"]
            for one in settings["annotation_documents"]:
                states[one["name"], one["user"]] = one["state"]
    return states
