"""Read BioC collections, in XML or JSON. A document's passages are joined into one text."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from leakbound.formats import key_names, limits, offsets
from leakbound.formats.parsing.fields import Fields, as_list, as_meta, as_name, as_offset, as_text
from leakbound.formats.parsing.json_values import is_json, json_values
from leakbound.formats.parsing.rows import converted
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
    spans: list[RawSpan]  # counted from the start of the passage


def _recognises(reading: Reading) -> bool:
    source = reading.source
    if root_name(source) == "collection":
        return True
    return is_json(source) and '"passages"' in source.head and '"infons"' in source.head


def read(reading: Reading) -> Iterator[Record]:
    rows: Any = []
    if is_json(reading.source):
        rows = json_values(reading)
    elif (root := parse_xml(reading)) is not None:
        rows = ((None, _as_json(one)) for one in root.iterfind("document"))
    return unless_unlabelled(converted(rows, reading, _documents), reading)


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


def _documents(fields: Fields, reading: Reading, line: int) -> Iterator[Record]:
    listed = fields.get("documents", "pubtator3")
    for document in [fields] if listed is None else _objects(listed, "document"):
        passages = _objects(document.need("passages"), "passage")
        parts = [
            *passages,
            *(one for p in passages for one in _objects(p.get("sentences"), "sentence")),
        ]
        texts = sorted(
            (_passage(one) for one in parts if one.get("text")), key=lambda one: one.offset
        )
        starts = [one.offset for one in texts]
        for holder in (document, *parts):
            for annotation in _objects(holder.get("annotations"), "annotation"):
                for span in _spans(annotation, reading):
                    if (at := bisect_right(starts, span.start) - 1) < 0:
                        raise MalformedError(
                            "an annotation lies before any text", "Check its offset."
                        )
                    span.start, span.end = span.start - starts[at], span.end - starts[at]
                    texts[at].spans.append(span)
        name = as_name(document.get("id") or "", '"id"').strip()
        meta = {k: v for k, v in as_meta(document.get("infons"), '"infons"').items() if is_brief(v)}
        yield Record(name or None, *_joined(texts), meta, reading.source.name, line, derived=True)


def _objects(values: object, what: str) -> list[Fields]:
    return [Fields(one, f"a BioC {what}") for one in as_list(values or [], f"the {what}s")]


def _passage(fields: Fields) -> _Passage:
    text = as_text(fields.get("text"), '"text"') or ""
    return _Passage(as_offset(fields.need("offset"), '"offset"'), text, [])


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
            RawSpan(start, start + length, as_name(label or UNTYPED, "a label"), text=surface)
        )
    return spans


def _joined(passages: list[_Passage]) -> tuple[str, list[RawSpan]]:
    """Put each passage at its offset, with spaces between them."""
    pieces, spans, length = [], [], 0
    for passage in passages:
        gap = max(passage.offset - length, 0)
        if gap > _LONGEST_GAP or length > limits.DOCUMENT_CHARACTERS:
            raise MalformedError(
                "a passage starts far past the text before it", "Check its offset."
            )
        pieces.append(" " * gap + passage.text)
        for span in _in_code_points(passage):
            span.start, span.end = span.start + length + gap, span.end + length + gap
            spans.append(span)
        length += len(pieces[-1])
    return "".join(pieces), spans


def _in_code_points(passage: _Passage) -> list[RawSpan]:
    """Tools count characters, bytes or UTF-16 units. The annotations' own texts show which."""
    text, spans = passage.text, passage.spans
    if text.isascii() or not spans:
        return spans
    for unit in ("codepoints", "bytes", "utf16"):
        moved = offsets.moved(spans, offsets.converted(text, offsets.offsets_of(spans), unit))
        if all(
            0 <= one.start < one.end and one.text in (None, "", text[one.start : one.end])
            for one in moved
        ):
            return moved
    return spans


FORMAT = Format(_recognises, read)
