"""Split and normalise a text and its redacted copy into words that can be compared."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import regex

_KATAKANA = r"[\p{Katakana}ーｰﾞﾟ]"
_UNSPACED = r"[\p{Han}\p{Hiragana}]"  # written without spaces, so each character is a word
_TOKEN = regex.compile(
    rf"(?P<word>{_UNSPACED}\p{{M}}*+|{_KATAKANA}[{_KATAKANA}\p{{M}}]*+"
    rf"|[\p{{L}}\p{{N}}\p{{M}}--{_UNSPACED}--{_KATAKANA}]++)|[^\s\p{{Cf}}]",
    regex.V1,
)
_ACCENTS = dict.fromkeys(range(0x300, 0x370))
_PLACEHOLDER = regex.compile(
    rf"[\[<{{【〈＜［](?P<name>[A-Z][A-Z_ -]{{1,40}}?|[{_UNSPACED}{_KATAKANA}]{{1,10}})"
    r"[-_ ]?[0-9]{0,6}[\]>}】〉＞］]",
    regex.V1,
)
_ADDRESS = regex.compile(
    r"(?:https?://(?:www\.)?|www\.|@)(?P<host>(?P<name>(?:[-a-z0-9]{1,63}+\.){1,6}?)"
    r"(?:(?:com?|org|net|ac|ne|or)\.[a-z]{2}|[a-z]{2,6}))(?![-a-z0-9]|\.[a-z0-9])"
)


class Token(NamedTuple):
    """A word or a punctuation mark. White space is in no token."""

    start: int
    end: int
    key: str
    is_word: bool


@lru_cache(maxsize=1 << 14)
def _folded_character(character: str) -> str:
    return unicodedata.normalize("NFKD", character).casefold().translate(_ACCENTS)


def folded(text: str) -> str:
    """Remove case, width and accents, since a value that lost only those is still readable."""
    return text.lower() if text.isascii() else "".join(map(_folded_character, text))


def tokens(text: str) -> list[Token]:
    return [
        Token(*match.span(), folded(match[0]) or match[0], match.lastgroup is not None)
        for match in _TOKEN.finditer(text)
    ]


def letters(text: str, words: list[Token]) -> Iterator[tuple[int, str]]:
    """Yield (offset, character) for each folded letter or digit of these words."""
    for word in words:
        for offset in range(word.start, word.end):
            for letter in _folded_character(text[offset]):
                yield offset, letter


def without_placeholders(redacted: str, original: str) -> str:
    """Replace placeholders by stars, so that `[STREET]` does not align with "Main Street"."""
    lowered = original.lower()
    uses = Counter(match["name"] for match in _PLACEHOLDER.finditer(redacted))

    @cache
    def is_new(opener: str, name: str, closer: str) -> bool:
        if uses[name] <= original.count(name):
            return False
        if name.isascii() and name.isidentifier():
            return f"{opener}{name.lower()}{closer}" not in lowered
        # Brackets that the original has too may hold a value that is only partly replaced.
        return opener + name[0].lower() not in lowered and name[-1].lower() + closer not in lowered

    def starred(match: regex.Match[str]) -> str:
        return "*" if is_new(match[0][0], match["name"], match[0][-1]) else match[0]

    return _PLACEHOLDER.sub(starred, redacted)


def without_boilerplate(redacted: str, original: str) -> str:
    """Strip "https://www." and ".com" from made-up addresses, since real ones have them too."""
    hosts = {match["host"] for match in _ADDRESS.finditer(original.lower())}

    def name_only(match: regex.Match[str]) -> str:
        made_up = match["host"] not in hosts and "xx" not in match["name"]
        return f" {match['name'][:-1]} " if made_up else match[0]

    return _ADDRESS.sub(name_only, redacted)
