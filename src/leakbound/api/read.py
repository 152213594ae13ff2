"""`leakbound.read`."""

import warnings
from collections.abc import Mapping
from typing import Any, Unpack

from leakbound.analysis.inspect import reading_of
from leakbound.api.keywords import ReadKeywords
from leakbound.core.documents import Document
from leakbound.core.errors import Faults, unknown_name
from leakbound.formats.corpus.documents import documents_of
from leakbound.formats.files.source import Documents, Source
from leakbound.formats.records import ReadOptions
from leakbound.inputs.options import options_of

_PER_INPUT = ("format", "offsets", "encoding")
_OPTIONS = tuple(ReadKeywords.__annotations__)


def read(source: Documents, **options: Unpack[ReadKeywords]) -> list[Document]:
    """The checked documents of a file, folder, archive or data frame, gold or predictions.

    The options are `format`, `offsets`, `encoding`, `annotator`, `columns`, `tag_names`, `meta`
    and `repair`. Documents that nobody annotated are left out; that, a guessed encoding and the
    like are reported as warnings. Bad input raises `InputError`.
    """
    reading = reading_of(Source(source, "input"), read_options(options))
    documents = documents_of(reading)
    for notice in reading.notices:
        warnings.warn(notice, stacklevel=2)
    return documents


def read_options(given: Mapping[str, Any]) -> ReadOptions:
    """For a function with one input, whose options need no `gold_` before them."""
    faults = Faults()
    for name in sorted(given.keys() - set(_OPTIONS)):
        faults.add(unknown_name("option", name, _OPTIONS))
    faults.raise_any()
    named = {f"gold_{k}" if k in _PER_INPUT else k: value for k, value in given.items()}
    return options_of(named).reading("gold")
