"""Compare the trained models with the baseline, and say whether the released one is better."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from typing import Literal, NamedTuple

import msgspec

from leakbound.analysis.compare.contrasts import Contrast, Entrant, compare
from leakbound.analysis.shared.signature import scorer_for
from leakbound.analysis.shared.units import units_of
from leakbound.core.corpus import Corpus, Predictions
from leakbound.detectors.base import DetectorOptions
from leakbound.detectors.registry import load_detector
from leakbound.inputs.load import load_predictions
from leakbound.inputs.options import Options
from leakbound.inputs.predictions import PredictionSource, filtered, names_detector
from leakbound.training.result import DECIDING_METRICS, INT8, Finding, Trial, seed_name


class _HeldOut(NamedTuple):
    corpus: Corpus
    entrants: list[Entrant]


class Bench:
    """The held-out sets, and each system's predictions on them as they are made."""

    def __init__(
        self, sets: Mapping[str, Corpus], held_out: Literal["test", "validation"], options: Options
    ) -> None:
        self._sets = {name: _HeldOut(corpus, []) for name, corpus in sets.items()}
        self._held_out, self._options = held_out, options
        self._unfiltered = options.with_running(filter=())
        for corpus in sets.values():  # A bad option is refused now, and not after the training.
            units_of(corpus, options.cluster, options.weight)
            scorer_for(corpus, Predictions(corpus.blocks[0].spans[:0], [], len(corpus)), options)

    def add_baseline(self, name: str, source: PredictionSource) -> None:
        """Run a detector on every set, or read saved predictions."""
        for corpus, entrants in self._sets.values():
            found = load_predictions(source, corpus, self._unfiltered, run=names_detector(source))
            entrants.append(Entrant(name, name, found))

    def add_model(self, name: str, spec: str, options: DetectorOptions, system: str) -> None:
        """Run the base or a new model in this process, which has their libraries loaded."""
        # One window at a time, as int8 must run, so that the models differ in nothing else.
        with closing(
            load_detector(spec, msgspec.structs.replace(options, batch_size=1))
        ) as detector:
            for corpus, entrants in self._sets.values():
                found = load_predictions(detector, corpus, self._unfiltered)
                identity = found.provenance["identity"] | {"detector": name}
                found = replace(found, provenance=found.provenance | {"identity": identity})
                entrants.append(Entrant(name, system, found))

    def trials(self, references: int, released_seed: int) -> list[Trial]:
        """The first `references` systems are what the new models are compared with."""
        return [self._trial(name, references, released_seed) for name in self._sets]

    def _trial(self, name: str, references: int, released_seed: int) -> Trial:
        corpus, entrants = self._sets[name]
        names, count = [one.name for one in entrants], len(entrants)
        int8, fp32 = names.index(INT8), names.index(seed_name(released_seed))
        pairs = [(old, new) for old in range(references) for new in range(references, count)]
        pairs.append((fp32, int8))
        if self._options.running.filter:
            pairs += [(at, at + count) for at in range(count)]
            pairs += [(old + count, new + count) for old, new in pairs if new < count]
            entrants = entrants + [
                Entrant(f"{own}+filter", f"{system}+filter", filtered(found, corpus, self._options))
                for own, system, found in entrants
            ]
        comparison = compare(corpus, entrants, pairs, self._options)
        contrast = comparison.contrasts[pairs.index((0, int8))]
        better, worse = _metrics(contrast, "better"), _metrics(contrast, "worse")
        return Trial(
            name=name,
            held_out=self._held_out,
            finding=_finding(better, worse),
            better=better,
            worse=worse,
            comparison=comparison,
        )


def _metrics(contrast: Contrast, verdict: str) -> list[str]:
    return [name for name in DECIDING_METRICS if contrast.overall[name].verdict == verdict]


def _finding(better: list[str], worse: list[str]) -> Finding:
    if worse:
        return "mixed" if better else "worse"
    return "better" if better else "not distinguishable"
