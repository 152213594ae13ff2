"""Check the stretches of a text that nobody annotated, which are left out of every count."""

from bisect import bisect_right

import numpy as np

from leakbound.formats import offsets
from leakbound.formats.records import MalformedError, Reading, Record, shown_id


def settle_unread(record: Record, reading: Reading) -> None:
    """Sort and merge the record's unread stretches, and drop the spans that start in one."""
    if record.text is None or reading.role == "predictions":
        record.unread = None  # only the gold says what was read
        return
    given = record.unread or []
    merged: list[tuple[int, int]] = []
    if reading.options.offsets and not record.derived:
        given = offsets.converted(record.text, np.array(given), reading.options.offsets).tolist()
    for start, end in sorted(given):
        if not 0 <= start <= end <= len(record.text):
            cause = f"an unread stretch is not within document {shown_id(record.id)}"
            raise MalformedError(cause, "Write it as [start, end], counted as the spans are.")
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        elif start < end:
            merged.append((start, end))
    record.unread = merged or None
    edges = [edge for stretch in merged for edge in stretch]
    kept = [at for at, span in enumerate(record.spans) if bisect_right(edges, span.start) % 2 == 0]
    if dropped := len(record.spans) - len(kept):
        notice = f"Left out {{}} of the {reading.subject} that began in text marked as unread."
        reading.tally(notice, "span", dropped)
        record.spans = [record.spans[at] for at in kept]
        record.span_lines = record.span_lines and [record.span_lines[at] for at in kept]
        record.given = None
