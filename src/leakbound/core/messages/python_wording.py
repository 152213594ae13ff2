"""Reword messages for Python, where an option is a keyword and not a flag."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from leakbound.core.options import OPTIONS

_QUOTED = r'"[^"\n]*"'  # the user's own id, label or value
_COMMAND = r"\b(?:leakbound|pip) [a-z]+(?: [^\s,;]+){0,4}? --?[a-z].*?(?=[,;]|\.\s|\.?$)"
_FLAG = (
    r"(?<![^\s(])(?:--(?!(?:html|json|help|save|limit)\b)[a-z][a-z-]*[a-z]|-[on])(?![\w/-]|\.\w)"
)
_VALUE = r"""'[^'\n]*'|(?!-)[^\s"';:]*[^\s"';:,.)]"""
_PATTERN = rf"(?m){_QUOTED}|{_COMMAND}|(?P<flag>{_FLAG})(?: (?P<value>{_VALUE}))?"
_NUMBER = r"\d+(\.\d+)?|N"
_SHORT = {"-o": "output", "-n": "n"}
_DICTS = ("floor", "ceiling", "where")
# Plain words that are an option's value when they follow its flag, and not the rest of a sentence.
_WORDS = (
    *("none", "first", "template", "lines", "paragraphs", "inline", "codepoints", "bytes"),
    *("graphemes", "inclusive", "stripped", "lf", "crlf", "bom", "nfc", "nfd", "uid", "document"),
    "tokens",
)
_commands: list[None] = []  # an item for each command that is running, on any thread


@contextmanager
def on_command_line() -> Iterator[None]:
    """Within this, messages keep their flags."""
    _commands.append(None)
    try:
        yield
    finally:
        _commands.pop()


def for_caller(message: str) -> str:
    """Outside a command, write `--missing empty` as `missing="empty"`."""
    return message if _commands else re.sub(_PATTERN, _as_keyword, message)


def _as_keyword(found: re.Match[str]) -> str:
    if not (flag := found["flag"]):
        return found[0]
    name, rest = _SHORT.get(flag) or flag[2:].replace("-", "_"), found[0][len(flag) :]
    option, value = OPTIONS.get(name), found["value"]
    if option is not None and option.type is bool:
        return f"{name}=True{rest}"
    is_choice = value in _WORDS or (option is not None and value in option.choices)
    if value is None or (value.isalpha() and not value.isupper() and not is_choice):
        return f"`{name}`{rest}"
    key, equals, item = value.strip("'").partition("=")
    if equals and name in _DICTS:
        return f'{name}={{"{key}": {_literal(item)}}}'
    return f"{name}={_literal(key + equals + item)}"


def _literal(value: str) -> str:
    if re.fullmatch(_NUMBER, value):
        return value
    return f"'{value}'" if '"' in value else f'"{value}"'
