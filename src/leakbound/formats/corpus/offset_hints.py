"""Warn when spans without surfaces would fit far better under another offset unit."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import compress, count, islice
from typing import NamedTuple

import numpy as np

from leakbound.core.arrays import Ints
from leakbound.core.corpus import Corpus, Predictions, Spans
from leakbound.core.wording import counted
from leakbound.formats import offsets
from leakbound.formats.corpus.batches import report
from leakbound.formats.corpus.token_offsets import is_at_edges, seem_to_count_tokens
from leakbound.formats.records import Reading, Record

# These move every span, so a few that fit by chance must not raise the alarm.
_MOVE_EVERY_SPAN = ("inclusive", "one-based,inclusive", "bom", "crlf")
_COUNTINGS = (
    "utf16",
    "bytes",
    "lf",
    "no-bom",
    "stripped",
    "nfc",
    "nfd",
    "graphemes",
    *_MOVE_EVERY_SPAN,
)
_DOCUMENTS_TRIED, _DOCUMENTS_SEEN, _CHARACTERS_TRIED, _SPANS_TRIED = 40, 20_000, 100_000, 300
EDGE_DOCUMENTS = 2_000
_LIST_TOKENS = 'Give each record its list of "tokens", or convert the offsets to characters.'


class Case(NamedTuple):
    text: str
    spans: Ints  # (start, end) rows
    fits: Callable[[int, int], bool]


def misfit_notices(gold: Corpus, predictions: Predictions, unchecked: bool) -> list[str]:
    """Try each side's offsets against the other's, as only the user knows which is wrong."""
    if not unchecked:
        return []
    pairs = list(islice(_disagreeing(gold, predictions), _DOCUMENTS_SEEN))
    sides = [("predictions", "gold's", 1)]
    sides += [] if gold.tokens else [("gold", "predictions'", 0)]
    notices = []
    affected = _affected_texts([pair[0] for pair in pairs])
    chosen = {number: pairs[number] for numbers in affected.values() for number in numbers}
    for side, other, at in sides:
        cases = {
            n: Case(text, two[at], _is_among(two[1 - at])) for n, (text, *two) in chosen.items()
        }
        if found := _better_counting(affected, cases):
            whose = "predictions'" if at else "gold's"
            notices.append(
                _notice(f"The {whose}", f"equal the {other}", f"--{side}-offsets", found)
            )
    if seem_to_count_tokens((text, found) for text, _, found in pairs[:_DOCUMENTS_TRIED]):
        notices.append(
            "The predictions' offsets seem to count tokens, but were read as characters. "
            + _LIST_TOKENS
        )
    return notices + _space_notices(pairs[:_DOCUMENTS_TRIED])


def refuse_token_offsets(batch: Sequence[Record], reading: Reading) -> None:
    """A poor detector may give any offsets, so predictions get only a notice, elsewhere."""
    if reading.holds_results or reading.options.offsets:
        return
    plain = (
        one
        for one in batch
        if one.text and one.spans and not (one.derived or one.given or one.spans[0].text)
    )
    tried = list(islice(plain, _DOCUMENTS_TRIED))
    if seem_to_count_tokens((one.text or "", offsets.offsets_of(one.spans)) for one in tried):
        cause = "the offsets seem to count tokens: as characters, most spans are pieces of words"
        remedy = (
            f"{_LIST_TOKENS} If they are characters, add {reading.option('offsets')} codepoints."
        )
        report(reading, tried[0], cause, remedy)


def _space_notices(pairs: list[tuple[str, Ints, Ints]]) -> list[str]:
    """Some tokenizers count the space before a word as part of it."""
    tried = spaced = 0
    for text, gold, predicted in pairs:
        fits = _is_among(gold)
        tried += len(predicted)
        spaced += sum(text[a : a + 1] == " " and fits(a + 1, b) for a, b in predicted.tolist())
    notice = (
        f"Of {counted(tried, 'prediction')} tried, {spaced:,} would equal a gold span but for a "
        "leading space, which some tokenizers count. Nothing was trimmed, so exact matches suffer."
    )
    return [notice] if spaced and 5 * spaced >= tried else []


def edge_notices(records: Iterable[Record], flag: str) -> list[str]:
    """Check one file by itself, assuming that spans begin and end at the edges of words."""
    cases = [
        Case(one.text, offsets.offsets_of(one.spans[:_SPANS_TRIED]), partial(is_at_edges, one.text))
        for one in islice(records, EDGE_DOCUMENTS)
        if one.text and one.spans and not (one.derived or one.given or one.spans[0].text)
    ]
    found = _better_counting(_affected_texts([case.text for case in cases]), dict(enumerate(cases)))
    return [_notice("The", "lie on word edges", flag, found)] if found else []


def _notice(whose: str, how: str, flag: str, found: tuple[str, Counter[str]]) -> str:
    counting, spans = found
    return (
        f"{whose} offsets may {offsets.described(counting)}: read so, {spans['after']:,} of "
        f"{spans['moved']:,} spans tried {how}, against {spans['before']:,} now. Nothing was "
        f"shifted; if so, add {flag} {counting}."
    )


def _affected_texts(texts: list[str]) -> dict[str, list[int]]:
    """For each offset unit, find the first few texts in which it differs from code points."""
    openings = [text[:_CHARACTERS_TRIED] for text in texts]
    affected = {}
    for counting in _COUNTINGS:
        matters = map(partial(offsets.matters, counting.partition(",")[0]), openings)
        affected[counting] = list(islice(compress(count(), matters), _DOCUMENTS_TRIED))
    return affected


def _better_counting(
    affected: dict[str, list[int]], cases: dict[int, Case]
) -> tuple[str, Counter[str]] | None:
    found = []
    for counting, numbers in affected.items():
        spans = _fits((cases[number] for number in numbers), counting)
        fewest = 3 if counting in _MOVE_EVERY_SPAN else min(3, max(spans["moved"], 1))
        if spans["after"] >= max(fewest, 4 * spans["before"], spans["moved"] / 3):
            found.append((counting, spans))
    return max(found, key=lambda one: one[1]["after"] - one[1]["before"], default=None)


def _fits(cases: Iterable[Case], counting: str) -> Counter[str]:
    """Count the spans that this offset unit moves, and how many fit before and after."""
    spans: Counter[str] = Counter()
    for text, given, fits in cases:
        given = given[given[:, 1] < _CHARACTERS_TRIED]
        found = offsets.converted(text[:_CHARACTERS_TRIED], given, counting)
        for old, new in zip(given.tolist(), found.tolist(), strict=True):
            if old != new:
                spans["moved"] += 1
                spans["before"] += fits(*old)
                spans["after"] += 0 <= new[0] < new[1] and fits(*new)
    return spans


def _disagreeing(gold: Corpus, predictions: Predictions) -> Iterator[tuple[str, Ints, Ints]]:
    """Yield the documents with spans on both sides, from blocks in which some offsets differ."""
    for block in gold.blocks:
        if block.documents.stop > len(gold.opening_texts):
            return
        ours, theirs = block.spans, predictions.within(block)
        theirs = theirs[theirs.end > theirs.start]
        keys = [start * block.extent + end for start, end in map(block.place, (ours, theirs))]
        if set(keys[0].tolist()).issuperset(keys[1].tolist()):
            continue
        both = np.intersect1d(ours.document, theirs.document)
        for number, *spans in zip(
            both.tolist(), _rows(ours, both), _rows(theirs, both), strict=True
        ):
            yield gold.opening_texts[number], spans[0], spans[1]


def _rows(spans: Spans, documents: Ints) -> Iterator[Ints]:
    rows = np.stack([spans.start, spans.end], axis=1).astype(np.int64)
    firsts, lasts = (np.searchsorted(spans.document, documents, s) for s in ("left", "right"))
    lasts = np.minimum(lasts, firsts + _SPANS_TRIED)
    return (rows[a:b] for a, b in zip(firsts.tolist(), lasts.tolist(), strict=True))


def _is_among(rows: Ints) -> Callable[[int, int], bool]:
    known: set[tuple[int, ...]] = set()

    def fits(start: int, end: int) -> bool:
        if not known:
            known.update(map(tuple, rows.tolist()))
        return (start, end) in known

    return fits
