"""A tokenised sentence with gold and predicted tags, for the token-based scoring schemes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any

OUTSIDE = "O"


@dataclass
class Sentence:
    """Parallel lists with one item for each token. A tag is a bare label, or `OUTSIDE`."""

    id: Any
    tokens: Sequence[str] = field(repr=False)
    starts: Sequence[int]
    gold: Sequence[str]
    predicted: Sequence[str]

    @cached_property
    def text(self) -> str:
        """The text, rebuilt by putting each token at its offset and spaces in the gaps."""
        parts, reached = [], 0
        for token, start in zip(self.tokens, self.starts, strict=True):
            if start < reached:
                return " ".join(self.tokens)
            parts.append(" " * (start - reached) + token)
            reached = start + len(token)
        return "".join(parts)


def runs(tags: Sequence[str]) -> Iterator[tuple[str, range]]:
    """Yield (label, token positions) for each maximal run of one label other than O."""
    first = 0
    for label, members in groupby(tags):
        stop = first + len(list(members))
        if label != OUTSIDE:
            yield label, range(first, stop)
        first = stop
