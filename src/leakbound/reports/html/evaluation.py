"""Build an evaluation's part of the page: what leaks, what may be claimed, and each label."""

from collections.abc import Iterator

from leakbound.analysis.evaluate import Evaluation
from leakbound.analysis.shared.figures import Estimate
from leakbound.analysis.shared.targets import Target
from leakbound.core.doubts import standing
from leakbound.core.metrics import REPORT_ORDER
from leakbound.core.wording import counted, listing
from leakbound.reports.charts.specs import Cell, Dot, Dots
from leakbound.reports.content import sentences
from leakbound.reports.content.doubts import IN_DOUBT
from leakbound.reports.content.numbers import NOT_MEASURED, level, percent, percent_range
from leakbound.reports.html import basis
from leakbound.reports.html.blocks import (
    MOST_ROWS,
    Block,
    Folded,
    Part,
    Section,
    Table,
    Tile,
    counts_cell,
    figure_cell,
    first_of,
    in_words,
    limit_of,
    verdict_cell,
)
from leakbound.reports.html.matrices import confusion_section, matrix_section
from leakbound.reports.html.repeats import repeats_section
from leakbound.stats.verdicts import WORST_FIRST

PLAIN_NAMES = {
    "recall": "PII found",
    "masked_recall": "PII fully masked",
    "precision": "Predictions right",
    "over_masking": "Other text masked",
}
_TILE_NOTES = {"masked_recall": "masked_recall, by any label"}
_AVERAGED = ("recall", "masked_recall", "precision", "f1", "f_beta")
_CLASSES = {"direct-identifiers": "direct identifier", "special-care": "special care"}
_MOST_NAMED = 6


def evaluation_part(result: Evaluation) -> Part:
    headline, *rest = sentences.what_leaks(result.overall)
    names = sentences.worst_first(result.labels)
    spans = counted(result.overall.recall.total or 0, "gold span")
    fields = basis.common(result, f", with {spans} under {counted(len(names), 'label')}")
    fields["identity"] += mapping_rows(result.mapping)
    if merged := [f"{name} → {to}" for name, to in result.merged_labels.items()]:
        fields["identity"].append(("gold labels merged", listing(merged, 60)))
    sections = [
        Section("labels", "Labels", _label_blocks(result)),
        repeats_section(result.repeats),
        matrix_section(result),
        Section("metrics", "Every metric", [_metrics(result)]),
        confusion_section(result.confusion),
    ]
    return Part(
        title="Evaluation",
        verdict=result.verdict,
        release=result.release,
        target=_target_line(result),
        headline=headline,
        sentences=[*rest, *sentences.who_is_exposed(result.overall), *_most_leaks(result)],
        tiles=[tile(metric, result.overall[metric]) for metric in PLAIN_NAMES],
        may_claim=list(_may_claim(result)),
        may_not_claim=list(_may_not_claim(result)),
        sections=[section for section in sections if section.blocks],
        **fields,
    )


def tile(metric: str, figure: Estimate) -> Tile:
    name = PLAIN_NAMES.get(metric, metric)
    if figure.value is None or figure.low is None or figure.high is None:
        return Tile(name, NOT_MEASURED, "not measured", metric)
    bounds = f"likely {percent_range(figure.low, figure.high)}"
    return Tile(name, percent(figure.value), bounds, _TILE_NOTES.get(metric, metric))


def mapping_rows(mapping: dict[str, list[str]]) -> list[tuple[str, str]]:
    renamed = sentences.renamed_labels(mapping)
    rows = [(f"read as {to}", listing(names, 30)) for to, names in renamed]
    return rows[:MOST_ROWS]


def _target_line(result: Evaluation) -> str:
    """An overall pass must not hide the labels that miss the same target."""
    line = " and ".join(map(sentences.target_name, result.targets))
    failed = {name for target in result.targets for name in _with_verdict(target, "fail")}
    if result.verdict == "pass" and failed:
        return f"{line} overall, but not for {counted(len(failed), 'label')}"
    return line


def _most_leaks(result: Evaluation) -> list[str]:
    leaks = {name: sentences.leaks(row) for name, row in result.labels.items()}
    worst = sorted((name for name in leaks if leaks[name]), key=lambda name: -leaks[name])
    if len(leaks) < 2 or not worst:
        return []
    return [f"The most leaks are in {', '.join(f'{n[:80]} ({leaks[n]:,})' for n in worst[:3])}."]


def _goal(target: Target) -> str:
    if target.at_least is not None:
        return f"{target.metric} is at least {target.at_least:g}"
    return f"{target.metric} is at most {target.at_most:g}"


def _with_verdict(target: Target, verdict: str) -> list[str]:
    return [name for name, judged in target.labels.items() if judged.verdict == verdict]


def _may_claim(result: Evaluation) -> Iterator[str]:
    masked = result.overall.masked_recall
    source = (
        "more synthetic documents like these"
        if result.synthetic
        else "more documents from this source"
    )
    for target in result.targets:
        if target.verdict == "pass":
            yield f"Overall, {_goal(target)} on {source}."
    if masked.low is not None and masked.high is not None and not standing(result.doubts):
        yield (
            f"On {source}, {percent_range(1 - masked.high, 1 - masked.low)} of the PII spans "
            f"leak ({level(result.settings.confidence)} confidence)."
        )
    for target in result.targets:
        if passed := _with_verdict(target, "pass"):
            yield f"Each taken alone, {_goal(target)} for {listing(passed, _MOST_NAMED)}."


