"""Read a redactor's output texts, and turn what they removed into predicted spans."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from leakbound.core.corpus import Corpus, Predictions
from leakbound.core.wording import counted
from leakbound.formats.corpus.batches import report
from leakbound.formats.corpus.pairing import ids_in_order
from leakbound.formats.corpus.predictions import predictions_of
from leakbound.formats.corpus.redactor_failures import failure_doubts, output_key
from leakbound.formats.files.source import Documents, Source
from leakbound.formats.records import RawSpan, Reading, ReadOptions, Record, shown_id
from leakbound.formats.registry import read_records

# From a text and its redacted copy to the ranges that were removed.
Aligner = Callable[[str, str], Iterable[tuple[int, int]]]

LABEL = "REDACTED"
_NEARLY_ALL, _LONG_ENOUGH = 0.9, 50


class _RedactedReading(Reading):
    """Read as a corpus is, without spans, but named by the flags for predictions."""

    @property
    def needs_text(self) -> bool:
        return False  # by the time that this is asked, each text has become spans

    @property
    def subject(self) -> str:
        return "redactor's output"

    def option(self, name: str) -> str:
        return f"--predictions-{name}"


def read_redacted(
    given: Documents, gold: Corpus, options: ReadOptions, removed: Aligner
) -> Predictions:
    reading = _RedactedReading(Source(given, "redacted texts"), "corpus", options, gold=gold)
    outputs: dict[int, int] = {}
    found = predictions_of(_aligned(reading, gold, removed, outputs), reading, gold)
    notice = (
        "The spans were worked out from the redacted texts, and text that may survive counts as "
        "a leak. Neighbouring values merge, so precision and boundary_agreement are rough."
    )
    doubts = failure_doubts(outputs, gold, found)
    return replace(found, notices=[*found.notices, notice], doubts=doubts)


def _aligned(
    reading: Reading, gold: Corpus, removed: Aligner, outputs: dict[int, int]
) -> Iterator[Record]:
    """Yield each record with what it removed as spans, and note its output in `outputs`."""
    emptied, order = 0, ids_in_order(gold) if reading.options.pair_by == "position" else []
    for position, record in enumerate(read_records(reading)):
        name = str(position) if record.id is None else record.id
        name = order[position] if position < len(order) else name
        redacted, record.text, record.tokens, record.spans = record.text, None, None, []
        record.derived, record.has_values = True, False
        if redacted is None:
            remedy = "With --redacted, each record holds an id and the redactor's output."
            report(reading, record, f'document {shown_id(name)} has no "text"', remedy)
        elif name in gold.numbers and not reading.faults:
            original = gold.texts[gold.numbers[name]]
            outputs[gold.numbers[name]] = output_key(redacted)
            record.spans = [
                RawSpan(start, end, LABEL) for start, end in removed(original, redacted)
            ]
            gone = sum(mark.end - mark.start for mark in record.spans)
            emptied += len(original) >= _LONG_ENOUGH and gone > _NEARLY_ALL * len(original)
        yield record
    if emptied:
        reading.notices.append(
            f"Next to nothing is left of {counted(emptied, 'document')}, which counts as masked. "
            "Check that the ids pair up, and that these texts are not the redactor's errors."
        )
