"""Decide which gold labels each predicted label may match, once for the whole corpus."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from leakbound.core.errors import Fault, Faults, InputError, unknown_name
from leakbound.core.files import StrPath, exists
from leakbound.core.wording import quoted, slip_of
from leakbound.labels.label_file import LabelFile, label_file_of, read_label_file
from leakbound.labels.taxonomy import (
    CLASSES,
    class_of,
    concept_of,
    concepts,
    fold,
    lineage,
    locked_key,
)

# "auto", "as-is", the path of a label file, or its content.
LabelChoice: TypeAlias = StrPath | Mapping[str, Any]

_MOST_LABELS = 2_000


@dataclass(frozen=True)
class LabelMap:
    mode: str  # auto, as-is or file
    gold: list[str]  # one spelling of each gold label, in order
    compatible: dict[str, list[str]]  # by predicted label, in order: the gold labels it may match
    classes: dict[str, str | None]  # by gold label
    lineages: dict[str, tuple[str, ...]]  # by gold label: its concept, then that one's ancestors
    merged: dict[str, str]  # labels of the gold that a label file reads as another of them

    def key(self, label: str) -> str:
        """Return a key that is equal for all spellings of one label."""
        return _key_function(self.mode)(label)

    def codes(self, spellings: Iterable[str], names: Iterable[str]) -> list[int]:
        """Return each spelling's index in `names`, which may be `gold` or `compatible`."""
        indexes = {self.key(name): index for index, name in enumerate(names)}
        for own, other in self.merged.items():
            indexes.setdefault(self.key(own), indexes.get(self.key(other), -1))
        return [indexes[self.key(spelling)] for spelling in spellings]

    def row_of(self, predicted: str) -> str:
        """Return the name of the row in which a predicted label is counted."""
        targets = self.compatible[predicted]
        if len(targets) == 1:
            return targets[0]
        return f"{predicted} (predicted)" if predicted in self.classes else predicted

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(
            json.dumps([self.gold, self.compatible, *self.merged.items()]).encode()
        ).hexdigest()[:8]

    def named(self, name: str) -> list[str] | None:
        """Return the gold labels that a label or class name selects; None if it is neither."""
        rows = {label: label for label in self.gold} | self.merged
        if same := [row for label, row in rows.items() if self.key(label) == self.key(name)]:
            return same
        kind = next((kind for kind in CLASSES if fold(kind) == fold(name)), None)
        return [label for label in self.gold if self.classes[label] == kind] if kind else None

    def covered_by(self, name: str) -> list[str] | None:
        """Like `named`, but add every gold label that is a synonym or subtype of `name`."""
        named, concept = self.named(name), concept_of(name)
        if concept is None:
            return named
        return [one for one in self.gold if one in (named or ()) or concept in self.lineages[one]]

    def meant_by(self, name: str) -> list[str] | None:
        """Like `named`, but fall back on `covered_by` for a name that the gold lacks."""
        named = self.named(name)
        if named is not None or self.mode == "as-is":
            return named
        return self.covered_by(name) or None

    def select(self, names: Sequence[str]) -> list[str]:
        """Return the gold labels that `--only` selects, and refuse unknown names."""
        faults, chosen = Faults(), set[str]()
        for name in names:
            labels = self.meant_by(name)
            if labels is None:
                faults.add(unknown_name("gold label", name, self.gold))
            elif not labels:
                cause = f"no gold label is in the class {quoted(name)}"
                faults.add(Fault(cause, "Class your labels under [classes] in a --labels file."))
            chosen.update(labels or ())
        faults.raise_any()
        return sorted(chosen)


def resolve(gold: Mapping[str, int], predicted: Iterable[str], choice: LabelChoice) -> LabelMap:
    """Build the label map. `gold` counts each spelling, and the commonest names the label."""
    mode, file = _mode_and_file(choice)
    key = _key_function(mode)
    gold_names = _names_by_key(sorted(gold, key=lambda label: (-gold[label], label)), key)
    predicted_names = _names_by_key(sorted(predicted), key)
    if max(len(gold_names), len(predicted_names)) > _MOST_LABELS:
        cause = f"there are over {_MOST_LABELS:,} different labels"
        raise InputError(Fault(cause, "Check that the label field holds types, not values."))
    merged = _merged_gold_labels(gold_names, file)
    gold_names = {key: name for key, name in gold_names.items() if name not in merged}
    resolver = _Resolver(gold_names, merged, file)
    resolver.check(predicted_names)
    if mode == "as-is":
        compatible = {name: [name] if name in gold_names else [] for name in predicted_names}
    else:
        compatible = {name: resolver.compatible(name) for name in predicted_names.values()}
    classes = {name: resolver.class_of(name) for name in gold_names.values()}
    return LabelMap(mode, list(gold_names.values()), compatible, classes, resolver.lineages, merged)