def _may_not_claim(result: Evaluation) -> Iterator[str]:
    if result.synthetic:
        yield "Any rate on real documents."
    for target in result.targets:
        figure = result.overall[target.metric]
        if target.verdict == "fail":
            yield f"That overall {_goal(target)}: it is {in_words(figure, target.metric)}."
        elif target.doubted:
            yield f"That overall {_goal(target)}: {IN_DOUBT}."
        elif target.verdict == "insufficient":
            needed = sentences.needed_by(result, figure, target.documents_needed)
            yield f"That overall {_goal(target)}: {needed}."
        if failed := _with_verdict(target, "fail"):
            yield f"That {_goal(target)} for {listing(failed, _MOST_NAMED)}: the target is missed."
        if unsettled := _with_verdict(target, "insufficient"):
            names = listing(unsettled, _MOST_NAMED)
            why = "a doubt stands" if standing(result.doubts) else "too little evidence"
            yield f"That {_goal(target)} for {names}: {why}."
    if not result.targets:
        yield "That the detector is good enough: no target was set."
    yield "Anything about other kinds of document, or about PII that the gold does not label."


def _name_cell(result: Evaluation, name: str) -> Cell:
    return Cell(name, _CLASSES.get(result.classes.get(name) or "", ""))


def _label_blocks(result: Evaluation) -> list[Block]:
    names = sentences.worst_first(result.labels)
    plots = [_target_plot(result, target) for target in result.targets] or [
        _masking_plot(result, names)
    ]
    shown, rest = first_of(list(dict.fromkeys([*names, *result.labels])), "label")
    metrics = ("recall", "masked_recall", "precision", "f1", "boundary_agreement")
    rows = [
        [Cell(name), Cell(f"{row.recall.total or 0:,}"), Cell(f"{sentences.leaks(row):,}")]
        + [figure_cell(row[metric]) for metric in metrics]
        for name, row in ((name, result.labels[name]) for name in shown)
    ]
    caption = f"A label that only the detector uses has precision alone.{rest}"
    table = Table("", ["label", "gold spans", "leaks", *metrics], rows, caption)
    more = [Folded("More figures for each label", [table])] if rows else []
    return [*(plot for plot in plots if plot.rows), *more]


def _plot_legend(result: Evaluation) -> str:
    return (
        f"A dot is the figure here, and its bar the {level(result.settings.confidence)} interval."
    )


def _masking_plot(result: Evaluation, names: list[str]) -> Dots:
    def dot(name: str) -> Dot:
        row = result.labels[name]
        leaks = Cell(f"{sentences.leaks(row):,} / {row.masked_recall.total:,}")
        cells = [figure_cell(row.masked_recall), leaks, figure_cell(row.precision)]
        return Dot(_name_cell(result, name), row.masked_recall, None, cells)

    shown, rest = first_of(names, "label")
    return Dots(
        "labels-masked_recall",
        "Gold spans fully masked, worst label first",
        ["label", "masked_recall", "leaks", "precision"],
        [dot(name) for name in shown],
        caption=_plot_legend(result) + rest,
    )


def _target_plot(result: Evaluation, target: Target) -> Dots:
    def dot(name: Cell, figure: Estimate, verdict: str, needed: int | None) -> Dot:
        cells = [figure_cell(figure, metric), counts_cell(figure), verdict_cell(verdict, needed)]
        return Dot(name, figure, verdict, cells)

    def rank(name: str) -> tuple[int, float]:
        value = result.labels[name][metric].value or 0
        return WORST_FIRST.index(target.labels[name].verdict), value * (1 if is_floor else -1)

    metric, is_floor = target.metric, target.at_least is not None
    shown, rest = first_of(sorted(target.labels, key=rank), "label")
    rows = [
        dot(Cell("All labels"), result.overall[metric], target.verdict, target.documents_needed)
    ]
    for name in shown:
        judged, figure = target.labels[name], result.labels[name][metric]
        rows.append(dot(_name_cell(result, name), figure, judged.verdict, judged.documents_needed))
    return Dots(
        f"labels-{metric}",
        f"{sentences.target_name(target)}, worst label first",
        ["label", metric, "counts", "verdict"],
        rows,
        limit_of(target),
        f"{_plot_legend(result)} A label passes only if its whole bar is on the "
        f"{'right' if is_floor else 'left'} of the dashed target.{rest}",
    )


def _metrics(result: Evaluation) -> Table:
    rows = [
        [
            Cell(metric.name, metric.description),
            figure_cell(figure, metric.name),
            counts_cell(figure),
            figure_cell(result.macro[metric.name]) if metric.name in _AVERAGED else Cell(),
        ]
        for metric in REPORT_ORDER
        if (figure := getattr(result.overall, metric.name)) is not None
    ]
    caption = "Lower is better for over_masking and false_alarm_rate, and higher for the rest."
    caption += " The mean of labels is a macro average, over the gold's labels only."
    caption = " ".join([caption, *sentences.macro_notes(result, _AVERAGED, 30)])
    return Table("", ["metric", "overall", "counts", "mean of labels"], rows, caption)
