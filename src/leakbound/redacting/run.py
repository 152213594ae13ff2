"""Mask every record of a file or a folder, and withhold those on which the detector fails."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any, BinaryIO, NamedTuple

import msgspec

from leakbound.core.errors import MAX_FAULTS, DetectorError
from leakbound.core.messages.activity import activity
from leakbound.core.wording import counted, printable
from leakbound.formats.parsing.text_fields import TextField
from leakbound.formats.records import MalformedError
from leakbound.redacting.copies import Copy, TextCopy
from leakbound.redacting.destination import Destination
from leakbound.redacting.pipeline import Outcome, Pipeline
from leakbound.redacting.records import RecordMasker


class Redaction(msgspec.Struct, frozen=True, kw_only=True):
    """What a run of `redact` did. It holds no text."""

    identity: dict[str, Any]
    certified: bool  # the evidence of a passed check was given, and it is for this identity
    records: int  # that were written
    withheld: int
    masks: int
    notices: list[str]

    def to_dict(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self))


class WithheldError(DetectorError):
    """The detector failed on some records. The others were written, as `redaction` tells."""

    def __init__(self, redaction: Redaction, failures: Sequence[str]) -> None:
        super().__init__(redaction, failures)
        self.redaction, self.failures = redaction, failures

    def __str__(self) -> str:
        withheld, more = self.redaction.withheld, self.redaction.withheld - len(self.failures)
        total = counted(withheld + self.redaction.records, "record")
        lines = [f"withheld {withheld:,} of {total}, on which the detector failed:"]
        lines += [f"  {printable(failure)}" for failure in self.failures]
        return "\n".join([*lines, f"  and {more:,} more"] if more else lines)


class _Item(NamedTuple):
    copy: Copy
    line: int | None = None
    record: dict[Any, Any] | None = None  # None marks the end of the file
    texts: Sequence[TextField] = ()


class Run:
    def __init__(
        self, name: str, destination: Destination, masker: RecordMasker, pipeline: Pipeline
    ) -> None:
        self._name, self._destination = name, destination
        self._masker, self._pipeline = masker, pipeline
        self.written = self.withheld = 0
        self.failures: list[str] = []  # the first few, as "file:line: cause"

    def write_drafts(self) -> None:
        file: BinaryIO | None = None
        with activity("Masking") as show, ExitStack() as open_file:
            for item, outcomes in self._pipeline.stream(self._items()):
                if file is None:
                    if self._destination.work is None:  # what reaches a pipe cannot be taken back
                        self._masker.require_every_field(self._name)
                    file = open_file.enter_context(self._destination.opened(item.copy))
                    withheld_before = self.withheld
                if item.record is not None:
                    item.copy.write(self._masked(item, item.record, outcomes), file)
                    show(counted(self.written, "record"))
                    continue
                item.copy.finish(file)
                open_file.close()
                file = None
                if isinstance(item.copy, TextCopy) and self.withheld > withheld_before:
                    self._destination.withhold_last_file()

    def _items(self) -> Iterator[tuple[_Item, list[str]]]:
        for copy in self._destination.copies():
            for line, record in copy.records():
                try:
                    texts = self._masker.texts_of(record, is_plain_text=isinstance(copy, TextCopy))
                except MalformedError as error:
                    copy.reading.fault(error.cause, error.remedy, line)
                    texts = []
                copy.reading.faults.raise_any()
                yield _Item(copy, line, record, texts), [one.text for one in texts]
            copy.reading.faults.raise_any()
            yield _Item(copy), []
        self._masker.require_every_field(self._name)

    def _masked(
        self, item: _Item, record: dict[Any, Any], outcomes: Sequence[Outcome]
    ) -> dict[Any, Any] | None:
        masks = [outcome for outcome in outcomes if not isinstance(outcome, str)]
        if len(masks) == len(outcomes):
            is_text = isinstance(item.copy, TextCopy)
            name = self._destination.name_in_folder(item.copy) if is_text else None
            self._masker.mask(record, item.texts, masks, name)
            self.written += 1
            return record
        self.withheld += 1
        if len(self.failures) < MAX_FAULTS:
            place = item.copy.source.name + ("" if item.line is None else f":{item.line}")
            cause = next(outcome for outcome in outcomes if isinstance(outcome, str))
            self.failures.append(f"{place}: {cause}")
        return None
