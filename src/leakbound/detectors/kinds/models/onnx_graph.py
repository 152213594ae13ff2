"""Read an ONNX file's precision and the names of its data files, without loading its weights.

The `onnx` package would hold a second copy of the model, and so double the peak memory that a
run reports. The field numbers are those of onnx.proto.
"""

import mmap
from collections import Counter, defaultdict
from math import prod
from pathlib import Path
from typing import NamedTuple

from leakbound.core.errors import Fault, InputError

_GRAPH = 7
_NODE, _INITIALIZER = 1, 5
_OP_TYPE, _ATTRIBUTE = 4, 5
_ATTRIBUTE_NAME, _ATTRIBUTE_INTEGER = 1, 3
_DIMENSIONS, _DATA_TYPE, _EXTERNAL_DATA = 1, 2, 13
_KEY, _VALUE = 1, 2
_FLOATS = {1: "fp32", 10: "fp16", 11: "fp64", 16: "bf16"}
_INTEGERS = {2: "int8", 3: "int8", 21: "int4", 22: "int4"}
_FIXED_WIDTHS = {1: 8, 5: 4}


class Graph(NamedTuple):
    precision: str
    data_files: list[str]  # relative to the graph's folder


def inspect_graph(path: Path) -> Graph:
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            graph = _Message(data, slice(0, len(data))).messages(_GRAPH)[0]
            tensors = graph.messages(_INITIALIZER)
            precision = _packed_precision(graph.messages(_NODE)) or _stored_precision(tensors)
            return Graph(precision, _data_files(tensors))
    except (IndexError, ValueError):
        remedy = "Fetch or export it again; a Git LFS pointer needs `git lfs pull`."
        raise InputError(Fault("is not a whole ONNX model", remedy, str(path))) from None


class _Message:
    """One protobuf message. Nested messages are parsed only when they are asked for."""

    def __init__(self, data: mmap.mmap, extent: slice) -> None:
        self._data = data
        self._numbers: dict[int, list[int]] = defaultdict(list)
        self._parts: dict[int, list[slice]] = defaultdict(list)
        at = extent.start
        while at < extent.stop:
            key, at = self._varint(at)
            field, wire_type = divmod(key, 8)
            if wire_type in _FIXED_WIDTHS:
                at += _FIXED_WIDTHS[wire_type]
                continue
            value, at = self._varint(at)
            if wire_type == 0:
                self._numbers[field].append(value)
            else:
                self._parts[field].append(slice(at, at + value))
                at += value
            if wire_type not in (0, 2) or at > extent.stop:
                raise ValueError("not protobuf")

    def messages(self, field: int) -> list["_Message"]:
        return [_Message(self._data, part) for part in self._parts[field]]

    def text(self, field: int) -> str:
        return "".join(self._data[part].decode() for part in self._parts[field])

    def numbers(self, field: int) -> list[int]:
        numbers = list(self._numbers[field])
        for packed in self._parts[field]:
            at = packed.start
            while at < packed.stop:
                value, at = self._varint(at)
                numbers.append(value)
        return numbers

    def _varint(self, at: int) -> tuple[int, int]:
        value = 0
        for length in range(10):
            byte = self._data[at + length]
            value |= (byte & 0x7F) << (7 * length)
            if byte < 0x80:
                return value, at + length + 1
        raise ValueError("not protobuf")


def _packed_precision(nodes: list[_Message]) -> str | None:
    """Find weights of under 8 bits. They are stored as bytes, so only their operator shows it."""
    for node in nodes:
        if node.text(_OP_TYPE) == "MatMulNBits":
            for attribute in node.messages(_ATTRIBUTE):
                if attribute.text(_ATTRIBUTE_NAME) == "bits":
                    return f"int{attribute.numbers(_ATTRIBUTE_INTEGER)[0]}"
    return None


def _stored_precision(tensors: list[_Message]) -> str:
    """Name the commonest weight type. Integers win, since embeddings often stay unquantised."""
    weights: Counter[int] = Counter()
    for tensor in tensors:
        if len(shape := tensor.numbers(_DIMENSIONS)) >= 2:
            weights[tensor.numbers(_DATA_TYPE)[0]] += prod(shape)
    used = [data_type for data_type, _ in weights.most_common()]
    names = [table[one] for table in (_INTEGERS, _FLOATS) for one in used if one in table]
    return names[0] if names else "unknown"


def _data_files(tensors: list[_Message]) -> list[str]:
    entries = (entry for tensor in tensors for entry in tensor.messages(_EXTERNAL_DATA))
    return sorted({entry.text(_VALUE) for entry in entries if entry.text(_KEY) == "location"})
