"""Stand-ins for values that a detector gave without offsets and that the text does not hold."""

from collections.abc import Iterable
from typing import Any

from leakbound.core.documents import Span


class AbsentValue(Span, frozen=True, gc=False):
    """A false alarm that masks nothing: an empty span at offset 0.

    The value itself is not kept, since it is often personal data in another spelling.
    """

    number: int = 0  # tells the absent values of one document apart

    def as_value(self) -> dict[str, Any]:
        """Return it as a file gives a value, with a placeholder that no real text holds."""
        value = {"label": self.label, "value": f"\0not in the text: {self.number}"}
        return value if self.score is None else value | {"score": self.score}


def number_absent_values(spans: Iterable[Span]) -> list[Span]:
    """Turn each empty span into an `AbsentValue` with a number of its own."""
    return [
        span if span.end else AbsentValue(0, 0, span.label, span.score, number=number)
        for number, span in enumerate(spans, 1)
    ]
