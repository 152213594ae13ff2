"""The function `leakbound.read`: load the documents of any supported input."""

import warnings
from typing import Unpack, cast

from leakbound.analysis.inspect import reading_of
from leakbound.api.keywords import ReadKeywords
from leakbound.core.documents import Document
from leakbound.core.files import StrPath
from leakbound.core.python_wording import for_caller
from leakbound.formats.corpus.documents import documents_of
from leakbound.formats.files.review_folder import is_review
from leakbound.formats.files.source import Documents, Source
from leakbound.inputs.options import read_options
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
    documents = documents_of(reading)
    for notice in reading.notices:
        warnings.warn(for_caller(notice), stacklevel=2)
    return documents
