"""The function `leakbound.inspect`: describe an input's format, contents and faults."""

from typing import TYPE_CHECKING, Unpack, cast

import msgspec

from leakbound.analysis import inspect as analysis
from leakbound.api.keywords import ReadKeywords
from leakbound.api.result import Result
from leakbound.core.files import StrPath
from leakbound.formats.files.review_folder import is_review
from leakbound.formats.files.source import Documents, Source
from leakbound.inputs.options import read_options
from leakbound.inputs.review_documents import review_reading
from leakbound.reports.terminal.inspection import inspection_lines

if TYPE_CHECKING:
    from rich.text import Text


class Inspection(Result, analysis.Inspection, frozen=True):
    """What an input holds. `faults` is empty if it can be used as it is."""

    def _lines(self) -> "list[Text]":
        return inspection_lines(self)


def inspect(source: Documents, **options: Unpack[ReadKeywords]) -> Inspection:
    """An input's format, documents, labels, meta fields and faults. The options are `read`'s."""
    chosen = read_options(options)
    if is_review(source):
        reading = review_reading(cast(StrPath, source), chosen)
        found = analysis.inspect(reading.source, reading.options)
        return Inspection._of(msgspec.structs.replace(found, format="review"))
    return Inspection._of(analysis.inspect(Source(source, "input"), chosen))
