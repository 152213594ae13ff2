"""Split a corpus into the batches that a detector is given."""

import math
from collections.abc import Sequence

_BATCH_DOCUMENTS = 64
_BATCH_CHARACTERS = 50_000


def batches(texts: Sequence[str], batch_size: int) -> list[list[int]]:
    """Return the positions of each batch's texts.

    A quantised model's answer for a text depends on its neighbours, so this depends on nothing
    but the texts. A batch is several of the detector's own, which lets it sort them by length.
    An empty text is in none: it can hold no span, and some services refuse it.
    """
    most = 1 if batch_size == 1 else batch_size * math.ceil(_BATCH_DOCUMENTS / batch_size)
    groups: list[list[int]] = []
    characters = 0
    for place, text in enumerate(texts):
        if not text:
            continue
        size = len(groups[-1]) if groups else most
        if size == most or (characters >= _BATCH_CHARACTERS and size >= batch_size):
            groups.append([])
            characters = 0
        groups[-1].append(place)
        characters += len(text)
    return groups