def _merged_gold_labels(gold: Mapping[str, str], file: LabelFile) -> dict[str, str]:
    targets = {key: fold(target) for key, target in file.aliases.items() if key != fold(target)}
    pairs = {own: other for own, other in targets.items() if own in gold and other in gold}
    if chained := [own for own, other in pairs.items() if other in pairs]:
        cause = f"{quoted(gold[chained[0]])} is read as a label that is itself read as another"
        remedy = 'Name the last one; or, for predictions alone, write LABEL = ["GOLD LABEL"].'
        raise InputError(Fault(cause, remedy, file.name))
    ordered = sorted(pairs, key=lambda own: locked_key(gold[own]))  # the signature hashes the order
    return {gold[own]: gold[pairs[own]] for own in ordered}


def _key_function(mode: str) -> Callable[[str], str]:
    return str if mode == "as-is" else fold


def _mode_and_file(choice: LabelChoice) -> tuple[str, LabelFile]:
    if isinstance(choice, Mapping):
        return "file", label_file_of(choice, "labels")
    if choice in ("auto", "as-is"):
        return str(choice), LabelFile()
    if not exists(choice):
        cause = f"--labels {quoted(choice)} is not a file"
        raise InputError(Fault(cause, "Give auto, as-is, or the path of a label file."))
    return "file", read_label_file(choice)


def _names_by_key(preferred_first: Iterable[str], key: Callable[[str], str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for name in preferred_first:
        names.setdefault(key(name), name)
    return dict(sorted(names.items(), key=lambda pair: pair[1]))


class _Resolver:
    def __init__(self, gold: Mapping[str, str], merged: Mapping[str, str], file: LabelFile) -> None:
        self._gold = {**gold, **{fold(own): other for own, other in merged.items()}}
        self._file = file
        self.lineages = {name: self._lineage(name) for name in gold.values()}

    def check(self, predicted: Mapping[str, str]) -> None:
        """Refuse unknown names in the label file: a typo would silently match nothing."""
        faults = Faults()
        pinned = [target for targets in self._file.pins.values() for target in targets]
        for target in self._file.aliases.values():
            if not (fold(target) in self._gold or fold(target) in predicted or concept_of(target)):
                known = [*self._gold.values(), *concepts()]
                faults.add(unknown_name("label", target, known, self._file.name))
        for target in pinned:
            if not (fold(target) in self._gold or concept_of(target)):
                faults.add(unknown_name("gold label", target, self._gold.values(), self._file.name))
        for label in self._file.classes.keys() - self._gold.keys():
            if meant := slip_of(label, self._gold):
                known = [self._gold[meant]]
                faults.add(unknown_name("gold label", label, known, self._file.name))
        faults.raise_any()

    def compatible(self, label: str) -> list[str]:
        key, gold = fold(label), self._gold
        if key in self._file.pins:
            return sorted({gold[fold(one)] for one in self._file.pins[key] if fold(one) in gold})
        for name in (self._file.aliases.get(key, label), label):
            if fold(name) in gold:
                return [gold[fold(name)]]
        own, *ancestors = self._lineage(label)
        if subtypes := [name for name, path in self.lineages.items() if own in path]:
            return subtypes
        for ancestor in ancestors:
            if broader := [name for name, path in self.lineages.items() if path[0] == ancestor]:
                return broader
        return []

    def class_of(self, label: str) -> str | None:
        return self._file.classes.get(fold(label)) or class_of(self._lineage(label)[0])

    def _lineage(self, label: str) -> tuple[str, ...]:
        name = self._file.aliases.get(fold(label), label)
        return lineage(concept_of(name) or fold(name))
