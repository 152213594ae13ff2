"""Work out who is exposed in each cell of a slicing, from the outcomes of all their documents.

A person's documents may lie in any blocks, so nobody can be counted until every block is scored.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from leakbound.analysis.shared.people.grouping import People
from leakbound.analysis.shared.slicing import Slicing
from leakbound.analysis.shared.tally import Tally
from leakbound.core.arrays import Flags, Floats, Ints, add_up
from leakbound.core.columns.read_text import NO_OWNER
from leakbound.core.metrics import PERSON_RECALL
from leakbound.scoring.counts import Counts, Share
from leakbound.scoring.outcomes import Outcomes
from leakbound.scoring.traits import Page


class _Entries(NamedTuple):
    """An entry for each person in each cell in which the gold could identify them."""

    document: Ints  # the person's first in the slice, which stands for all of them
    group: Ints
    is_exposed: Flags
    is_whole: Flags  # all of the person's documents in the slice were read to the end

    def where(self, kept: Flags) -> "_Entries":
        return _Entries(*(column[kept] for column in self))  # type: ignore[arg-type]


class Exposure:
    """Collects which labels one detector leaves readable, for each person in each slice."""

    def __init__(self, people: People, slicing: Slicing, gold_labels: list[str]) -> None:
        self.people, self._slicing = people, slicing
        # A portion is one person's documents in one part.
        _, self._first, self._portion = np.unique(
            people.of * len(slicing.parts) + slicing.part, return_index=True, return_inverse=True
        )
        group = {row: at for at, row in enumerate(slicing.rows, 1)}
        self._group_of_label = np.array([group.get(name, 0) for name in gold_labels], np.int64)
        # A finding packs a portion, a kind of span, a label and whether it leaks in one number.
        self._shape = len(self._first), len(slicing.kinds), max(len(gold_labels), 1), 2
        self._findings: list[Ints] = []

    def add(self, page: Page, outcomes: Outcomes) -> None:
        gold = outcomes.gold
        columns = (
            self._portion[gold.spans.document],
            self._slicing.kind_of(page, gold.placed),
            gold.spans.label,
            (~outcomes.masking.masked).astype(np.int64),
        )
        findings = np.ravel_multi_index(columns, self._shape)
        self._findings.append(np.unique(findings[gold.owner != NO_OWNER]))

    def tally(self) -> Tally:
        """Sum the people who are not exposed, out of those who could have been."""
        return self._tally({PERSON_RECALL: ~self._counted.is_exposed})

    def changes_to(self, candidate: "Exposure") -> Tally:
        """Sum the people whom only one of two detectors protects. Both have the same entries."""
        before, after = self._counted.is_exposed, candidate._counted.is_exposed
        changes = {"gained": before & ~after, "lost": after & ~before, "either": before != after}
        return self._tally({f"{name}.{PERSON_RECALL}": hits for name, hits in changes.items()})

    def exposed_but_left_out(self) -> int:
        """Count the people with unread text whom the text that was read already exposes."""
        _, group, is_exposed, is_whole = self.entries
        return int(((group == 0) & is_exposed & ~is_whole).sum())

    def _tally(self, hits: dict[str, Flags]) -> Tally:
        document, group, *_ = self._counted
        ones: Floats = np.ones(len(document))
        shares = {name: Share(ones * hit, ones) for name, hit in hits.items()}
        tally = Tally(self._slicing, self.people.units, keep=True)
        tally.add(Counts(slice(0, len(self.people.of)), document, group, shares, 0 * ones))
        return tally

    @cached_property
    def _counted(self) -> _Entries:
        # Unread text may hold more identifiers, so such a person is not known to be safe.
        return self.entries.where(self.entries.is_whole)

    @cached_property
    def entries(self) -> _Entries:
        findings = np.unique(np.concatenate(self._findings))
        portion, kind, label, leaks = np.unravel_index(findings, self._shape)
        overall = kind * self._slicing.width
        own_row = np.flatnonzero(self.people.is_direct[label])
        # A label's row is about that label alone, so no combination is ever complete in it.
        finding = np.concatenate([np.arange(len(label)), own_row])
        group = np.concatenate([overall, (overall + self._group_of_label[label])[own_row]])
        keys, entry = np.unique(
            portion[finding] * self._slicing.groups + group, return_inverse=True
        )
        portion, group = np.divmod(keys, self._slicing.groups)
        label, leaks = label[finding], leaks[finding] > 0
        found = _Entries(
            self._first[portion],
            group,
            self._identifies(entry[leaks], label[leaks], len(keys)),
            self._is_whole()[portion],
        )
        return found.where(self._identifies(entry, label, len(keys)))

    def _identifies(self, entry: Ints, label: Ints, entries: int) -> Flags:
        """Flag the entries with a direct identifier, or with every member of a combination."""

        def has(chosen: Flags) -> Flags:
            return add_up(entry, chosen[label], entries) > 0

        found = has(self.people.is_direct)
        for members in self.people.combinations:
            found |= np.all([has(member) for member in members], axis=0)
        return found

    def _is_whole(self) -> Flags:
        is_whole = np.concatenate([block.is_whole for block in self._slicing.gold.blocks])
        return np.logical_not(add_up(self._portion, ~is_whole, len(self._first)))
