"""The function `leakbound.compare`: compare detectors on the same documents."""

from typing import TYPE_CHECKING, Unpack

from leakbound.analysis.compare import contrasts as analysis
from leakbound.analysis.compare.systems import (
    System,
    crossed_pairs,
    entrants_of,
    systems_of,
    with_pairs,
)
from leakbound.analysis.shared.signature import scorer_for
from leakbound.api.keywords import Keywords
from leakbound.api.origin import Origin
from leakbound.api.result import Result
from leakbound.formats.files.source import Documents
from leakbound.inputs.load import load_gold
from leakbound.inputs.options import options_of
from leakbound.inputs.predictions import names_detector, refuse_detector_options
from leakbound.reports.files import frames, tables
from leakbound.reports.terminal.comparison import comparison_lines

if TYPE_CHECKING:
    import polars
    from rich.text import Text


class Comparison(Result, analysis.Comparison, frozen=True, dict=True):
    """The figures, as `result.overall["recall"].difference.low`, or in each of `contrasts`."""

    def _lines(self) -> "list[Text]":
        return comparison_lines(self)

    def to_frame(self) -> "polars.DataFrame":
        """A row for each metric of each mean, run, mean difference and difference."""
        return frames.comparison_frame(self)

    def to_markdown(self) -> str:
        """Tables for a model card: the systems, their differences, and any regressions."""
        return tables.comparison_markdown(self)


def compare(
    gold: Documents, baseline: System, *candidates: System, **options: Unpack[Keywords]
) -> Comparison:
    """Compare each candidate with the baseline, on the same documents.

    Each is predictions or a detector. `{"tuned": ["s1.jsonl", "s2.jsonl"]}` names a system and
    gives its training seeds. With `filter`, each also appears with the filter, as an ablation.
    The options are those of `evaluate`.
    """
    chosen = options_of(options)
    systems = systems_of([baseline, *candidates])
    if not any(names_detector(seed) for one in systems for seed in one.seeds):
        refuse_detector_options(chosen)
    corpus = load_gold(gold, chosen)
    entrants, pairs = with_pairs(entrants_of(systems, corpus, chosen), corpus, chosen)
    crossed = crossed_pairs(systems, entrants, pairs)
    result = Comparison._of(analysis.compare(corpus, entrants, pairs, chosen, crossed))
    last = entrants[-1]
    note = f"The predictions are those of {last.name}."
    origin = Origin(lambda: scorer_for(corpus, last.predictions, chosen), chosen, note)
    return result._with_origin(origin)
