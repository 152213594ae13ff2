"""Find the cells (labels and slices) that a rule applies to, and give each a verdict."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product

from msgspec.structs import replace

from leakbound.analysis.compare.contrasts import change_in
from leakbound.analysis.doubts.duplicates import merged_low
from leakbound.analysis.shared.figures import Estimate
from leakbound.analysis.shared.measurement import Measurement
from leakbound.analysis.shared.slicing import Where
from leakbound.core.columns.meta import is_same_value
from leakbound.core.errors import InputError, unknown_name
from leakbound.core.metrics import F_SCORES, LOWER_IS_BETTER, PERSON_RECALL
from leakbound.gates.evidence import Cell, Requirement, RuleOutcome
from leakbound.gates.policy import Rule
from leakbound.gates.repeats import worst_cells
from leakbound.gates.reviews import supports_pass
from leakbound.gates.suite import SuiteRun
from leakbound.stats.verdicts import Verdict, judge, worst


class _RuleOnSuite:
    """One rule's measurement of one suite, sliced by some meta fields."""

    def __init__(self, rule: Rule, run: SuiteRun) -> None:
        fields = [field for field in dict.fromkeys([*rule.by, *rule.where]) if field != "label"]
        self._rule, self._run, self._requirement = rule, run, rule.requirement
        self._paired = run.paired(rule, fields) if self._requirement.kind == "max_drop" else None
        self._fields = fields
        self._needed: dict[tuple[object, ...], int | None] = {}
        self.measured: Measurement = (
            self._paired.candidate if self._paired else run.measured(rule, fields)
        )
        if self._requirement.metric not in self.measured.bounds:
            metric, known = self._requirement.metric, self.measured.bounds
            raise InputError(unknown_name("metric for this suite", metric, known))

    def exists(self, cell: int) -> bool:
        """A slice of whole documents always exists; a label or a kind of span needs a span."""
        slicing, tally = self.measured.slicing, (self._paired or self.measured).tally
        if slicing.row(cell) is None and not slicing.traits:
            return True
        metric = self._requirement.metric
        if metric == "precision":
            # Whatever a detector does not predict is for a rule on recall to judge.
            sides = [self.measured, *([self._paired.baseline] if self._paired else [])]
            return all(side.sums[metric].m[cell] for side in sides)
        if metric in LOWER_IS_BETTER:
            return bool(tally.documents[cell])
        return bool(self.measured.sums[metric if metric == PERSON_RECALL else "recall"].m[cell])

    def where(self, cell: int) -> Where:
        label = self.measured.slicing.row(cell)
        return ({} if label is None else {"label": label}) | self.measured.slicing.where(cell)

    def cell(self, cell: int) -> Cell:
        requirement, measured = self._requirement, self.measured
        figure = judged = measured.estimate(requirement.metric, cell)
        if requirement.kind == "no_leaks" and figure.low and self._run.copies:
            figure = self._with_copies_merged(figure, cell)
        limit, baseline, difference = requirement.limit or 0.0, None, None
        if self._paired:
            change = change_in(self._paired, requirement.metric, cell)
            baseline, difference, judged = change.baseline, change.difference, change.difference
            limit = limit if requirement.metric in LOWER_IS_BETTER else -limit
        verdict, needed = verdict_on(requirement, judged, limit), None
        review = measured.review if verdict == "pass" else None
        if review and not supports_pass(review.at(cell), requirement, judged, limit):
            verdict = "insufficient"
        if verdict == "insufficient" and judged.value is not None and requirement.limit is not None:
            needed = self._documents_needed(cell, figure, limit)
        return Cell(
            rule=self._rule.number,
            suite=self._run.name,
            where=self.where(cell),
            verdict=verdict,
            figure=figure,
            baseline=baseline,
            difference=difference,
            documents=measured.tally.sample_size(cell),
            documents_needed=needed,
            judge=requirement.judge,
        )

    def _with_copies_merged(self, figure: Estimate, cell: int) -> Estimate:
        """Copies of one text say no more than one does about the leaks that could be hiding."""
        metric = self._requirement.metric
        apart, *merged = (one.estimate(metric, cell) for one in self._apart_and_merged)
        lows = (merged_low(figure, apart, one) for one in merged)
        return replace(figure, low=max(0.0, min(figure.low or 0.0, *lows)))

    @cached_property
    def _apart_and_merged(self) -> list[Measurement]:
        run = self._run
        assert run.copies is not None
        ways = (run.units, *run.copies.merged)
        return [run.guarded(units).measured(self._rule, self._fields) for units in ways]

    def _documents_needed(self, cell: int, figure: Estimate, limit: float) -> int | None:
        """The search is slow, and a fine slicing has thousands of small cells that are alike."""
        metric, measured = self._requirement.metric, self.measured
        if self._paired:
            return self._paired.documents_needed(metric, cell, limit)
        shares = ("precision", "recall") if metric in F_SCORES else (metric,)
        sums = [float(one[cell]) for name in shares for one in vars(measured.sums[name]).values()]
        units = measured.tally.of(metric).sample_units(cell)
        key = figure, measured.tally.sample_size(cell), units, *sums
        if key not in self._needed:
            self._needed[key] = measured.documents_needed(metric, cell, limit)
        return self._needed[key]


