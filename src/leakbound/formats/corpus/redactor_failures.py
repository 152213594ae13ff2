"""Doubt a redactor's outputs that are empty, or the same for many different documents."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import compress

import numpy as np

from leakbound.core.corpus import Corpus, Predictions, Spans
from leakbound.core.doubts import Doubt
from leakbound.core.wording import counted

_MANY_DOCUMENTS = 3
# A redactor may well remove "Dr." with a name. Bytes, since a Chinese character says more.
_FEWEST_LOST_BYTES = 8
_NEARLY_ALL = 0.95  # an error message may share a word or two with the document


def output_key(redacted: str) -> int:
    """Return a number that equal outputs share."""
    return hash(redacted.strip())


def failure_doubts(outputs: Mapping[int, int], gold: Corpus, found: Predictions) -> list[Doubt]:
    """`outputs` holds the `output_key` of each document, by its number in the gold.

    Equal outputs are honest where the documents are one form, or are nothing but PII. So an
    output counts only if nearly all of the document's other text is gone too.
    """
    sharing = defaultdict(list)
    for number, key in outputs.items():
        sharing[key].append(number)
    fewest = {key: 1 if key == output_key("") else _MANY_DOCUMENTS for key in sharing}
    suspects = {one for key, own in sharing.items() if len(own) >= fewest[key] for one in own}
    wiped = dict(_wiped_documents(suspects, gold, found))
    failed = 0
    for key, numbers in sharing.items():
        own = [number for number in numbers if number in wiped]
        if len({gold.texts[number] for number in own}) >= fewest[key]:
            failed += sum(wiped[number] for number in own)
    if not failed:
        return []
    sentence = (
        f"For at least {counted(failed, 'document')} with PII, the redactor's output is empty, or "
        "is the same as for other documents. That counts as masked, but may be an error."
    )
    return [Doubt("redactor-failed", sentence, "Run the redactor again on those documents.")]


def _wiped_documents(
    suspects: set[int], gold: Corpus, found: Predictions
) -> Iterator[tuple[int, bool]]:
    """Yield those that lost nearly all of their text that is not PII, and whether each has PII."""
    for block in gold.blocks if suspects else ():
        removed = found.within(block)
        for number in suspects.intersection(range(block.documents.start, block.documents.stop)):
            text = gold.texts[number]
            is_pii, is_gone = (_covered(one, number, len(text)) for one in (block.spans, removed))
            other, lost = (_word_bytes(text, flags) for flags in (~is_pii, ~is_pii & is_gone))
            if lost >= _FEWEST_LOST_BYTES and lost > _NEARLY_ALL * other:
                yield number, bool(is_pii.any())


def _covered(spans: Spans, number: int, length: int) -> np.ndarray:
    flags = np.zeros(length, bool)
    for at in np.flatnonzero(spans.document == number):
        flags[spans.start[at] : spans.end[at]] = True
    return flags


def _word_bytes(text: str, chosen: np.ndarray) -> int:
    return len("".join(filter(str.isalnum, compress(text, chosen.tolist()))).encode())
