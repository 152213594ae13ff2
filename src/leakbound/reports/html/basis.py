"""Describe a result's documents, counting rules and input hashes for the page."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, Protocol

from leakbound.analysis.judging import MODEL_JUDGED
from leakbound.analysis.shared.signature import ANYTIME, Settings
from leakbound.core.wording import counted, listing
from leakbound.reports.content import sentences
from leakbound.reports.content.doubts import doubt_sentences
from leakbound.reports.html.blocks import MOST_ROWS

_MATCHES = {
    "overlap": "shares at least one character with it",
    "exact": "has exactly its offsets",
    "iou": "covers it with a character IoU of at least {iou}",
    MODEL_JUDGED: "has its offsets, or overlaps it and a language model accepts the pair",
}
_NAMES = {"sha256": "SHA-256"}


class HasSettings(Protocol):
    @property
    def signature(self) -> str: ...
    @property
    def settings(self) -> Settings: ...
    @property
    def inputs(self) -> dict[str, Any]: ...
    @property
    def documents(self) -> int: ...
    @property
    def synthetic(self) -> bool: ...
    @property
    def notices(self) -> list[str]: ...


def common(result: HasSettings, span_counts: str = "") -> dict[str, Any]:
    """Return the fields of a `Part` that every scored result fills in the same way."""
    kind = "synthetic document" if result.synthetic else "labelled document"
    if sentences.is_review(result.settings):
        kind = "partly reviewed document"
    basis = [("Documents", f"{counted(result.documents, kind)}{span_counts}.")]
    if name := detector_name(result.inputs.get("predictions")):
        basis.append(("Detector", name))
    basis += [
        ("Counting", counting(result.settings)),
        ("Certainty", sentences.interval_note(result.settings)),
    ]
    warnings = doubt_sentences(getattr(result, "doubts", ()))
    warnings += sentences.warnings(result.settings, result.synthetic)
    if (method := result.settings.interval) not in ("guarded", ANYTIME):
        warnings.append(f"The intervals are {method}, not guarded, and may overclaim.")
    return {
        "warnings": warnings,
        "basis": basis,
        "notices": notices_of(result.notices),
        "identity": identity(result.signature, result.inputs),
        "gold": gold_hash(result.inputs),
    }


def notices_of(notices: list[str]) -> list[str]:
    """Leave out the notice on synthetic gold, which the page shows as a warning instead."""
    return [one for one in notices if not one.startswith("The gold is synthetic")][:MOST_ROWS]


def gold_hash(inputs: Mapping[str, Any]) -> str | None:
    found = _nested_value(inputs, "gold", "sha256")
    return None if found is None else str(found)


def detector_name(provenance: object) -> str | None:
    found = _nested_value(provenance, "identity", "detector")
    return None if found is None else str(found)


def counting(settings: Settings) -> str:
    options = settings.options
    match = _MATCHES.get(settings.match, "matches it").format(iou=settings.iou)
    label = "of any label" if options.get("ignore_labels") else "with a fitting label"
    said = [
        f"A gold span (a piece of PII marked in the test set) is found when a prediction {label} "
        f"{match}. It is masked when predictions of any label cover all its letters and digits; "
        "otherwise it leaks."
    ]
    if isinstance(threshold := options.get("threshold"), dict):
        said.append("Each label has its own score threshold.")
    elif threshold is not None:
        said.append(f"Predictions that score below {threshold} are dropped.")
    if isinstance(only := options.get("only"), list):
        said.append(f"Only these labels are scored: {listing(map(str, only), 12)}.")
    return " ".join(said)


def identity(signature: str, inputs: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [("signature", signature), *flattened(inputs)][:MOST_ROWS]


def flattened(value: object, name: str = "") -> Iterator[tuple[str, str]]:
    """Yield a row for each value in nested mappings, named by the keys that lead to it."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            word = "" if key == "identity" else _NAMES.get(key, str(key).replace("_", " "))
            yield from flattened(inner, f"{name} {word}".strip())
    elif isinstance(value, list) and value and all(isinstance(one, str) for one in value):
        yield name, ", ".join(value)
    elif isinstance(value, float):
        yield name, f"{value:.6g}"
    elif value not in (None, [], ""):
        yield name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _nested_value(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value
