"""Check what the user asks of a review, before any input is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from leakbound.analysis.shared.targets import checked_limits
from leakbound.core.doubts import accepted_codes
from leakbound.core.errors import Fault, Faults, InputError, require, unknown_name
from leakbound.core.options import DETECTING, ONE_INPUT, OPTIONS, READING
from leakbound.inputs.options import Options, names_in, options_of

_SETTINGS = ("only", "seed", "confidence")
_OF_PREDICTIONS = [
    *(name for name in READING if name.startswith("predictions_")),
    *("pair_by", "missing"),
]
_OF_DETECTORS = [name for name in DETECTING if name != "repeats"]
OPTION_NAMES = (*ONE_INPUT, *_OF_PREDICTIONS, *_OF_DETECTORS, *_SETTINGS)


@dataclass(frozen=True)
class Request:
    """None means "as stored" for a review that is resumed, and the default for a new one."""

    options: Options  # the corpus is read as its gold
    floor: float | None
    accept: tuple[str, ...] | None
    label_list: Sequence[str] | None
    only: tuple[str, ...] | None
    seed: int | None
    confidence: float | None


def request_of(floor: Any, accept: Any, label_list: Any, given: Mapping[str, Any]) -> Request:
    given, faults = {name: value for name, value in given.items() if value is not None}, Faults()
    for name in sorted(given.keys() - set(OPTION_NAMES)):
        faults.add(unknown_name("option", name, OPTION_NAMES))
    faults.raise_any()
    options = options_of({n if n in OPTIONS else f"gold_{n}": value for n, value in given.items()})
    limits = checked_limits(floor, None, None)
    if others := sorted(limits.keys() - {"masked_recall"}):
        cause = f"a review does not measure {others[0]}"
        raise InputError(Fault(cause, "Set the floor on masked_recall."))
    return Request(
        options=options,
        floor=limits.get("masked_recall"),
        accept=None if accept is None else tuple(accepted_codes(accept)),
        label_list=_labels(label_list),
        only=None if options.only is None else tuple(sorted(set(options.only))),
        seed=options.seed if "seed" in given else None,
        confidence=options.confidence if "confidence" in given else None,
    )


def _labels(given: Any) -> tuple[str, ...] | None:
    if given is None:
        return None
    names = names_in(given)
    is_list = isinstance(names, list | tuple) and all(isinstance(one, str) for one in names)
    require({"label_list must be a list of names": is_list})
    return tuple(dict.fromkeys(names))
