"""Split `union:A+B` into the detectors or files that it joins."""

import re

from leakbound.core.files import exists

PREFIX = "union:"
MAX_PARTS = 16


def is_union(source: object) -> bool:
    return isinstance(source, str) and source.startswith(PREFIX) and not exists(source)


def union_parts(spec: str) -> list[str]:
    """Split at each `+`, unless it is written `\\+` or lies in the name of an existing file."""
    pieces = [piece.replace("\\+", "+") for piece in re.split(r"(?<!\\)\+", spec[len(PREFIX) :])]
    parts = []
    while pieces:
        sizes = range(min(len(pieces), MAX_PARTS), 1, -1)
        size = next((size for size in sizes if exists("+".join(pieces[:size]))), 1)
        parts.append("+".join(pieces[:size]).strip().removeprefix(PREFIX))
        del pieces[:size]
    return parts
