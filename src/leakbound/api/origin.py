"""The inputs that a fresh result keeps, so that it can list errors and show documents."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from leakbound.inputs.options import Options
    from leakbound.scoring.outcomes import Scorer


class Origin(NamedTuple):
    scorer: "Callable[[], Scorer]"  # called only when the documents are needed
    options: "Options"
    note: str = ""  # tells the reader of a page which predictions it shows
