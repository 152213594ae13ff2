"""Read the XML of i2b2/n2c2 2014 and MEDDOCAN: one document a file, with TEXT and TAGS."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from leakbound.formats.annotators import are_annotators
from leakbound.formats.parsing.fields import Fields, as_offset
from leakbound.formats.parsing.xml import parse_xml
from leakbound.formats.records import Format, MalformedError, RawSpan, Reading, Record

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_START = re.compile(r"\s*(<[?!][^>]*>\s*|\]>\s*)*<[\w:.-]+[^<>]*>\s*<(TEXT|TAGS)\b", re.IGNORECASE)
_PATIENT_RECORD = re.compile(r"(\d+)-\d+")


def _recognises(reading: Reading) -> bool:
    head = reading.source.head
    return head.lstrip().startswith(("<?xml", "<!DOCTYPE")) or bool(_START.match(head[:2000]))


def read(reading: Reading) -> Iterator[Record]:
    source = reading.source
    try:
        root = parse_xml(reading)
        if root is None:
            return
        parts = {child.tag.upper(): child for child in root}
        if "TEXT" not in parts or len(parts["TEXT"]) or len(parts) < len(root):
            remedy = "XML is read in the layouts of i2b2 2014, BioC and UIMA XMI."
            cause = "the root does not hold one TEXT of plain text and one TAGS"
            raise MalformedError(cause, remedy)
        spans = [_span(tag) for tag in parts.get("TAGS", ())]
    except MalformedError as error:
        reading.fault(error.cause, error.remedy)
        return
    patient = _PATIENT_RECORD.fullmatch(source.stem)
    meta = {"patient": patient[1]} if patient else {}
    text = parts["TEXT"].text or ""
    record = Record(source.stem, text, spans, meta, source.name, None, annotated="TAGS" in parts)
    source.cache["named by file"] = True
    if parent := source.cache.get("parent"):
        if "by folder" not in parent.cache:
            files = [one for one in parent.members if one.suffix == source.suffix]
            parent.cache["by folder"] = are_annotators(files)
        record.annotator = source.plain_path.parent.name if parent.cache["by folder"] else None
    yield record


def _span(tag: "Element") -> RawSpan:
    """The element's name is the coarse class, and TYPE the fine one."""
    fields = Fields(tag.attrib, "a tag")
    start, end = (as_offset(fields.need(key), f'a tag\'s "{key}"') for key in ("start", "end"))
    return RawSpan(start, end, fields.get("type") or tag.tag, text=fields.get("text"))


FORMAT = Format(_recognises, read)
