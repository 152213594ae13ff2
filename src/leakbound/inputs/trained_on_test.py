"""Raise a doubt when a detector is scored on documents that its model was trained on."""

from leakbound.core.corpus import Corpus
from leakbound.core.doubts import Doubt
from leakbound.core.wording import counted
from leakbound.detectors.running.record import RunRecord

TRAINED_ON_TEST = "trained-on-test"


def training_doubts(record: RunRecord, gold: Corpus) -> list[Doubt]:
    """The detector may have been run on more than the gold, so only the gold's documents count."""
    if not record.trained_on:
        return []
    texts = (text for block in gold.texts_by_block() for text in block)
    if not (seen := record.count_trained_on(zip(gold.ids, texts, strict=True))):
        return []
    sentence = (
        f"The model was trained on {seen:,} of the gold's {counted(len(gold), 'document')}, or on "
        "near copies, so its figures may reflect memory."
    )
    return [Doubt(TRAINED_ON_TEST, sentence, "Test on documents that it has never seen.")]
