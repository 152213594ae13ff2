"""Read texts with inline tags such as `<PERSON>Ana</PERSON>`, and plain text files."""

import re
from collections.abc import Iterable, Iterator

from leakbound.core.wording import counted
from leakbound.formats import key_names, limits
from leakbound.formats.files.lines import filled_lines
from leakbound.formats.parsing.fields import Fields
from leakbound.formats.parsing.json_values import is_json
from leakbound.formats.parsing.rows import (
    is_tabular,
    looked_ahead,
    objects_in,
    records_of,
    sample_fields,
)
from leakbound.formats.parsing.span_shapes import record_of
from leakbound.formats.records import Format, MalformedError, RawSpan, Reading, Record

_NAME = r"[^\W\d][\w.-]{0,99}"
# A text that merely holds some HTML is not labelled.
_HTML = (
    "a|b|i|s|u|p|br|hr|em|strong|span|div|li|ul|ol|dl|dt|dd|td|tr|th|table|thead|tbody|h[1-6]|html"
    "|head|body|code|pre|blockquote|sub|sup|del|kbd|font|small|details|summary|script|style|img"
)
_TAG = re.compile(
    rf"""<(/?)(?!(?:{_HTML})[ >])({_NAME})((?: +{_NAME}=(?:"[^"<>]*"|'[^'<>]*'))*+) *>"""
)
_CLOSING = re.compile(rf"</(?!(?i:{_HTML})>){_NAME}>")
_HTML_CLOSING = re.compile(rf"</(?:{_HTML})>")
_CAPITALS = re.compile(r"</[A-Z][A-Z_0-9]+>")
_TYPE = re.compile(r"""\b(?:type|label)=["']([^"']+)""", re.IGNORECASE)
_ROWS_SEARCHED = 5_000  # rows without PII have no tags, so the first few may not show any
_SPAN_KEYS = (*key_names.SPANS, *key_names.START, *key_names.LABEL)


def _recognises(reading: Reading) -> bool:
    source = reading.source
    if is_json(source) or is_tabular(reading):
        found = sample_fields(reading)
        ahead = (objects_in([value]) for value in looked_ahead(reading, _ROWS_SEARCHED))
        texts = (str(one.get(*key_names.TEXT)) for some in ahead for one in some)
        has_spans = any(one.key(*_SPAN_KEYS) in one for one in found)
        return not has_spans and _are_labelled(texts, reading)
    if parent := source.cache.get("parent"):  # a file with no PII has no tag to know it by
        if "inline" not in parent.cache:
            texts = (one.head for one in parent.members if one.suffix == source.suffix)
            parent.cache["inline"] = any(map(_CLOSING.search, texts))
        return bool(parent.cache["inline"])
    return bool(_CLOSING.search(source.head)) and "\tO\n" not in source.head.replace("\r", "")


def _are_labelled(texts: Iterable[str], reading: Reading) -> bool:
    """A tag in capitals is a label. Others may be markup that a few of the texts quote."""
    tagged = total = 0
    for text in texts:
        if _CAPITALS.search(text) and _CLOSING.search(text):
            return True
        total += 1
        tagged += bool(_CLOSING.search(text)) and not _HTML_CLOSING.search(text)
    # A corpus needs no labels, so there only what is plainly a label counts as one.
    return reading.role != "corpus" and 20 * tagged > total


def read(reading: Reading) -> Iterator[Record]:
    """Read a single file as one document a line, and a folder as one document a file."""
    source = reading.source
    if is_json(source) or is_tabular(reading):
        yield from records_of(reading, _tagged_record)
        return
    parent = source.cache.get("parent")
    in_folder = parent is not None and (parent.is_folder or len(parent.members) > 1)
    for number, line in [(1, source.text())] if in_folder else filled_lines(source.text()):
        try:
            if in_folder or line.strip():
                yield Record(None, *_strip_tags(line), {}, source.name, number, derived=True)
        except MalformedError as error:
            reading.fault(error.cause, error.remedy, number)


def _tagged_record(fields: Fields, reading: Reading, line: int) -> Record:
    record = record_of(fields, [], reading, line)
    if record.text is None:
        fields.need("text")
    record.text, record.spans = _strip_tags(record.text or "")
    record.derived = True
    return record


def _strip_tags(marked: str) -> tuple[str, list[RawSpan]]:
    pieces: list[str] = []
    spans: list[RawSpan] = []
    opened: list[tuple[re.Match[str], RawSpan]] = []
    done = length = 0
    for tag in _TAG.finditer(marked):
        pieces.append(marked[done : tag.start()])
        length, done = length + len(pieces[-1]), tag.end()
        if not tag[1]:
            kind = _TYPE.search(tag[3])
            spans.append(RawSpan(length, length, kind[1] if kind else tag[2]))
            opened.append((tag, spans[-1]))
        elif opened and opened[-1][0][2].lower() == tag[2].lower():
            opened.pop()[1].end = length
        else:
            raise _unpaired(opened[-1][0] if opened else tag)
        if len(spans) > limits.DOCUMENT_SPANS:
            cause = f"a document has more than the limit of {counted(len(spans) - 1, 'span')}"
            raise MalformedError(cause, "Split it into several documents.")
    if opened:
        raise _unpaired(opened[-1][0])
    return "".join([*pieces, marked[done:]]), spans


def _unpaired(tag: re.Match[str]) -> MalformedError:
    remedy = (
        "Close each tag, the inner first. Documents of several lines go in a folder, one a file."
    )
    return MalformedError(f"the tag at character {tag.start() + 1:,} has no partner", remedy)


def _is_plain(reading: Reading) -> bool:
    source = reading.source
    return (
        reading.role == "corpus" and source.container is None and source.suffix in (".txt", ".text")
    )


def _plain(reading: Reading) -> Iterator[Record]:
    source = reading.source
    text = source.text(keep_mark=True)
    if text or "parent" in source.cache:
        yield Record(source.stem, text, [], {}, source.name, None, annotated=False)


FORMAT = Format(_recognises, read)
PLAIN = Format(_is_plain, _plain)
