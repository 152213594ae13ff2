"""`Span` and `Document`, the public types with which users pass data in from Python."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec


class Span(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """`text[start:end]`, counted in Unicode code points, with its label."""

    start: int
    end: int
    label: str
    score: float | None = None
    entity_id: str | None = None  # shared by the mentions of one entity in a document


class Document(msgspec.Struct, frozen=True, omit_defaults=True):
    """A text with its spans. Predictions need no text."""

    id: str
    text: str | None = None
    spans: Sequence[Span] = ()
    meta: Mapping[str, Any] = {}
    unread: Sequence[tuple[int, int]] = ()  # stretches that nobody annotated, left out of counts

    def __repr__(self) -> str:
        # A repr ends up in logs and tracebacks, where the text must not.
        size = "no text" if self.text is None else f"{len(self.text)} characters"
        return f"Document(id={self.id!r}, {size}, {len(self.spans)} spans)"
