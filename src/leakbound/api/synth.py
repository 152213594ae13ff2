"""The function `leakbound.synth`: make synthetic documents with exact gold spans."""

import math
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

import msgspec

from leakbound.core.documents import Document
from leakbound.core.errors import Fault, InputError, is_whole
from leakbound.core.files import StrPath, atomic_writer
from leakbound.core.messages.python_wording import for_caller
from leakbound.core.wording import counted, listing
from leakbound.detectors.base import DetectorOptions
from leakbound.detectors.registry import load_detector
from leakbound.fixtures.generate import PROVENANCE, from_templates
from leakbound.fixtures.passages import into_passages
from leakbound.fixtures.selection import select
from leakbound.formats.files.source import Documents
from leakbound.formats.records import ReadOptions
from leakbound.formats.writers.check_output import check_json_lines
from leakbound.inputs.passages import read_passages

DEFAULT_DOCUMENTS = 1000
_MOST_CHECKED, _CHECKED_CHARACTERS = 200, 5_000


class Fixtures(NamedTuple):
    documents: Iterator[Document]
    notices: list[str]
    warning: str | None = None  # of real PII in the passages


class Written(NamedTuple):
    documents: int
    spans: int
    templates: int


def synth(
    n: int | None = None,
    *,
    locale: str | Sequence[str] | None = None,
    seed: int = 0,
    domain: str | Sequence[str] | None = None,
    templates: StrPath | Sequence[StrPath] | None = None,
    into: Documents | Iterable[str] | None = None,
    format: str | None = None,
    encoding: str | None = None,
    columns: str | dict[str, str] | None = None,
    fields: str | Sequence[str] | None = None,
    output: StrPath | None = None,
) -> list[Document]:
    """Make synthetic documents with exact gold spans.

    Args:
        n: How many: by default 1,000, or one for each passage of `into`.
        locale: Among `en`, `ja`, `zh`, `es` and `de`, as a list or as `"en,ja"`. By default
            English, or the languages of your own templates or passages.
        seed: The same seed gives the same documents.
        domain: Among `clinical`, `contract`, `support`, `email` and `log`. By default all.
        templates: Your own template files or folders. `"builtin"` among them keeps ours too.
        into: Passages without PII to insert values into: a path, documents, dicts or strings.
        format: The format of `into`: `"lines"`, `"paragraphs"`, or that of a corpus.
        encoding: The encoding of `into`, if it cannot be told.
        columns: Which column of a table `into` holds what, such as `{"text": "Body"}`.
        fields: The texts of each record of `into`, as for `read`.
        output: Also write the documents here, as JSON Lines.
    """
    named = fields if fields is None or isinstance(fields, str) else tuple(fields)
    reading = ReadOptions(format=format, encoding=encoding, columns=columns, fields=named)
    fixtures = prepare(n, locale, seed, domain, templates, into, reading, output)
    if fixtures.warning:
        warnings.warn(for_caller(fixtures.warning), stacklevel=2)
    documents = list(fixtures.documents)
    if output is not None:
        with atomic_writer(output) as file:
            write(documents, file)
    return documents


def prepare(
    n: int | None,
    locale: str | Sequence[str] | None,
    seed: int,
    domain: str | Sequence[str] | None,
    templates: StrPath | Sequence[StrPath] | None,
    into: Documents | Iterable[str] | None,
    reading: ReadOptions,
    output: StrPath | None,
) -> Fixtures:
    """Check everything now; the documents are made as they are asked for."""
    if n is not None and not (is_whole(n) and n > 0):
        raise InputError(Fault("the number of documents must be 1 or more", "Try -n 1000."))
    if not is_whole(seed):
        raise InputError(Fault("the seed must be a whole number", "Try --seed 1."))
    if into is None and reading != ReadOptions():
        cause = "--format, --encoding, --columns and --fields describe the passages of --into"
        raise InputError(Fault(cause, "Leave them out."))
    sources = [templates] if isinstance(templates, str | os.PathLike) else list(templates or ())
    if into is not None and domain is not None and not sources:
        raise InputError(Fault("--domain chooses templates, not passages", "Leave it out."))
    if output is not None:
        inputs = [*sources, *([into] if isinstance(into, str | os.PathLike) else [])]
        check_json_lines(output, inputs, _is_fixtures)
    locales, domains = _names(locale, "--locale"), _names(domain, "--domain")
    chosen = select(sources, locales, domains, phrases=into is not None)
    if into is None:
        return Fixtures(from_templates(chosen, n or DEFAULT_DOCUMENTS, seed), [])
    passages, notices = read_passages(cast(Documents, into), reading)
    notices.append(
        "The passages are copied as they are, and the output is marked synthetic. If they name "
        "real people, it holds real PII without labels: protect it as you protect them."
    )
    documents = into_passages(passages, chosen, n or len(passages), seed)
    return Fixtures(documents, notices, _real_pii_warning(passages))


def _real_pii_warning(passages: Sequence[Document]) -> str | None:
    """Look for PII in the start of some evenly spaced passages, with the built-in detector."""
    checked = passages[:: math.ceil(len(passages) / _MOST_CHECKED)]
    texts = [(passage.text or "")[:_CHECKED_CHARACTERS] for passage in checked]
    found = load_detector("patterns", DetectorOptions()).find(texts)
    # A date alone is common in text that identifies nobody.
    labels = [
        {span.label for span in (*passage.spans, *one.spans) if span.label != "DATE_TIME"}
        for passage, one in zip(checked, found, strict=True)
        if not passage.meta.get("synthetic")
    ]
    if not (with_pii := sum(map(bool, labels))):
        return None
    kinds = listing(sorted(set().union(*labels)))
    return (
        f"Warning: there seems to be real PII in {with_pii:,} of "
        f"{counted(len(checked), 'passage')} checked ({kinds}). It is copied to the output, "
        "although that is marked synthetic. Do not share or commit it."
    )


def _is_fixtures(path: Path) -> bool:
    with path.open("rb") as file:
        return msgspec.json.encode(PROVENANCE["generator"]) in file.readline()


def write(documents: Iterable[Document], file: BinaryIO) -> Written:
    count, spans, templates = 0, 0, set()
    encode = msgspec.json.Encoder(enc_hook=str).encode
    for one in documents:
        file.write(encode(one) + b"\n")
        count += 1
        spans += len(one.spans)
        templates.add(str(one.meta["template"]))
    return Written(count, spans, len(templates))


def _names(given: str | Sequence[str] | None, flag: str) -> list[str]:
    if given is None:
        return []
    entries = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    names = [name.strip() for entry in entries for name in str(entry).split(",") if name.strip()]
    if not names:
        raise InputError(Fault(f"{flag} is empty", "Name one or more, or leave it out."))
    return names
