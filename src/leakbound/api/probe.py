"""`leakbound.probe`."""

from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

import msgspec

from leakbound.analysis.probe import findings as analysis
from leakbound.analysis.probe.settings import ProbeSettings, plan_of
from leakbound.analysis.probe.trials import Trials
from leakbound.analysis.shared.units import units_of
from leakbound.api.keywords import Keywords
from leakbound.api.result import Result
from leakbound.core.corpus import Corpus
from leakbound.core.documents import Document
from leakbound.core.errors import DetectorError
from leakbound.core.wording import counted, listing
from leakbound.detectors.registry import DetectorSource
from leakbound.detectors.running.detection import IncompleteError
from leakbound.detectors.running.progress import progress
from leakbound.detectors.running.runner import Advance, Runner, RunSettings
from leakbound.formats.files.source import Documents
from leakbound.inputs.load import load_gold
from leakbound.inputs.options import Options, options_of
from leakbound.reports.terminal import probe as report

if TYPE_CHECKING:
    import polars
    from rich.text import Text


class Probing(Result, analysis.Probing, frozen=True):
    """As `result.probes["lower-case"].overall.difference.low` or `result.position.reach`."""

    def _lines(self) -> "list[Text]":
        return report.probe_lines(self)

    def to_frame(self) -> "polars.DataFrame":
        """A row for each probe and label. A probe's overall row has null for the label."""
        return report.frame(self)


def probe(
    gold: Documents,
    detector: DetectorSource,
    *,
    probes: str | Sequence[str] | None = None,
    metric: str = "recall",
    max_drop: float | None = None,
    sample: int | None = None,
    position_sample: int | None = None,
    max_filler: int = 16_000,
    **options: Unpack[Keywords],
) -> Probing:
    """Change the gold's documents in ways that should not matter, and see what the detector loses.

    Args:
        gold: A path, or a list of documents or dicts.
        detector: A name such as `"patterns"`, or any callable from a text to its spans.
        probes: Which to run, such as `["lower-case", "names", "position"]`; all by default.
        metric: `"recall"`, or `"masked_recall"` to count a value that is partly found as lost.
        max_drop: The largest drop that any probe may cause; it sets the result's `verdict`.
        sample: Probe a seeded sample of this many documents.
        position_sample: How many documents the position probe puts after filler: 50, or
            with `max_drop` enough to be able to pass.
        max_filler: The most filler that it tries, in characters.
        options: Those of `evaluate` for counting and of `detect` for running the detector.
    """
    chosen = options_of(options)
    own = {"probes": probes, "metric": metric, "max_drop": max_drop, "sample": sample}
    plan = plan_of(own | {"position_sample": position_sample, "max_filler": max_filler}, chosen)
    return run_probes(load_gold(gold, chosen), detector, plan, chosen)


def run_probes(
    gold: Corpus, detector: DetectorSource, plan: ProbeSettings, options: Options
) -> Probing:
    units = units_of(gold, options.cluster, "none")
    with ExitStack() as stack:
        runs = _Runs(detector, options, stack)
        trials = Trials(gold, runs.detect, options, plan.metric)
        subjects = trials.subjects(plan.sample, options.running.get("language"))
        found = analysis.probe(gold, trials, subjects, units, plan)
    inputs = found.inputs | {"detector": {"identity": runs.identity}}
    notices = [*found.notices, *runs.notices()]
    return Probing._of(msgspec.structs.replace(found, inputs=inputs, notices=notices))


class _Runs:
    """A detector that is loaded when first needed, so that bad options are refused at once."""

    def __init__(self, detector: DetectorSource, options: Options, stack: ExitStack) -> None:
        settings = RunSettings.of(threshold=options.threshold, **options.running)
        self._settings = replace(settings, progress=settings.progress and self._progress)
        self._detector, self._stack = detector, stack
        self._runner: Runner | None = None
        self._step = ""
        self._first_notices: Sequence[str] = ()
        self._failed: Counter[str] = Counter()
        self.identity: dict[str, Any] = {}

    def detect(self, step: str, documents: Sequence[Document]) -> Sequence[Document]:
        if self._runner is None:
            self._runner = self._stack.enter_context(Runner(self._detector, self._settings))
        self._step = step
        try:
            detection = self._runner.run(documents)
        except IncompleteError as error:
            where = f"under the probe {step}" if self.identity else "before any change"
            raise DetectorError(f"{where}, {error}") from None
        if not self.identity:
            self.identity, self._first_notices = detection.identity, detection.notices
        elif detection.failures:
            self._failed[step] += len(detection.failures)
        return detection

    def notices(self) -> list[str]:
        if not self._failed:
            return list(self._first_notices)
        failed = counted(self._failed.total(), "changed document")
        notice = f"The detector failed on {failed}, under {listing(self._failed)}"
        return [*self._first_notices, f"{notice}; nothing there counts as found."]

    def _progress(self, _: str, total: int, done: int) -> AbstractContextManager[Advance]:
        return progress(self._step, total, done)
