"""The options that every analysis shares, under the names they have everywhere."""

import math
import numbers
import os
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from leakbound.core.errors import Fault, Faults, InputError, require, require_choice, unknown_name
from leakbound.detectors.base import RUN_OPTIONS
from leakbound.detectors.running.filters import load_filters
from leakbound.formats.records import ReadOptions, Role
from leakbound.labels.thresholds import threshold_from
from leakbound.scoring.matching import MATCHES
from leakbound.stats.intervals import INTERVALS

_Struct = TypeVar("_Struct", bound=msgspec.Struct)
_OF_THE_GOLD = ("annotator", "meta", "entity_rule")


class Options(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    # Reading. A field of `ReadOptions` is here as itself, or as `gold_X` and `predictions_X`.
    gold_format: str | None = None
    predictions_format: str | None = None
    gold_encoding: str | None = None
    predictions_encoding: str | None = None
    gold_offsets: str | None = None
    predictions_offsets: str | None = None
    annotator: str | None = None
    predictions_annotator: str | None = None
    columns: str | dict[str, str] | None = None
    predictions_columns: str | dict[str, str] | None = None
    tag_names: str | tuple[str, ...] | None = None
    meta: str | None = None
    entity_rule: str | None = None
    pair_by: str = "id"
    repair: str = "conlleval"
    missing: str = "error"
    redacted: bool = False  # the predictions are a redactor's masked texts
    # Counting
    match: str = "overlap"
    iou: float = 0.9
    labels: str | dict[str, Any] = "auto"
    ignore_labels: bool = False
    only: tuple[str, ...] | None = None
    threshold: float | dict[str, float] | None = None  # a file is read at the door
    beta: float | None = None
    by: tuple[tuple[str, ...], ...] = ()  # each entry crosses its fields
    # Intervals
    interval: str = "guarded"
    confidence: float = 0.95
    cluster: str | None = None
    weight: str | None = None
    seed: int = 0
    # Post-filters, loaded, and how to run a detector; given flat, like the others
    running: dict[str, Any] = {}

    def reading(self, role: Role) -> ReadOptions:
        values = {}
        for name in ReadOptions.__struct_fields__:
            for own in (name, f"{role}_{name}"):
                is_golds = role == "predictions" and own in _OF_THE_GOLD
                if getattr(self, own, None) is not None and not is_golds:
                    values[name] = getattr(self, own)
        return ReadOptions(**values)


def options_of(given: Mapping[str, Any]) -> Options:
    """From keyword arguments, flags or a policy, with names and values checked."""
    values = {name: _plain(value) for name, value in given.items() if value is not None}
    faults = Faults()
    own = [name for name in Options.__struct_fields__ if name != "running"]
    running = {name: values.pop(name) for name in RUN_OPTIONS if name in values.keys() - own}
    for name in sorted(values.keys() - own):
        faults.add(unknown_name("option", name, dict.fromkeys([*own, *RUN_OPTIONS])))
    faults.raise_any()
    if "filter" in running:
        running["filter"] = load_filters(running["filter"])
    if running:
        values["running"] = running
    for name in values.keys() & {"annotator", "predictions_annotator"}:
        values[name] = str(values[name])  # Label Studio numbers its users
    if "iou" in values:
        values.setdefault("match", "iou")
    if values.get("redacted") is True:
        values["ignore_labels"] = True  # a masked text has none
    if "threshold" in values:
        values["threshold"] = threshold_from(values["threshold"])
    if "only" in values:
        values["only"] = names_in(values["only"])
    if "by" in values:
        values["by"] = _crossings(values["by"])
    options = typed(values, Options)
    _check(options)
    return options


def typed(values: Mapping[str, Any], kind: type[_Struct]) -> _Struct:
    """Options as a struct, or the fault that names the one of the wrong type."""
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        problem, _, name = str(error).partition(" - at `$.")
        cause = f"the option {name.rstrip('`')} has the wrong type"
        raise InputError(Fault(cause, f"{problem}.")) from None


def names_in(given: Any) -> Any:
    """`"A, B"` as `["A", "B"]`. A list is taken as it is, so that a name can hold a comma."""
    if isinstance(given, str):
        return [name.strip() for name in given.split(",") if name.strip()]
    return given


def _crossings(by: Any) -> Any:
    """A list of fields crosses them, as in a policy. A list of such lists gives each in turn."""
    if isinstance(by, str):
        return [names_in(by)]
    if not isinstance(by, list | tuple) or not by:
        return by
    if all(isinstance(one, str) and "," not in one for one in by):
        return [by]
    return [names_in(one) for one in by]


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, numbers.Real) and not isinstance(value, int):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    return value


def _check(options: Options) -> None:
    require_choice("--match", options.match, MATCHES)
    require_choice("--interval", options.interval, INTERVALS)
    beta, threshold = options.beta, options.threshold if isinstance(options.threshold, float) else 0
    rules = {
        "--iou must be above 0 and at most 1": 0 < options.iou <= 1,
        "--confidence must be a share between 0 and 1, such as 0.95": 0 < options.confidence < 1,
        "--beta must be above 0 and at most 1000": beta is None or 0 < beta <= 1000,
        "--threshold must be a finite number": math.isfinite(threshold),
        "--seed must not be negative": options.seed >= 0,
        "--only must name at least one label": options.only != (),
        "--by must name each field once": all(0 < len(by) == len(set(by)) for by in options.by),
    }
    require(rules)
