"""Load one suite's gold, predictions and baseline, and measure them as each rule asks."""

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import cycle
from typing import Any

import msgspec

from leakbound.analysis.compare.differences import Differences, measure_pairs
from leakbound.analysis.compare.fairness import fairness_notices
from leakbound.analysis.doubts.duplicates import Copies, copies_in
from leakbound.analysis.probe.findings import Probing
from leakbound.analysis.probe.run import run_probes
from leakbound.analysis.probe.settings import ProbeSettings
from leakbound.analysis.shared.measurement import Measurement, measure
from leakbound.analysis.shared.notices import Watcher, scorer_notices
from leakbound.analysis.shared.people.notices import people_notices
from leakbound.analysis.shared.signature import scorer_for, settings_of, signature_of
from leakbound.analysis.shared.units import Units, is_synthetic, unit_notices, units_of
from leakbound.core.corpus import Predictions
from leakbound.core.errors import Fault, InputError
from leakbound.core.metrics import PERSON_RECALL
from leakbound.core.wording import printable
from leakbound.gates.evidence import SuiteRecord
from leakbound.gates.policy import SUITE_OPTIONS, Rule, Suite
from leakbound.inputs.load import load_gold, load_predictions
from leakbound.inputs.options import Options, options_of
from leakbound.inputs.predictions import names_detector, own_options
from leakbound.labels.resolution import resolve
from leakbound.scoring.outcomes import Scorer


@contextmanager
def at_policy_line(file: str, line: int | None) -> Iterator[None]:
    """Give the policy's file and line to faults that have no place of their own."""
    try:
        yield
    except InputError as error:
        faults = (one if one.file else replace(one, file=file, line=line) for one in error.faults)
        raise InputError(*map(_with_policy_key, faults), more=error.more) from None


def _with_policy_key(fault: Fault) -> Fault:
    """Where a remedy names a flag, add the key that a policy uses for it."""
    keys = (name.replace("-", "_") for name in re.findall(r"--([a-z-]+)", fault.remedy))
    if key := next((key for key in keys if key in SUITE_OPTIONS), None):
        return replace(fault, remedy=f"{fault.remedy} In a policy's suite: {key} = ...")
    return fault


