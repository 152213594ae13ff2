"""Read brat standoff: `x.txt` with `x.ann`. A BOM or CR in the text counts as a character."""

import re
from collections.abc import Iterator

from leakbound.core.errors import Fault
from leakbound.formats import limits
from leakbound.formats.annotators import are_annotators
from leakbound.formats.files.lines import filled_lines
from leakbound.formats.files.source import Source
from leakbound.formats.records import Format, RawSpan, Reading, Record

_SPAN = re.compile(r"T\S*\t([^\t]+?) (\d{1,12} \d{1,12}(?:;\d{1,12} \d{1,12})*+) *(?:\t(.*))?")
_OTHER_LINE = re.compile(r"([REAMN]\d*|#\S*|\*)\t")


def _recognises(reading: Reading) -> bool:
    source = reading.source
    is_named = any(one.suffix == ".ann" for one in (source, *source.members))
    return is_named or bool(_SPAN.fullmatch(re.split("[\r\n]", source.head[:1000])[0]))


def read(reading: Reading) -> Iterator[Record]:
    reading.source.cache["named by file"] = True
    by_folder = are_annotators([one for one in reading.source.members if one.suffix == ".ann"])
    for annotations, text in _pairs(reading):
        file = annotations or text
        assert file is not None
        if annotations is None and reading.role != "corpus":
            remedy = "Add one (empty if the text holds no PII), or take the text out of the folder."
            reading.faults.add(Fault("this text has no .ann file", remedy, file.name))
        elif text is None and reading.needs_text:
            remedy = "Put the text beside it, under the same name."
            reading.faults.add(Fault("this .ann file has no .txt", remedy, file.name))
        else:
            content = None if text is None else text.text(keep_mark=True)
            record = Record(file.stem, content, [], {}, file.name, None, span_lines=[])
            record.annotator = file.plain_path.parent.name if by_folder else None
            if annotations is not None and not reading.texts_only:
                _add_spans(record, annotations.text(), reading)
            yield record


def _pairs(reading: Reading) -> list[tuple[Source | None, Source | None]]:
    source = reading.source
    if source.path is None:
        reading.fault("brat is read from files", "Give the path of a folder.")
        return []
    if source.container is None:
        text = source.path.with_name(f"{source.stem}.txt")
        return [(source, source.sibling(text) if text.is_file() else None)]
    found = {(one.plain_path.with_suffix(""), one.suffix): one for one in source.members}
    stems = sorted({stem for stem, suffix in found if suffix in (".ann", ".txt")})
    stems = [
        s for s in stems if (s, ".ann") in found or s.name.lower() not in ("readme", "license")
    ]
    return [(found.get((stem, ".ann")), found.get((stem, ".txt"))) for stem in stems]


def _add_spans(record: Record, annotations: str, reading: Reading) -> None:
    assert record.span_lines is not None
    limits.check_spans(annotations.count("\nT"), record.file)
    for number, line in filled_lines(annotations):
        span = _SPAN.fullmatch(line)
        if span:
            limits.check_spans(len(record.spans) + span[2].count(";"), record.file, number)
            spans = _fragments(span[1], span[2], span[3])
            record.spans += spans
            record.span_lines += [number] * len(spans)
        elif line.strip() and not _OTHER_LINE.match(line):
            remedy = "A span reads: T1, a tab, LABEL START END, a tab, its text."
            reading.faults.add(Fault("this is not a brat line", remedy, record.file, number))


def _fragments(label: str, offsets: str, surface: str | None) -> list[RawSpan]:
    """Each fragment is a span; the surface joins them with a space."""
    spans = []
    at = 0
    pairs = [[int(offset) for offset in pair.split()] for pair in offsets.split(";")]
    for place, (start, end) in enumerate(pairs, 1):
        stop: int | None = at + end - start
        if place == len(pairs) and surface and surface[stop:].strip():  # editors add spaces
            stop = None
        spans.append(RawSpan(start, end, label, text=surface[at:stop] if surface else None))
        at += end - start + 1
    return spans


FORMAT = Format(_recognises, read)
