"""Apply each probe's perturbation, measure the drop in recall, and build the `Probing` result."""

from collections.abc import Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from leakbound.analysis.probe.change import Change, Pairs, size_rank, worst_drop
from leakbound.analysis.probe.reach import reach
from leakbound.analysis.probe.settings import POSITION, ProbeSettings
from leakbound.analysis.probe.trials import Original, Trials, sampled
from leakbound.analysis.shared.figures import Estimate
from leakbound.analysis.shared.measurement import measure
from leakbound.analysis.shared.signature import Header, settings_of, signature_of
from leakbound.analysis.shared.units import Units, is_synthetic, unit_notices
from leakbound.analysis.shared.weights import WEIGHT_FIELD
from leakbound.core.corpus import Corpus
from leakbound.core.doubts import Doubt
from leakbound.core.wording import quoted
from leakbound.fixtures.probes import TRANSFORMATIONS, Changed, transform
from leakbound.fixtures.probes.filler import after_filler
from leakbound.stats.difference import holm
from leakbound.stats.verdicts import Verdict, worst

# A detector is blind when it keeps no more than this share of its hits.
_BLIND = 0.1


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    description: str
    clear_drop: bool = False  # the drop is significant, corrected for the number of probes
    overall: Change
    labels: dict[str, Change]  # worst first


class Step(msgspec.Struct, frozen=True):
    filler: int  # the characters put before each document
    change: Change


class Position(msgspec.Struct, frozen=True, kw_only=True):
    steps: list[Step]
    blind_at: int | None  # from this length of filler on, almost nothing is found
    reach: int | None  # if it goes blind: the last character at which a value is still found


class Probing(Header, frozen=True, kw_only=True, tag_field="kind", tag="probe"):
    """The result of `probe`. It holds only aggregates: no text, document id or file name."""

    metric: str
    max_drop: float | None
    verdict: Verdict | None
    baseline: Estimate
    probes: dict[str, Finding]  # worst first; `position` is its worst length of filler
    unchanged: list[str]  # probes that found nothing to change in these documents
    position: Position | None
    mapping: dict[str, list[str]]
    notices: list[str]
    over_masking: Estimate | None = None  # on the unchanged documents
    doubts: list[Doubt] = msgspec.field(default_factory=list)
    doubted: bool = False  # it would pass but for a doubt


def probe(
    gold: Corpus, trials: Trials, subjects: Sequence[Original], units: Units, plan: ProbeSettings
) -> Probing:
    prober = _Prober(trials, subjects, units, plan)
    found = {name: prober.run_transformation(name) for name in plan.names() if name != POSITION}
    position = None
    if POSITION in plan.names():
        found[POSITION], position = prober.run_position(gold)
    findings = prober.with_clear_drops({name: one for name, one in found.items() if one})
    unchanged = [name for name in found if name not in findings]
    verdicts = [one.overall.verdict for one in findings.values() if one.overall.verdict]
    # A probe that the user named cannot pass if it measured nothing.
    verdicts += ["insufficient" for name in unchanged if name in plan.probes]
    scorer = trials.scorer([subject.document for subject in subjects], prober.answers)
    [baseline] = measure(scorer, [()], prober.units, trials.options)
    settings = settings_of(scorer, prober.units, trials.options)
    settings.options.update(plan.recorded())
    return Probing(
        signature=signature_of(settings, scorer.labels.digest),
        settings=settings,
        inputs={"gold": gold.provenance},
        documents=len(subjects),
        synthetic=is_synthetic(gold),
        metric=plan.metric,
        max_drop=plan.max_drop,
        verdict=None if plan.max_drop is None else worst(verdicts),
        baseline=baseline.estimate(plan.metric, 0),
        probes=dict(sorted(findings.items(), key=lambda item: size_rank(item[1].overall))),
        unchanged=unchanged,
        position=position,
        mapping=scorer.labels.compatible,
        notices=[*gold.notices, *unit_notices(gold, units), *_weight_notices(gold)],
        over_masking=baseline.estimate("over_masking", 0),
    )


def _weight_notices(gold: Corpus) -> list[str]:
    notice = f"Probes count every document alike; {quoted(WEIGHT_FIELD)} was not applied."
    return [notice] if WEIGHT_FIELD in gold.meta.fields else []


def _worst_first(labels: dict[str, Change]) -> dict[str, Change]:
    return dict(sorted(labels.items(), key=lambda item: size_rank(item[1])))


