"""The test set under audit, with cached hashes, spans and scores that several checks share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leakbound.analysis.audit.sketch import CorpusHashes
from leakbound.analysis.planning.series import Series, SliceChoice, estimate_of
from leakbound.analysis.shared.figures import Estimate
from leakbound.analysis.shared.signature import scorer_for
from leakbound.analysis.shared.units import Units, require_whole_documents, units_of
from leakbound.core.arrays import Floats, Ints
from leakbound.core.corpus import Corpus, Predictions, Spans
from leakbound.inputs.options import Options
from leakbound.scoring.outcomes import Scorer

METRICS = ("recall", "masked_recall", "precision")


@dataclass(frozen=True)
class Subject:
    gold: Corpus
    predictions: Predictions | None
    options: Options

    def __post_init__(self) -> None:
        require_whole_documents(self.gold, "an audit")

    @cached_property
    def units(self) -> Units:
        return units_of(self.gold, self.options.cluster, self.options.weight)

    @cached_property
    def sketch(self) -> CorpusHashes:
        return CorpusHashes.of(self.gold)

    @cached_property
    def spans(self) -> Spans:
        """Every gold span, in the order of the blocks; `label` indexes `labels`."""
        spans = Spans.concatenate([block.spans for block in self.gold.blocks])
        codes: Ints = np.array(self.scorer.labels.codes(self.gold.labels, self.labels), np.int64)
        return spans.relabelled(codes)

    @property
    def labels(self) -> list[str]:
        return self.scorer.labels.gold

    @cached_property
    def scorer(self) -> Scorer:
        """The scorer. Without predictions it scores an empty list, which still counts the gold."""
        nothing = Predictions(self.gold.blocks[0].spans[:0], [], len(self.gold))
        return scorer_for(self.gold, self.predictions or nothing, self.options)

    def series(self, metric: str, units: Units | None = None) -> dict[str, Series]:
        return {metric: Series.of(*self._counts[metric], units or self.units)}

    def estimate(self, metric: str, units: Units | None = None) -> Estimate:
        return estimate_of(self.series(metric, units), metric, self.options)

    @cached_property
    def _counts(self) -> dict[str, tuple[Floats, Floats]]:
        return SliceChoice(self.scorer, {}).counts(METRICS)
