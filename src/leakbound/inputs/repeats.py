"""Find what leaks in every run of a detector that varies, and what leaks in only some.

Repeats are no new evidence about other documents, so runs are never pooled: each is measured alone,
and the one that leaks most stands for them all.
"""

from dataclasses import replace

import msgspec
import numpy as np

from leakbound.core.arrays import Flags, Ints
from leakbound.core.corpus import Corpus, Predictions
from leakbound.core.wording import counted
from leakbound.inputs.options import Options
from leakbound.labels.resolution import resolve
from leakbound.scoring.outcomes import Rules, Scorer


class Persistence(msgspec.Struct, frozen=True):
    """Numbers of gold spans."""

    always_leak: int  # in every run
    sometimes_leak: int  # in some runs, but not in all


class RunLeaks(msgspec.Struct, frozen=True, kw_only=True):
    """What leaks over the repeated runs of a detector."""

    runs: int
    shown_run: int  # the one that leaks most, counted from 1
    leaks: list[int]  # in each run
    always_leak: int
    sometimes_leak: int
    labels: dict[str, Persistence]  # the gold labels that ever leak


def leakiest_run(found: Predictions, gold: Corpus, options: Options) -> Predictions:
    """Return the run that leaks most, with `RunLeaks` in its provenance and as notices."""
    if not found.runs:
        return found
    summary = _run_leaks(found, gold, options)
    shown = found.runs[summary.shown_run - 1]
    spread = f"from {min(summary.leaks):,} to {max(summary.leaks):,} leaks"
    if min(summary.leaks) == max(summary.leaks):
        spread = f"{counted(summary.leaks[0], 'leak')} each"
    notice = (
        f"The detector's {summary.runs} runs have {spread}: "
        f"{counted(summary.always_leak, 'gold span leaks', 'gold spans leak')} in every run, and "
        f"{summary.sometimes_leak:,} in only some. Runs are not pooled; unless said otherwise, "
        f"figures are those of run {summary.shown_run}, which leaks most."
    )
    # A failure or a truncation in any run concerns them all.
    notices = dict.fromkeys(one for run in (shown, *found.runs) for one in run.notices)
    provenance = shown.provenance | {"repeats": msgspec.to_builtins(summary)}
    return replace(shown, runs=found.runs, provenance=provenance, notices=[notice, *notices])


def _run_leaks(found: Predictions, gold: Corpus, options: Options) -> RunLeaks:
    totals, times_leaked = [], np.zeros(1, np.int64)
    for run in found.runs:
        leaks, label, names = _leaks(run, gold, options)
        totals.append(int(leaks.sum()))
        times_leaked = times_leaked + leaks
    always = np.bincount(label[times_leaked == len(totals)], minlength=len(names))
    ever = np.bincount(label[times_leaked > 0], minlength=len(names))
    return RunLeaks(
        runs=len(totals),
        shown_run=totals.index(max(totals)) + 1,
        leaks=totals,
        always_leak=int(always.sum()),
        sometimes_leak=int((ever - always).sum()),
        labels={
            name: Persistence(int(always[at]), int(ever[at] - always[at]))
            for at, name in enumerate(names)
            if ever[at]
        },
    )


def _leaks(run: Predictions, gold: Corpus, options: Options) -> tuple[Flags, Ints, list[str]]:
    """Return whether each gold span leaks, its label's number, and the labels."""
    labels = resolve(gold.label_counts(), run.labels, options.labels)
    only = None if options.only is None else labels.select(options.only)
    rules = Rules(threshold=options.threshold, only=only)
    leaks, codes = [], []
    for outcomes in Scorer(gold, run, labels, rules):
        leaks.append(~outcomes.masking.masked & outcomes.gold.counted)
        codes.append(outcomes.gold.spans.label)
    return np.concatenate(leaks), np.concatenate(codes), list(labels.gold)
