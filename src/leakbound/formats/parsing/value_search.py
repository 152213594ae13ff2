"""Search a text for a value, allowing for differences of width, spacing and letter case."""

import re
import unicodedata
from collections.abc import Iterator

import regex

from leakbound.formats import limits
from leakbound.formats.records import MalformedError

# Scripts written without spaces have no word edges to keep to; in Korean, particles attach.
_SPACELESS = r"\p{Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORDLIKE = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_SPACELESS}]]"
_INSIDE_WORD = regex.compile(rf"(?V1)(?<={_WORDLIKE}){_WORDLIKE}")
# One character for one, so that offsets hold: full-width forms, curly quotes and dashes.
_PLAIN = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},
    **dict.fromkeys(map(ord, "\u2018\u2019"), ord("'")),
    **dict.fromkeys(map(ord, "\u201c\u201d"), ord('"')),
    **dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2212"), ord("-")),
}


def is_inside_word(text: str, at: int) -> bool:
    return _INSIDE_WORD.match(text, at) is not None


class ValueSearch:
    """One text, to be searched for the given number of values."""

    def __init__(self, text: str, values: int) -> None:
        if values * len(text) > limits.SEARCHED_CHARACTERS:
            cause = f"the document is too long to search for {values:,} values"
            raise MalformedError(cause, "Split the document.")
        self._text = text
        self._plain = text if text.isascii() else text.translate(_PLAIN)

    def whole_words(self, value: str) -> list[tuple[int, int]]:
        """Return the start and end of each occurrence that is not part of a longer word.

        Case is ignored only in a value of several words: "May" must not mask every "may".
        """
        words = value.split()
        return self._outside_words(self._matches(words, r"\s+", ignore_case=len(words) > 1))

    def spellings(self, value: str) -> list[str]:
        """Return the ways in which the text writes a value that a language model has named.

        If it has none as `whole_words` allows, case is ignored, and then spaces too.
        """
        found = self.whole_words(value)
        if not found and value.strip() not in self._text:
            found = self._outside_words(self._matches(value.split(), r"\s+", ignore_case=True))
            letters = list(unicodedata.normalize("NFC", "".join(value.split())))
            found = found or self._outside_words(self._matches(letters, r"\s*", ignore_case=True))
        return list(dict.fromkeys(self._text[start:end] for start, end in found))

    def _matches(self, parts: list[str], gap: str, ignore_case: bool) -> Iterator[re.Match[str]]:
        pattern = gap.join(map(_pattern, parts)) or "(?!)"
        return re.finditer(pattern, self._plain, re.IGNORECASE if ignore_case else 0)

    def _outside_words(self, matches: Iterator[re.Match[str]]) -> list[tuple[int, int]]:
        places = (match.span() for match in matches)
        return [one for one in places if not any(is_inside_word(self._text, at) for at in one)]


def _pattern(word: str) -> str:
    """Match a word whether its accents are composed or not."""
    forms = (word, unicodedata.normalize("NFC", word), unicodedata.normalize("NFD", word))
    escaped = dict.fromkeys(re.escape(form.translate(_PLAIN)) for form in forms)
    return f"(?:{'|'.join(escaped)})"
