"""The function `leakbound.read`: load the documents of any supported input."""

import warnings
from typing import Unpack

from leakbound.analysis.inspect import reading_of
from leakbound.api.keywords import ReadKeywords
from leakbound.core.documents import Document
from leakbound.formats.corpus.documents import documents_of
from leakbound.formats.files.source import Documents, Source
from leakbound.inputs.options import read_options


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
