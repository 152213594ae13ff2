"""Cutting a corpus by meta fields and by traits of spans. Every `--by` goes through here."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from leakbound.core.arrays import Ints
from leakbound.core.corpus import Corpus
from leakbound.core.errors import Fault, InputError, unknown_name
from leakbound.core.wording import quoted
from leakbound.scoring.outcomes import Outcomes
from leakbound.scoring.ranges import Ranges
from leakbound.scoring.sections import has_sections
from leakbound.scoring.traits import TRAITS, Page, band_names, bands

BUILT_IN = ("label", *TRAITS, "document_length")
_DOCUMENT_LENGTHS = (0, 100, 300, 1_000, 3_000, 10_000, 30_000, 100_000)
_MOST_CELLS = 100_000

Where = dict[str, str | None]


class Slicing:
    """Whole documents fall into parts, and their spans into kinds; a slice is one of each.

    A cell is a slice's overall figures, or its row for one label. Every slice has all its
    rows, so `label` among the fields cuts nothing.
    """

    def __init__(self, gold: Corpus, fields: Sequence[str], rows: Sequence[str]) -> None:
        self.fields, self.rows, self.width = tuple(fields), rows, len(rows) + 1
        cutting = [field for field in fields if field != "label"]
        self.traits = {name: TRAITS[name](gold) for name in cutting if _is_trait(gold, name)}
        self.part: Ints = np.zeros(len(gold), np.int64)
        self.parts: list[Where] = [{}]
        for field in cutting:
            if field not in self.traits:
                self._cut(field, *_column(gold, field))
        kinds = math.prod(len(trait.values) for trait in self.traits.values())
        self.groups = kinds * self.width
        self.cells = len(self.parts) * self.groups
        if self.cells > _MOST_CELLS:
            cause = f"--by {quoted(','.join(fields))} makes {self.cells:,} cells (slices by labels)"
            remedy = f"The limit is {_MOST_CELLS:,}: use fields with fewer values, or --only."
            raise InputError(Fault(cause, remedy))
        values = itertools.product(*(trait.values for trait in self.traits.values()))
        self.kinds: list[Where] = [dict(zip(self.traits, one, strict=True)) for one in values]

    @property
    def needs_text(self) -> bool:
        return any(trait.needs_text for trait in self.traits.values())

    def kind_of(self, page: Page, spans: Ranges) -> Ints:
        kind = np.zeros(len(spans.start), np.int64)
        for trait in self.traits.values():
            kind = kind * len(trait.values) + trait.of(page, spans)
        return kind

    def kinds_of(self, page: Page, outcomes: Outcomes) -> tuple[Ints, Ints] | None:
        """Of the gold spans and of the predictions; None if spans are not told apart."""
        if not self.traits:
            return None
        return self.kind_of(page, outcomes.gold.placed), self.kind_of(
            page, outcomes.predicted.placed
        )

    def where(self, cell: int) -> Where:
        """The cell's value of each field, in the order they were asked for."""
        part, group = divmod(cell, self.groups)
        found = {**self.parts[part], **self.kinds[group // self.width], "label": self.row(cell)}
        return {field: found[field] for field in self.fields}

    def row(self, cell: int) -> str | None:
        """The cell's label; None for a slice's overall figures."""
        return self.rows[cell % self.width - 1] if cell % self.width else None

    def _cut(self, field: str, codes: Ints, values: Sequence[str | None]) -> None:
        keys, self.part = np.unique(self.part * len(values) + codes, return_inverse=True)
        pairs = (divmod(key, len(values)) for key in keys.tolist())
        self.parts = [{**self.parts[part], field: values[value]} for part, value in pairs]


def _is_trait(gold: Corpus, name: str) -> bool:
    return has_sections(gold) if name == "section" else name in TRAITS


def _column(gold: Corpus, field: str) -> tuple[Ints, Sequence[str | None]]:
    if field == "document_length":
        return bands(gold.lengths, _DOCUMENT_LENGTHS), band_names(_DOCUMENT_LENGTHS)
    # `meta.script` reaches a meta field that has a built-in's name.
    for name in (field, field.removeprefix("meta.")):
        if name in gold.meta.fields:
            return gold.meta.column(name)
    raise InputError(unknown_name("--by field", field, [*gold.meta.fields, *BUILT_IN]))
