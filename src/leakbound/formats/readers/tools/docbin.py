"""Read spaCy's DocBin (`.spacy`) without spaCy. It is msgpack in zlib, with hashed strings."""

import struct
from collections.abc import Iterator
from importlib import resources
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from leakbound.core.arrays import Ints
from leakbound.formats import limits
from leakbound.formats.files import archives
from leakbound.formats.readers.tagged.sentences import mark_unread
from leakbound.formats.readers.tools.spacy_json import chosen_group
from leakbound.formats.records import Format, MalformedError, RawSpan, Reading, Record

_ORTH, _ENT_IOB, _ENT_TYPE = 65, 77, 78
_UNKNOWN, _INSIDE, _BEGIN = 0, 1, 3
_SPAN = struct.Struct(">QQQllll")  # id, kb_id, label, two token indexes, two offsets
_MULTIPLIER, _MASK = 0xC6A4A7935BD1E995, 2**64 - 1
_DAMAGE = (msgspec.DecodeError, ValueError, TypeError, LookupError, RecursionError, struct.error)


class _Bin(msgspec.Struct):
    attrs: list[int]
    tokens: bytes
    spaces: bytes
    lengths: bytes
    strings: list[str]
    span_groups: list[bytes] = []


def read(reading: Reading) -> Iterator[Record]:
    content = archives.inflate(reading.source.content(), reading.source.name)
    try:
        yield from list(_records(msgspec.msgpack.decode(content, type=_Bin), reading))
    except MalformedError as error:
        reading.fault(error.cause, error.remedy)
    except _DAMAGE:
        reading.fault("it is not a whole DocBin with words", "Save it again with DocBin.to_disk.")


def _records(stored: _Bin, reading: Reading) -> Iterator[Record]:
    strings = _symbols() | {string_hash(string.encode()): string for string in stored.strings}
    table = np.frombuffer(stored.tokens, "<u8").reshape(-1, len(stored.attrs))
    columns = dict(zip(stored.attrs, table.T, strict=True))
    edges = [0, *np.cumsum(np.frombuffer(stored.lengths, "<u4")).tolist()]
    if not edges[-1] == len(table) == len(stored.spaces):
        raise ValueError
    absent = np.zeros(len(table), np.uint64)
    has_entities = bool(columns.get(_ENT_TYPE, absent).any())
    for number, (first, last) in enumerate(pairwise(edges)):
        words = [strings[code] for code in columns[_ORTH][first:last].tolist()]
        spaces = np.frombuffer(stored.spaces[first:last], np.uint8) > 0
        sizes = np.fromiter(map(len, words), np.int64, len(words))
        ends = np.cumsum(sizes + spaces) - spaces
        if len(words) and ends[-1] > limits.DOCUMENT_CHARACTERS:
            raise MalformedError("a document is past the limit on length", "Split it.")
        text = "".join(
            word + " " * space for word, space in zip(words, spaces.tolist(), strict=True)
        )
        roles, types = (columns.get(key, absent)[first:last] for key in (_ENT_IOB, _ENT_TYPE))
        spans = _entities(roles.tolist(), types.tolist(), ends - sizes, ends, strings)
        groups = _groups(stored.span_groups[number]) if stored.span_groups else {}
        if (group := chosen_group(groups, has_entities, reading)) is not None:
            packed = map(_SPAN.unpack, group)
            spans += [
                RawSpan(start, end, strings[label]) for _, _, label, _, _, start, end in packed
            ]
        record = Record(None, text, spans, {}, reading.source.name, None, derived=True)
        if group is None and (roles == _UNKNOWN).any():
            tokens = np.stack([ends - sizes, ends], axis=1)
            mark_unread(record, tokens, (roles == _UNKNOWN).tolist(), reading)
        yield record


def _entities(
    roles: list[int], types: list[int], starts: Ints, ends: Ints, strings: dict[int, str]
) -> list[RawSpan]:
    spans: list[RawSpan] = []
    for at, (role, kind) in enumerate(zip(roles, types, strict=True)):
        if role == _INSIDE and spans and kind and types[at - 1] == kind:
            spans[-1].end = int(ends[at])
        elif role in (_BEGIN, _INSIDE) and kind:
            spans.append(RawSpan(int(starts[at]), int(ends[at]), strings[kind]))
    return spans


def _groups(packed: bytes) -> dict[str, Any]:
    """Older releases list the groups; newer ones map each to its names."""
    listed = msgspec.msgpack.decode(packed) if packed else []
    groups = [(msgspec.msgpack.decode(one), one) for one in listed]
    return {
        listed[key][0] if isinstance(listed, dict) else group["name"]: group["spans"]
        for group, key in groups
    }


def _symbols() -> dict[int, str]:
    """Some strings, PERSON and DATE among them, have a fixed number in place of a hash."""
    names = resources.files(__package__).joinpath("spacy_symbols.txt").read_text("ascii").split()
    return dict(enumerate(["", *names]))


def string_hash(content: bytes) -> int:
    """MurmurHash64A with seed 1."""
    value = (1 ^ len(content) * _MULTIPLIER) & _MASK
    whole = len(content) // 8 * 8
    for (word,) in struct.iter_unpack("<Q", content[:whole]):
        word = word * _MULTIPLIER & _MASK
        value = (value ^ ((word ^ word >> 47) * _MULTIPLIER & _MASK)) * _MULTIPLIER & _MASK
    if whole < len(content):
        value = (value ^ int.from_bytes(content[whole:], "little")) * _MULTIPLIER & _MASK
    value = (value ^ value >> 47) * _MULTIPLIER & _MASK
    return value ^ value >> 47


FORMAT = Format(lambda r: r.source.container == "zlib" or r.source.suffix == ".spacy", read)
