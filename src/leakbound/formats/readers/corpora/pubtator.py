"""Read PubTator: a title line and an abstract line for each document, then a line a span."""

import re
from collections.abc import Iterable, Iterator

from leakbound.formats.files.lines import filled_lines
from leakbound.formats.records import Format, RawSpan, Reading, Record

_TEXT = re.compile(r"([^\s|]{1,80})\|([ta])\|(.*)", re.DOTALL)
_SPAN = re.compile(r"(\S+)\t(\d{1,12})\t(\d{1,12})\t([^\t]*)\t([^\t]*)(?:\t.*)?", re.DOTALL)
_RELATION = re.compile(r"\S+\t[^\d\t][^\t]*\t[^\t]+")


def _recognises(reading: Reading) -> bool:
    found = _TEXT.match(reading.source.head.lstrip()[:200])
    return found is not None and found[2] == "t" and found[1].lower() != "id"


def read(reading: Reading) -> Iterator[Record]:
    return unless_unlabelled(_records(reading), reading)


def unless_unlabelled(records: Iterable[Record], reading: Reading) -> Iterator[Record]:
    """These formats also carry plain texts. A file without a single span was not annotated."""
    found = list(records)
    if reading.role == "gold" and "parent" not in reading.source.cache:
        has_spans = any(one.spans for one in found)
        for record in found:
            record.annotated = has_spans
    return iter(found)


def _records(reading: Reading) -> Iterator[Record]:
    record: Record | None = None
    has_abstract = False
    for number, line in filled_lines(reading.source.text()):
        text, span = _TEXT.fullmatch(line), _SPAN.fullmatch(line)
        if text and text[2] == "t":
            if record:
                yield record
            record = Record(text[1], text[3], [], {}, reading.source.name, number, span_lines=[])
            has_abstract = False
        elif text and record and text[1] == record.id and not has_abstract:
            has_abstract = True
            record.text = f"{record.text} {text[3]}"  # the offsets count one character between
        elif span and record and span[1] == record.id and record.span_lines is not None:
            record.spans.append(RawSpan(int(span[2]), int(span[3]), span[5], text=span[4]))
            record.span_lines.append(number)
        elif text or span:
            reading.fault("the line does not follow its document's title", "Move it there.", number)
        elif line.strip() and not _RELATION.match(line):
            remedy = "A span reads: the id, start, end, its text and its label, between tabs."
            reading.fault("this is not a PubTator line", remedy, number)
    if record:
        yield record


FORMAT = Format(_recognises, read)
