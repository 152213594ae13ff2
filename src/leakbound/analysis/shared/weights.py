"""Read and check the documents' sampling weights from their metadata."""

import math

import numpy as np

from leakbound.core.arrays import Floats
from leakbound.core.corpus import Corpus
from leakbound.core.errors import Fault, InputError, unknown_name
from leakbound.core.wording import counted, quoted

WEIGHT_FIELD = "sample_weight"
_MAX_RATIO = 1e12


def sampling_weights(gold: Corpus, field: str | None) -> tuple[str | None, Floats | None]:
    """Return the weight field and its weights scaled to a mean of 1, or Nones if all are equal."""
    if field == "none" or (field is None and WEIGHT_FIELD not in gold.meta.fields):
        return None, None
    field = field or WEIGHT_FIELD
    if field not in gold.meta.fields:
        raise InputError(unknown_name("--weight field", field, gold.meta.fields, gold.name))
    codes, values = gold.meta.column(field)
    weights = np.array([_positive_or_nan(value) for value in values])[codes]
    if len(bad := np.flatnonzero(np.isnan(weights))):
        cause = (
            f"{quoted(field)} is missing or not a number above 0 in the meta of "
            f"{counted(len(bad), 'document')}, first of {quoted(gold.ids[bad[0]])}"
        )
        remedy = "Give every document a weight, or ignore them all with --weight none."
        raise InputError(Fault(cause, remedy, gold.name))
    weights /= weights.max()
    if weights.min() < 1 / _MAX_RATIO:
        cause = f"the values of {quoted(field)} differ by a factor of over {_MAX_RATIO:.0e}"
        raise InputError(Fault(cause, "Check that they are sampling weights.", gold.name))
    return (None, None) if weights.min() == 1 else (field, weights / weights.mean())


def effective_documents(weights: Floats) -> float:
    """Return Kish's effective sample size for these weights."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def _positive_or_nan(text: str | None) -> float:
    try:
        value = float(text or "")
    except ValueError:
        return math.nan
    return value if 0 < value < math.inf else math.nan
