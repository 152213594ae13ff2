"""Build the scorer from the options, and record in a result how it counted: its signature."""

import hashlib
import re
from dataclasses import replace
from typing import Any

import msgspec

from leakbound.analysis.shared.units import Units
from leakbound.core.corpus import Corpus, Predictions
from leakbound.core.options import OPTIONS
from leakbound.core.version import __version__
from leakbound.inputs.options import Options
from leakbound.labels.resolution import LabelMap, resolve
from leakbound.scoring.outcomes import Rules, Scorer

ANYTIME = "anytime"  # the interval of every result on a review's gold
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


class Header(msgspec.Struct, frozen=True, kw_only=True):
    """The fields that open a stored result: what was counted, and how."""

    format_version: int = 1
    signature: str
    settings: Settings
    inputs: dict[str, Any]
    documents: int
    synthetic: bool


def scorer_for(gold: Corpus, predictions: Predictions, options: Options) -> Scorer:
    labels = resolve(gold.label_counts(), predictions.labels, options.labels)
    rules = rules_of(labels, options)
    if rules.only is None and gold.passages is not None and gold.passages.is_narrowed:
        # The reviewers left other PII unmarked, so predictions of it are no false alarms.
        rules = replace(rules, only=labels.gold)
    return Scorer(gold, predictions, labels, rules)


def rules_of(labels: LabelMap, options: Options) -> Rules:
    only = None if options.only is None else labels.select(options.only)
    return Rules(options.match, options.iou, options.threshold, options.ignore_labels, only)


def settings_of(scorer: Scorer, units: Units, options: Options) -> Settings:
    others = {name: value for name, value in options.given().items() if OPTIONS[name].signed}
    if filters := options.running.filter:
        others["filter"] = [each.signature() for each in filters]
    if scorer.rules.only is not None:
        others["only"] = list(scorer.rules.only)
    if options.together:
        others["together"] = sorted("+".join(sorted(names)) for names in options.together)
    if units.weight is not None:
        others["weight"] = units.weight
    if units.unmeasured or scorer.gold.population is not None:
        others["unmeasured"] = float(f"{units.unmeasured:.6g}")
    if options.interval == "bootstrap":
        others["seed"] = options.seed
    return Settings(
        match=options.match,
        iou=options.iou if options.match == "iou" else None,
        labels=scorer.labels.mode,
        interval=options.interval if scorer.gold.passages is None else ANYTIME,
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
    """Return a short, plain value as it is, and the hash of any other."""
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    if isinstance(value, bool):
        return text.lower()
    if _PLAIN.fullmatch(text):
        return text
    return "#" + hashlib.sha256(ascii(value).encode()).hexdigest()[:8]
