"""Group the gold spans that are mentions of one entity, by `--entity-rule`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leakbound.core.arrays import Ints
from leakbound.core.corpus import Block
from leakbound.core.errors import Fault, InputError, require_choice
from leakbound.formats.records import RawSpan, Reading, Record

ENTITIES = ("linked", "value", "direct", "quasi")


class Entities:
    """Numbers the entities of each block; -1 marks a mention of one that is not asked about."""

    def __init__(self, reading: Reading) -> None:
        self._reading, self._mode = reading, reading.options.entity_rule or "linked"
        require_choice("--entity-rule", self._mode, ENTITIES)
        self._classified = False

    def of(self, batch: Sequence[Record]) -> Ints | None:
        linked = [mark for record in batch for mark in record.spans if mark.entity_id]
        if self._mode == "linked" and not linked:
            return None
        numbers: list[int] = []
        for record in batch:
            known: dict[object, int] = {}
            for mark in record.spans:
                at = len(numbers)
                number = at if self._is_asked_about(mark) else -1
                numbers.append(known.setdefault(self._key(mark, record) or at, number))
        return np.array(numbers, np.int32)

    def completed(self, blocks: list[Block]) -> list[Block]:
        """If any block links mentions, each span of the others is an entity by itself."""
        is_linked = any(block.entities is not None for block in blocks)
        asked = self._reading.options.entity_rule
        if (asked in ("direct", "quasi") and not self._classified) or (asked and not is_linked):
            key = "entity_id" if asked == "linked" else "identifier_type"
            remedy = "--entity-rule value links the spans of a document that have the same text."
            raise InputError(Fault(f'no gold span has "{key}"', remedy, self._reading.source.name))
        return [
            replace(block, entities=np.arange(len(block.spans)))
            if is_linked and block.entities is None
            else block
            for block in blocks
        ]

    def _key(self, mark: RawSpan, record: Record) -> object:
        if self._mode != "value":
            return mark.entity_id
        return (hash(" ".join((record.text or "")[mark.start : mark.end].casefold().split())),)

    def _is_asked_about(self, mark: RawSpan) -> bool:
        """Of an entity's mentions the first listed decides, as in TAB's own scorer."""
        self._classified |= mark.identifier_type is not None
        return self._mode in ("linked", "value") or mark.identifier_type == self._mode.upper()
