"""Run a detector on the gold and on each probe's changed copy of it."""

from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any

import msgspec

from leakbound.analysis.probe import findings as analysis
from leakbound.analysis.probe.settings import ProbeSettings
from leakbound.analysis.probe.trials import Trials
from leakbound.analysis.shared.units import units_of
from leakbound.core.corpus import Corpus
from leakbound.core.documents import Document
from leakbound.core.errors import DetectorError, require
from leakbound.core.wording import counted, listing
from leakbound.detectors.registry import DetectorSource
from leakbound.detectors.running.detection import IncompleteError
from leakbound.detectors.running.progress import progress
from leakbound.detectors.running.runner import Advance, Runner
from leakbound.inputs.options import Options


def run_probes(
    gold: Corpus, detector: DetectorSource, plan: ProbeSettings, options: Options
) -> analysis.Probing:
    require({"--repeats does not apply to probes": options.running.repeats is None})
    units = units_of(gold, options.cluster, "none")
    with ExitStack() as stack:
        runner = _LazyRunner(detector, options, stack)
        trials = Trials(gold, runner.detect, options, plan.metric)
        subjects = trials.subjects(plan.sample, options.running.detector.language)
        found = analysis.probe(gold, trials, subjects, units, plan)
    inputs = found.inputs | {"detector": {"identity": runner.identity}}
    notices = [*found.notices, *runner.notices()]
    return msgspec.structs.replace(found, inputs=inputs, notices=notices)


class _LazyRunner:
    """A detector that is loaded when first needed, so that bad options are refused at once."""

    def __init__(self, detector: DetectorSource, options: Options, stack: ExitStack) -> None:
        self._options = options.running.with_threshold(options.threshold)
        self._detector, self._stack = detector, stack
        self._runner: Runner | None = None
        self._step = ""
        self._first_notices: Sequence[str] = ()
        self._failed: Counter[str] = Counter()
        self.identity: dict[str, Any] = {}

    def detect(self, step: str, documents: Sequence[Document]) -> Sequence[Document]:
        if self._runner is None:
            runner = Runner(self._detector, self._options, self._progress)
            self._runner = self._stack.enter_context(runner)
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
