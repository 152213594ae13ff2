"""Validate the spans that a file gives, and turn them into arrays of code point offsets."""

from collections.abc import Callable, Sequence
from itertools import islice
from operator import attrgetter

import numpy as np

from leakbound.core.arrays import Ints, packed, starts_of
from leakbound.core.corpus import Spans
from leakbound.core.wording import counted
from leakbound.formats import offsets
from leakbound.formats.corpus.batches import report
from leakbound.formats.corpus.find_values import place_values
from leakbound.formats.corpus.offset_hints import refuse_token_offsets
from leakbound.formats.corpus.span_columns import Labels, clipped, offset_column, score_column
from leakbound.formats.corpus.surfaces import is_alike, is_same, labels_that_are_text
from leakbound.formats.corpus.unread import settle_unread
from leakbound.formats.records import (
    MalformedError,
    RawSpan,
    Reading,
    RebuiltSpan,
    Record,
    UnplacedValue,
    shown_id,
)

UNKNOWN_LENGTH = 2**31 - 1
_LONGEST_LABEL, _NOT_SHOWN = 200, "(a piece of the text)"
_SURFACE = attrgetter("text")
# A cause is looked for in this much of a document, so that a fault stays quick to report.
_DIAGNOSED_SPANS, _DIAGNOSED_CHARACTERS = 200, 1_000_000


def any_needs_text(batch: Sequence[Record], reading: Reading) -> bool:
    """Do `needs_text` for a whole batch, which is quicker than asking about each record."""
    has_surfaces = [mark for record in batch for mark in record.spans if mark.text]
    converted = (one for one in batch if one.has_values or one.countings or reading.options.offsets)
    return bool(has_surfaces) or any(needs_text(record, reading) for record in converted)


def needs_text(record: Record, reading: Reading) -> bool:
    """Whether the spans can be placed, or checked, only with the text at hand."""
    counted_otherwise = record.countings or reading.options.offsets
    return bool(record.spans and (counted_otherwise or any(map(_SURFACE, record.spans)))) or (
        record.has_values
    )


def checked_spans(
    batch: Sequence[Record],
    numbers: Ints,
    lengths: Ints,
    labels: Labels,
    reading: Reading,
    text_of: Callable[[Record], str | None] = attrgetter("text"),
) -> Spans:
    """Return the spans of a batch, adding whatever is wrong to the reading's faults.

    `text_of` is asked only if a label may be a piece of the text, which is rare.
    """
    for record in batch:
        if record.has_values or record.countings or record.unread or reading.options.offsets:
            _to_code_points(record, reading)
    refuse_token_offsets(batch, reading)
    marks: list[RawSpan] = []
    for record in batch:
        marks += record.spans
    sizes = packed([len(record.spans) for record in batch], "q")
    owner = np.repeat(np.arange(len(batch)), sizes)
    start = offset_column([mark.start for mark in marks])
    end = offset_column([mark.end for mark in marks])
    known = len(labels)
    label = labels.codes_of(marks)
    wrong = (start < 0) | (end <= start) | (end > lengths[owner])
    if len(labels) > known:
        unusable = [
            code for code, name in enumerate(labels) if code >= known and _is_unusable_label(name)
        ]
        wrong |= np.isin(label, unusable)
        _refuse_text_as_labels(batch, set(islice(labels, known, None)), labels, text_of, reading)
    elif labels.refused:
        _refuse_text_as_labels(batch, set(), labels, text_of, reading)
    suspects = wrong
    if [mark for mark in marks if mark.text]:
        suspects = wrong | np.array([mark.text is not None for mark in marks])
    firsts = starts_of(sizes)
    remedies: dict[int, str | None] = {}
    for at, of in zip(np.flatnonzero(suspects).tolist(), owner[suspects].tolist(), strict=True):
        record, span = batch[of], at - int(firsts[of])
        if problem := _problem(record, span, int(lengths[of]), reading):
            if of not in remedies:
                remedies[of] = _likely_remedy(record, reading)
            if remedies[of] is None or remedies.setdefault(~of, problem[0]) == problem[0]:
                report(reading, record, problem[0], remedies[of] or problem[1], span=span)
    document = numbers.astype(np.int32)[owner]
    return Spans(document, start.astype(np.int32), end.astype(np.int32), label, score_column(marks))


