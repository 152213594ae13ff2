"""Build a `Comparison`: test whether each metric, label and slice got better or worse."""

from collections.abc import Container, Iterator, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import msgspec
import numpy as np
from msgspec.structs import replace

from leakbound.analysis.compare.differences import Differences, Pair, measure_pairs
from leakbound.analysis.compare.fairness import ScoresByMatchMode, fairness_notices, winner_notices
from leakbound.analysis.compare.seeds import MeanDifference, SeedRange, mean_difference, seed_ranges
from leakbound.analysis.shared.figures import Estimate, Metrics, figures_at
from leakbound.analysis.shared.notices import Watcher, scorer_notices
from leakbound.analysis.shared.people.notices import people_notices
from leakbound.analysis.shared.signature import (
    Header,
    scorer_for,
    settings_of,
    signature_of,
)
from leakbound.analysis.shared.slicing import Where
from leakbound.analysis.shared.units import is_synthetic, unit_notices, units_of
from leakbound.core.corpus import Corpus, Predictions
from leakbound.core.metrics import LOWER_IS_BETTER
from leakbound.core.wording import printable
from leakbound.inputs.options import Options
from leakbound.scoring.counts import Counts
from leakbound.scoring.outcomes import Outcomes
from leakbound.stats.difference import holm

Finding: TypeAlias = Literal["better", "worse", "not distinguishable"]


class Entrant(NamedTuple):
    """One set of predictions to compare. Training seeds of one detector share a `system`."""

    name: str
    system: str
    predictions: Predictions


class Change(msgspec.Struct, frozen=True):
    baseline: Estimate
    candidate: Estimate
    difference: Estimate  # the candidate minus the baseline
    gained: int | None  # hits that only the candidate has; None where the totals differ too
    lost: int | None
    verdict: Finding


Row: TypeAlias = dict[str, Change]  # by metric


class PairedSlice(msgspec.Struct, frozen=True):
    where: Where
    documents: int
    overall: Row
    labels: dict[str, Row]


class Contrast(msgspec.Struct, frozen=True):
    """One candidate against one baseline."""

    baseline: str
    candidate: str
    overall: Row
    labels: dict[str, Row]
    slices: list[PairedSlice]
    crosses_seeds: bool = False  # the systems' seeds are paired, and these two are not a pair

    def changes(self) -> Iterator[tuple[Where, str, Change]]:
        """Yield (slice with its label, metric, change) once for every row and metric."""
        for one in [PairedSlice({}, 0, self.overall, self.labels), *self.slices]:
            rows = [(one.where, one.overall)]
            if "label" not in one.where:
                rows += [({**one.where, "label": name}, row) for name, row in one.labels.items()]
            yield from ((where, *pair) for where, row in rows for pair in row.items())


class Run(msgspec.Struct, frozen=True):
    name: str
    system: str
    inputs: dict[str, Any]  # hash, and where known identity and cost
    overall: Metrics
    mapping: dict[str, list[str]]


class Comparison(Header, frozen=True, kw_only=True, tag_field="kind", tag="comparison"):
    """The result of `compare`. `overall`, `labels` and `slices` are None with several contrasts."""

    overall: Row | None
    labels: dict[str, Row] | None
    slices: list[PairedSlice] | None
    runs: list[Run]
    seed_ranges: dict[str, dict[str, SeedRange]]  # by system, then metric
    contrasts: list[Contrast]
    notices: list[str]
    mean_differences: list[MeanDifference] = msgspec.field(default_factory=list)


def compare(
    gold: Corpus,
    entrants: Sequence[Entrant],
    pairs: Sequence[Pair],
    options: Options,
    crossed: Container[Pair] = (),
) -> Comparison:
    """Contrast each pair. Those in `crossed` set one seed against another seed's partner."""
    scorers = [scorer_for(gold, entrant.predictions, options) for entrant in entrants]
    units = units_of(gold, options.cluster, options.weight)
    watchers, modes = [Watcher(units) for _ in scorers], [ScoresByMatchMode(one) for one in scorers]

    def watch(at: int, outcomes: Outcomes, counts: Counts) -> None:
        watchers[at](outcomes, counts)
        modes[at].add(outcomes)

    slicings = measure_pairs(
        scorers, pairs, [(), *dict.fromkeys(options.by)], units, options, watch
    )
    runs = [
        Run(name, system, found.provenance, measured.metrics(0), scorer.labels.compatible)
        for (name, system, found), measured, scorer in zip(
            entrants, slicings[0].measurements, scorers, strict=True
        )
    ]
    notices = [*gold.notices, *unit_notices(gold, units)]
    contrasts = []
    for a, b in pairs:
        names = runs[a].name, runs[b].name
        differences = [measured.differences[a, b] for measured in slicings]
        contrast = _contrast(names, differences, 1 - options.confidence, len(pairs))
        contrasts.append(replace(contrast, crosses_seeds=(a, b) in crossed))
        notices += fairness_notices(names, runs[a].inputs, runs[b].inputs)
        if (a, b) not in crossed:
            notices += winner_notices(names, modes[a], modes[b])
    notices_by_run = [
        [*entrant.predictions.notices, *scorer_notices(scorer), *watcher.notices()]
        for entrant, scorer, watcher in zip(entrants, scorers, watchers, strict=True)
    ]
    for own, scorer, whole in zip(notices_by_run, scorers, slicings[0].measurements, strict=True):
        own.extend(people_notices(whole.exposure, scorer, options))
    settings = settings_of(scorers[0], units, options)
    only = contrasts[0] if len(contrasts) == 1 else None
    return Comparison(
        signature=signature_of(settings, "+".join(dict.fromkeys(s.labels.digest for s in scorers))),
        settings=settings,
        inputs={"gold": gold.provenance},
        documents=len(gold),
        synthetic=is_synthetic(gold),
        overall=only.overall if only else None,
        labels=only.labels if only else None,
        slices=only.slices if only else None,
        runs=runs,
        seed_ranges=_seed_ranges(runs),
        contrasts=contrasts,
        notices=notices + _merge_notices(runs, notices_by_run),
        mean_differences=_mean_differences(runs, pairs, contrasts),
    )


