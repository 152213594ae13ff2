"""Group the records of each document by annotator, and choose one annotator's record."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import msgspec

from leakbound.core.errors import Fault, InputError, unknown_name
from leakbound.core.wording import counted, listing
from leakbound.formats import limits
from leakbound.formats.files.source import Source
from leakbound.formats.records import Reading, Record, shown_id

FIRST = "first"


def one_a_document(
    records: Iterator[Record], reading: Reading, *, insist: bool = True
) -> Iterator[Record]:
    """Yield one record for each document, the chosen annotator's where there are several.

    Several with no choice is a fault. Without `insist` it is a notice, and the first is taken.
    """
    with limits.within_memory(reading.source.name):
        first, wanted = next(records, None), reading.options.annotator
    if first is None:
        return records
    if first.annotator is not None:
        return _chosen(versions(chain([first], records), reading), reading, insist)
    if wanted not in (None, FIRST):
        flag = reading.option("annotator")
        raise InputError(Fault("it names no annotators", f"Leave out {flag}.", reading.source.name))
    return chain([first], records)


def are_annotators(files: Sequence[Source]) -> bool:
    """Whether subfolders repeat file names, which means that each is one annotator's work."""
    return len({one.stem for one in files}) < len(files)


def versions(records: Iterable[Record], reading: Reading) -> list[list[Record]]:
    """Group the records by document id, or by text where they have no id."""
    documents: dict[object, list[Record]] = {}
    met: Counter[object] = Counter()
    with limits.within_memory(reading.source.name):
        for record in records:
            name = (record.id, record.text if record.id is None else None)
            # A second record by the same annotator is another document, or a repeated id.
            met[name, record.annotator] += 1
            documents.setdefault((name, met[name, record.annotator]), []).append(record)
            if record.annotated:
                reading.annotators[record.annotator or ""] += 1
    return list(documents.values())


def _require_one_text(documents: list[list[Record]]) -> None:
    """Refuse an id with two texts, as in train/ and test/: choosing one would drop a document."""
    for first, *others in documents:
        for one in others:
            if None not in (first.text, one.text) and first.text != one.text:
                cause = f"the id {shown_id(one.id)} was used before, for another text"
                remedy = "Give each document an id of its own."
                raise InputError(Fault(cause, remedy, one.file, one.line))


def _chosen(documents: list[list[Record]], reading: Reading, insist: bool) -> Iterator[Record]:
    wanted, flag = reading.options.annotator, reading.option("annotator")
    names = sorted(reading.annotators)
    if wanted not in (None, FIRST, *names):
        raise InputError(unknown_name(flag, wanted, names, reading.source.name))
    if wanted not in names:
        _require_one_text(documents)
    shared = sum(sum(one.annotated for one in records) > 1 for records in documents)
    if shared and wanted is None and reading.role != "corpus":
        cause = f"several annotators worked on {counted(shared, 'document')}"
        remedy = (
            f"Choose one with {flag}: {listing(names, most=20)}; or {FIRST}, for the first "
            "listed in each document."
        )
        if insist:
            raise InputError(Fault(cause, remedy, reading.source.name))
        reading.notices.append(f"{cause.capitalize()}; the first listed is counted here. {remedy}")
    for records in documents:
        done = [one for one in records if one.annotated]
        if wanted in names:
            done = [one for one in done if one.annotator == wanted]
        yield done[0] if done else msgspec.structs.replace(records[0], spans=[], annotated=False)
