"""The values that shell completion offers after a flag."""

import importlib
from collections.abc import Callable, Iterable

from leakbound.core.metrics import LOWER_IS_BETTER, METRICS

_FORMATS = "formats.registry:FORMATS"
# By option: the values, or the module and name that hold them, which are imported only when asked.
_VALUES: dict[str, str | Iterable[str]] = {
    "allocation": "analysis.planning.sample:ALLOCATIONS",
    "by": ("label", "script", "shape", "section", "span_length", "document_length"),
    "ceiling": [f"{metric}=" for metric in sorted(LOWER_IS_BETTER)],
    "decoder": ("argmax", "viterbi"),
    "detector": (
        *("patterns", "presidio", "spacy:", "hf:", "onnx:", "openmed:", "gliner:"),
        *("python:", "command:"),
    ),
    "entity_rule": "formats.corpus.entities:ENTITIES",
    "floor": [f"{metric}=" for metric in METRICS if metric not in LOWER_IS_BETTER],
    "format": _FORMATS,
    "gold_format": _FORMATS,
    "interval": "stats.intervals:INTERVALS",
    "match": "scoring.matching:MATCHES",
    "missing": "formats.corpus.predictions:MISSING",
    "on_failure": ("error", "empty"),
    "pair_by": "formats.corpus.predictions:PAIR_BY",
    "predictions_format": _FORMATS,
    "probes": "analysis.probe.settings:PROBES",
    "repair": "core.tags:REPAIRS",
}


def completing(option: str) -> Callable[[], list[str]] | None:
    """None leaves it to the shell, which offers files."""
    if option not in _VALUES:
        return None

    def values() -> list[str]:
        given = _VALUES[option]
        if not isinstance(given, str):
            return list(given)
        module, _, name = given.partition(":")
        return list(getattr(importlib.import_module(f"leakbound.{module}"), name))

    return values
