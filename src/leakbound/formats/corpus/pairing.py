"""Pair each prediction record with its gold document."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import PurePath

import numpy as np

from leakbound.core.arrays import Ints
from leakbound.core.corpus import Corpus
from leakbound.core.wording import counted, listing
from leakbound.formats import offsets
from leakbound.formats.corpus.batches import report, report_repeated_id
from leakbound.formats.corpus.check_spans import any_needs_text, needs_text
from leakbound.formats.records import Reading, RebuiltSpan, Record, shown_id

_SAMPLE_MARKS = ("sample_draw", "leakbound_review")  # meta that `sample` and `review` write
_ALTERATIONS = ("stripped", "lf", "crlf", "no-bom", "bom", "nfc", "nfd")


class Pairing:
    def __init__(self, gold: Corpus, reading: Reading) -> None:
        self._gold, self._reading = gold, reading
        self._seen = bytearray(len(gold))  # quicker than an array, one item at a time
        self._respelt = self._records = 0
        self._first_extra: Record | None = None
        self.without_record: list[int] = []  # the gold documents that --missing empty fills in
        # True until an option, a surface or a token confirms the offsets.
        self.offsets_unchecked = reading.options.offsets is None

    def pair(self, batch: Sequence[Record]) -> tuple[list[Record], Ints]:
        """Return the records that fit a gold document, and the numbers of those documents."""
        paired, numbers = [], []
        have_only_offsets = not any_needs_text(batch, self._reading) and not [
            one for one in batch if one.text is not None or one.tokens is not None or one.derived
        ]
        if have_only_offsets and self._follows_gold(batch):
            first, self._records = self._records, self._records + len(batch)
            self._seen[first : self._records] = b"\1" * len(batch)
            return list(batch), np.arange(first, self._records)
        for record in batch:
            number = self._gold.numbers.get(record.id or "")
            if number is None or self._reading.options.pair_by == "position":
                number = self._number_otherwise(record, len(batch) == 1)
            self._records += 1
            if number is None:
                continue
            if self._seen[number]:
                report_repeated_id(self._reading, record)
            else:
                self._seen[number] = True
                if have_only_offsets or self._fits(record, number):
                    paired.append(record)
                    numbers.append(number)
        return paired, np.array(numbers, np.int64)

    def text_of(self, record: Record) -> str:
        """Return the text of a record that was paired."""
        return record.text or self._gold.texts[self._gold.numbers[record.id or ""]]

    def finish(self) -> None:
        reading, seen = self._reading, np.frombuffer(self._seen, bool)
        is_unpaired = not seen.any() or (reading.facts.get("positional_ids") and not seen.all())
        if self._first_extra and is_unpaired:
            self._report_unknown(self._first_extra)  # the ids are of another kind
        positional = reading.facts.pop("positional_ids", False)
        if self._respelt:
            reading.notices.append(
                f"The predictions spell {counted(self._respelt, 'token')} differently from the "
                "gold; they were paired by position."
            )
        absent = np.flatnonzero(~seen)
        if not len(absent) or reading.faults:
            return
        documents = counted(len(absent), "gold document")
        if reading.options.missing == "empty" and not positional:
            reading.notices.append(f'{documents} had no record: scored as "found nothing".')
            self.without_record = absent.tolist()
            return
        remedy = 'Add the records, or score them as "found nothing" with --missing empty.'
        if positional:
            remedy = (
                "Records without ids pair by position, so a gap cannot be placed and --missing "
                "empty does not apply: give every document a record, or an id."
            )
        shown = listing((shown_id(self._gold.ids[number]) for number in absent), most=3)
        reading.fault(f"there is no record for {documents}: {shown}", remedy)

    def _follows_gold(self, batch: Sequence[Record]) -> bool:
        """Whether the records are the gold's next documents. If so, no id need be looked up."""
        following = slice(self._records, self._records + len(batch))
        return (
            self._reading.options.pair_by == "id"
            and [record.id for record in batch] == self._gold.ids[following]
            and 1 not in self._seen[following]
        )

    def _number_otherwise(self, record: Record, is_alone: bool) -> int | None:
        gold, reading = self._gold, self._reading
        if reading.options.pair_by == "position":
            if self._records >= len(self._order):
                cause = f"there are more records than the gold's {len(self._order):,}"
                report(reading, record, cause, "Give one for each gold document, in its order.")
                return None
            record.id = self._order[self._records]
            reading.facts["positional_ids"] = True
        elif not self._records and is_alone:
            record.id = self._id_of_only(record)
        if record.id in gold.left_out:
            notice = "Passed over the predictions for {} left out of the gold."
            reading.tally(notice, "document")
        elif record.id not in gold.numbers and self._ignores_extras:
            self._first_extra = self._first_extra or record
            notice = "Passed over the predictions for {} that the gold, a sample, does not have."
            reading.tally(notice, "document")
        elif record.id not in gold.numbers:
            self._report_unknown(record)
        return gold.numbers.get(record.id or "")

    def _id_of_only(self, record: Record) -> str | None:
        """Name a file's only record by the file's stem, or by the gold's only document."""
        gold, source, facts = self._gold, self._reading.source, self._reading.facts
        if len(gold) == 1:
            is_unnamed = "named by file" in source.cache and not source.is_folder
            is_golds_stem = gold.positional_ids and record.id == PurePath(gold.name).stem
            if facts.get("positional_ids") or is_unnamed or is_golds_stem:
                return gold.ids[0]
        elif facts.get("positional_ids") and source.stem in gold.numbers:
            del facts["positional_ids"]
            return source.stem
        return record.id

    @cached_property
    def _order(self) -> list[str]:
        return ids_in_order(self._gold)

    @cached_property
    def _ignores_extras(self) -> bool:
        """Predictions on a whole population may be scored against a labelled sample of it."""
        gold, asked = self._gold, self._reading.options.extra
        is_sample = asked is None and any(mark in gold.meta.fields for mark in _SAMPLE_MARKS)
        return (asked == "ignore" or is_sample) and not gold.positional_ids

    def _report_unknown(self, record: Record) -> None:
        gold = self._gold
        remedy = f"Documents pair by id; the gold's are like {shown_id(next(iter(gold.numbers)))}."
        if gold.positional_ids:
            remedy = f"The gold has no ids, so its documents are numbered 0 to {len(gold) - 1}."
        elif self._reading.facts.get("positional_ids"):
            remedy = f"{remedy} If records without ids keep its order, add --pair-by position."
        elif not self._ignores_extras:
            remedy += " If the gold is a sample of the predicted documents, add --extra ignore."
        report(self._reading, record, f"the gold has no document {shown_id(record.id)}", remedy)

    def _fits(self, record: Record, number: int) -> bool:
        is_checked_by_text = needs_text(record, self._reading)
        if record.derived or (is_checked_by_text and not _is_rebuilt(record)):
            self.offsets_unchecked = False
        if record.tokens is not None and number in self._gold.tokens:
            return self._move_to_gold_tokens(record, record.tokens, number)
        if record.text is None and not is_checked_by_text:
            return True
        if record.text is not None and hash(record.text) == self._hashes[number]:
            return True
        return adopt_text(record, self._gold.texts[number], self._reading)

    @cached_property
    def _hashes(self) -> list[int]:
        return [hash(text) for texts in self._gold.texts_by_block() for text in texts]

    def _move_to_gold_tokens(self, record: Record, own: Ints, number: int) -> bool:
        gold, text = self._gold.tokens[number], self._gold.texts[number]
        if len(own) != len(gold):
            cause = f"sentence {record.id} has {counted(len(own), 'token')}, the gold's {len(gold)}"
            remedy = "Token files pair by position: tag the gold's own tokens and sentences."
            report(self._reading, record, cause, remedy)
            return False
        if record.text is not None and (record.text != text or not np.array_equal(own, gold)):
            for (a, b), (c, d) in zip(own.tolist(), gold.tolist(), strict=True):
                self._respelt += record.text[a:b] != text[c:d]
            for mark in record.spans:
                mark.start = int(gold[np.searchsorted(own[:, 0], mark.start), 0])
                mark.end = int(gold[np.searchsorted(own[:, 1], mark.end), 1])
        return True


