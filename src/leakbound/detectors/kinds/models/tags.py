"""Parse a token classifier's tags, and work out which tag may follow which."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from leakbound.core.errors import Fault, InputError
from leakbound.core.tags import OUTSIDE, Tag, parse_tag
from leakbound.core.wording import listing

# The kinds of step that can be given a bias: the roles before the step, and after it.
TRANSITIONS = {
    "background_stay": ("O", "O"),
    "background_to_start": ("O", "BS"),
    "inside_to_continue": ("BI", "I"),
    "inside_to_end": ("BI", "E"),
    "end_to_background": ("ES", "O"),
    "end_to_start": ("ES", "BS"),
}


class TagSet:
    """The tags in the order of the model's outputs.

    `opens[i]` and `closes[i]` say whether tag i may come first and last, and `follows[i, j]`
    whether j may come after i. If a label has no B tag, its I may open a span. If it has no E
    tag, its spans may end anywhere.
    """

    def __init__(self, names: Sequence[str], model: str | None = None) -> None:
        self.tags = [_parse(name) for name in names]
        if OUTSIDE not in self.tags:
            why = f"none of its tags ({listing(names)}) is O" if names else "it names no tags"
            cause = f"is not a token classifier: {why}"
            remedy = "Name a model trained to find entities, with its id2label in config.json."
            raise InputError(Fault(cause, remedy, model))
        self.marks_ends = any(tag.role == "E" for tag in self.tags)
        self.opens = np.array([self._may_open(tag) for tag in self.tags])
        self.closes = np.array([self._may_close(tag) for tag in self.tags])
        within = np.array([[_continues(a, b) for b in self.tags] for a in self.tags])
        self.follows = within | np.outer(self.closes, self.opens)

    def step_scores(self, biases: Mapping[str, float]) -> NDArray[np.float64]:
        """Score each step from tag i to tag j: its bias if it is legal, or else minus infinity."""
        scores = np.where(self.follows, 0.0, -np.inf)
        for name, bias in biases.items():
            before, after = ([tag.role in one for tag in self.tags] for one in TRANSITIONS[name])
            scores[np.outer(before, after)] += bias
        return scores

    def _has(self, role: str, tag: Tag) -> bool:
        return Tag(role, tag.label) in self.tags

    def _may_open(self, tag: Tag) -> bool:
        return tag.role in "OBS" or not self._has("B", tag)

    def _may_close(self, tag: Tag) -> bool:
        if tag.role in "OES" or not self._has("E", tag):
            return True
        return tag.role == "B" and not self._has("S", tag)


def _continues(before: Tag, after: Tag) -> bool:
    return before.role in "BI" and after.role in "IE" and before.label == after.label


def _parse(name: str) -> Tag:
    if name == "0":
        return OUTSIDE
    return parse_tag(name) or Tag("I", name)
