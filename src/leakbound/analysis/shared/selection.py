"""Parse and apply the `--kind`, `--label` and `--where` filters on errors."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from leakbound.analysis.shared.slicing import Slicing
from leakbound.core.arrays import Flags
from leakbound.core.columns.meta import as_text, is_same_value
from leakbound.core.columns.read_text import NO_OWNER
from leakbound.core.errors import Fault, InputError, unknown_name
from leakbound.core.wording import quoted
from leakbound.inputs.options import names_in
from leakbound.scoring.mistakes import KINDS
from leakbound.scoring.outcomes import Scorer, Side
from leakbound.scoring.traits import Page

ABSENT = "(none)"


class Selection(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    kind: list[str] | None = None
    label: list[str] | None = None
    where: dict[str, str | None] = {}  # field to value; None selects documents without the field


def selection_of(kind: Any, label: Any, where: Any) -> Selection:
    if not isinstance(where or {}, Mapping):
        raise InputError(Fault("where is not a dict", 'Write it as {"domain": "legal"}.'))
    if any(isinstance(value, list | tuple | set) for value in (where or {}).values()):
        raise InputError(Fault("where gives a field several values", "Ask for one at a time."))
    values = {str(field): as_text(where, field) for field in where or {}}
    values = {field: None if value == ABSENT else value for field, value in values.items()}
    kinds, labels = _sorted_names("kind", kind), _sorted_names("label", label)
    if "label" in values and labels is None:
        labels = [values.pop("label") or ABSENT]
    elif "label" in values:
        raise InputError(Fault("--label and --where both name a label", "Keep one."))
    if kinds is not None:
        kinds = [name.lower().replace("-", "_").replace(" ", "_") for name in kinds]
        if unknown := [unknown_name("--kind", name, KINDS) for name in kinds if name not in KINDS]:
            raise InputError(*unknown)
    return Selection(kind=kinds, label=labels, where=values)


def _sorted_names(option: str, given: Any) -> list[str] | None:
    if given is None:
        return None
    names = names_in(given)
    if not isinstance(names, list | tuple | set) or {type(name) for name in names} != {str}:
        raise InputError(Fault(f"--{option} must name at least one {option}", ""))
    return sorted(names)


class Selector:
    """Selects the same spans that an evaluation counts for the chosen labels and slice."""

    def __init__(self, scorer: Scorer, selection: Selection) -> None:
        self.kinds = [KINDS.index(name) for name in selection.kind or KINDS]
        self._rows = None if selection.label is None else _rows(scorer, selection.label)
        self._slicing = slicing = Slicing(scorer.gold, list(selection.where), ())
        where = {}
        for field, value in selection.where.items():
            known = {one[field] for one in (*slicing.parts, *slicing.kinds) if field in one}
            where[field] = next((one for one in known if is_same_value(one, value)), value)
            if where[field] not in known:
                names = sorted(name or ABSENT for name in known)
                raise InputError(unknown_name(f"value of {quoted(field)},", value or ABSENT, names))
        self._parts, self._kinds = (
            np.array([one.items() <= where.items() for one in choices])
            for choices in (slicing.parts, slicing.kinds)
        )

    def is_selected(self, page: Page, side: Side) -> Flags:
        """Flag the spans that are in the chosen slice and have one of the chosen labels."""
        part = self._slicing.part[side.owner]
        kind = self._slicing.kind_of(page, side.placed)
        inside: Flags = self._parts[part] & self._kinds[kind] & (side.owner != NO_OWNER)
        return inside if self._rows is None else inside & np.isin(side.row, self._rows)

    def counted(self, side: Side) -> Flags | bool:
        """Flag the spans that count: all for a label, but only one of each duplicate overall."""
        return side.counted if self._rows is None else True


def _rows(scorer: Scorer, names: Sequence[str]) -> list[int]:
    """Return the rows of the labels that the user's names refer to."""
    labels, rows = scorer.labels, list[int]()
    for name in names:
        same = (one for one in labels.compatible if labels.key(one) == labels.key(name))
        meant = labels.named(name) or [name, *map(labels.row_of, same)]
        if not set(meant) & set(scorer.rows):
            meant = labels.meant_by(name) or []
        found = [row for row, label in enumerate(scorer.rows) if label in meant]
        if not found:
            raise InputError(unknown_name("label", name, scorer.rows))
        rows += found
    return rows
