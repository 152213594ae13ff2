"""Format names, counts and lists for messages, and suggest corrections for typos."""

import difflib
import unicodedata
from collections.abc import Iterable

_LONGEST_NAME = 80
_CONTROLS = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})


def printable(text: str) -> str:
    """Escape control characters, so that a user's label or id cannot control a terminal."""
    if text.isprintable():
        return text
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in _CONTROLS else c for c in text)


def quoted(name: object) -> str:
    """Quote an id, label or option value for a message, shortening it if it is long."""
    text = str(name)
    if len(text) > _LONGEST_NAME:
        text = text[:_LONGEST_NAME] + "..."
    return f'"{printable(text)}"'


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Format a number with its noun, as in `1 span` or `1,200 spans`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(names: Iterable[str], most: int = 5) -> str:
    """Join at most `most` names, as in `a, b, c and 4 more`."""
    every = list(names)
    shown = ", ".join(printable(name) for name in every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"


def nearest(name: str, known: Iterable[str]) -> str | None:
    """Return the most similar known name, or None. Use it only to make suggestions."""
    folded = {candidate.casefold(): candidate for candidate in known}
    close = difflib.get_close_matches(name.casefold(), folded, n=1)
    return folded[close[0]] if close else None


def slip_of(name: str, known: Iterable[str]) -> str | None:
    """Return the known name of which `name` looks like a typo, or None.

    It is stricter than `nearest`, for places where an unknown name is allowed. Only case, letter
    order, or one extra or missing letter may differ, so ja-2 is not a typo of ja-1.
    """
    for candidate in known:
        short, long = sorted((name.casefold(), candidate.casefold()), key=len)
        dropped = (long[:at] + long[at + 1 :] for at in range(len(long)) if long[at].isalpha())
        is_word = len(long) > 3 and not any(character.isdigit() for character in long)
        if short == long or (is_word and (sorted(short) == sorted(long) or short in dropped)):
            return candidate
    return None
