"""Cut partly annotated documents down to what was read, for formats that cannot mark the rest."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from leakbound.core.columns.read_text import REVIEW_FIELD, gaps_between
from leakbound.core.wording import counted
from leakbound.formats.records import Record


def without_unread(records: Sequence[Record], format: str, notices: list[str]) -> list[Record]:
    """Make each stretch that was read a document, with an id such as `note-7:120-415`."""
    partly_read = sum(bool(record.unread) for record in records)
    if partly_read:
        notices.append(
            f"{format} cannot mark text as not annotated, so the annotated stretches of "
            f"{counted(partly_read, 'document')} were written as documents of their own, and the "
            "rest was left out. JSON Lines keeps everything."
        )
    return [stretch for record in records for stretch in _stretches(record)]


def _stretches(record: Record) -> Iterator[Record]:
    # A review's record holds offsets, and means nothing without the whole document.
    meta = {field: value for field, value in record.meta.items() if field != REVIEW_FIELD}
    if not record.unread:
        yield replace(record, meta=meta)
        return
    text, spans = record.text or "", sorted(record.spans, key=lambda span: span.start)
    starts = [span.start for span in spans]
    stretches: list[list[int]] = []
    for start, end in gaps_between(record.unread, len(text)):
        if not stretches or start >= stretches[-1][1]:
            stretches.append([start, end])
        # A span is kept whole, even where it runs on into unread text or the next stretch.
        own = spans[bisect_left(starts, start) : bisect_left(starts, end)]
        stretches[-1][1] = max(stretches[-1][1], end, *(span.end for span in own))
    for start, end in stretches:
        own = spans[bisect_left(starts, start) : bisect_left(starts, end)]
        tokens = record.tokens
        if tokens is not None:
            tokens = tokens[(tokens[:, 0] >= start) & (tokens[:, 1] <= end)] - start
        if own or text[start:end].strip():
            yield Record(
                f"{record.id}:{start}-{end}",
                text[start:end],
                [replace(span, start=span.start - start, end=span.end - start) for span in own],
                meta,
                record.file,
                record.line,
                tokens=tokens,
            )
