"""Look labels up in Presidio Evaluator's entity hierarchy, through leakbound's taxonomy."""

import tomllib
from collections.abc import Iterator, Mapping
from importlib.resources import files
from typing import Any, NamedTuple

from leakbound.compat.presidio.span_to_tag import bare
from leakbound.core.errors import InputError, unknown_name
from leakbound.labels.taxonomy import concept_of, fold, lineage

ROOT = "PII"


class Place(NamedTuple):
    branch: str
    detailed: str


class EntityHierarchy:
    """The built-in tree, or a nested dictionary `{branch: {detailed: [aliases]}}` in its place."""

    def __init__(self, hierarchy: Mapping[str, Any] | None = None) -> None:
        if hierarchy is None:
            hierarchy = tomllib.loads((files(__package__) / "families.toml").read_text("utf-8"))
        self._places = {fold(ROOT): Place(ROOT, ROOT)}
        for branch, below in hierarchy.get(ROOT, hierarchy).items():
            self._places[fold(branch)] = Place(branch, branch)
            children = below if isinstance(below, Mapping) else {branch: below}
            for detailed, aliases in children.items():
                for name in (detailed, *_names_in(aliases)):
                    self._places[fold(name)] = Place(branch, detailed)

    def add_alias(self, entity_name: str, alias: str) -> None:
        self._places[fold(alias)] = self.require(entity_name)

    def canonicalize(self, raw_label: str) -> str:
        """Return the label's name at the `detailed` level."""
        return self.require(raw_label).detailed

    def get_branch(self, raw_label: str) -> list[str]:
        """Return the path from the root to the label."""
        return list(dict.fromkeys((ROOT, *self.require(raw_label))))

    def find(self, label: str) -> Place | None:
        """Look a label up by its name, its concept or the nearest ancestor; never by guess."""
        for name in (label, bare(label)):
            names = [name]
            if concept := concept_of(name):
                # Skip the root: that a label is some kind of PII does not say where it belongs.
                names += [concept, *(above for above in lineage(concept) if above != ROOT)]
            for known in map(fold, names):
                if known in self._places:
                    return self._places[known]
        return None

    def require(self, label: str) -> Place:
        if place := self.find(label):
            return place
        names = sorted({place.detailed for place in self._places.values()})
        raise InputError(unknown_name("entity", label, names))


def _names_in(below: Any) -> Iterator[str]:
    yield from below
    if isinstance(below, Mapping):
        for deeper in below.values():
            yield from _names_in(deeper)
