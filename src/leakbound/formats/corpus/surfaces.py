"""Compare what a span says of itself, its surface or its label, with the text at its offsets."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

from leakbound.formats import offsets
from leakbound.formats.records import RawSpan, RebuiltSpan, Record
from leakbound.labels.taxonomy import concept_of

_SPACES = re.compile(r"\s+")
_UNKNOWN_TOKEN = re.compile(r"\[UNK\]|<unk>|\ufffd", re.IGNORECASE)
_AS_BYTES = re.compile("[\0-\u0143]*")  # how a byte-level tokenizer spells any character
_TELLING_LETTERS = 2  # a word with fewer says nothing about its offsets
_LABEL_LIKE = re.compile(r"[A-Z][A-Z0-9_.-]*|[a-z][a-z_ ]*|\d{1,2}")
_NO_COINCIDENCE = 3  # this many labels do not each cover their own name by chance
_SLACK = 2  # by how many characters a label that repeats its text may differ in length


def is_same(surface: str, found: str, counting: str) -> bool:
    """Whether they are equal. Line-based formats cannot write a line break, and put a space."""
    if surface == found:
        return True
    found = offsets.as_counted(found, counting).removeprefix("\ufeff")
    return _SPACES.sub(" ", surface.removeprefix("\ufeff")) == _SPACES.sub(" ", found)


def is_alike(span: RawSpan, found: str) -> bool:
    """Whether a surface differs from the text only in case, white space or Unicode form."""
    if isinstance(span, RebuiltSpan):
        return _has_much_in_common(span.text or "", found)
    return _loosely(span.text or "") == _loosely(found)


def _loosely(text: str) -> str:
    return _SPACES.sub("", unicodedata.normalize("NFC", text).casefold()).removeprefix("\ufeff")


def _has_much_in_common(word: str, found: str) -> bool:
    """A tokenizer may drop accents and case, add marks of its own, or not know a character."""
    word = word.replace("Ġ", "")
    if _UNKNOWN_TOKEN.search(word) or (
        not found.isascii() and _AS_BYTES.fullmatch(word) and not word.isascii()
    ):
        return True
    if word.isascii() and len(_letters(word)) < _TELLING_LETTERS:
        return True
    short, long = sorted(map(_letters, (word, found)), key=len)
    pairs = [{one[at : at + 2] for at in range(len(one) - 1)} for one in (short, long)]
    return short in long or 3 * len(pairs[0] & pairs[1]) >= max(len(pairs[0]), 1)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def labels_that_are_text(
    batch: Sequence[Record], labels: set[str], text_of: Callable[[Record], str | None]
) -> set[str]:
    """Return those of the labels that mostly just repeat the text that they cover.

    One that is written like a label, as "doctor" is, may cover that very word. It is suspect only
    if several do, or if every label is as long as its span, which is also all that can be seen
    without the text.
    """
    unknown = {label for label in labels if not concept_of(label)}
    if not unknown:
        return unknown
    spans = [(record, span) for record in batch for span in record.spans]
    all_as_long = all(span.end - span.start == len(span.label) for _, span in spans)
    uses = Counter(span.label for _, span in spans if span.label in unknown)
    fitting = [
        (record, span)
        for record, span in spans
        if span.label in unknown and abs(span.end - span.start - len(span.label)) <= _SLACK
    ]
    fits = Counter(span.label for _, span in fitting)
    covered = [
        (
            span.label,
            span.text if (text := text_of(record)) is None else text[span.start : span.end],
        )
        for record, span in fitting
        if 2 * fits[span.label] > uses[span.label]
    ]
    repeats = Counter(label for label, found in covered if _repeats(label, found, all_as_long))
    suspects = {label for label, number in repeats.items() if 2 * number > uses[label]}
    if len(suspects) >= _NO_COINCIDENCE:
        return suspects
    plain = {label for label, found in covered if all_as_long and (found == label or " " in label)}
    return {label for label in suspects if label in plain or not _LABEL_LIKE.fullmatch(label)}


def _repeats(label: str, found: str | None, all_as_long: bool) -> bool:
    if found is None:
        return all_as_long and not _LABEL_LIKE.fullmatch(label)
    return _loosely(found).replace("_", "") == _loosely(label).replace("_", "")
