"""Print a comparison: regressions first, then the systems, then each pair's differences."""

from collections.abc import Container, Sequence

from msgspec.structs import replace
from rich.text import Text

from leakbound.analysis.compare.contrasts import Change, Comparison, Contrast, Run
from leakbound.analysis.compare.seeds import MeanDifference
from leakbound.reports.content import comparison as words
from leakbound.reports.content import sentences
from leakbound.reports.content.numbers import share, signed, signed_interval
from leakbound.reports.terminal.layout import (
    Cell,
    hidden_note,
    join_sections,
    paragraph,
    paragraphs,
    styled,
    table,
)

_STYLES = {"better": "green", "worse": "bold red", "not distinguishable": "dim"}
_MOST_ROWS = 10
# Each metric has its heading. person_recall is there only if people were counted.
_SIDE_BY_SIDE = {
    "recall": "recall",
    "masked_recall": "masked",
    "person_recall": "people",
    "precision": "precision",
    "false_alarm_rate": "false alarms",
    "over_masking": "over-masking",
}


def comparison_lines(result: Comparison, *, all_labels: bool = False) -> list[Text]:
    single = len(result.contrasts) == 1
    pairs = words.leading_pairs(result)
    crossed = [one for one in result.contrasts if one.crosses_seeds and all_labels]
    sections = [
        [line for contrast in pairs for line in _headline(contrast)],
        paragraphs(words.union_sentences(result), "bold"),
        *(_regressions(contrast, all_labels, single) for contrast in pairs),
        [] if single else _systems(result),
        *map(_mean_difference, result.mean_differences),
        _costs(result.runs) + paragraphs(words.token_sentences(result), ""),
    ]
    for contrast in pairs + crossed:
        sections.append(_overall(contrast, single or all_labels))
        if single or all_labels:
            sections.append(_recall_rows(contrast, all_labels))
    notes = (
        words.LEGEND,
        *words.seed_sentences(result),
        sentences.interval_note(replace(result.settings, interval="guarded")),
        result.signature,
    )
    sections.append(paragraphs(notes, "dim"))
    return join_sections(sections)


def _side_by_side(measured: Container[str]) -> list[str]:
    return [metric for metric in _SIDE_BY_SIDE if metric in measured]


def _headline(contrast: Contrast) -> list[Text]:
    style = "bold red" if words.verdict_counts(contrast)["worse"] else "bold"
    return paragraph(words.headline(contrast), style, hang=2)


def _regressions(contrast: Contrast, show_all: bool, single: bool) -> list[Text]:
    worse = [(f"{metric}: {name}", change) for name, metric, change in words.regressions(contrast)]
    title = [] if single else paragraph(words.pair_name(contrast), "bold")
    return [*title, *_changes("regressions", worse, show_all)] if worse else []


def _overall(contrast: Contrast, every_metric: bool) -> list[Text]:
    metrics = contrast.overall if every_metric else _side_by_side(contrast.overall)
    rows = [(metric, contrast.overall[metric]) for metric in metrics]
    title = paragraph(f"old: {contrast.baseline}; new: {contrast.candidate}", "bold")
    return [*title, *_changes("overall", rows, show_all=True)]


def _mean_difference(mean: MeanDifference) -> list[Text]:
    figures = ((metric, mean.overall[metric]) for metric in _side_by_side(mean.overall))
    rows = [[name, signed(one.value), signed_interval(one)] for name, one in figures]
    title = paragraph(words.mean_name(mean), "bold")
    return [*title, *table(["overall", "difference", "interval"], rows, "<><")]


def _recall_rows(contrast: Contrast, show_all: bool) -> list[Text]:
    def rank(row: tuple[str, Change]) -> tuple[int, int]:
        change = row[1]
        return words.VERDICT_ORDER.index(change.verdict), -(change.lost or 0) - (change.gained or 0)

    rows = sorted(words.recall_rows(contrast), key=rank)
    return _changes("recall", rows, show_all) if rows else []


def _changes(title: str, rows: Sequence[tuple[str, Change]], show_all: bool) -> list[Text]:
    def cells(name: str, change: Change) -> list[Cell]:
        difference = change.difference
        return [
            name,
            share(change.baseline.value),
            share(change.candidate.value),
            Text.assemble(
                signed(difference.value), " ", styled(signed_interval(difference), "dim")
            ),
            "" if change.gained is None else f"+{change.gained:,} -{change.lost:,}",
            styled(words.verdict_word(change), _STYLES[change.verdict]),
        ]

    shown = rows if show_all else rows[:_MOST_ROWS]
    header = [title, "old", "new", "difference", "hits +/-", ""]
    lines = table(header, [cells(*row) for row in shown], "<<<<><")
    return lines + hidden_note(len(rows) - len(shown), "row")


def _systems(result: Comparison) -> list[Text]:
    rows: list[list[Cell]] = []
    metrics = _side_by_side(result.contrasts[0].overall)
    for system, run in {run.system: run for run in result.runs}.items():
        ranges = result.seed_ranges.get(system)
        if ranges is None:
            rows.append([system, *(share(run.overall[metric].value) for metric in metrics)])
            continue
        seeds = sum(other.system == system for other in result.runs)
        title = f"{system}, range of {seeds} {words.range_noun(result, system)}"
        rows.append([title, *[""] * len(metrics)])
        for end, name in (("mean", "  mean"), ("min", "  lowest"), ("max", "  highest")):
            values = (getattr(ranges.get(metric), end, None) for metric in metrics)
            rows.append([name, *map(share, values)])
    header = ["system", *(_SIDE_BY_SIDE[metric] for metric in metrics)]
    return table(header, rows, "<" + ">" * len(metrics))


def _costs(runs: Sequence[Run]) -> list[Text]:
    costs = {run.name: run.inputs["cost"] for run in runs if run.inputs.get("cost")}
    rows = [
        [name, *words.cost_cells(cost), "in turns" if cost.get("interleaved") else "alone"]
        for name, cost in costs.items()
        if name.removesuffix("+filter") == name or name.removesuffix("+filter") not in costs
    ]
    return table(["cost", *words.COST_COLUMNS, "timed"], rows, "<>>><") if rows else []
