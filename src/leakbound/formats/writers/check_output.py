"""Check the output path of `detect` and `synth`, which always write JSON Lines."""

from collections.abc import Callable, Sequence
from pathlib import Path

from leakbound.core.errors import Fault, InputError
from leakbound.core.files import StrPath, check_output

_OTHER_FORMATS = (
    *(".csv", ".tsv", ".parquet", ".xlsx", ".conll", ".xml", ".html"),
    *(".gz", ".bz2", ".xz", ".zst", ".zip"),
)


def check_json_lines(
    output: StrPath, inputs: Sequence[StrPath], is_earlier: Callable[[Path], bool]
) -> None:
    """A file in an input folder is an input too, unless it `is_earlier` output."""
    check_output(output, inputs, is_earlier)
    if Path(output).suffix.lower() in _OTHER_FORMATS:
        cause = "the output is written as JSON Lines"
        raise InputError(Fault(cause, "End the name in .jsonl.", str(output)))
