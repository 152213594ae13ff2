"""The lines of a format that has a span or a token on each."""

import re
from collections.abc import Iterator

_LINE = re.compile(r"(\n*+)([^\n]*+)")


def filled_lines(text: str) -> Iterator[tuple[int, str]]:
    """Those that are not empty, with their numbers.

    Only CR and LF end one: `str.splitlines` would also cut at characters that can be tokens.
    """
    number = 1
    for found in _LINE.finditer(text.replace("\r\n", "\n").replace("\r", "\n")):
        number += found.end(1) - found.start()
        if line := found[2]:
            yield number, line
