"""Recognise the values that were masked in a record, however its other fields spell them."""

import html
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property, lru_cache
from urllib.parse import unquote

import regex

from leakbound.labels.taxonomy import concept_of, lineage
from leakbound.redacting.masks import normalised

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_CAPITALISED = regex.compile(r"(?<![\p{L}\p{N}])\p{Lu}[\p{L}\p{M}]+(?![\p{L}\p{N}])")
_ACCENT = regex.compile("[\u0300-\u036f]")
_NOT_DIGITS = regex.compile(r"\D+")
# Shorter values, such as an age or a year, turn up in other fields by chance.
_LEAST_DIGITS, _LEAST_LETTERS, _LEAST_RUN_TOGETHER = 5, 3, 6
# Parts of many addresses that name nobody. They are also the usual names of roles and categories.
_COMMON_WORDS = {
    *("admin", "assistant", "billing", "com", "contact", "email", "example", "help", "http"),
    *("https", "info", "legal", "mail", "net", "office", "org", "sales", "service", "support"),
    *("system", "test", "user", "web", "www"),
}


class MaskedValues:
    def __init__(self, labelled: Collection[tuple[str, str]]) -> None:
        """`labelled` has the label and the value of each mask."""
        self._labelled = labelled
        self.written = {value for _, value in labelled}

    def stand_in(self, text: str) -> bool:
        """Whether a text holds a whole value, or one of a person's names."""
        if len(text) < 2 or not self.written:
            return False
        words = words_of(text)
        each = words.split()
        if any(value in words for word in set(each) for value in self._by_first_word.get(word, ())):
            return True
        if _NOT_DIGITS.sub("", text) in self._numbers:
            return True
        if self._is_run_together("".join(each)):
            return True
        return any(
            len(name) >= _LEAST_LETTERS and words_of(name) in self._names
            for name in _CAPITALISED.findall(text)
        )

    def have_part(self, text: str) -> bool:
        """Whether a text is just a part of a value, such as the surname, or a short value."""
        if not self.written:
            return False
        words = words_of(text)
        if is_distinctive(words):
            is_possible = self._vocabulary.issuperset(words.split())  # quicker than the search
            return is_possible and words.strip() not in _COMMON_WORDS and words in self._all_words
        if text in self.written:
            return text.isalpha() and len(text.encode()) > 1
        is_name = bool(_CAPITALISED.fullmatch(text)) and words in self._names
        return is_name or (not text.isascii() and text in self._surnames)

    def _is_run_together(self, letters: str) -> bool:
        for at in range(len(letters) - _LEAST_RUN_TOGETHER + 1):
            for value in self._run_together.get(letters[at : at + _LEAST_RUN_TOGETHER], ()):
                end = at + len(value)
                before, after = letters[at - 1 : at], letters[end : end + 1]
                is_in_a_longer_number = (before.isdigit() and value[0].isdigit()) or (
                    after.isdigit() and value[-1].isdigit()
                )
                if letters.startswith(value, at) and not is_in_a_longer_number:
                    return True
        return False

    @cached_property
    def _worded(self) -> list[str]:
        return [words for words in map(words_of, self.written) if is_distinctive(words)]

    @cached_property
    def _all_words(self) -> str:
        return "\n".join(self._worded)

    @cached_property
    def _vocabulary(self) -> set[str]:
        return set(self._all_words.split())

    @cached_property
    def _by_first_word(self) -> dict[str, list[str]]:
        values = defaultdict(list)
        for words in self._worded:
            values[words.split()[0]].append(words)
        return values

    @cached_property
    def _run_together(self) -> dict[str, list[str]]:
        """The values as `AnaRoe.pdf` or `MRN123456` would hold them, by their first characters."""
        values = defaultdict(list)
        for each in map(str.split, self._worded):
            letters = "".join(each)
            # One plain word may begin another, as "German" does "Germany".
            if len(letters) >= _LEAST_RUN_TOGETHER and (len(each) > 1 or not letters.isalpha()):
                values[letters[:_LEAST_RUN_TOGETHER]].append(letters)
        return values

    @cached_property
    def _numbers(self) -> set[str]:
        """A phone or a card is the same number however it is spaced."""
        digits = (_NOT_DIGITS.sub("", value) for value in self.written)
        return {number for number in digits if len(number) >= _LEAST_DIGITS}

    @cached_property
    def _people(self) -> list[str]:
        return [value for label, value in self._labelled if _is_person(label)]

    @cached_property
    def _names(self) -> set[str]:
        return {words_of(name) for value in self._people for name in _CAPITALISED.findall(value)}

    @cached_property
    def _surnames(self) -> set[str]:
        """A Chinese, Japanese or Korean surname may be just the name's first character."""
        return {value[0] for value in self._people}


def words_of(text: str) -> str:
    """Return the words with a space on both sides of each, so that `in` compares whole words.

    Case, width, accents and the escapes of URLs and HTML are taken out.
    """
    text = normalised(html.unescape(unquote(text)))
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))
    return f" {' '.join(_WORD.findall(text))} "


def letters_of(text: str) -> str:
    return words_of(text).replace(" ", "")


def is_distinctive(words: str) -> bool:
    joined = words.replace(" ", "")
    if joined.isdigit():
        return len(joined) >= _LEAST_DIGITS
    return len(joined) >= (_LEAST_LETTERS if joined.isascii() else 2)


@lru_cache(maxsize=1024)
def _is_person(label: str) -> bool:
    return "PERSON" in lineage(concept_of(label) or "PII")
