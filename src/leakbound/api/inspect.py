"""The function `leakbound.inspect`: describe an input's format, contents and faults."""

from typing import TYPE_CHECKING, Unpack

from leakbound.analysis import inspect as analysis
from leakbound.api.keywords import ReadKeywords
from leakbound.api.result import Result
from leakbound.formats.files.source import Documents, Source
from leakbound.inputs.options import read_options
from leakbound.reports.terminal.inspection import inspection_lines

if TYPE_CHECKING:
    from rich.text import Text


class Inspection(Result, analysis.Inspection, frozen=True):
    """What an input holds. `faults` is empty if it can be used as it is."""

    def _lines(self) -> "list[Text]":
        return inspection_lines(self)


def inspect(source: Documents, **options: Unpack[ReadKeywords]) -> Inspection:
    """An input's format, documents, labels, meta fields and faults. The options are `read`'s."""
    return Inspection._of(analysis.inspect(Source(source, "input"), read_options(options)))
