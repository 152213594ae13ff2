"""How many documents of the population each document of the gold stands for."""

import math

import numpy as np

from leakbound.core.arrays import Floats
from leakbound.core.corpus import Corpus
from leakbound.core.errors import Fault, InputError, unknown_name
from leakbound.core.wording import counted, quoted

RECORDED = "sample_weight"
_WIDEST_RATIO = 1e12


def weights_of(gold: Corpus, field: str | None) -> tuple[str | None, Floats | None]:
    """The field and its weights, scaled to a mean of 1; no weights if they are all the same."""
    if field == "none" or (field is None and RECORDED not in gold.meta.fields):
        return None, None
    field = field or RECORDED
    if field not in gold.meta.fields:
        raise InputError(unknown_name("--weight field", field, gold.meta.fields, gold.name))
    codes, values = gold.meta.column(field)
    weights = np.array([_positive(value) for value in values])[codes]
    if len(bad := np.flatnonzero(np.isnan(weights))):
        cause = (
            f"{quoted(field)} is missing or not a number above 0 in the meta of "
            f"{counted(len(bad), 'document')}, first of {quoted(gold.ids[bad[0]])}"
        )
        remedy = "Give every document a weight, or ignore them all with --weight none."
        raise InputError(Fault(cause, remedy, gold.name))
    weights /= weights.max()
    if weights.min() < 1 / _WIDEST_RATIO:
        cause = f"the values of {quoted(field)} differ by a factor of over {_WIDEST_RATIO:.0e}"
        raise InputError(Fault(cause, "Check that they are sampling weights.", gold.name))
    return (None, None) if weights.min() == 1 else (field, weights / weights.mean())


def effective_documents(weights: Floats) -> float:
    """Kish's: how many equally weighted documents say as much as these."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def _positive(text: str | None) -> float:
    try:
        value = float(text or "")
    except ValueError:
        return math.nan
    return value if 0 < value < math.inf else math.nan
