"""Read the records of JSON Lines, a JSON array, concatenated objects or a Python list."""

import json
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

import msgspec
import numpy as np

from leakbound.core.errors import InputError
from leakbound.core.storage.encodings import decode
from leakbound.formats import limits
from leakbound.formats.files.source import Source
from leakbound.formats.records import MalformedError, Reading

# A language model puts its JSON in a Markdown fence.
_GAP = re.compile(r"(?:[ \t\r\n\ufeff]++|```[a-z]{0,6})*+")
_JSON_START = re.compile(r'\s*(\{\s*["}\']|\[\s*([\[{\]]|$|"(?:[^"\\]|\\.)*+"\s*,\s*\{))')
_SYNTAX_REMEDY = "Mend the JSON there; a file cut short also gives this."
_DEEP = ("the JSON is nested too deeply, or holds a huge number", "Check that it is a data file.")


def is_json(source: Source) -> bool:
    named = source.suffix in (".json", ".jsonl", ".ndjson") and source.container is None
    return source.values is not None or named or bool(_JSON_START.match(_opening(source)))


def is_json_lines(source: Source) -> bool:
    """Whether each line stands alone, so that the file need not be held whole."""
    first, newline, rest = _opening(source).partition("\n")
    if source.values is not None or first.startswith("[") or "}\r{" in first:
        return False
    return not newline or first.rstrip().endswith("}") or rest.startswith("{")


def json_values(reading: Reading, *, exact: bool = False) -> Iterator[tuple[int, Any]]:
    """Yield each record with its first line, or in memory with its position counted from 1.

    With `exact`, a number whose digits a float would change is a `Decimal`.
    """
    source = reading.source
    if source.values is not None:
        yield from enumerate(source.values, 1)
    elif is_json_lines(source):
        for number, line in source.lines():
            if not line.isspace():
                yield from values_in(
                    decode(line, source.name, number), reading, number, exact=exact
                )
    else:
        yield from values_in(_whole(source), reading, 1, exact=exact)


def unopened_values(reading: Reading) -> Iterator[tuple[int, Any]]:
    """The outermost values, for formats in which a bare list is a document."""
    source = reading.source
    if source.values is not None:
        return iter([(1, source.values)])
    return values_in(_whole(source), reading, 1, opening=False)


def is_empty_list(source: Source) -> bool:
    return source.head.lstrip().startswith("[") and not source.head.strip("[], \t\r\n")


def _opening(source: Source) -> str:
    return source.head[_skip(source.head, 0) :]


def _whole(source: Source) -> str:
    limits.check_weight(source.content(), source.name)
    return source.text()


def values_in(
    text: str, reading: Reading, line: int, opening: bool = True, *, exact: bool = False
) -> Iterator[tuple[int, Any]]:
    """Yield the values in `text`, which begins at `line`. `opening` unwraps an outer array."""
    counted_to = at = 0
    try:
        for at, value in _scan(text, opening, _EXACT_DECODER if exact else _DECODER):
            line += text.count("\n", counted_to, at)
            counted_to = at
            yield line, value
    except json.JSONDecodeError as error:
        position = min(error.pos, len(text.rstrip()))
        column = position - text.rfind("\n", 0, position)
        problem = error.msg.removesuffix(" at").removesuffix(" starting").partition(" '\\")[0]
        cause = f"invalid JSON at column {column}: {problem[0].lower()}{problem[1:]}"
        reading.fault(cause, _SYNTAX_REMEDY, line + text.count("\n", counted_to, position))
    except MalformedError as error:
        reading.fault(error.cause, error.remedy, line)
    except InputError:
        raise
    except (RecursionError, ValueError, ArithmeticError):
        reading.fault(*_DEEP, line)


def _scan(text: str, opening: bool, decoder: json.JSONDecoder) -> Iterator[tuple[int, Any]]:
    at = _skip(text, 0)
    while at < len(text):
        if text[at] != "[" or not opening:
            value, end = decoder.raw_decode(text, at)
            yield at, value
            at = _skip(text, end)
            continue
        at = _skip(text, at + 1)
        while not text.startswith("]", at):
            value, end = decoder.raw_decode(text, at)
            yield at, value
            at = _skip(text, end)
            if text.startswith(",", at):
                at = _skip(text, at + 1)
            elif not text.startswith("]", at):
                raise json.JSONDecodeError("Expecting ',' or ']'", "", at)
        at = _skip(text, at + 1)


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise MalformedError("an object has the same key twice", "Remove one of the two.")
    return fields


def _exact_number(digits: str) -> float | Decimal:
    number = float(digits)
    return number if repr(number) == digits else Decimal(digits)


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeated_keys)
_EXACT_DECODER = json.JSONDecoder(
    object_pairs_hook=_without_repeated_keys, parse_float=_exact_number
)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


_encode = msgspec.json.Encoder(enc_hook=_plain).encode


def encoded(value: Any) -> bytes:
    try:
        return _encode(value)
    except (UnicodeError, TypeError):  # half a surrogate pair, or a key that is no string
        return json.dumps(value, default=_plain, skipkeys=True).encode()
