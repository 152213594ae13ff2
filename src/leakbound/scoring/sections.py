"""Read the named sections in documents' metadata, and find the one in which a span starts."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from leakbound.core.arrays import Ints
from leakbound.core.corpus import Block, Corpus
from leakbound.core.errors import Fault, Faults, InputError
from leakbound.core.wording import quoted
from leakbound.formats.parsing.fields import Fields, as_list, as_name, as_offset
from leakbound.formats.records import MalformedError

_SHAPE = 'Write "meta": {"sections": [{"name": "header", "start": 0, "end": 80}]}.'


class _Section(NamedTuple):
    start: int
    end: int
    name: str


def has_sections(gold: Corpus) -> bool:
    """Whether `--by section` means ranges of text rather than a meta field of that name."""
    return "sections" in gold.meta.fields or "section" not in gold.meta.fields


class Sections:
    def __init__(self, gold: Corpus) -> None:
        if "sections" not in gold.meta.fields:
            raise InputError(Fault("no document has sections in its meta", _SHAPE, gold.name))
        faults = Faults()
        self._by_document: list[list[_Section]] = []
        for number, length in enumerate(gold.lengths.tolist()):
            try:
                self._by_document.append(_parse(gold.meta.of(number).get("sections"), length))
            except MalformedError as error:
                cause = f"in document {quoted(gold.ids[number])}, {error.cause}"
                faults.add(Fault(cause, _SHAPE, gold.name))
        faults.raise_any()
        found = {section.name for sections in self._by_document for section in sections}
        self.names: list[str | None] = [*sorted(found), None]

    def at(self, block: Block, positions: Ints) -> Ints:
        """Return the index in `names` of the shortest section around each line position."""
        indexes = {name: index for index, name in enumerate(self.names)}
        line = np.full(block.extent, indexes[None], np.int32)
        for origin, sections in zip(block.origins, self._by_document[block.documents], strict=True):
            for start, end, name in sorted(sections, key=lambda one: (one.start - one.end, one)):
                line[origin + start : origin + end] = indexes[name]
        return line[positions]


def _parse(value: Any, length: int) -> list[_Section]:
    if isinstance(value, Mapping):
        value = [
            {"name": name, **at} if isinstance(at, Mapping) else [*as_list(at, "a section"), name]
            for name, at in value.items()
        ]
    sections = [_section(one) for one in as_list(value or (), '"sections"')]
    for start, end, _ in sections:
        if not 0 <= start <= end <= length:
            raise MalformedError(f"section {start}-{end} is not within the text", "")
    return sections


def _section(value: Any) -> _Section:
    if isinstance(value, list) and len(value) == 3:
        value = dict(zip(("start", "end", "name"), value, strict=True))
    fields = Fields(value, "a section")
    start, end = (as_offset(fields.need(key), f"a section's {key}") for key in ("start", "end"))
    return _Section(start, end, as_name(fields.need("name", "label"), "a section's name"))
