"""Supply the values that shell completion offers after a flag."""

from collections.abc import Callable, Iterable
from functools import partial

from leakbound.core.metrics import LOWER_IS_BETTER, METRICS
from leakbound.core.options import OPTIONS
from leakbound.detectors.kinds.built_in import USAGES


def _formats() -> Iterable[str]:
    from leakbound.formats.registry import FORMATS

    return FORMATS


def _probes() -> Iterable[str]:
    from leakbound.analysis.probe.settings import PROBES

    return PROBES


# Functions, so that a slow import happens only when the shell asks.
_VALUES: dict[str, Callable[[], Iterable[str]]] = {
    **{name: partial(list, option.choices) for name, option in OPTIONS.items() if option.choices},
    **dict.fromkeys(("format", "gold_format", "predictions_format"), _formats),
    "ceiling": lambda: (f"{metric}=" for metric in sorted(LOWER_IS_BETTER)),
    "floor": lambda: (f"{metric}=" for metric in METRICS if metric not in LOWER_IS_BETTER),
    "detector": lambda: ("".join(usage.partition(":")[:2]) for usage in USAGES),
    "probes": _probes,
}


def completing(name: str, choices: Iterable[str] = ()) -> Callable[[], list[str]] | None:
    """Return a flag's completion function, or None to let the shell offer files."""
    return (lambda: list(choices or _VALUES[name]())) if choices or name in _VALUES else None
