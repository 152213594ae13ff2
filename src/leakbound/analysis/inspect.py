"""Report what a file holds and what is wrong with it, without scoring anything."""

from collections import Counter
from dataclasses import replace

import msgspec

from leakbound.core.columns.meta import value_key
from leakbound.core.errors import Fault, Faults, InputError, fault_lines
from leakbound.core.wording import quoted
from leakbound.formats import key_names
from leakbound.formats.annotators import one_a_document
from leakbound.formats.corpus.documents import checked_records
from leakbound.formats.corpus.offset_hints import EDGE_DOCUMENTS, edge_notices
from leakbound.formats.files.source import Source
from leakbound.formats.parsing.fields import Fields
from leakbound.formats.parsing.rows import sample_fields
from leakbound.formats.parsing.unread_keys import UnreadKeys, how_to_read
from leakbound.formats.readers.fields.reader import is_labelled
from leakbound.formats.records import Reading, ReadOptions, Record
from leakbound.formats.registry import every_record, format_of

MOST_FAULTS = 1_000


class Label(msgspec.Struct, frozen=True):
    spans: int
    documents: int


class MetaField(msgspec.Struct, frozen=True):
    documents: int
    values: int  # distinct ones; the values themselves may be personal


class Inspection(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag="inspection"):
    """Counts are of what could be read. Only `faults` names files and documents."""

    format_version: int = 1
    format: str | None
    documents: int
    with_text: int
    with_spans: int
    unannotated: int  # not among `documents`
    characters: int
    spans: int
    scored_spans: int
    has_ids: bool
    labels: dict[str, Label]
    meta: dict[str, MetaField]
    annotators: dict[str, int]  # documents by annotator
    faults: list[str]
    more_faults: bool  # reading stopped at the limit on faults
    notices: list[str]


class _ManyFaults(Faults):
    def add(self, fault: Fault) -> None:
        if len(self._found) == MOST_FAULTS:
            raise InputError(*self._found, more=True)
        self._found.append(fault)

    def with_last(self, error: InputError) -> list[Fault]:
        return list(dict.fromkeys([*self._found, *error.faults]))


def reading_of(source: Source, options: ReadOptions) -> Reading:
    """Start reading a file that may be gold, predictions, or texts without labels."""
    probe = Reading(source, "corpus", options)
    name = format_of(probe)
    for_any = replace(probe, role="any")
    if name in ("fields", "chat"):
        return for_any if is_labelled(probe) else probe
    found = sample_fields(probe) if name in ("jsonl", "table") else []
    bare = not any(_has_labels(one, probe) for one in found)
    return probe if name == "text" or (found and bare and format_of(for_any) == name) else for_any


def _has_labels(fields: Fields, reading: Reading) -> bool:
    """A "category" or "type" by itself is the document's, as in a table of tickets."""
    label = fields.key(*key_names.LABEL, "entity")
    of_span = fields.key(*key_names.START, *key_names.END, *key_names.VALUE, "entity")
    if label in fields and (of_span in fields or isinstance(fields.get(label), list | dict)):
        return True
    return fields.key(*key_names.SPANS) in fields or bool(how_to_read(fields.given, reading))


def inspect(source: Source, options: ReadOptions) -> Inspection:
    faults, census = _ManyFaults(), _Census()
    reading = Reading(source, "any", options, faults)
    found: list[Fault] = []
    more = False
    try:
        reading = replace(reading_of(source, options), faults=faults)
        records = one_a_document(every_record(reading), reading, insist=False)
        for record in checked_records(records, reading):
            census.add(record)
        faults.raise_any()
    except InputError as error:
        if not any(fault.file for fault in error.faults):
            raise  # a wrong option, not a fault of the file
        found, more = faults.with_last(error), error.more
    may_have_labels = census.counts["spans"] or reading.tracker(UnreadKeys).labels or found
    if reading.role == "corpus" and not may_have_labels:
        reading.notices.append(
            "It has no labels: a detector can run on it, but it is not gold. "
            "leakbound review gives a verdict on such documents."
        )
    if options.offsets is None and not found:
        reading.notices += edge_notices(census.first, "--offsets")
    reading.notices += [
        f"The labels {' and '.join(map(quoted, spellings))} count as one, unless --labels is as-is."
        for spellings in census.spellings.values()
        if len(spellings) > 1
    ]
    counts = census.counts
    return Inspection(
        format=reading.facts.get("format"),
        **{name: counts[name] for name in _COUNTED},
        unannotated=len(reading.left_out),
        has_ids=not reading.facts.get("positional_ids"),
        labels={n: Label(k, census.holding[n]) for n, k in census.labels.most_common()},
        meta={n: MetaField(v.total(), len(v)) for n, v in sorted(census.meta.items())},
        annotators={_shown(name): k for name, k in sorted(reading.annotators.items()) if name},
        faults=fault_lines(found),
        more_faults=more,
        notices=reading.notices,
    )


_COUNTED = ("documents", "with_text", "with_spans", "characters", "spans", "scored_spans")


class _Census:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.labels: Counter[str] = Counter()
        self.holding: Counter[str] = Counter()
        self.meta: dict[str, Counter[int]] = {}
        self.first: list[Record] = []
        self.spellings: dict[str, dict[str, None]] = {}  # of each label, the first one first

    def add(self, record: Record) -> None:
        labels = [self._spelt(_shown(mark.label)) for mark in record.spans]
        self.labels.update(labels)
        self.holding.update(set(labels))
        self.counts.update(
            documents=1,
            with_text=record.text is not None,
            with_spans=bool(labels),
            characters=len(record.text or ""),
            spans=len(labels),
            scored_spans=sum(mark.score is not None for mark in record.spans),
        )
        for field, value in record.meta.items():
            if value is not None:
                self.meta.setdefault(_shown(field), Counter())[hash(value_key(str(value)))] += 1
        if len(self.first) < EDGE_DOCUMENTS and self.counts["characters"] < 1 << 24:
            self.first.append(record)

    def _spelt(self, label: str) -> str:
        spellings = self.spellings.setdefault(label.casefold(), {})
        spellings[label] = None
        return next(iter(spellings))


def _shown(name: str) -> str:
    """A label past the limit on length is more likely a stray piece of the text."""
    if len(name) > 200:
        return "(too long)"
    return name if name.isascii() else name.encode("utf-8", "backslashreplace").decode()
