"""Refuse input that is too large. The manual states each limit."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from leakbound.core.errors import Fault, InputError

DOCUMENT_CHARACTERS = 60_000_000
DOCUMENT_SPANS = 1_000_000
HELD_BYTES = 256 << 20  # a line of JSON Lines, or a file in a format that is read whole
EXPANSION = 100  # beyond HELD_BYTES, how many times its own size an archive may unpack to
ARCHIVE_FILES = 200_000
JSON_DEPTH = 100
RECORD_VALUES = 10_000_000
SEARCHED_CHARACTERS = 2_000_000_000  # a document's length times its number of distinct values
TABLE_CELLS = 20_000_000

# A record shorter than this cannot hold enough values to matter.
WEIGHED_BYTES = 4 << 20
_FLAT = frozenset({str, int, float, bool, type(None)})
_PIECE = 1 << 22
_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1


def too_large(what: str, file: str, line: int | None = None) -> InputError:
    cause = f"{what} is larger than the limit of {HELD_BYTES >> 20} MB"
    remedy = "Split it. JSON Lines is read a line at a time, and may be of any size."
    return InputError(Fault(cause, remedy, file, line))


@contextmanager
def within_memory(file: str) -> Iterator[None]:
    """Turn a `MemoryError` into a message: even a file within the limits may not fit."""
    try:
        yield
    except MemoryError:
        remedy = "Split it, or save it as JSON Lines, which is read a line at a time."
        raise InputError(Fault("it does not fit in memory", remedy, file)) from None


def check_spans(spans: int, file: str, line: int | None = None) -> None:
    """Refuse too many spans, for readers that can count them before building them."""
    if spans > DOCUMENT_SPANS:
        cause = f"a document has more than the limit of {DOCUMENT_SPANS:,} spans"
        raise InputError(Fault(cause, "Split it into several documents.", file, line))


def check_expansion(packed: int, unpacked: int, file: str) -> None:
    if unpacked > max(HELD_BYTES, EXPANSION * packed):
        cause = f"it unpacks to over {HELD_BYTES >> 20} MB and over {EXPANSION} times its size"
        raise InputError(Fault(cause, "If that is right, unpack it yourself.", file))


def check_weight(content: bytes, file: str, line: int | None = None) -> None:
    """Refuse JSON in which one record has so many values that parsing it would fill the memory."""
    if len(content) < WEIGHED_BYTES or sum(map(content.count, b",[{")) <= RECORD_VALUES:
        return
    outer = int(content[:64].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"["))
    codes = np.frombuffer(content.replace(b"\\\\", b"").replace(b'\\"', b""), np.uint8)
    quoted, depth, values = 0, 0, 0
    for at in range(0, len(codes), _PIECE):
        piece = codes[at : at + _PIECE]
        inside = (np.cumsum(piece == ord('"'), dtype=np.uint8) & 1) != quoted
        quoted = int(inside[-1])
        steps = _STEPS[piece[~inside & ((piece == ord(",")) | (piece > ord("Z")))]]
        if not len(steps):
            continue
        depths = depth + np.cumsum(steps, dtype=np.int32)
        ends = np.flatnonzero((depths <= outer) & (steps < 0))
        by_record = np.diff(
            np.cumsum(steps >= 0, dtype=np.int32)[[*ends[:1], *ends[-1:], -1]], prepend=-values
        )
        depth, values = int(depths[-1]), int(by_record[-1])
        if max(by_record[0], values) > RECORD_VALUES:  # those in between are shorter than a piece
            cause = f"a record holds more than the limit of {RECORD_VALUES:,} JSON values"
            raise InputError(Fault(cause, "Split it into several documents.", file, line))


def is_too_deep(meta: Mapping[str, Any]) -> bool:
    if _FLAT.issuperset(map(type, meta.values())):
        return False
    level: list[Any] = [meta.values()]
    for _ in range(JSON_DEPTH):
        nested = [one for values in level for one in values if isinstance(one, dict | list | tuple)]
        if not nested:
            return False
        level = [one.values() if isinstance(one, dict) else one for one in nested]
    return True
