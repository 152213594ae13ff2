"""Search a text for a value, allowing for differences of width, spacing and letter case."""

import unicodedata
from collections import defaultdict

import regex

# Scripts written without spaces have no word edges to keep to; in Korean, particles attach.
_SPACELESS = r"\p{Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORDLIKE = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_SPACELESS}]]"
_INSIDE_WORD = regex.compile(rf"(?V1)(?<={_WORDLIKE}){_WORDLIKE}")
# A word, or else one character with its marks. Half-width kana have voicing marks of their own.
_TOKEN = regex.compile(rf"(?V1){_WORDLIKE}+|\S[\p{{M}}\uff9e\uff9f]*")
# Curly quotes and dashes, which NFKC leaves as they are.
_PLAIN = {
    **dict.fromkeys(map(ord, "\u2018\u2019"), ord("'")),
    **dict.fromkeys(map(ord, "\u201c\u201d"), ord('"')),
    **dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2212"), ord("-")),
}
_LONGEST_WORD = 100


def is_inside_word(text: str, at: int) -> bool:
    return _INSIDE_WORD.match(text, at) is not None


class ValueSearch:
    """An index of one text's words, so that each search costs little however long the text is."""

    def __init__(self, text: str) -> None:
        self._text = text
        matches = list(_TOKEN.finditer(text))
        self._places = [match.span() for match in matches]
        self._tokens = [_plain(match[0]) for match in matches]
        self._caseless = [token.casefold() for token in self._tokens]
        self._positions: dict[str, list[int]] = defaultdict(list)
        for position, token in enumerate(self._caseless):
            self._positions[token].append(position)

    def whole_words(self, value: str) -> list[tuple[int, int]]:
        """Return the start and end of each occurrence that is not part of a longer word.

        Case is ignored only in a value of several words: "May" must not mask every "may".
        """
        return self._occurrences(value, ignore_case=len(value.split()) > 1)

    def spellings(self, value: str) -> list[str]:
        """Return the ways in which the text writes a value that a language model has named.

        If it has none as `whole_words` allows, case is ignored, and then spaces within words too.
        """
        found = self.whole_words(value)
        exact = [value.strip()] if value.strip() in self._text else []
        if not found and not exact:
            found = self._occurrences(value, ignore_case=True) or self._regrouped(value)
        return list(dict.fromkeys([*exact, *(self._text[start:end] for start, end in found)]))

    def _occurrences(self, value: str, *, ignore_case: bool) -> list[tuple[int, int]]:
        tokens = [_plain(token) for token in _TOKEN.findall(value)]
        if not tokens:
            return []
        caseless = [token.casefold() for token in tokens]
        wanted, among = (caseless, self._caseless) if ignore_case else (tokens, self._tokens)
        candidates = [self._positions.get(token, []) for token in caseless]
        rarest = min(range(len(tokens)), key=lambda at: len(candidates[at]))
        firsts = (position - rarest for position in candidates[rarest] if position >= rarest)
        return [
            (self._places[first][0], self._places[first + len(wanted) - 1][1])
            for first in firsts
            if among[first : first + len(wanted)] == wanted
        ]

    def _regrouped(self, value: str) -> list[tuple[int, int]]:
        """Find runs of whole words that spell the value, as "555 0199" does "5550199"."""
        wanted = "".join(_plain(token) for token in _TOKEN.findall(value)).casefold()
        found = []
        for size in range(1, min(len(wanted), _LONGEST_WORD) + 1):
            for first in self._positions.get(wanted[:size], ()):
                last, spelt = first, size
                while last + 1 < len(self._caseless) and spelt < len(wanted):
                    if not wanted.startswith(self._caseless[last + 1], spelt):
                        break
                    last += 1
                    spelt += len(self._caseless[last])
                if spelt == len(wanted):
                    found.append((self._places[first][0], self._places[last][1]))
        return found


def _plain(token: str) -> str:
    return token if token.isascii() else unicodedata.normalize("NFKC", token).translate(_PLAIN)
