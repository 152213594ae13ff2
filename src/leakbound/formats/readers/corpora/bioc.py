"""Read BioC collections, in XML or JSON. A document's passages are joined into one text."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

from leakbound.core.arrays import Ints
from leakbound.formats import key_names, limits, offsets
from leakbound.formats.parsing.fields import Fields, as_list, as_meta, as_name, as_offset, as_text
from leakbound.formats.parsing.json_values import is_json, json_values
from leakbound.formats.parsing.rows import converted, objects_in
from leakbound.formats.parsing.span_shapes import UNTYPED, is_brief
from leakbound.formats.parsing.xml import parse_xml, root_name
from leakbound.formats.readers.choosing import named
from leakbound.formats.readers.corpora.pubtator import unless_unlabelled
from leakbound.formats.records import Format, MalformedError, RawSpan, Reading, Record

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_PARTS = ("passage", "sentence", "annotation", "location")
_LONGEST_GAP = 100_000


class _Passage(NamedTuple):
    offset: int  # as the file counts it
    text: str


def _recognises(reading: Reading) -> bool:
    source = reading.source
    if root_name(source) == "collection":
        return True
    return is_json(source) and '"passages"' in source.head and '"infons"' in source.head


def read(reading: Reading) -> Iterator[Record]:
    rows: Any = []
    if is_json(reading.source):
        rows = _json_documents(reading)
    elif (root := parse_xml(reading)) is not None:
        rows = ((None, _as_json(one)) for one in root.iterfind("document"))
    return unless_unlabelled(_within_limit(converted(rows, reading, _record), reading), reading)


def _within_limit(records: Iterator[Record], reading: Reading) -> Iterator[Record]:
    """Offsets alone could make a small file's texts fill the memory."""
    room = limits.DOCUMENT_CHARACTERS + len(reading.source.content())
    for record in records:
        if (room := room - len(record.text or "")) < 0:
            reading.fault("its passages lie too far apart", "Check their offsets.", record.line)
            return
        yield record


def _json_documents(reading: Reading) -> Iterator[tuple[int, Any]]:
    """A file holds a collection, PubTator's list of documents, or documents by themselves."""
    for line, value in json_values(reading):
        lists = (one.get("documents", "pubtator3") for one in objects_in([value]))
        documents = next((one for one in lists if isinstance(one, list)), [value])
        yield from ((line, one) for one in documents)


def _as_json(element: "Element", depth: int = 0) -> dict[str, Any]:
    """The two forms differ only in spelling."""
    found: dict[str, Any] = {
        one.tag: one.text or "" for one in element if one.tag in ("id", "offset", "text")
    }
    found["infons"] = {one.get("key"): one.text for one in element.iterfind("infon")}
    for part in _PARTS[depth:]:
        deeper = _PARTS.index(part) + 1
        found[f"{part}s"] = [_as_json(one, deeper) for one in element.iterfind(part)]
    return {**element.attrib, **found}


def _record(document: Fields, reading: Reading, line: int) -> Record:
    passages = _objects(document.need("passages"), "passage")
    parts = [
        *passages,
        *(one for p in passages for one in _objects(p.get("sentences"), "sentence")),
    ]
    texts = sorted((_passage(one) for one in parts if one.get("text")), key=lambda one: one.offset)
    spans = [
        span
        for holder in (document, *parts)
        for annotation in _objects(holder.get("annotations"), "annotation")
        for span in _spans(annotation, reading)
    ]
    text, placed = _joined(texts, spans)
    # Some tools miscount a passage's own offset, and count its annotations as PubTator does.
    if not _fit(text, placed):
        starts = accumulate((len(one.text) + 1 for one in texts), initial=0)
        packed = _joined(
            [_Passage(*one) for one in zip(starts, (p.text for p in texts), strict=False)],
            spans,
        )
        text, placed = packed if _fit(*packed) else (text, placed)
    name = as_name(document.get("id") or "", '"id"').strip()
    meta = {k: v for k, v in as_meta(document.get("infons"), '"infons"').items() if is_brief(v)}
    return Record(name or None, text, placed, meta, reading.source.name, line, derived=True)


def _objects(values: object, what: str) -> list[Fields]:
    return [Fields(one, f"a BioC {what}") for one in as_list(values or [], f"the {what}s")]


def _passage(fields: Fields) -> _Passage:
    text = as_text(fields.get("text"), '"text"') or ""
    if not 0 <= (offset := as_offset(fields.need("offset"), '"offset"')) < 2**40:
        raise MalformedError("a passage's offset is negative or huge", "Check it.")
    return _Passage(offset, text)


def _spans(annotation: Fields, reading: Reading) -> list[RawSpan]:
    """Each location of a discontinuous annotation is a span."""
    infons = as_meta(annotation.get("infons"), '"infons"')
    key = named(reading, "label") or "type"
    label = next((value for name, value in infons.items() if key_names.folded(name) == key), None)
    notice = f'The {reading.subject} has {{}} without the infon "{key}", read as {UNTYPED}.'
    reading.tally(notice, "annotation", not label)
    places = _objects(annotation.get("locations"), "location")
    reading.tally(
        f"Passed over {{}} of the {reading.subject} with no location.", "annotation", not places
    )
    surface = as_text(annotation.get("text"), '"text"') if len(places) == 1 else None
    spans = []
    for place in places:
        start, length = (as_offset(place.need(one), f'"{one}"') for one in ("offset", "length"))
        spans.append(
            RawSpan(
                start, start + length, as_name(label or UNTYPED, "a label").strip(), text=surface
            )
        )
    return spans


def _joined(passages: list[_Passage], spans: list[RawSpan]) -> tuple[str, list[RawSpan]]:
    """Put each passage at its offset, with spaces between them."""
    starts = [one.offset for one in passages]
    within: dict[int, list[RawSpan]] = defaultdict(list)
    for span in spans:
        within[bisect_right(starts, span.start) - 1].append(span)
    if -1 in within:
        raise MalformedError("an annotation lies before any text", "Check its offset.")
    pieces, placed, length = [], [], 0
    for at, (offset, text) in enumerate(passages):
        gap = max(offset - length, 0)
        if gap > _LONGEST_GAP or length > limits.DOCUMENT_CHARACTERS:
            raise MalformedError(
                "a passage starts far past the text before it", "Check its offset."
            )
        pieces.append(" " * gap + text)
        if at in within:
            found = _in_code_points(text, within[at], offsets.offsets_of(within[at]) - offset)
            placed += offsets.moved(within[at], found + length + gap)
        length += len(pieces[-1])
    return "".join(pieces), placed


def _in_code_points(text: str, spans: list[RawSpan], given: Ints) -> Ints:
    """Tools count characters, bytes or UTF-16 units. The annotations' own texts show which."""
    for unit in () if text.isascii() else ("codepoints", "bytes", "utf16"):
        found = offsets.converted(text, given, unit)
        if _fit(text, offsets.moved(spans, found)):
            return found
    return given


def _fit(text: str, spans: list[RawSpan]) -> bool:
    return all(
        0 <= one.start < one.end <= len(text) and one.text in (None, "", text[one.start : one.end])
        for one in spans
    )


FORMAT = Format(_recognises, read)
