"""Refuse predictions that were made on texts other than the gold's."""

from collections.abc import Iterator

from leakbound.core.corpus import Corpus, Predictions
from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import counted, listing
from leakbound.detectors.running.record import RunRecord, record_beside, record_path, texts_sha256
from leakbound.formats.records import shown_id


def require_same_texts(
    record: RunRecord, gold: Corpus, predictions: Predictions, file: str | None
) -> list[str]:
    """Predictions hold no text, so only their record can tell that the gold's has changed.

    Return a notice if it cannot tell.
    """
    unpredicted = set(predictions.without_record)
    if record.text_hashes is not None:
        if changed := record.changed(_texts(gold, unpredicted)):
            which = listing(map(shown_id, changed), most=3)
            raise _stale(f" in {counted(len(changed), 'document')}: {which}", file)
        return []
    if record.texts_sha256 is None:
        return []
    # An older record has one hash for everything, which needs the same documents.
    sets = [out for out in (set(), unpredicted) if len(gold) - len(out) == record.documents]
    if not sets:
        return [
            "Whether the detector saw the gold's present texts could not be checked: it was run "
            "on other documents too, or on fewer, by an older leakbound."
        ]
    if texts_sha256(_texts(gold, sets[0])) != record.texts_sha256:
        raise _stale("", file)
    return []


def require_same_texts_after_edits(path: str, gold: Corpus, predictions: Predictions) -> None:
    """Check predictions that no longer match their record: sorting a file does not renew it.

    Documents may have been added to the file, so nothing is stale if the gold still holds every
    text that the detector was given.
    """
    if (record := record_beside(path)) is None:
        return
    if len(gold) - len(record.changed(_texts(gold, set()))) < record.documents:
        require_same_texts(record, gold, predictions, path)


def _texts(gold: Corpus, left_out: set[int]) -> Iterator[tuple[str, str]]:
    texts = (text for block in gold.texts_by_block() for text in block)
    pairs = enumerate(zip(gold.ids, texts, strict=True))
    return (pair for number, pair in pairs if number not in left_out)


def _stale(where: str, file: str | None) -> InputError:
    remedy = "Run the detector on the gold itself"
    if file is not None:
        remedy += f"; or, if the offsets still hold, remove {record_path(file).name}"
    cause = f"the detector was run on texts that differ from the gold's{where}"
    return InputError(Fault(cause, f"{remedy}.", file))
