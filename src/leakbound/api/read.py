"""The function `leakbound.read`: load the documents of any supported input."""

import warnings
from typing import Unpack, cast

from leakbound.analysis.inspect import reading_of
from leakbound.api.keywords import ReadKeywords
from leakbound.core.documents import Document
from leakbound.core.files import StrPath
from leakbound.core.messages.python_wording import for_caller
from leakbound.formats.corpus.documents import as_document, checked_records
from leakbound.formats.files.review_folder import is_review
from leakbound.formats.files.source import Documents, Source
from leakbound.formats.registry import read_records
from leakbound.inputs.options import read_options
from leakbound.inputs.read_documents import ReadDocuments
from leakbound.inputs.review_documents import review_reading


def read(source: Documents, **options: Unpack[ReadKeywords]) -> list[Document]:
    """The checked documents of a file, folder, archive or data frame, gold or predictions.

    The options are `format`, `offsets`, `encoding`, `annotator`, `columns`, `fields`,
    `tag_names`, `meta` and `repair`. Documents that nobody annotated are left out; that, a guessed
    encoding and the like are reported as warnings. Bad input raises `InputError`.
    """
    chosen = read_options(options)
    if is_review(source):
        reading = review_reading(cast(StrPath, source), chosen)
    else:
        reading = reading_of(Source(source, "input"), chosen)
    documents, prelabels = [], {}
    for record in checked_records(read_records(reading), reading):
        documents.append(as_document(record))
        if record.prelabel_seconds is not None:
            prelabels[documents[-1].id] = record.prelabel_seconds
    reading.faults.raise_any()
    for notice in reading.notices:
        warnings.warn(for_caller(notice), stacklevel=2)
    return ReadDocuments(documents, reading.source.path, prelabels)