def _refuse_text_as_labels(
    batch: Sequence[Record],
    new: set[str],
    labels: Labels,
    text_of: Callable[[Record], str | None],
    reading: Reading,
) -> None:
    labels.refused |= labels_that_are_text(batch, new, text_of)
    remedy = (
        "Give the kind of value, such as PERSON. If another column or key has it, name that with "
        f"{reading.with_columns(label='NAME')}."
    )
    for record in batch if labels.refused else ():
        for at, span in enumerate(record.spans):
            if span.label in labels.refused:
                span.label = _NOT_SHOWN
                cause = (
                    f"the label of span {span.start}-{span.end} of document {shown_id(record.id)}"
                )
                report(reading, record, f"{cause} is just the text that it covers", remedy, span=at)


def _to_code_points(record: Record, reading: Reading) -> None:
    try:
        if record.spans and not record.derived:
            _convert_offsets(record, reading)
        if record.has_values:
            _require_text(record, "gives values without offsets")
            place_values(record, reading)
        if record.unread:
            settle_unread(record, reading)
    except MalformedError as error:
        record.spans = []
        report(reading, record, error.cause, error.remedy)


def _require_text(record: Record, because: str) -> str:
    if record.text is None:
        cause = f"document {shown_id(record.id)} {because}, and has no text to place them in"
        raise MalformedError(cause, "Evaluate it against the gold, or name that with --texts.")
    return record.text


def _convert_offsets(record: Record, reading: Reading) -> None:
    asked = reading.options.offsets
    countings = (asked,) if asked else record.countings
    placed = [mark for mark in record.spans if not isinstance(mark, UnplacedValue)]
    if not countings or not placed:
        return
    if record.text is None and len(countings) > 1:
        reading.tally("Without the text, the offsets of {} were taken as code points.", "record")
        return
    text = record.text or ""
    if not offsets.words_in(countings[0]) <= {"codepoints", "inclusive"} or record.text is not None:
        text = _require_text(record, "has offsets that are not code points")
    given = offsets.offsets_of(placed)
    if record.text is None:
        found = given + np.array([0, "inclusive" in offsets.words_in(countings[0])])
    else:
        found = offsets.converted(text, given, countings[0])
    if len(countings) > 1:
        found = _offsets_by_surfaces(record, placed, countings, reading)
    values = [mark for mark in record.spans if isinstance(mark, UnplacedValue)]
    record.given, record.spans = placed, offsets.moved(placed, found) + values


def _offsets_by_surfaces(
    record: Record, marks: list[RawSpan], countings: Sequence[str], reading: Reading
) -> Ints:
    """Convert offsets whose unit the format leaves open, choosing the unit by the surfaces."""
    text, given = record.text or "", offsets.offsets_of(marks)
    found = {one: offsets.converted(text, given, one) for one in countings}
    first = found[countings[0]]
    if all(np.array_equal(first, other) for other in found.values()):
        return first
    if not all(map(_SURFACE, marks)):
        flag = reading.option("offsets")
        cause = f"the file does not say how offsets count, and in document {shown_id(record.id)} "
        choices = ", ".join(f"{flag} {one} if they {offsets.WORDS[one]}" for one in countings)
        raise MalformedError(f"{cause}it matters", f"Add {choices}; the first is the tool's own.")
    for counting in sorted(countings, key=lambda one: one != "codepoints"):
        if _surfaces_fit(text, marks, found[counting]):
            reading.tally(
                f"By their surfaces, the offsets of {{}} in the {reading.subject} "
                f"{offsets.WORDS[counting]}; they were converted.",
                "document",
                counting != "codepoints",
            )
            return found[counting]
    return first


