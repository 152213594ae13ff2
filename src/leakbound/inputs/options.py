"""Hold and check the options that every analysis shares. `core/options.py` declares them."""

import math
import numbers
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self, TypeVar

import msgspec

from leakbound.core.errors import Fault, Faults, InputError, require, require_choice, unknown_name
from leakbound.core.options import DETECTING, ONE_INPUT, OPTIONS
from leakbound.detectors.running.options import RunOptions, run_options_of
from leakbound.formats.records import ReadOptions, Role
from leakbound.labels.thresholds import threshold_from

_Struct = TypeVar("_Struct", bound=msgspec.Struct)


class Options(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Signatures list these in this order. Only an option that was set enters one, or a lock."""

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
    fields: str | tuple[str, ...] | None = None
    tag_names: str | tuple[str, ...] | None = None
    meta: str | None = None
    texts: Any = None  # a review's corpus: a path or documents
    entity_rule: str | None = None
    pair_by: str = "id"
    repair: str = "conlleval"
    missing: str = "error"
    extra: str | None = None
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
    # People
    person: str | None = None
    together: tuple[tuple[str, ...], ...] = ()  # each entry's labels identify when all leak
    # Intervals
    interval: str = "guarded"
    confidence: float = 0.95
    cluster: str | None = None
    weight: str | None = None
    population: Any = None  # a path or documents
    seed: int = 0
    # Post-filters, and how to run a detector. Users give these flat, like the others.
    running: RunOptions = msgspec.field(default_factory=RunOptions)

    def reading(self, role: Role) -> ReadOptions:
        """Return the options for reading the gold, or the predictions."""
        values = {}
        for name in ReadOptions.__struct_fields__:
            for source in (name, f"{role}_{name}"):
                value = getattr(self, source, None)
                if value is not None and not (role == "predictions" and OPTIONS[source].gold_only):
                    values[name] = value
        return ReadOptions(**values)

    def given(self) -> dict[str, Any]:
        """Return the options that were set, by name, as a signature or a lock records them."""
        own = msgspec.to_builtins(
            # Documents enter a signature or a lock by their hash, which the gold records.
            msgspec.structs.replace(self, running=None, texts=None, population=None)
        )
        del own["running"]
        return dict(own) | self.running.given()

    def with_running(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, running=replace(self.running, **changes))


def options_of(given: Mapping[str, Any]) -> Options:
    """Check the names and values of keyword arguments, flags or a policy's keys."""
    values = {name: _plain(value) for name, value in given.items() if value is not None}
    own = [name for name in Options.__struct_fields__ if name != "running"]
    _require_known(values, [*own, *DETECTING])
    running = {name: values.pop(name) for name in list(values) if name not in own}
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
    for name in values.keys() & {"by", "together"}:
        values[name] = _crossings(values[name])
    options = typed(values, Options)
    _check(options)
    return msgspec.structs.replace(options, running=run_options_of(running))


def read_options(given: Mapping[str, Any]) -> ReadOptions:
    """Check the options of a function with one input, which takes `gold_X` as `X`."""
    _require_known(given, sorted(ONE_INPUT, key=lambda name: name not in OPTIONS))
    named = {name if name in OPTIONS else f"gold_{name}": value for name, value in given.items()}
    return options_of(named).reading("gold")


def _require_known(given: Mapping[str, Any], known: list[str]) -> None:
    faults = Faults()
    for name in sorted(given.keys() - set(known)):
        faults.add(unknown_name("option", name, dict.fromkeys(known)))
    faults.raise_any()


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
    require_choice("--match", options.match, OPTIONS["match"].choices)
    require_choice("--interval", options.interval, OPTIONS["interval"].choices)
    beta, threshold = options.beta, options.threshold if isinstance(options.threshold, float) else 0
    rules = {
        "--iou must be above 0 and at most 1": 0 < options.iou <= 1,
        "--confidence must be a share between 0 and 1, such as 0.95": 0 < options.confidence < 1,
        "--beta must be above 0 and at most 1000": beta is None or 0 < beta <= 1000,
        "--threshold must be a finite number": math.isfinite(threshold),
        "--seed must not be negative": options.seed >= 0,
        "--only must name at least one label": options.only != (),
        "--by must name each field once": all(0 < len(by) == len(set(by)) for by in options.by),
        "--together must name two or more different labels, as A,B": all(
            1 < len(names) == len(set(names)) for names in options.together
        ),
    }
    require(rules)
