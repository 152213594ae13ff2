"""The built-in label taxonomy: a tree of concepts, and the label names that mean each one.

A name is known only if the data files list it. Nothing is guessed from how it is spelt.
"""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from leakbound.core.columns.meta import spelling_key

CLASSES: tuple[str, ...] = (
    "direct-identifiers",
    "quasi-identifiers",
    "special-care",
    "confidential",
)

_SEPARATORS = str.maketrans("", "", "-_ ")


def fold(label: str) -> str:
    """Normalise a label for comparison, by removing case, Unicode form, `-`, `_` and spaces."""
    return spelling_key(label).translate(_SEPARATORS)


def locked_key(label: str) -> str:
    """Return the form of a label that locks hash. Unlike `fold`, it must never change."""
    return label.casefold().translate(_SEPARATORS)


def concepts() -> list[str]:
    return list(_tree())


def concept_of(label: str) -> str | None:
    return _concept_by_name().get(fold(label))


def lineage(concept: str) -> tuple[str, ...]:
    """Return the concept, then its ancestors, nearest first. An unknown one has no ancestors."""
    parent = _tree().get(concept, {}).get("parent")
    return (concept,) if parent is None else (concept, *lineage(parent))


def concepts_of(label: str) -> tuple[str, ...]:
    """Return the label's concept and its ancestors, or nothing if the label is unknown."""
    concept = concept_of(label)
    return lineage(concept) if concept else ()


def class_of(label: str) -> str | None:
    """Return one of `CLASSES`, or None if the label is unknown or too general to have one."""
    concept = concept_of(label)
    if concept is None:
        return None
    entries = (_tree()[name] for name in lineage(concept))
    return next((entry["class"] for entry in entries if "class" in entry), None)


@cache
def _tree() -> dict[str, dict[str, str]]:
    return _load("concepts.toml")


@cache
def _concept_by_name() -> dict[str, str]:
    aliases = {
        fold(name): concept
        for source in _load("aliases.toml").values()
        for name, concept in source.items()
    }
    return aliases | {fold(concept): concept for concept in _tree()}


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads((files("leakbound.labels") / "data" / name).read_text(encoding="utf-8"))
