"""Replace the stretches of a text that a detector found, in one of the masking styles."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from leakbound.core.columns.characters import Outline
from leakbound.core.documents import Span
from leakbound.core.errors import require_choice
from leakbound.labels.taxonomy import concept_of

STYLES = ("label", "stars", "numbered", "pseudonym")

Replace = Callable[[str, str], str]  # from a label and the value to hide, to what stands instead
Style = Callable[[], Replace]  # called once for each record


class Mask(NamedTuple):
    start: int
    end: int
    label: str


def masks_of(text: str, spans: Iterable[Span]) -> list[Mask]:
    """Widen spans to whole graphemes and join those that overlap. The longest gives the label."""
    masks = [Mask(span.start, span.end, span.label) for span in spans if span.start < span.end]
    if masks and (not text.isascii() or "\r\n" in text):
        masks = _widened(text, masks)
    joined: list[Mask] = []
    longest = 0
    for mask in sorted(masks):
        length = mask.end - mask.start
        if joined and mask.start < joined[-1].end:
            last = joined[-1]
            label = mask.label if length > longest else last.label
            joined[-1] = Mask(last.start, max(last.end, mask.end), label)
            longest = max(longest, length)
        else:
            joined.append(mask)
            longest = length
    return joined


def masked(text: str, masks: Iterable[Mask], replace: Replace) -> str:
    pieces: list[str] = []
    position = 0
    for start, end, label in masks:
        value = text[start:end]
        pieces += text[position:start], replace(_safe_label(label, value), value)
        position = end
    return "".join([*pieces, text[position:]])


def style_named(name: str, language: str | None) -> Style:
    require_choice("--style", name, STYLES)
    if name == "numbered":
        return _numbering
    if name == "stars":
        return lambda: lambda _label, value: "*" * len(value)
    if name == "label":
        return lambda: lambda label, _value: f"[{label}]"
    from leakbound.redacting.pseudonyms import Pseudonyms

    pseudonyms = Pseudonyms(language)
    return lambda: lambda label, value: pseudonyms.of(label, normalised(value))


def normalised(value: str) -> str:
    """Return the form in which two spellings of one value are equal: case, width and spacing."""
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split())


def _numbering() -> Replace:
    names: dict[str, str] = {}
    counts: dict[str, int] = defaultdict(int)

    def replace(label: str, value: str) -> str:
        key = normalised(value)
        if key not in names:
            counts[label] += 1
            names[key] = f"[{label}_{counts[label]}]"
        return names[key]

    return replace


def _safe_label(label: str, value: str) -> str:
    """A language model may answer with the value as its label, which would write it back."""
    name, hidden = normalised(label.replace("_", " ")), normalised(value)
    is_quote = name in hidden or f" {hidden} " in f" {name} "
    return "PII" if is_quote and concept_of(label) is None else label


def _widened(text: str, masks: list[Mask]) -> list[Mask]:
    outline = Outline.of([text])
    if outline.joins is None:
        return masks
    begun = outline.graphemes_before(np.arange(len(text) + 1))
    starts, ends, labels = zip(*masks, strict=True)
    firsts = np.searchsorted(begun, begun[np.add(starts, 1)], "left") - 1
    lasts = np.searchsorted(begun, begun[list(ends)], "right") - 1
    return list(map(Mask, firsts.tolist(), lasts.tolist(), labels))