def change_in(
    paired: Differences, metric: str, cell: int, *, distinguished: bool = False
) -> Change:
    difference = Estimate(*figures_at(paired.bounds(metric), cell))
    gained = lost = None
    if metric in paired.changes and difference.value is not None:
        gained = int(paired.tally.counted[f"gained.{metric}"].k.item(cell))
        lost = int(paired.tally.counted[f"lost.{metric}"].k.item(cell))
    verdict: Finding = "not distinguishable"
    if distinguished and difference.value:
        verdict = "better" if (difference.value > 0) != (metric in LOWER_IS_BETTER) else "worse"
    baseline = paired.baseline.estimate(metric, cell)
    candidate = paired.candidate.estimate(metric, cell)
    return Change(baseline, candidate, difference, gained, lost, verdict)


def _contrast(
    names: tuple[str, str], slicings: Sequence[Differences], alpha: float, contrasts: int
) -> Contrast:
    distinguished = _significant_cells(slicings, alpha / contrasts)
    slices = []
    for at, paired in enumerate(slicings):

        def row(cell: int, at: int = at, paired: Differences = paired) -> Row:
            return {
                metric: change_in(
                    paired, metric, cell, distinguished=(at, metric, cell) in distinguished
                )
                for metric in paired.baseline.bounds
            }

        slicing = paired.baseline.slicing
        for cell, documents in paired.tally.slices():
            label = slicing.row(cell)
            cells = {label: cell} if label else {r: c for c, r in enumerate(slicing.rows, cell + 1)}
            labels = {name: row(own) for name, own in cells.items()}
            slices.append(PairedSlice(slicing.where(cell), documents, row(cell), labels))
    return Contrast(*names, slices[0].overall, slices[0].labels, slices[1:])


def _significant_cells(slicings: Sequence[Differences], alpha: float) -> set[tuple[int, str, int]]:
    """Return the (slicing, metric, cell) whose difference is significant by Holm's method.

    The overall rows share half the weight, so that adding slices cannot hide a change in them.
    """
    rows: list[tuple[int, str, int]] = []
    p_values = []
    for at, paired in enumerate(slicings):
        slicing = paired.baseline.slicing
        shown = paired.tally.documents > 0
        if "label" in slicing.fields:
            shown[:: slicing.width] = False
        for metric in paired.baseline.bounds:
            cells = np.flatnonzero(shown & ~np.isnan(paired.bounds(metric).value))
            rows += [(at, metric, cell) for cell in cells.tolist()]
            p_values.append(paired.p_values(metric)[cells])
    overall = np.array([(at, cell) == (0, 0) for at, _, cell in rows], bool)
    weights = 1 / np.where(overall, overall.sum(), (~overall).sum())
    return {rows[at] for at in holm(np.concatenate(p_values), weights, alpha)}


def _seed_ranges(runs: Sequence[Run]) -> dict[str, dict[str, SeedRange]]:
    by_system: dict[str, list[Metrics]] = {}
    for run in runs:
        by_system.setdefault(run.system, []).append(run.overall)
    ranges = {name: seed_ranges(seeds) for name, seeds in by_system.items() if len(seeds) > 1}
    return {name: found for name, found in ranges.items() if found}


def _mean_differences(
    runs: Sequence[Run], pairs: Sequence[Pair], contrasts: Sequence[Contrast]
) -> list[MeanDifference]:
    by_systems: dict[tuple[str, str], list[dict[str, Estimate]]] = {}
    for (a, b), contrast in zip(pairs, contrasts, strict=True):
        if not contrast.crosses_seeds:
            differences = {metric: one.difference for metric, one in contrast.overall.items()}
            by_systems.setdefault((runs[a].system, runs[b].system), []).append(differences)
    return [mean_difference(names, each) for names, each in by_systems.items() if len(each) > 1]


def _merge_notices(runs: Sequence[Run], notices_by_run: Sequence[Sequence[str]]) -> list[str]:
    """List each notice once, prefixed with the runs it concerns unless it concerns them all."""
    notices = []
    for notice in dict.fromkeys(notice for own in notices_by_run for notice in own):
        names = [run.name for run, own in zip(runs, notices_by_run, strict=True) if notice in own]
        prefix = "" if len(names) == len(runs) else f"{printable(', '.join(names))}: "
        notices.append(prefix + notice)
    return notices
