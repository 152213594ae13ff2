"""Declare and validate the settings of `probe`: which probes, sample sizes and the allowed drop."""

import math
from collections.abc import Mapping
from typing import Any

import msgspec

from leakbound.core.errors import Fault, Faults, unknown_name
from leakbound.fixtures.probes import TRANSFORMATIONS
from leakbound.inputs.options import Options, names_in, typed

POSITION = "position"
PROBES = (*TRANSFORMATIONS, POSITION)
METRICS = ("recall", "masked_recall")
_GROUPS = {"names": tuple(name for name in PROBES if name.startswith("names-")), "all": PROBES}
_FIRST_FILLER, _MAX_FILLER = 500, 1_000_000
_POSITION_SAMPLE = 50
# A detector that loses nothing needs about this many documents, divided by `max_drop`, to pass.
_DOCUMENTS_TO_PASS = 10
WITHOUT_EFFECT = (
    "by",
    "beta",
    "interval",
    "missing",
    "person",
    "population",
    "predictions_format",
    "redacted",
    "together",
    "weight",
)


class ProbeSettings(msgspec.Struct, frozen=True, kw_only=True):
    probes: tuple[str, ...] = ("all",)  # names of probes, or of groups of probes
    metric: str = "recall"
    max_drop: float | None = None
    sample: int | None = None
    position_sample: int = _POSITION_SAMPLE
    max_filler: int = 16_000

    def names(self) -> list[str]:
        asked = {name for each in self.probes for name in _GROUPS.get(each, (each,))}
        return [name for name in PROBES if name in asked]

    def recorded(self) -> dict[str, Any]:
        """Return, for the signature, the settings that affect a figure and are not the default."""
        own, defaults = msgspec.structs.asdict(self), msgspec.structs.asdict(ProbeSettings())
        own |= {"probes": list(self.probes), "max_drop": None}
        defaults["probes"] = list(defaults["probes"])
        return {name: value for name, value in own.items() if value != defaults[name]}

    def fillers(self) -> list[int]:
        """Return the lengths of filler to try, which double up to `max_filler`."""
        steps = (_FIRST_FILLER << doublings for doublings in range(_MAX_FILLER.bit_length()))
        return [*(step for step in steps if step < self.max_filler), self.max_filler]


def plan_of(given: Mapping[str, Any], options: Options) -> ProbeSettings:
    values = {name: value for name, value in given.items() if value is not None}
    if "probes" in values:
        values["probes"] = names_in(values["probes"])
    settings = typed(values, ProbeSettings)
    _check(settings, options)
    if settings.max_drop and "position_sample" not in values and POSITION in settings.names():
        enough = math.ceil(_DOCUMENTS_TO_PASS / max(settings.max_drop, 1e-6))
        return msgspec.structs.replace(settings, position_sample=max(_POSITION_SAMPLE, enough))
    return settings


def _check(settings: ProbeSettings, options: Options) -> None:
    faults = Faults()
    for name in settings.probes:
        if name not in PROBES and name not in _GROUPS:
            faults.add(unknown_name("probe", name, [*_GROUPS, *PROBES]))
    if settings.metric not in METRICS:
        faults.add(unknown_name("metric for a probe", settings.metric, METRICS))
    for name in WITHOUT_EFFECT:
        if getattr(options, name) != getattr(Options(), name):
            faults.add(Fault(f"the option {name} does not apply to a probe", "Leave it out."))
    drop, sample = settings.max_drop, settings.sample
    rules = {
        "--probes must name at least one probe": bool(settings.probes),
        "--max-drop must be a share from 0 to 1, such as 0.05": drop is None or 0 <= drop <= 1,
        "--sample must be 1 or more": sample is None or sample >= 1,
        "--position-sample must be 1 or more": settings.position_sample >= 1,
        f"--max-filler must be from 1 to {_MAX_FILLER:,}": 1 <= settings.max_filler <= _MAX_FILLER,
    }
    for rule, kept in rules.items():
        if not kept:
            faults.add(Fault(rule, ""))
    faults.raise_any()