def _is_rebuilt(record: Record) -> bool:
    """A surface rebuilt from tokens is checked too loosely to confirm the offsets."""
    return not record.countings and any(isinstance(span, RebuiltSpan) for span in record.spans[:1])


def ids_in_order(gold: Corpus) -> list[str]:
    """Return the gold's ids as its file has them, with those that were left out."""
    order = gold.ids.copy()
    for name, position in gold.left_out.items():
        order.insert(position, name)
    return order


def adopt_text(record: Record, text: str, reading: Reading) -> bool:
    """Give the record the gold's text, unless its own differs by more than `--offsets` says."""
    asked = reading.options.offsets or "codepoints"
    if record.text in (None, text, offsets.as_counted(text, asked)):
        record.derived &= record.text in (None, text)
        record.text = text
        return True
    sizes = f"{len(record.text or ''):,} characters against {len(text):,}"
    cause = f"the text of document {shown_id(record.id)} differs from the gold's ({sizes})"
    remedy = "Run the detector on the gold's text exactly as it is, spaces and line ends too."
    for word in (one for one in _ALTERATIONS if offsets.as_counted(text, one) == record.text):
        remedy = f"Its offsets {offsets.WORDS[word]}: add {reading.option('offsets')} {word}."
        break
    report(reading, record, cause, remedy)
    return False
