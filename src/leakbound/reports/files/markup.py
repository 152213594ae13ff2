"""Write text and tables as Markdown, so that a user's words stay text."""

import re
from collections.abc import Sequence

from leakbound.core.wording import printable

# An underscore inside a word is no markup, and labels are full of them.
_MARKUP = re.compile(r"[\\`*\[\]|#~!$]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?= )|(?<=^\d)[.)](?= )")
# A word joiner after these stops a site from turning a user's text into a mention or a link.
_AUTOLINKED = re.compile(r"@|:(?=//)|(?<=www)\.", re.IGNORECASE)


def markdown_text(words: str) -> str:
    escaped = _MARKUP.sub(lambda found: f"\\{found[0]}", printable(words))
    escaped = escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _AUTOLINKED.sub(lambda found: f"{found[0]}&#8288;", escaped)


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(map(markdown_text, row)) + " |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) if rows else ""