class SuiteRun:
    """One suite's inputs. Only the gold is read at once, so no detector runs for a bad policy."""

    def __init__(self, suite: Suite, *, progress: bool) -> None:
        self.suite, self.name = suite, suite.name
        self.options = options_of(suite.options).with_running(progress=progress)
        self.gold = load_gold(suite.gold, self.options)
        self.units = units_of(self.gold, self.options.cluster, self.options.weight)
        self.labels = resolve(self.gold.label_counts(), (), self.options.labels)
        self._measured: dict[str, Measurement] = {}
        self._paired: dict[str, Differences] = {}

    def gold_labels_for(self, name: str) -> list[str] | None:
        """The gold labels that a label or a class stands for in a policy; None if unknown."""
        return self.labels.covered_by(name)

    def options_for(self, rule: Rule) -> Options:
        own = options_of(rule.options)
        changed = {*rule.options, *(["match"] if "iou" in rule.options else [])}
        return msgspec.structs.replace(self.options, **{key: getattr(own, key) for key in changed})

    def scorer(self, options: Options) -> Scorer:
        return scorer_for(self.gold, self.predictions, options)

    def guarded(self, units: Units) -> "SuiteRun":
        """Return a run of the same inputs, with guarded intervals over these sampling units."""
        if units is self.units and self.options.interval == "guarded":
            return self
        other = copy.copy(self)
        other.options = msgspec.structs.replace(self.options, interval="guarded")
        other.units, other._measured = units, {}
        return other

    @cached_property
    def copies(self) -> Copies | None:
        return copies_in(self.gold, self.units)

    def measured(self, rule: Rule | None, fields: Sequence[str]) -> Measurement:
        key = _key(rule.options if rule else {}, fields)
        if key not in self._measured:
            options = self.options_for(rule) if rule else self.options
            scorer = self.scorer(options)
            self._measured[key] = measure(scorer, [fields], self.units, options)[0].in_every_row()
        return self._measured[key]

    def paired(self, rule: Rule, fields: Sequence[str]) -> Differences:
        key = _key(rule.options, fields)
        if key not in self._paired:
            options = self.options_for(rule)
            assert self.baseline is not None
            scorers = [
                scorer_for(self.gold, self.baseline, self._for_baseline(options)),
                self.scorer(options),
            ]
            (cut,) = measure_pairs(scorers, [(0, 1)], [fields], self.units, options)
            self._paired[key] = cut.differences[0, 1].in_every_row()
        return self._paired[key]

    def probed(self, plan: ProbeSettings, options: Options) -> Probing:
        options = own_options(options, self.suite.source, self.suite.baseline)
        return run_probes(self.gold, self.suite.source, plan, options.with_running(repeats=None))

    def signature(self, options: Options) -> str:
        scorer = self.scorer(options)
        return signature_of(settings_of(scorer, self.units, options), scorer.labels.digest)

    def record(self) -> tuple[SuiteRecord, list[str]]:
        """The suite's own figures, whatever the rules ask, and its notices."""
        scorer, watcher = self.scorer(self.options), Watcher(self.units)
        (whole,) = measure(scorer, [()], self.units, self.options, watcher)
        self._measured[_key({}, ())] = whole.in_every_row()
        inputs = {"gold": self.gold.provenance, "predictions": self.predictions.provenance}
        notices = [
            *self.gold.notices,
            *self.predictions.notices,
            *unit_notices(self.gold, self.units),
            *scorer_notices(scorer),
            *watcher.notices(),
        ]
        if self.baseline is not None:
            threshold = self._for_baseline(self.options).threshold
            inputs["baseline"] = self.baseline.provenance | {"threshold": threshold}
            notices += [f"baseline: {notice}" for notice in self.baseline.notices]
            names = "The baseline", "the predictions"
            notices += fairness_notices(names, inputs["baseline"], inputs["predictions"])
        record = SuiteRecord(
            name=self.name,
            signature=self.signature(self.options),
            documents=len(self.gold),
            confidence=self.options.confidence,
            synthetic=is_synthetic(self.gold),
            threshold=self.options.threshold,
            inputs=inputs,
            overall=whole.metrics(0),
            masked_recall_by_label={
                label: whole.estimate("masked_recall", cell)
                for cell, label in enumerate(scorer.gold_rows, 1)
            },
        )
        named = [f"{printable(self.name)}: {notice}" for notice in notices]
        return record, named + self.people_notices(None)

    def people_notices(self, rule: Rule | None) -> list[str]:
        """Say whom `person_recall` covers, as the suite counts it or as this rule does."""
        options = self.options_for(rule) if rule else self.options
        whole = self.measured(rule, ())
        found = people_notices(whole.exposure, self.scorer(options), options)
        notices = [f"{printable(self.name)}: {notice}" for notice in found]
        if rule and rule.requirement.kind == "at_least" and (rule.by or rule.where):
            share = whole.estimate(PERSON_RECALL, 0).value
            if share is not None and share < (rule.requirement.limit or 0):
                notices.append(
                    f"Warning: rule {rule.number} judges people on a part of their documents or "
                    f"labels. On all of {printable(self.name)}, person_recall is {share:.3f}, "
                    "below its floor. Gate on the overall figure too."
                )
        return notices

    @cached_property
    def predictions(self) -> Predictions:
        suite = self.suite
        options = own_options(self.options, suite.source, suite.baseline)
        return load_predictions(suite.source, self.gold, options, run=suite.is_detector)

    @cached_property
    def baseline(self) -> Predictions | None:
        if (source := self.suite.baseline) is None:
            return None
        options = own_options(self._for_baseline(self.options), source, self.suite.source)
        return load_predictions(source, self.gold, options, run=names_detector(source))

    @cached_property
    def repeats(self) -> list["SuiteRun"]:
        """The suite once for each run of its detector, paired run by run with the baseline's."""
        runs, asked = self.predictions.runs or [self.predictions], self.options.running.repeats or 1
        if len(runs) < asked:
            cause = (
                f"the suite asks for {asked} repeats, and its saved predictions hold {len(runs)}"
            )
            raise InputError(Fault(cause, f"Save them with leakbound detect --repeats {asked}."))
        baselines: Sequence[Any] = (self.baseline and self.baseline.runs) or [self.baseline]
        if len(runs) == len(baselines) == 1:
            return [self]
        copies = [copy.copy(self) for _ in range(max(len(runs), len(baselines)))]
        for one, run, baseline in zip(copies, cycle(runs), cycle(baselines)):
            one.predictions, one.baseline, one._measured, one._paired = run, baseline, {}, {}
        return copies

    def _for_baseline(self, options: Options) -> Options:
        """A filter is part of the change under test: on the baseline it would hide its own harm."""
        threshold = options.threshold
        if self.suite.baseline_threshold is not None:
            threshold = options_of({"threshold": self.suite.baseline_threshold}).threshold
        return msgspec.structs.replace(options.with_running(filter=()), threshold=threshold)


def _key(options: Mapping[str, Any], fields: Sequence[str]) -> str:
    return repr((sorted(options.items()), tuple(fields)))