class _Prober:
    def __init__(
        self, trials: Trials, subjects: Sequence[Original], units: Units, plan: ProbeSettings
    ) -> None:
        self._trials, self._subjects, self._settings = trials, subjects, plan
        self._options = trials.options
        self._labels = trials.labels().gold
        numbers = np.array([subject.number for subject in subjects])
        in_gold = numbers if units.of is None else units.of[numbers]
        distinct, self._unit = np.unique(in_gold, return_inverse=True)
        self.units = Units(units.field, None if units.of is None else self._unit, len(distinct))
        documents = [subject.document for subject in subjects]
        self.answers = trials.detect("unchanged", documents)
        self._hits = trials.hits(documents, self.answers)
        self._alpha = 1 - self._options.confidence
        self._tests: list[tuple[str, float]] = []  # (probe, p-value); `position` has one per length

    def run_transformation(self, name: str) -> Finding | None:
        """Run one transformation. Return None if it affects no gold span."""
        copies = {
            place: copy
            for place, (_, document, language) in enumerate(self._subjects)
            if (copy := transform(name, document, language, self._options.seed))
            and any(copy.affected)
        }
        return self._finding(name, TRANSFORMATIONS[name].description, copies) if copies else None

    def run_position(self, gold: Corpus) -> tuple[Finding, Position]:
        """Run the position probe, which puts more and more filler before each document."""
        place_of = {subject.number: place for place, subject in enumerate(self._subjects)}
        numbers = sampled(gold, list(place_of), self._settings.position_sample, self._options.seed)
        chosen = {place_of[number]: self._subjects[place_of[number]] for number in numbers}
        steps = {}
        for filler in self._settings.fillers():
            copies = {
                place: Changed(after_filler(one, language, filler), [True] * len(one.spans))
                for place, (_, one, language) in chosen.items()
            }
            description = f"{filler:,} characters of filler before the text"
            steps[filler] = self._finding(POSITION, description, copies)
        changes = [Step(filler, step.overall) for filler, step in steps.items()]
        blind_at, limit = _blind_at(changes), None
        if blind_at is not None:
            answers = [self.answers[place] for place in chosen]
            limit = reach(self._trials.detect, list(chosen.values()), answers, blind_at)
        overall = worst_drop(step.overall for step in steps.values())
        finding = next(step for step in steps.values() if step.overall is overall)
        labels = {n: worst_drop(step.labels[n] for step in steps.values()) for n in finding.labels}
        finding = replace(finding, labels=_worst_first(labels))
        return finding, Position(steps=changes, blind_at=blind_at, reach=limit)

    def with_clear_drops(self, findings: dict[str, Finding]) -> dict[str, Finding]:
        p = np.array([p for _, p in self._tests])
        clear = {self._tests[at][0] for at in holm(p, np.ones(len(p)), self._alpha)}
        return {name: replace(one, clear_drop=name in clear) for name, one in findings.items()}

    def _finding(self, name: str, description: str, copies: dict[int, Changed]) -> Finding:
        pairs = self._pairs(name, copies)
        self._tests.append((name, pairs.p_of_drop(self._alpha)))
        judged = (self._options.confidence, self._settings.max_drop)
        labels = {
            self._labels[label]: pairs.where(pairs.label == label).change(*judged)
            for label in np.unique(pairs.label).tolist()
        }
        overall = pairs.change(*judged)
        return Finding(description=description, overall=overall, labels=_worst_first(labels))

    def _pairs(self, name: str, copies: dict[int, Changed]) -> Pairs:
        documents = [copy.document for copy in copies.values()]
        after = self._trials.hits(documents, self._trials.detect(name, documents))
        code = {label: place for place, label in enumerate(self._labels)}
        place = np.repeat(list(copies), [len(one.spans) for one in documents])
        return Pairs(
            document=place,
            unit=self._unit[place],
            label=np.array([code[span.label] for one in documents for span in one.spans]),
            before=np.concatenate([self._hits[at] for at in copies]),
            after=np.concatenate(after),
        ).where(np.concatenate([copy.affected for copy in copies.values()]))


def _blind_at(steps: list[Step]) -> int | None:
    """Return the shortest filler from which on the detector stays blind, if there is one."""
    blind_at = None
    for step in reversed(steps):
        before, after = step.change.before.hits or 0, step.change.after.hits or 0
        if not before or after > _BLIND * before:
            break
        blind_at = step.filler
    return blind_at
