"""Compute the slice matrix, curve and threshold sweep that an evaluation's HTML report adds."""

from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from leakbound.analysis.doubts.results import withheld
from leakbound.analysis.evaluate import Evaluation, evaluation_of
from leakbound.analysis.planning.curve import Curve, curve
from leakbound.analysis.threshold.costs import Stakes
from leakbound.analysis.threshold.curves import FALLING
from leakbound.analysis.threshold.result import Sweep
from leakbound.analysis.threshold.sweep import sweep
from leakbound.core.doubts import standing
from leakbound.core.errors import InputError
from leakbound.inputs.options import Options
from leakbound.scoring.judged import JudgedScorer
from leakbound.scoring.outcomes import Scorer

# On a larger corpus, further passes are left to the `curve` and `threshold` commands.
_MOST_SPANS, _MOST_CHARACTERS = 200_000, 20_000_000
_MATRIX_FIELDS = ("domain", "language")
MOST_MATRIX_COLUMNS = 24


@dataclass
class Extras:
    matrix: Evaluation | None = None
    curve: Curve | None = None
    sweep: Sweep | None = None
    too_large: bool = False  # the curves were left out for the size of the corpus


def extras_of(result: Evaluation, scorer: Scorer, options: Options, skip: Container[str]) -> Extras:
    """Compute each of "matrix", "curve" and "threshold" that is not in `skip`.

    One that these inputs cannot give, such as a sweep without scores, is left out.
    """
    if not _is_small(scorer):
        return Extras(too_large="curve" not in skip and "threshold" not in skip)
    extras, options = Extras(), replace(options, by=())
    with suppress(InputError):
        extras.matrix = None if "matrix" in skip else _matrix(result, scorer, options)
    # The curves match the spans again, which would mean asking the judge again.
    if not isinstance(scorer, JudgedScorer) and options.interval != "bootstrap":
        with suppress(InputError):
            extras.curve = None if "curve" in skip else _curve(result, scorer, options)
        with suppress(InputError):
            extras.sweep = None if "threshold" in skip else _sweep(result, scorer, options)
    return extras


def _is_small(scorer: Scorer) -> bool:
    spans = max(len(scorer.predictions.spans), sum(len(one.spans) for one in scorer.gold.blocks))
    return spans <= _MOST_SPANS and int(scorer.gold.lengths.sum()) <= _MOST_CHARACTERS


def _matrix(result: Evaluation, scorer: Scorer, options: Options) -> Evaluation | None:
    meta = scorer.gold.meta
    for field in _MATRIX_FIELDS:
        if field in meta.fields and 1 < len(meta.column(field)[1]) <= MOST_MATRIX_COLUMNS:
            sliced = evaluation_of(scorer, replace(options, by=((field,),)), {})
            return replace(sliced, targets=result.targets)
    return None


def _curve(result: Evaluation, scorer: Scorer, options: Options) -> Curve | None:
    """The target is drawn but not judged, since a curve's verdict answers another question."""
    target = result.targets[0] if result.targets else None
    metric = target.metric if target else "masked_recall"
    found = curve(scorer.gold, scorer.predictions, options, metric, None, {})
    if target:
        found = replace(found, at_least=target.at_least, at_most=target.at_most)
    return found if len(found.points) > 1 and found.points[-1].value is not None else None


def _sweep(result: Evaluation, scorer: Scorer, options: Options) -> Sweep | None:
    if isinstance(options.threshold, dict):
        return None
    floors = {t.metric: t.at_least for t in result.targets if t.metric in FALLING and t.at_least}
    found = sweep(scorer.gold, scorer.predictions, replace(options, beta=None), floors, Stakes())
    found = withheld(found) if standing(result.doubts) else found
    return replace(found, labels={}) if len(found.curve) > 2 else None
