"""Split a text into numbered lines, for formats with a span or a token on each."""

import re
from collections.abc import Iterator

_LINE = re.compile(r"(\n*+)([^\n]*+)")


def filled_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield (line number, line) for each line that is not empty.

    Only CR and LF end a line: `str.splitlines` would also cut at characters that can be tokens.
    """
    number = 1
    for found in _LINE.finditer(text.replace("\r\n", "\n").replace("\r", "\n")):
        number += found.end(1) - found.start()
        if line := found[2]:
            yield number, line
