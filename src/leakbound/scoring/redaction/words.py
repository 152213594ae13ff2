"""Split and normalise a text and its redacted copy into words that can be compared."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import regex

from leakbound.core.columns.characters import CharacterTable, code_points

_KATAKANA = r"[\p{Katakana}ーｰﾞﾟ]"
_UNSPACED = r"[\p{Han}\p{Hiragana}]"  # written without spaces, so each character is a word
# Classes of characters. Those from `_SINGLE` on make words, and from `_KANA` on they form runs.
_SPACE, _PUNCTUATION, _SINGLE, _KANA, _LETTER, _MARK = range(1, 7)
_CLASS_PATTERNS = {
    _MARK: regex.compile(r"\p{M}"),
    _SINGLE: regex.compile(_UNSPACED),
    _KANA: regex.compile(_KATAKANA),
    _LETTER: regex.compile(r"[\p{L}\p{N}]"),
    _SPACE: regex.compile(r"[\s\p{Cf}]"),
}
_ACCENTS = dict.fromkeys(range(0x300, 0x370))
_PLACEHOLDER = regex.compile(
    rf"([\[<{{【〈＜［]([A-Z][A-Z_ -]{{1,40}}?|[{_UNSPACED}{_KATAKANA}]{{1,10}})"
    r"[-_ ]?[0-9]{0,6}[\]>}】〉＞］])",
    regex.V1,
)
_ADDRESS = regex.compile(
    r"(?:https?://(?:www\.)?|www\.|@)(?P<host>(?P<name>(?:[-a-z0-9]{1,63}+\.){1,6}?)"
    r"(?:(?:com?|org|net|ac|ne|or)\.[a-z]{2}|[a-z]{2,6}))(?![-a-z0-9]|\.[a-z0-9])"
)


class Word(NamedTuple):
    start: int
    end: int
    key: str


class Tokens(NamedTuple):
    """A text's words and punctuation marks, as columns. White space is in no token."""

    starts: list[int]
    ends: list[int]
    keys: list[str]
    is_word: list[bool]

    def words(self, indexes: range) -> list[Word]:
        starts, ends, keys, is_word = self
        return [Word(starts[at], ends[at], keys[at]) for at in indexes if is_word[at]]


@lru_cache(maxsize=1 << 14)
def _folded_character(character: str) -> str:
    return unicodedata.normalize("NFKD", character).casefold().translate(_ACCENTS)


@lru_cache(maxsize=1 << 14)
def _key(token: str) -> str:
    """Remove case, width and accents, since a value that lost only those is still readable."""
    return token.lower() if token.isascii() else "".join(map(_folded_character, token)) or token


def _class_of(character: str) -> int:
    fitting = (one for one, pattern in _CLASS_PATTERNS.items() if pattern.match(character))
    return next(fitting, _PUNCTUATION)


_classes_of = CharacterTable(_class_of)


def tokens(text: str) -> Tokens:
    """Cut a text where the class of its characters changes. A mark joins the word before it."""
    classes = _classes_of(code_points([f" {text} "]))[:-1]
    is_mark = classes == _MARK
    if np.count_nonzero(is_mark):
        base = classes[np.maximum.accumulate(np.arange(len(classes)) * ~is_mark)]
        classes = np.where(is_mark & (base < _SINGLE), _LETTER, base)
    before, after = classes[:-1], classes[1:]
    is_cut = (before != after) | ((after < _KANA) & ~is_mark[1:])
    first = (is_cut & (after != _SPACE)).nonzero()[0]
    starts, ends = first.tolist(), (is_cut & (before != _SPACE)).nonzero()[0].tolist()
    if text.isascii():
        text = text.lower()
        keys = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    else:
        keys = [_key(text[start:end]) for start, end in zip(starts, ends, strict=True)]
    return Tokens(starts, ends, keys, (after.take(first) >= _SINGLE).tolist())


def letters(text: str, words: list[Word]) -> Iterator[tuple[int, str]]:
    """Yield (offset, character) for each folded letter or digit of these words."""
    for word in words:
        for offset in range(word.start, word.end):
            for letter in _folded_character(text[offset]):
                yield offset, letter


def without_placeholders(redacted: str, original: str) -> str:
    """Replace placeholders by stars, so that `[STREET]` does not align with "Main Street"."""
    pieces = _PLACEHOLDER.split(redacted)  # text, then a placeholder and its name, and so on
    lowered, uses = original.lower(), Counter(pieces[2::3])

    def is_new(opener: str, name: str, closer: str) -> bool:
        if uses[name] <= original.count(name):
            return False
        if name.isascii() and name.isidentifier():
            return f"{opener}{name.lower()}{closer}" not in lowered
        # Brackets that the original has too may hold a value that is only partly replaced.
        return opener + name[0].lower() not in lowered and name[-1].lower() + closer not in lowered

    forms = [
        (whole[0], name, whole[-1]) for whole, name in zip(pieces[1::3], pieces[2::3], strict=True)
    ]
    new = {form for form in set(forms) if is_new(*form)}
    pieces[1::3] = [
        "*" if form in new else whole for whole, form in zip(pieces[1::3], forms, strict=True)
    ]
    del pieces[2::3]
    return "".join(pieces)


def without_boilerplate(redacted: str, original: str) -> str:
    """Strip "https://www." and ".com" from made-up addresses, since real ones have them too."""
    if "@" not in redacted and "www." not in redacted and "http" not in redacted:
        return redacted
    hosts = {match["host"] for match in _ADDRESS.finditer(original.lower())}

    def name_only(match: regex.Match[str]) -> str:
        made_up = match["host"] not in hosts and "xx" not in match["name"]
        return f" {match['name'][:-1]} " if made_up else match[0]

    return _ADDRESS.sub(name_only, redacted)
