"""Read `--threshold`, which is one score or a file of scores by label, and write such files."""

import json
import math
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from leakbound.core.errors import Fault, InputError, is_within, require_known_version
from leakbound.core.files import exists, read_settings
from leakbound.core.wording import quoted
from leakbound.labels.taxonomy import fold

Threshold: TypeAlias = float | dict[str, float]

_KIND, _FORMAT_VERSION = "thresholds", 1
_LARGEST = sys.float_info.max
_REMEDY = "Give a score, such as 0.5, or a file that leakbound threshold --save-thresholds wrote."


def threshold_from(given: Any) -> Any:
    """Convert a string, path or dict to a `Threshold`. Return anything else unchanged."""
    if isinstance(given, Mapping):
        return _by_label(given, None)
    if isinstance(given, str):
        try:
            return float(given)
        except ValueError:
            pass
    return _read(os.fspath(given)) if isinstance(given, str | os.PathLike) else given


def least_scores(threshold: Threshold | None, labels: Iterable[str]) -> list[float]:
    """Return the lowest score kept for each label. A label with no threshold keeps all."""
    if not isinstance(threshold, dict):
        return [-math.inf if threshold is None else threshold for _ in labels]
    highest_first = sorted(threshold, key=lambda name: -threshold[name])
    folded = {fold(name): threshold[name] for name in highest_first}  # the lowest score wins
    return [threshold.get(name, folded.get(fold(name), -math.inf)) for name in labels]


def thresholds_text(by_label: Mapping[str, float], about: Mapping[str, Any]) -> str:
    """Return a thresholds file. `about` records how they were chosen, and is never read."""
    content = {"kind": _KIND, "format_version": _FORMAT_VERSION, "labels": by_label, "about": about}
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


def _read(path: str) -> dict[str, float]:
    if not exists(path):
        cause = f"--threshold {quoted(path)} is neither a score nor a file"
        raise InputError(Fault(cause, _REMEDY))
    try:
        content = json.loads(read_settings(path), object_pairs_hook=lambda p: _unique_keys(p, path))
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", None)
        raise InputError(Fault("it is not one JSON object", _REMEDY, path, line)) from None
    if not isinstance(content, dict) or "format_version" not in content:
        raise InputError(Fault("it is not a file of thresholds", _REMEDY, path))
    return _by_label(content, path)


def _unique_keys(pairs: list[tuple[str, Any]], path: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name in found:
            raise InputError(Fault(f"it names {quoted(name)} twice", "Keep one.", path))
        found[name] = value
    return found


def _by_label(content: Mapping[Any, Any], file: str | None) -> dict[str, float]:
    """Validate the thresholds, and sort them so that equal contents give one signature."""
    labels: Any = content
    if "format_version" in content:
        if content.get("kind") != _KIND:
            raise InputError(Fault("it is not a file of thresholds", _REMEDY, file))
        require_known_version(content["format_version"], file)
        labels = content.get("labels")
    if not isinstance(labels, Mapping) or not labels:
        raise InputError(Fault("the thresholds name no label", 'Write {"PERSON": 0.5}.', file))
    for name, score in labels.items():
        if not isinstance(name, str) or not is_within(score, -_LARGEST, _LARGEST):
            cause = f"the threshold for {quoted(name)} is not a finite number"
            raise InputError(Fault(cause, "Give a score, such as 0.5.", file))
    return {name: float(labels[name]) for name in sorted(labels)}
