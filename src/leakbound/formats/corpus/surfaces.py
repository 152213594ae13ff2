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
_CONSTANT = re.compile(r"[A-Z][A-Z0-9_.-]*")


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

    Without a text to compare, a batch gives itself away if every label is as long as its span.
    """
    labels = {label for label in labels if not concept_of(label)}
    if not labels:
        return labels
    spans = [(record, span) for record in batch for span in record.spans if span.label in labels]
    uses = Counter(span.label for _, span in spans)
    fitting = [
        (one, span) for one, span in spans if abs(span.end - span.start - len(span.label)) <= 2
    ]
    likely = Counter(span.label for _, span in fitting)
    are_all_as_long = all(s.end - s.start == len(s.label) for one in batch for s in one.spans)
    repeats: Counter[str] = Counter()
    for record, span in fitting:
        if 2 * likely[span.label] > uses[span.label]:
            text, is_constant = text_of(record), _CONSTANT.fullmatch(span.label)
            found = span.text if text is None else text[span.start : span.end]
            if found is None:
                repeats[span.label] += (
                    are_all_as_long and not is_constant and not span.label.islower()
                )
            else:
                repeats[span.label] += found == span.label or (
                    not is_constant and _loosely(found) == _loosely(span.label)
                )
    return {label for label, number in repeats.items() if 2 * number > uses[label]}
