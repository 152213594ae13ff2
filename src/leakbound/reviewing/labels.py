"""Decide which labels count as PII in a review, and which to offer the reviewer."""

from collections.abc import Sequence

from leakbound.core.errors import Fault, Faults, unknown_name
from leakbound.core.wording import slip_of
from leakbound.labels.resolution import resolve
from leakbound.labels.taxonomy import CLASSES, class_of, concept_of, concepts, fold, lineage

_COMMONEST = (
    *("PERSON", "LOCATION", "DATE_TIME", "ORGANIZATION", "ID"),
    *("PHONE_NUMBER", "EMAIL_ADDRESS", "ADDRESS", "AGE", "OTHER"),
)


def are_related(one: str, other: str) -> bool:
    """Say whether two labels are synonyms, or one is a kind of the other."""
    first, second = (lineage(_meaning(name)) for name in (one, other))
    return first[0] in second or second[0] in first


class ReviewLabels:
    def __init__(self, only: Sequence[str] | None, own: Sequence[str] | None) -> None:
        """`only` names labels or classes. `own` is the user's list of labels to choose from."""
        self._only, self._own = only, own
        self._counts: dict[str, bool] = {}
        self._shown: dict[str, str] = {}

    def check_only(self, detector_labels: Sequence[str]) -> None:
        """Refuse a slip in `only`. Any other unknown name may be a label of the user's own."""
        known, faults = [*(self._own or ()), *detector_labels, *CLASSES, *concepts()], Faults()
        for name in self._only or ():
            is_known = concept_of(name) or fold(name) in map(fold, known)
            if not is_known and slip_of(name, known):
                faults.add(unknown_name("label", name, known))
        if self._own and not any(map(self.counts, self._own)):
            cause = "no label of --label-list is among those of --only, so no mark would count"
            faults.add(Fault(cause, "Name your own labels in --only too."))
        faults.raise_any()

    def counts(self, label: str) -> bool:
        """Say whether a span with this label is PII here. One that is too general to tell is."""
        if label not in self._counts:
            self._counts[label] = self._only is None or any(
                are_related(label, name) or fold(class_of(label) or "") == fold(name)
                for name in self._only
            )
        return self._counts[label]

    def shown(self, label: str) -> str:
        """Return a detector's label in the user's words, if exactly one of them fits."""
        if self._own and label not in self._shown:
            [fitting] = resolve(dict.fromkeys(self._own, 1), [label], "auto").compatible.values()
            self._shown[label] = fitting[0] if len(fitting) == 1 else label
        return self._shown.get(label, label)

    def offered(self, known: Sequence[str], met: Sequence[str]) -> list[str]:
        """Return the labels to choose from, likeliest first, and without synonyms.

        The detector's labels are either `known` from the start or `met` during the review. Those
        that are met never move the first few, whose keys the reviewer has learnt.
        """
        if self._own:
            return [label for label in self._own if self.counts(label)]
        asked = [name for name in self._only or () if fold(name) not in map(fold, CLASSES)]
        spellings = {_meaning(label): label for label in reversed(met)}
        offered: dict[str, str] = {}
        for label in (*asked, *_COMMONEST, *met, *concepts()):
            offered.setdefault(_meaning(label), spellings.get(_meaning(label), label))
        for label in known:
            offered.pop(_meaning(label), None)
        every = dict.fromkeys([*known, *offered.values(), *met])
        return [label for label in every if self.counts(label)]


def _meaning(label: str) -> str:
    return concept_of(label) or fold(label)
