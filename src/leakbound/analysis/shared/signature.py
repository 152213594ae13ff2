"""What every analysis starts from, and what it records of how it counted."""

import hashlib
import re
from typing import Any

import msgspec

from leakbound.analysis.shared.units import Units
from leakbound.core.corpus import Corpus, Predictions
from leakbound.core.options import OPTIONS
from leakbound.core.version import __version__
from leakbound.inputs.options import Options
from leakbound.labels.resolution import resolve
from leakbound.scoring.outcomes import Rules, Scorer

_PLAIN = re.compile(r"[\w.,:+-]{1,40}")


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """How the figures were counted. `options` holds any other that was not left at its default."""

    version: str = __version__
    match: str
    iou: float | None
    labels: str  # auto, as-is or file
    interval: str
    confidence: float
    cluster: str | None
    units: int  # how many sampling units the intervals rest on
    options: dict[str, Any]


def scorer_for(gold: Corpus, predictions: Predictions, options: Options) -> Scorer:
    labels = resolve(gold.label_counts(), predictions.labels, options.labels)
    only = None if options.only is None else labels.select(options.only)
    rules = Rules(options.match, options.iou, options.threshold, options.ignore_labels, only)
    return Scorer(gold, predictions, labels, rules)


def settings_of(scorer: Scorer, units: Units, options: Options) -> Settings:
    others = {name: value for name, value in options.given().items() if OPTIONS[name].signed}
    if filters := options.running.filter:
        others["filter"] = [each.signature() for each in filters]
    if scorer.rules.only is not None:
        others["only"] = list(scorer.rules.only)
    if units.weight is not None:
        others["weight"] = units.weight
    if options.interval == "bootstrap":
        others["seed"] = options.seed
    return Settings(
        match=options.match,
        iou=options.iou if options.match == "iou" else None,
        labels=scorer.labels.mode,
        interval=options.interval,
        confidence=options.confidence,
        cluster=units.field,
        units=units.number,
        options=others,
    )


def signature_of(settings: Settings, mapping_digest: str) -> str:
    """One line with everything that can move a number."""
    parts = {
        "leakbound": settings.version,
        "match": settings.match if settings.iou is None else f"iou:{settings.iou}",
        "labels": f"{settings.labels}:{mapping_digest}",
        "interval": f"{settings.interval}:{round(100 * settings.confidence, 8):.10g}",
        **({"cluster": settings.cluster} if settings.cluster else {}),
        **settings.options,
    }
    return " ".join(f"{name}={_word(value)}" for name, value in parts.items())


def _word(value: object) -> str:
    """A short value as it is; any other by its hash."""
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    if isinstance(value, bool):
        return text.lower()
    return (
        text
        if _PLAIN.fullmatch(text)
        else "#" + hashlib.sha256(ascii(value).encode()).hexdigest()[:8]
    )