def judge_rule(rule: Rule, runs: Sequence[SuiteRun]) -> RuleOutcome:
    """Every cell must pass, and so must whatever the rule names, measured or not."""
    slices = [
        dict(zip(rule.where, values, strict=True)) for values in product(*rule.where.values())
    ]
    by_run = [(run, list(cells_of(rule, run))) for run in runs]
    cells = [cell for _, own in by_run for cell in own]
    for where in slices:
        # A slice that only some suites have is asked of those.
        having = [pair for pair in by_run if any(_within(cell, where) for cell in pair[1])]
        for run, own in having if where and having else by_run:
            cells += _unmeasured(rule, run, where, [cell for cell in own if _within(cell, where)])
    signatures = {run.name: run.signature(run.options_for(rule)) for run in runs}
    return outcome_of(rule, cells, signatures)


def outcome_of(rule: Rule, cells: list[Cell], signatures: dict[str, str]) -> RuleOutcome:
    return RuleOutcome(
        name=rule.name or f"rule {rule.number}",
        requirement=rule.requirement,
        verdict=worst(cell.verdict for cell in cells),
        signatures=signatures,
        cells=cells,
    )


def labels_of(rule: Rule, run: SuiteRun) -> set[str] | None:
    """The gold labels that a rule is limited to."""
    if rule.labels is None:
        return None
    return {label for name in rule.labels for label in run.gold_labels_for(name) or ()}


def cells_of(rule: Rule, run: SuiteRun, within: Where | None = None) -> Iterator[Cell]:
    """Yield the cells that the rule applies to and that exist in this suite."""
    by_run = (_cells_in_one_run(rule, one, within) for one in run.repeats)
    yield from worst_cells(rule.requirement, by_run)


def _cells_in_one_run(rule: Rule, run: SuiteRun, within: Where | None) -> Iterator[Cell]:
    judged, labels = _RuleOnSuite(rule, run), labels_of(rule, run)
    slicing, by_label = judged.measured.slicing, "label" in rule.by or labels is not None
    for cell in range(slicing.cells):
        label = slicing.row(cell)
        if by_label != (label is not None) or (labels is not None and label not in labels):
            continue
        where = slicing.where(cell)
        is_asked = all(
            any(is_same_value(where[field], value) for value in values)
            for field, values in rule.where.items()
        )
        if is_asked and (within or {}).items() <= where.items() and judged.exists(cell):
            yield judged.cell(cell)


def figures_of(
    rule: Rule, run: SuiteRun, metric: str
) -> dict[frozenset[tuple[str, str | None]], Estimate]:
    """Return a metric's figure in every cell that the rule's fields make, by its `where`."""
    judged = _RuleOnSuite(rule, run)
    return {
        frozenset(judged.where(cell).items()): judged.measured.estimate(metric, cell)
        for cell in range(judged.measured.slicing.cells)
    }


def _unmeasured(rule: Rule, run: SuiteRun, where: dict[str, str], cells: list[Cell]) -> list[Cell]:
    found = {cell.where.get("label") for cell in cells}
    wanted: list[Where] = [] if cells or rule.labels else [{**where}]
    wanted += [
        {"label": name, **where}
        for name in rule.labels or ()
        if found.isdisjoint(run.gold_labels_for(name) or ())
    ]
    if (only := run.options_for(rule).only) is not None and cells:
        left_out = (labels_of(rule, run) or set()) - set(run.labels.select(only))
        wanted += [{"label": label, **where} for label in sorted(left_out - set(rule.labels or ()))]
    return [unmeasured_cell(rule, run, one) for one in wanted]


def unmeasured_cell(rule: Rule, run: SuiteRun, where: Where) -> Cell:
    return Cell(
        rule=rule.number,
        suite=run.name,
        where=where,
        verdict="insufficient",
        figure=Estimate(None, None, None, 0, 0),
        documents=0,
    )


def _within(cell: Cell, where: dict[str, str]) -> bool:
    return all(is_same_value(cell.where.get(field), value) for field, value in where.items())


def verdict_on(requirement: Requirement, figure: Estimate, limit: float) -> Verdict:
    if figure.value is None:
        return "insufficient"
    if requirement.kind == "no_leaks":
        return "pass" if figure.hits == figure.total else "fail"
    # Rounded, or a drop from 1 to 0.95 would count as more than 0.05.
    point = round(figure.value, 12)
    low, high = (point, point) if requirement.judge == "point" else (figure.low, figure.high)
    return judge(low, high, limit, at_least=requirement.metric not in LOWER_IS_BETTER)
