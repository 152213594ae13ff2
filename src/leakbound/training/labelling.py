"""Choose the new model's tags, and relate the labels of the data to those of the base."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from leakbound.detectors.kinds.models.tags import TagSet
from leakbound.labels.taxonomy import class_of, concept_of, concepts_of, fold, lineage
from leakbound.training.base import Base
from leakbound.training.targets import bioes_tags, tag_for


class Labelling(NamedTuple):
    tag_names: list[str]
    head_from: list[int | None]  # for each tag, the base's tag whose weights it starts from
    of_gold: dict[str, str]  # the model's label for each gold label


def choose_tags(base: Base, gold_labels: Sequence[str], *, keep_base: bool) -> Labelling:
    """Give the gold's labels BIOES tags. With `keep_base`, add only those that the base lacks."""
    same = {label: synonyms(label, base.labels) for label in gold_labels}
    if keep_base and base.tags:
        of_gold = {label: one[0] if len(one) == 1 else label for label, one in same.items()}
        new = [label for label in of_gold.values() if label not in base.labels]
        names = base.tag_names + bioes_tags(new, "BIES" if base.tags.marks_ends else "BI")
        return Labelling(names, list(range(len(base.tag_names))), of_gold)
    names = ["O", *bioes_tags(gold_labels)]
    head_from = [
        tag_for(base.tags, role, next(iter(same.get(label, ())), label)) if base.tags else None
        for role, label in TagSet(names).tags
    ]
    return Labelling(names, head_from, {label: label for label in gold_labels})


def synonyms(label: str, among: Sequence[str]) -> list[str]:
    """Find the labels with the same name, or failing that the same meaning."""
    concept = concept_of(label)
    named = [one for one in among if fold(one) == fold(label)]
    return named or [one for one in among if concept and concept_of(one) == concept]


def standing_for(label: str, among: Sequence[str]) -> tuple[str, ...]:
    """Find the labels that a span of `label` could get: synonyms, parts, or a wider label."""
    concept = concept_of(label)
    if (same := synonyms(label, among)) or concept is None:
        return tuple(same)
    parts = [
        one for one in among if concept in concepts_of(one) and class_of(one) == class_of(label)
    ]
    wider = (synonyms(ancestor, among) for ancestor in lineage(concept)[1:])
    return tuple(parts or next(filter(None, wider), ()))


def is_related(label: str, others: Collection[str]) -> bool:
    """Whether one of `others` is this label, a kind of it, or a wider label that includes it."""
    return any(
        fold(one) == fold(label)
        or concept_of(one) in concepts_of(label)
        or concept_of(label) in concepts_of(one)
        for one in others
    )