def _surfaces_fit(
    text: str, marks: Sequence[RawSpan], found: Ints, counting: str = "codepoints"
) -> bool:
    return all(
        0 <= start < end and (not mark.text or _holds(mark, text[start:end], counting))
        for mark, (start, end) in zip(marks, found.tolist(), strict=True)
    )


def _holds(mark: RawSpan, found: str, counting: str) -> bool:
    """To tell units apart, white space must count: an end that is one too far often adds some."""
    return is_same((mark.text or "").casefold(), found.casefold(), counting) or (
        found == found.strip() and not isinstance(mark, RebuiltSpan) and is_alike(mark, found)
    )


def _likely_remedy(record: Record, reading: Reading) -> str | None:
    """Suggest the `--offsets` value, if any, under which every surface of the document fits."""
    marks = [
        mark
        for mark in record.given or record.spans
        if mark.text and type(mark) is not UnplacedValue
    ]
    marks = [mark for mark in marks if mark.end < _DIAGNOSED_CHARACTERS // 4][:_DIAGNOSED_SPANS]
    if not marks or record.text is None or record.derived:
        return None
    text, given = record.text[:_DIAGNOSED_CHARACTERS], offsets.offsets_of(marks)
    used = reading.options.offsets or (record.countings or ("codepoints",))[0]
    if _surfaces_fit(text, marks, offsets.converted(text, given, used), used):
        return None
    for counting in offsets.alternatives(text):
        if _surfaces_fit(text, marks, offsets.converted(text, given, counting), counting):
            flag = reading.option("offsets")
            return f"The offsets fit if they {offsets.described(counting)}: add {flag} {counting}."
    return None


def _is_unusable_label(label: str) -> bool:
    broken = not label.isascii() and any("\ud800" <= one <= "\udfff" for one in label)
    return not label.strip() or len(label) > _LONGEST_LABEL or broken


def _problem(record: Record, at: int, length: int, reading: Reading) -> tuple[str, str] | None:
    mark = record.spans[at]
    is_value = isinstance(mark, UnplacedValue)
    cause = None if is_value else _misplacement(mark, record, length, reading)
    if cause is None and _is_unusable_label(mark.label):
        cause = "of {} has no usable label", f"Give a name of 1 to {_LONGEST_LABEL} characters."
    if cause is None:
        return None
    shown = record.given[at] if record.given and at < len(record.given) else mark
    start, end = clipped(shown.start), clipped(shown.end)
    span = "a value" if is_value else f"span {start}-{end}"
    return f"{span} {cause[0].replace('{}', f'document {shown_id(record.id)}')}", cause[1]


def _misplacement(
    mark: RawSpan, record: Record, length: int, reading: Reading
) -> tuple[str, str] | None:
    start, end, counting = mark.start, mark.end, reading.options.offsets or "codepoints"
    if 0 <= start < end <= length:
        if (
            not mark.text
            or record.text is None
            or is_same(mark.text, record.text[start:end], counting)
        ):
            return None
        if is_alike(mark, record.text[start:end]):
            notice = (
                f"In the {reading.subject}, the text given for {{}} differs in case or white space "
                "from that at the offsets. The offsets were kept."
            )
            reading.tally(notice, "span", not isinstance(mark, RebuiltSpan))
            return None
        if isinstance(mark, RebuiltSpan):
            remedy = "If the text was read in pieces, add each piece's start to its offsets."
            return 'of {} has nothing in common with its "word"', remedy
        remedy = "Offsets count code points in the text as it is, BOM and CR included."
        return "of {} does not hold the text given for it", remedy
    flag = reading.option("offsets")
    if record.given and min(start, end) < 0:
        return "is outside {} or cuts a character in two", f"Check {flag}."
    if start < 0:
        return "starts before {}", "Offsets count from 0."
    if end < start:
        return "of {} is reversed", "The end is exclusive and must pass the start."
    if end == start:
        return "of {} is empty", f"The end is exclusive; if not in this file, add {flag} inclusive."
    remedy = f"Offsets count code points; for bytes or UTF-16 units, add {flag} bytes or utf16."
    return f"ends past {{}} ({counted(length, 'character')})", remedy
