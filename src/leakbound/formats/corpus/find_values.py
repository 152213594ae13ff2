"""Search the text for the values that a file gives without offsets."""

from collections import defaultdict
from collections.abc import Iterator

from leakbound.core.wording import counted
from leakbound.formats import limits
from leakbound.formats.parsing.chat_replies import as_spelt_in
from leakbound.formats.parsing.span_shapes import LABEL_LIKE
from leakbound.formats.parsing.value_search import is_inside_word
from leakbound.formats.records import (
    MalformedError,
    RawSpan,
    Reading,
    Record,
    UnplacedValue,
    shown_id,
)
from leakbound.labels.taxonomy import concept_of


def place_values(record: Record, reading: Reading) -> None:
    """Replace each `UnplacedValue` by a span at every place where it stands.

    Places inside a longer word or a longer listed value count only if it has no other.
    """
    text = record.text or ""
    record.spans = as_spelt_in(text, record.spans)
    listed: dict[str, dict[str, RawSpan]] = defaultdict(dict)
    for mark in (mark for mark in record.spans if isinstance(mark, UnplacedValue)):
        kept = listed[mark.text or ""].setdefault(mark.label, mark)
        if kept.score is not None and (mark.score is None or mark.score > kept.score):
            kept.score = mark.score
    if len(listed) * len(text) > limits.SEARCHED_CHARACTERS:
        cause = f"document {shown_id(record.id)} is too long to search for {len(listed):,} values"
        raise MalformedError(cause, "Give offsets, or split the document.")
    spans = [mark for mark in record.spans if not isinstance(mark, UnplacedValue)]
    taken = bytearray(len(text))
    absent: list[RawSpan] = []
    budget = limits.DOCUMENT_SPANS
    for value in sorted(listed, key=len, reverse=True):
        starts = list(_occurrences(text, value, budget // len(listed[value])))
        budget -= len(starts) * len(listed[value])
        starts = _preferred_starts(text, starts, len(value), taken)
        for start in starts:
            taken[start : start + len(value)] = b"\1" * len(value)
        for one in listed[value].values():
            links = (one.entity_id, one.identifier_type)
            spans += [
                RawSpan(s, s + len(value), one.label, one.score, None, *links) for s in starts
            ]
        absent += () if starts else listed[value].values()
        reading.tally(
            f"In the {reading.subject}, a span was made at every occurrence of {{}} given without "
            "offsets and found more than once.",
            "value",
            len(starts) > 1,
        )
    given, record.span_lines, record.has_values = record.spans, None, False
    record.spans = sorted(spans, key=lambda mark: (mark.start, mark.end))
    if absent:
        _keep_absent(record, absent, given, reading)


def _occurrences(text: str, value: str, most: int) -> Iterator[int]:
    at = text.find(value) if value.strip() else -1
    while at >= 0:
        if (most := most - 1) < 0:
            cause = f"the values occur more often than the limit of {limits.DOCUMENT_SPANS:,}"
            raise MalformedError(cause, "Split the document.")
        yield at
        at = text.find(value, at + len(value))


def _preferred_starts(text: str, starts: list[int], size: int, taken: bytearray) -> list[int]:
    if len(starts) < 2:
        return starts
    whole = [
        s for s in starts if not is_inside_word(text, s) and not is_inside_word(text, s + size)
    ]
    starts = whole or starts
    return [start for start in starts if taken.find(0, start, start + size) >= 0] or starts


def _is_swapped(mark: RawSpan, text: str) -> bool:
    """Whether the label stands in the text, and is no known one, while the value looks like one."""
    if mark.label not in text or concept_of(mark.label):
        return False
    return bool(concept_of(mark.text or "") or LABEL_LIKE.fullmatch(mark.text or ""))


def _keep_absent(
    record: Record, absent: list[RawSpan], given: list[RawSpan], reading: Reading
) -> None:
    document, text = f"document {shown_id(record.id)}", record.text or ""
    # Swapped, the personal data would be printed as labels.
    if any(_is_swapped(mark, text) for mark in absent):
        cause = f"{document} seems to give a value before its label"
        raise MalformedError(cause, 'Write each pair as ["LABEL", "value"].')
    if reading.role != "predictions":
        place = next(at for at, mark in enumerate(given, 1) if mark is absent[0])
        cause = f"value {place} of {document} is not in its text"
        if len(absent) > 1:
            cause += (
                f", nor {'is' if len(absent) == 2 else 'are'} {counted(len(absent) - 1, 'other')}"
            )
        raise MalformedError(cause, "Copy it exactly: case, accents and spaces all count.")
    record.spans += absent
    reading.tally(
        "The predictions gave {} that the text does not hold; each is a false positive and masks "
        "nothing.",
        "value",
        len(absent),
    )
