"""Which probes to run, on how much, and to what limit."""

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
_FIRST_FILLER, _MOST_FILLER = 500, 1_000_000
_POSITION_SAMPLE = 50
# Over `max_drop`, the documents with which a detector that loses nothing can pass.
_DOCUMENTS_TO_PASS = 10
WITHOUT_EFFECT = ("by", "beta", "interval", "missing", "predictions_format", "redacted", "weight")


class ProbeSettings(msgspec.Struct, frozen=True, kw_only=True):
    probes: tuple[str, ...] = ("all",)  # or groups of them
    metric: str = "recall"
    max_drop: float | None = None
    sample: int | None = None
    position_sample: int = _POSITION_SAMPLE
    max_filler: int = 16_000

    def names(self) -> list[str]:
        asked = {name for each in self.probes for name in _GROUPS.get(each, (each,))}
        return [name for name in PROBES if name in asked]

    def recorded(self) -> dict[str, Any]:
        """What can move a figure and is not at its default, for the signature."""
        own, usual = msgspec.structs.asdict(self), msgspec.structs.asdict(ProbeSettings())
        own |= {"probes": list(self.probes), "max_drop": None}
        usual["probes"] = list(usual["probes"])
        return {name: value for name, value in own.items() if value != usual[name]}

    def fillers(self) -> list[int]:
        """Doubling, up to the most that was asked for."""
        steps = (_FIRST_FILLER << doublings for doublings in range(_MOST_FILLER.bit_length()))
        return [*(step for step in steps if step < self.max_filler), self.max_filler]


def plan_of(given: Mapping[str, Any], options: Options) -> ProbeSettings:
    values = {name: value for name, value in given.items() if value is not None}
    if "probes" in values:
        values["probes"] = names_in(values["probes"])
    plan = typed(values, ProbeSettings)
    _check(plan, options)
    if plan.max_drop and "position_sample" not in values and POSITION in plan.names():
        enough = math.ceil(_DOCUMENTS_TO_PASS / max(plan.max_drop, 1e-6))
        return msgspec.structs.replace(plan, position_sample=max(_POSITION_SAMPLE, enough))
    return plan


def _check(plan: ProbeSettings, options: Options) -> None:
    faults = Faults()
    for name in plan.probes:
        if name not in PROBES and name not in _GROUPS:
            faults.add(unknown_name("probe", name, [*_GROUPS, *PROBES]))
    if plan.metric not in METRICS:
        faults.add(unknown_name("metric for a probe", plan.metric, METRICS))
    for name in WITHOUT_EFFECT:
        if getattr(options, name) != getattr(Options(), name):
            faults.add(Fault(f"the option {name} does not apply to a probe", "Leave it out."))
    drop, sample = plan.max_drop, plan.sample
    rules = {
        "--probes must name at least one probe": bool(plan.probes),
        "--max-drop must be a share from 0 to 1, such as 0.05": drop is None or 0 <= drop <= 1,
        "--sample must be 1 or more": sample is None or sample >= 1,
        "--position-sample must be 1 or more": plan.position_sample >= 1,
        f"--max-filler must be from 1 to {_MOST_FILLER:,}": 1 <= plan.max_filler <= _MOST_FILLER,
    }
    for rule, kept in rules.items():
        if not kept:
            faults.add(Fault(rule, ""))
    faults.raise_any()
