"""Join several sets of predictions, for a `union:` with a file among its parts."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import msgspec
import numpy as np

from leakbound.core.corpus import Predictions, Spans
from leakbound.core.errors import Fault, InputError
from leakbound.detectors.adapting.union_spec import is_union
from leakbound.detectors.registry import checked_union, public_name
from leakbound.detectors.running.record import Cost
from leakbound.detectors.running.union import union_cost, union_identity
from leakbound.inputs.options import Options
from leakbound.inputs.predictions import names_detector, own_options


def parts_to_load(source: object) -> list[str]:
    """Return the parts of a union that has a file among them. A `Runner` takes any other union."""
    parts = checked_union(source) if isinstance(source, str) and is_union(source) else []
    return [] if all(map(names_detector, parts)) else parts


def with_own_options(parts: Sequence[str], options: Options) -> list[tuple[str, Options]]:
    """Pair each part with the options that it takes. Filters apply to the union, afterwards."""
    unfiltered = options.with_running(filter=())
    return [(part, own_options(unfiltered, part, *parts)) for part in parts]


def union_name(parts: Sequence[str]) -> str:
    """Name a union briefly, as `presidio+bert` for `union:out/presidio.jsonl+out/bert.jsonl`."""
    return "+".join(public_name(p) if names_detector(p) else PurePath(p).stem for p in parts)


def union_of(members: Sequence[Predictions]) -> Predictions:
    """Return every member's spans. Repeated runs are joined first with first, and so on."""
    sizes = {len(one.runs) for one in members if one.runs}
    if len(sizes) > 1:
        cause = "the parts of the union were run different numbers of times"
        raise InputError(Fault(cause, "Give each the same --repeats."))
    doubts = [doubt for one in members for doubt in one.doubts]
    runs = [
        replace(_joined([one.runs[number] if one.runs else one for one in members]), doubts=doubts)
        for number in range(max(sizes, default=1))
    ]
    return replace(runs[0], runs=runs if sizes else ())


def _joined(members: Sequence[Predictions]) -> Predictions:
    codes: dict[str, int] = {}
    parts = []
    for one in members:
        own = [codes.setdefault(label, len(codes)) for label in one.labels]
        parts.append(one.spans.relabelled(np.array(own, np.int32)))
    return Predictions(
        _without_duplicates(Spans.concatenate(parts)),
        list(codes),
        members[0].documents,
        _provenance([one.provenance for one in members]),
        [
            f"Part {number} of the union: {notice}"
            for number, one in enumerate(members, 1)
            for notice in one.notices
        ],
        without_record=sorted(set.intersection(*(set(one.without_record) for one in members))),
        unpacked_sha256=[sha256 for one in members for sha256 in one.unpacked_sha256],
    )


def _without_duplicates(spans: Spans) -> Spans:
    """Sort by document, and keep one copy of a span that several members have: the surest."""
    keys = (spans.label, spans.end, spans.start, spans.document)
    order = np.lexsort((-np.nan_to_num(spans.score, nan=np.inf), *keys))
    is_copy = np.logical_and.reduce([np.diff(key[order]) == 0 for key in keys])
    # Empty spans stand for different values that are not in the text, so all are kept.
    return spans[np.delete(order, np.flatnonzero(is_copy & (spans.end[order[1:]] > 0)) + 1)]


def _provenance(members: Sequence[dict[str, Any]]) -> dict[str, Any]:
    hashes = [one["sha256"] for one in members]
    identities = [
        {"detector": f"saved:{one['sha256'][:8]}"} | one.get("identity", {}) for one in members
    ]
    provenance = {
        "format": "union",
        "sha256": hashlib.sha256(" ".join(hashes).encode()).hexdigest(),
        "members_sha256": hashes,
        "identity": union_identity(identities),
    }
    if all("cost" in one for one in members):
        costs = [msgspec.convert(one["cost"], Cost) for one in members]
        provenance["cost"] = msgspec.to_builtins(union_cost(costs))
    return provenance
