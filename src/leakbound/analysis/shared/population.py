"""Allow for text in documents far longer than any in the gold, which the gold cannot speak for.

Such documents are rare, so a sample often holds none. They can still hold much of the text, and a
detector often does worse on them. Their share of the text is counted as unmeasured.
"""

import math
from collections.abc import Iterable

import numpy as np

from leakbound.analysis.shared.slicing import Slicing, document_column
from leakbound.core.arrays import Floats, Ints, add_up
from leakbound.core.columns.meta import value_key
from leakbound.core.corpus import Corpus, Population
from leakbound.core.errors import Fault, InputError
from leakbound.core.metrics import METRIC_TABLE
from leakbound.core.wording import quoted
from leakbound.stats.intervals import Bounds

# `sample` gives each document that it draws the share that would be unmeasured if that document
# were the gold's longest. So the right share is known whichever of them come back labelled.
UNMEASURED_FIELD = "sample_unmeasured"
DRAW_FIELD = "sample_draw"
_FAR_LONGER = 2


def shares_far_longer(population: Ints, longest: Ints, weights: Floats | None = None) -> Floats:
    """For each of `longest`, return the share of characters in documents over twice as long."""
    order = np.argsort(population)
    characters = (population if weights is None else population * weights)[order]
    from_each = np.append(np.cumsum(characters[::-1])[::-1], 0)
    first_beyond = np.searchsorted(population[order], _FAR_LONGER * longest, "right")
    shares: Floats = from_each[first_beyond] / max(from_each[0], 1)
    return shares


def unmeasured_share(gold: Corpus) -> float:
    """Return the share of the population's text that is unmeasured, or 0 if it is not known."""
    if gold.population is not None:
        return float(shares_far_longer(gold.population.lengths, gold.lengths.max()))
    if gold.passages is not None or UNMEASURED_FIELD not in gold.meta.fields:
        return 0.0
    # Two draws may be from two populations, so the worse of them counts.
    draw, draws = gold.meta.column(DRAW_FIELD)
    least = np.full(len(draws), np.nan)
    np.fmin.at(least, draw, recorded_shares(gold))
    return float(np.nan_to_num(least).max())


def recorded_shares(gold: Corpus) -> Floats:
    """Return what `sample` recorded for each document, or NaN where it recorded nothing."""
    codes, values = gold.meta.column(UNMEASURED_FIELD)
    return np.array([_share_in(value, gold) for value in values])[codes]


def unmeasured_by_cell(slicing: Slicing, overall: float) -> Floats:
    """Return each cell's unmeasured share. It is `overall` unless the population has the slice."""
    by_part = np.full(len(slicing.parts), overall)
    population = slicing.gold.population
    if population is not None and slicing.parts[0]:
        longest = np.zeros(len(by_part), np.int64)
        np.maximum.at(longest, slicing.document_part, slicing.gold.lengths)
        part = _parts_of(population, slicing)
        lengths, part = population.lengths[part >= 0], part[part >= 0]
        beyond = add_up(part, lengths * (lengths > _FAR_LONGER * longest[part]), len(by_part))
        characters = add_up(part, lengths, len(by_part))
        np.divide(beyond, characters, out=by_part, where=characters > 0)
    return np.repeat(by_part, slicing.groups)


def with_unmeasured(
    metric: str, found: Bounds, unmeasured: float | Floats, *, lowest: float = 0.0
) -> Bounds:
    """Widen an interval, as the unmeasured text may have any value from `lowest` to 1."""
    # With one trial a document, no document weighs more than another, however long it is.
    if METRIC_TABLE[metric].pairing == "documents" or not np.any(unmeasured):
        return found
    low, high = found.low * (1 - unmeasured), found.high * (1 - unmeasured)
    return Bounds(found.value, low + lowest * unmeasured, high + unmeasured)


def population_notices(gold: Corpus, unmeasured: float) -> list[str]:
    if not unmeasured and gold.population is None:
        return []
    longer = f"over twice as long as the gold's longest ({gold.lengths.max():,} characters)"
    if not unmeasured:
        return [f"No document of the population is {longer}, so 0% of its text is unmeasured."]
    percent = f"{unmeasured:.1%}" if unmeasured >= 0.001 else "Under 0.1%"
    return [
        f"{percent} of the population's text is in documents {longer}. It counts as unmeasured, "
        "which widens the intervals on spans and characters. To narrow them, draw and label more "
        "documents, or sample passages with leakbound review."
    ]


def _parts_of(population: Population, slicing: Slicing) -> Ints:
    """Return the gold's part for each document of the population, or -1 if it has none."""
    try:
        columns = [document_column(population, field) for field in slicing.parts[0]]
    except InputError:  # the population lacks one of the fields
        return np.full(len(population.lengths), -1)
    parts = {_key(where.values()): part for part, where in enumerate(slicing.parts)}
    rows, row = np.unique([codes for codes, _ in columns], axis=1, return_inverse=True)
    found = [
        parts.get(_key(values[at] for at, (_, values) in zip(one, columns, strict=True)), -1)
        for one in rows.T.tolist()
    ]
    return np.array(found)[row.ravel()]


def _key(values: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(value_key(value or "") for value in values)


def _share_in(value: str | None, gold: Corpus) -> float:
    if value is None:
        return math.nan
    try:
        if 0 <= float(value) <= 1:
            return float(value)
    except ValueError:
        pass
    cause = f"{quoted(UNMEASURED_FIELD)} is not a share from 0 to 1 in the meta of some document"
    raise InputError(Fault(cause, "Restore what sample wrote, or give --population.", gold.name))
