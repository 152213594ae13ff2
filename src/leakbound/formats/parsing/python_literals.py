"""Parse lists and dicts saved as JSON or as Python and NumPy print them, without `eval`."""

import json
import re
from typing import Any

from leakbound.formats import limits
from leakbound.formats.records import MalformedError

_TOKEN = re.compile(
    r"""[\s,:]*+(?:(?P<open>[\[({]|array\()|(?P<dtype>dtype=(?:\w+|'[<>|\w]+'))|(?P<close>[\])}])"""
    r"""|(?P<string>'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")"""
    r"""|(?:np\.\w{1,9}\()?(?P<number>-?\d{1,18}(?:\.\d{0,30})?(?:e[-+]?\d{1,3})?)(?![\d.])"""
    r"""|(?P<word>None|True|False|null|true|false|nan))""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", "'": "'", '"': '"'}
_WORDS = {"True": True, "true": True, "False": False, "false": False}
_CLOSERS = {"[": "]", "(": ")", "{": "}", "array(": ")"}


def parsed(text: str, name: str) -> Any:
    if len(text) > limits.WEIGHED_BYTES and text.count(",") > limits.RECORD_VALUES:
        cause = f"{name} holds more than the limit of {limits.RECORD_VALUES:,} values"
        raise MalformedError(cause, "Split the document.")
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    try:
        return _python(text.strip())
    except (ValueError, TypeError, IndexError):
        cause = f"{name} is a string that holds neither JSON nor a plain Python list or dict"
        raise MalformedError(cause, "Check that the cell was not cut short.") from None


def _python(text: str) -> Any:
    """Commas are optional, as NumPy prints arrays without them."""
    stack: list[tuple[str, list[Any]]] = [("", [])]
    at = values = 0
    while at < len(text):
        token = _TOKEN.match(text, at)
        values += 1
        if token is None or len(stack) > limits.JSON_DEPTH or values > limits.RECORD_VALUES:
            raise ValueError
        at = token.end()
        if token["open"]:
            stack.append((token["open"], []))
        elif token["close"]:
            opener, items = stack.pop()
            if _CLOSERS.get(opener) != token["close"]:
                raise ValueError
            stack[-1][1].append(_container(opener, items))
        elif not token["dtype"]:
            stack[-1][1].append(_scalar(token))
            at += bool(token["number"] and "np." in token[0] and text.startswith(")", at))
    ((_, (value,)),) = stack
    return value


def _container(opener: str, items: list[Any]) -> Any:
    if opener == "{":
        return dict(zip(items[::2], items[1::2], strict=True))
    if opener == "array(":  # a NumPy array inside a list or a dict
        (items,) = items
    return items


def _scalar(token: re.Match[str]) -> Any:
    if token["string"]:
        return _ESCAPE.sub(_unescaped, token["string"][1:-1])
    if number := token["number"]:
        return int(number) if number.lstrip("-").isdigit() else float(number)
    return _WORDS.get(token["word"])


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, escape[0])
