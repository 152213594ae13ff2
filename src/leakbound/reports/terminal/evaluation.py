"""Print an evaluation: what leaks, the metrics, the worst labels and the signature."""

from itertools import groupby

from rich.text import Text

from leakbound.analysis.evaluate import Evaluation, Slice
from leakbound.analysis.shared.figures import Metrics
from leakbound.analysis.shared.targets import Judgement, Target
from leakbound.core.metrics import F_SCORES, REPORT_ORDER
from leakbound.core.wording import listing
from leakbound.reports.content import sentences
from leakbound.reports.content.numbers import interval, level, share, with_interval
from leakbound.reports.terminal.detection import describe
from leakbound.reports.terminal.layout import (
    Cell,
    doubt_lines,
    figure_cell,
    hidden_note,
    join_sections,
    paragraph,
    paragraphs,
    styled,
    table,
    verdict,
)
from leakbound.reports.terminal.repeats import repeats_sections
from leakbound.stats.verdicts import WORST_FIRST

_WORST_LABELS = 8
_MOST_RENAMES = 4


def evaluation_lines(result: Evaluation, *, all_labels: bool = False) -> list[Text]:
    sections = [
        _headline(result),
        _metrics(result) + _macro_notes(result, all_labels),
        _labels(result, all_labels),
        *repeats_sections(result.repeats, all_labels),
        *(_target(result, target) for target in result.targets),
        *(
            _slices(fields, list(slices), all_labels, sentences.size_heading(result.settings))
            for fields, slices in groupby(result.slices, lambda one: ", ".join(one.where))
        ),
        [
            *paragraphs(sentences.release_lines(result.release), ""),
            *_detector(result),
            *_renames(result, all_labels),
            *paragraph(sentences.interval_note(result.settings), "dim"),
            *paragraph(result.signature, "dim"),
        ],
    ]
    return join_sections(sections)


def _headline(result: Evaluation) -> list[Text]:
    said = sentences.what_leaks(result.overall) + sentences.who_is_exposed(result.overall)
    lines = paragraphs(said, "bold")
    lines += paragraphs(sentences.warnings(result.settings, result.synthetic), "yellow")
    for target in result.targets:
        words = sentences.target_sentence(result, target)
        lines += paragraph(Text.assemble(verdict(target.verdict), f": {words}"), hang=2)
    return lines + doubt_lines(result.doubts)


def _metrics(result: Evaluation) -> list[Text]:
    rows: list[list[Cell]] = []
    for metric in REPORT_ORDER:
        name, places = metric.name, metric.places
        if (figure := getattr(result.overall, name)) is None:
            continue
        if metric.is_f_score:
            note = f"macro {with_interval(result.macro[name])}"
        elif metric.pairing == "documents" and sentences.is_review(result.settings):
            note = "a review has no whole documents"
        else:
            note = f"{figure.hits:,}/{figure.total:,}"
            # The counts of a large corpus leave no room for the description.
            if len(note + metric.description) < 37:
                note += f" {metric.description}"
        if name == "f_beta":
            name += f" ({result.settings.options['beta']:g})"
        bounds = styled(interval(figure.low, figure.high, places), "dim")
        rows.append([name, share(figure.value, places), bounds, note])
    header = ["metric", "value", f"{level(result.settings.confidence)} interval", ""]
    return table(header, rows, "<<<<")


def _macro_notes(result: Evaluation, every: bool) -> list[Text]:
    most = len(result.labels) if every else _WORST_LABELS
    return paragraphs(sentences.macro_notes(result, F_SCORES, most), "dim")


def _leaks(row: Metrics) -> Cell:
    if not row.recall.total:
        return "n/a"
    leaks = sentences.leaks(row)
    return styled(f"{leaks:,}/{row.recall.total:,}", "red" if leaks else "")


def _labels(result: Evaluation, show_all: bool) -> list[Text]:
    names = sentences.worst_first(result.labels)
    others = [name for name in result.labels if name not in names]
    shown = [*names, *others]
    if not show_all and len(shown) > _WORST_LABELS + 1:
        shown = shown[:_WORST_LABELS]
    if not shown:
        return []
    rows = [
        [name, _leaks(row), figure_cell(row.recall), figure_cell(row.precision)]
        for name, row in ((name, result.labels[name]) for name in shown)
    ]
    lines = table(["label, worst first", "leaks", "recall", "precision"], rows, "<><<")
    return lines + hidden_note(len(result.labels) - len(shown), "label")


def _target(result: Evaluation, target: Target) -> list[Text]:
    def rank(name: str) -> tuple[int, str]:
        return WORST_FIRST.index(target.labels[name].verdict), name

    def row(name: str, judged: Judgement) -> list[Cell]:
        needed = f"{judged.documents_needed:,}" if judged.documents_needed else ""
        figure = figure_cell(result.labels[name][target.metric])
        return [name, figure, verdict(judged.verdict), needed]

    rows = [row(name, target.labels[name]) for name in sorted(target.labels, key=rank)]
    needed = f"{sentences.size_heading(result.settings)} needed"
    header = [sentences.target_name(target), "by label", "verdict", needed]
    return table(header, rows, "<<<>") if rows else []


def _slices(fields: str, slices: list[Slice], with_labels: bool, size: str) -> list[Text]:
    def row(name: str, documents: str, metrics: Metrics) -> list[Cell]:
        figures = (metrics.recall, metrics.over_masking)
        return [name, documents, _leaks(metrics), *map(figure_cell, figures)]

    rows = []
    for one in slices:
        rows.append(row(sentences.slice_name(one.where), f"{one.documents:,}", one.overall))
        if with_labels and "label" not in one.where:
            names = sentences.worst_first(one.labels)
            rows += [row(f"  {name}", "", one.labels[name]) for name in names]
    return table([fields, size, "leaks", "recall", "over_masking"], rows, "<>><<")


def _detector(result: Evaluation) -> list[Text]:
    identity = result.inputs["predictions"].get("identity", {})
    return paragraph(f"Detector: {describe(identity)}", hang=2) if "detector" in identity else []


def _renames(result: Evaluation, show_all: bool) -> list[Text]:
    merged = {label: [other] for label, other in result.merged_labels.items()}
    renamed = sentences.renamed_labels(result.mapping | merged)
    most = len(result.mapping) if show_all else _MOST_RENAMES
    pairs = [f"{listing(names, most)} -> {targets}" for targets, names in renamed]
    if not show_all and len(pairs) > 2 * most:
        pairs[2 * most :] = [f"and {len(pairs) - 2 * most} more"]
    return paragraph(f"Labels read as: {'; '.join(pairs)}", hang=2) if pairs else []
