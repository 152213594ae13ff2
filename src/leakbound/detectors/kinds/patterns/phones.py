"""Find phone numbers, checked against the numbering plans in `phonenumbers`.

The library's own matcher reads the whole text once for each region. Here one pattern finds the
runs of digits, and only those reach the library.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

import phonenumbers
from phonenumbers import PhoneNumber, PhoneNumberFormat

from leakbound.core.documents import Span
from leakbound.detectors.kinds.patterns.rules import END, LETTER, follows

REGIONS = {
    "de": ("DE", "AT", "CH"),
    "en": ("US", "GB", "IE", "AU", "NZ", "IN"),
    "es": ("ES", "MX", "AR", "CO", "CL", "US"),
    "fr": ("FR", "BE", "CH", "CA"),
    "it": ("IT",),
    "ja": ("JP",),
    "ko": ("KR",),
    "nl": ("NL", "BE"),
    "pt": ("PT", "BR"),
    "zh": ("CN", "TW", "HK"),
}
# Each region added makes more arbitrary numbers valid somewhere.
_DEFAULT_REGIONS = ("US", "GB", "JP", "CN", "ES", "DE", "FR")

_GROUP = r"(?:\([0-9]{1,5}\)[-.]?|[0-9]++(?:[-./][0-9]++)*+)"
_RUN = re.compile(rf"(?:\(\+[0-9]{{1,3}}\)|\+?{_GROUP})(?:(?: [-/] | )?{_GROUP})*+")
_CHUNK = re.compile(r"[(+0-9][^ ]*")
_DIGITS = re.compile("[0-9]+")
_TAIL = re.compile(rf"(?: ?(?:x|ext\.?|内線|转) ?[0-9]{{1,6}})?{END}(?![%円元]|,[0-9]{{2,3}}{END})")
_GLUED = re.compile(rf"(?<=[{LETTER}$€£¥￥#_])(?<!tel|fax)", re.IGNORECASE)
_CUE = re.compile(
    rf"(?:(?<![{LETTER}])(?:tel|tlf|tfno|fax|call|cell|dial|ruf|handy|m[oó][bv]il|celular|llam)"
    rf"|phone|電話|电话|携帯|手机|手機|連絡先|联系方式|致电|传真)[^0-9\0\n]*$",
    re.IGNORECASE,
)
_DECIMAL_OR_YEARS = re.compile(r"[0-9]+\.[0-9]+|(?:19|20)[0-9]{2} ?[-/] ?(?:19|20)[0-9]{2}")
_FEWEST_DIGITS, _MOST_DIGITS, _MOST_CHUNKS = 7, 17, 7
# A run in which this many chunks in a row start no phone number is a table of figures.
_PATIENCE = 3


def regions_of(language: str | None) -> tuple[str, ...]:
    """The regions whose numbers are read without a country code; none for an unknown language."""
    if language is None:
        return _DEFAULT_REGIONS
    code, *subtags = language.replace("_", "-").split("-")
    named = tuple(tag.upper() for tag in subtags if tag.upper() in phonenumbers.SUPPORTED_REGIONS)
    return named or REGIONS.get(code.lower(), ())


def _parsed(text: str, region: str | None) -> PhoneNumber | None:
    try:
        return phonenumbers.parse(text, region)
    except phonenumbers.NumberParseException:
        return None


def _breaks(groups: list[str]) -> set[int]:
    """Return the separators' positions, counted from the last digit so that no prefix counts."""
    return set(accumulate(len(group) for group in reversed(groups[1:])))


def _national_score(text: str, groups: list[str], region: str) -> float:
    number = _parsed(text, region)
    if number is None or not phonenumbers.is_valid_number(number):
        return 0
    digits = "".join(groups)
    usual = _DIGITS.findall(phonenumbers.format_number(number, PhoneNumberFormat.NATIONAL))
    # Without its trunk prefix, nearly any number is valid in Germany or Japan.
    if not digits.endswith("".join(usual)):
        return 0
    return 0.7 if len(groups) > 1 and _breaks(usual) <= _breaks(groups) else 0.4


@dataclass(frozen=True)
class Phones:
    regions: tuple[str, ...]
    label: str = "PHONE_NUMBER"

    def find(self, text: str) -> Iterator[Span]:
        taken = 0
        for run in _RUN.finditer(text):
            if len(run[0]) >= _FEWEST_DIGITS:
                chunks = [
                    c.span() for c in _CHUNK.finditer(text, max(taken, run.start()), run.end())
                ]
                for span in self._in_run(text, chunks):
                    taken = span.end
                    yield span

    def _in_run(self, text: str, chunks: list[tuple[int, int]]) -> Iterator[Span]:
        """Spaces separate the groups of one number, but also one number from the next."""
        first = failures = 0
        while first < len(chunks) and failures < _PATIENCE:
            for last in reversed(range(first, min(first + _MOST_CHUNKS, len(chunks)))):
                whole = last - first + 1 == len(chunks)
                if span := self._span(text, chunks[first][0], chunks[last][1], whole):
                    yield span
                    first, failures = last + 1, 0
                    break
            else:
                first, failures = first + 1, failures + 1

    def _span(self, text: str, start: int, end: int, whole: bool) -> Span | None:
        candidate = text[start:end]
        groups = _DIGITS.findall(candidate)
        if not _FEWEST_DIGITS <= sum(map(len, groups)) <= _MOST_DIGITS:
            return None
        tail = _TAIL.match(text, end)
        if not tail or _GLUED.match(text, start):
            return None
        announced = follows(_CUE, text, start)
        if not announced and _DECIMAL_OR_YEARS.fullmatch(candidate):
            return None
        score = self._score(candidate, groups)
        if announced and (score or whole):
            # The word is evidence enough for a number that no plan here knows.
            score = 0.9 if score >= 0.4 else 0.5
        # A part of a longer run needs more than validity, which chance often gives.
        if score < (0.4 if whole or len(groups) == 1 else 0.5):
            return None
        return Span(start, tail.end(), self.label, score)

    def _score(self, text: str, groups: list[str]) -> float:
        if "+" in text:
            number = _parsed(text, None)
            if number is None or not phonenumbers.is_possible_number(number):
                return 0
            return 0.95 if phonenumbers.is_valid_number(number) else 0.45
        return max(_national_score(text, groups, region) for region in self.regions)
