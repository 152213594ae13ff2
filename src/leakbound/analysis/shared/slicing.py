"""Split a corpus into slices for `--by`, by document metadata and by traits of spans."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from leakbound.core.arrays import Ints
from leakbound.core.corpus import Corpus, Population
from leakbound.core.errors import Fault, InputError, unknown_name
from leakbound.core.wording import quoted
from leakbound.scoring.outcomes import Outcomes
from leakbound.scoring.ranges import Ranges
from leakbound.scoring.sections import has_sections
from leakbound.scoring.traits import TRAITS, Page, band_names, bands

BUILT_IN = ("label", *TRAITS, "document_length")
_DOCUMENT_LENGTHS = (0, 100, 300, 1_000, 3_000, 10_000, 30_000, 100_000)
_MAX_CELLS = 100_000

Where = dict[str, str | None]


class Slicing:
    """Divides documents into parts and spans into kinds. A slice is one part and one kind.

    A cell is a slice's overall row, or its row for one label. Every slice has a row for every
    label, so `label` among the fields does not divide anything further.
    """

    def __init__(self, gold: Corpus, fields: Sequence[str], rows: Sequence[str]) -> None:
        self.gold = gold
        self.fields, self.rows, self.width = tuple(fields), rows, len(rows) + 1
        dividing = [field for field in fields if field != "label"]
        self.traits = {name: TRAITS[name](gold) for name in dividing if _is_trait(gold, name)}
        self.part: Ints = np.zeros(len(gold), np.int64)
        self.parts: list[Where] = [{}]
        for field in dividing:
            if field not in self.traits:
                self._split_parts(field, *document_column(gold, field))
        self.document_part, self.part = self.part, gold.by_owner(self.part)
        kinds = math.prod(len(trait.values) for trait in self.traits.values())
        self.groups = kinds * self.width
        self.cells = len(self.parts) * self.groups
        if self.cells > _MAX_CELLS:
            cause = f"--by {quoted(','.join(fields))} makes {self.cells:,} cells (slices by labels)"
            remedy = f"The limit is {_MAX_CELLS:,}: use fields with fewer values, or --only."
            raise InputError(Fault(cause, remedy))
        values = itertools.product(*(trait.values for trait in self.traits.values()))
        self.kinds: list[Where] = [dict(zip(self.traits, one, strict=True)) for one in values]

    def kind_of(self, page: Page, spans: Ranges) -> Ints:
        kind = np.zeros(len(spans.start), np.int64)
        for trait in self.traits.values():
            kind = kind * len(trait.values) + trait.of(page, spans)
        return kind

    def kinds_of(self, page: Page, outcomes: Outcomes) -> tuple[Ints, Ints] | None:
        """Return the kinds of the gold spans and of the predictions, or None without traits."""
        if not self.traits:
            return None
        gold, predicted = outcomes.gold.placed, outcomes.predicted.placed
        return self.kind_of(page, gold), self.kind_of(page, predicted)

    def where(self, cell: int) -> Where:
        """Return the cell's value of each field, in the order that the fields were given."""
        part, group = divmod(cell, self.groups)
        found = {**self.parts[part], **self.kinds[group // self.width], "label": self.row(cell)}
        return {field: found[field] for field in self.fields}

    def row(self, cell: int) -> str | None:
        """Return the cell's label, or None for a slice's overall row."""
        return self.rows[cell % self.width - 1] if cell % self.width else None

    def _split_parts(self, field: str, codes: Ints, values: Sequence[str | None]) -> None:
        keys, self.part = np.unique(self.part * len(values) + codes, return_inverse=True)
        pairs = (divmod(key, len(values)) for key in keys.tolist())
        self.parts = [{**self.parts[part], field: values[value]} for part, value in pairs]


def _is_trait(gold: Corpus, name: str) -> bool:
    return has_sections(gold) if name == "section" else name in TRAITS


def document_column(gold: Corpus | Population, field: str) -> tuple[Ints, Sequence[str | None]]:
    """Return each document's index into the field's values, and the values."""
    if field == "document_length":
        return bands(gold.lengths, _DOCUMENT_LENGTHS), band_names(_DOCUMENT_LENGTHS)
    # `meta.script` names the meta field `script`, which the built-in field would otherwise hide.
    for name in (field, field.removeprefix("meta.")):
        if name in gold.meta.fields:
            return gold.meta.column(name)
    raise InputError(unknown_name("--by field", field, [*gold.meta.fields, *BUILT_IN]))
