"""Build a comparison's part of the page: regressions first, then each pair's differences."""

from collections.abc import Iterator, Sequence

from leakbound.analysis.compare.contrasts import Change, Comparison, Contrast
from leakbound.core.wording import counted
from leakbound.reports.charts.specs import Cell, Dot, Dots
from leakbound.reports.content import comparison as words
from leakbound.reports.content.numbers import NOT_MEASURED, percent, share
from leakbound.reports.content.sentences import describe_metric
from leakbound.reports.html import basis
from leakbound.reports.html.blocks import (
    Block,
    Part,
    Section,
    Table,
    Tile,
    difference_cell,
    figure_cell,
    first_of,
    verdict_cell,
)
from leakbound.reports.html.evaluation import PLAIN_NAMES, mapping_rows

_MOST_PAIRS, _MOST_ROWS, _MOST_CLAIMS = 12, 60, 6
_KEY = (
    "A dot is the candidate less the baseline, and its bar the interval. A row is better or "
    "worse only after Holm's correction across all rows."
)
_Row = tuple[Cell, Change]


def comparison_part(result: Comparison) -> Part:
    ranked = sorted(
        words.leading_pairs(result), key=lambda one: -words.verdict_counts(one)["worse"]
    )
    pairs, rest = first_of(ranked, "pair", _MOST_PAIRS)
    headline, *others = map(words.headline, pairs)
    others += words.union_sentences(result) + words.token_sentences(result)
    others += words.seed_sentences(result)
    fields = basis.common(result)
    for run in result.runs:
        own = [*basis.flattened(run.inputs), *mapping_rows(run.mapping)]
        fields["identity"] += [(f"{run.name}: {name}", value) for name, value in own[:40]]
    single = result.contrasts[0] if len(result.contrasts) == 1 else None
    sections = [Section("differences", "Side by side", list(_systems(result)))]
    for one in pairs:
        title = "Paired differences" if single else words.pair_name(one)
        sections.append(Section("differences", title, _plots(one)))
    counts = words.verdict_counts(pairs[0])
    # Among several pairs, only a regression speaks for them all.
    verdicts = words.VERDICT_ORDER if single else ("worse",)
    verdict = next((name for name in verdicts if counts[name]), None)
    return Part(
        title="Comparison",
        verdict=verdict,
        target=f"in {counted(counts[verdict], 'row')}" if verdict else "",
        headline=headline,
        sentences=[*others, f"A row is one metric: overall, or for a label or slice.{rest}"],
        tiles=[_tile(name, single.overall[name]) for name in PLAIN_NAMES] if single else [],
        may_claim=[claim for one in pairs for claim in _claims(one)][:_MOST_CLAIMS],
        may_not_claim=[
            *(["Any difference on real documents."] if result.synthetic else []),
            "That two detectors are equal where a row is not distinguishable: more documents "
            "could still tell them apart.",
            "That either is good enough: a comparison sets no target.",
        ],
        sections=sections,
        **fields,
    )


def _tile(metric: str, change: Change) -> Tile:
    old, new = (
        NOT_MEASURED if side.value is None else percent(side.value)
        for side in (change.baseline, change.candidate)
    )
    return Tile(PLAIN_NAMES[metric], new, f"from {old}: {change.verdict}", metric)


def _claims(contrast: Contrast) -> Iterator[str]:
    for verdict in ("worse", "better"):
        metrics = [name for name, one in contrast.overall.items() if one.verdict == verdict]
        if metrics:
            yield (
                f"Overall, {contrast.candidate} is {verdict} than {contrast.baseline} in "
                f"{', '.join(metrics)}."
            )
    rows = sum(bool(where) and one.verdict == "worse" for where, _, one in contrast.changes())
    if rows:
        yield f"{contrast.candidate} is worse in {counted(rows, 'row')} for a label or slice."


def _plots(contrast: Contrast) -> list[Block]:
    def rank(row: _Row) -> tuple[int, float]:
        return words.VERDICT_ORDER.index(row[1].verdict), row[1].difference.value or 0

    worse = [(Cell(name, metric), change) for name, metric, change in words.regressions(contrast)]
    recall = sorted(((Cell(name), one) for name, one in words.recall_rows(contrast)), key=rank)
    overall = [(Cell(name, describe_metric(name)), one) for name, one in contrast.overall.items()]
    plots = [
        _dots("regressions", "Regressions: recall first, then the largest", worse, contrast),
        _dots("differences", "Overall", overall, contrast),
        _dots("differences-recall", "Recall by label and slice", recall, contrast),
    ]
    return [plot for plot in plots if plot.rows]


def _dots(name: str, title: str, rows: Sequence[_Row], contrast: Contrast) -> Dots:
    def dot(row: Cell, change: Change) -> Dot:
        verdict = None if change.difference.value is None else change.verdict
        moved = "" if change.gained is None else f"{change.gained:,} gained, {change.lost:,} lost"
        cells = [
            difference_cell(change.difference),
            Cell(f"{share(change.baseline.value)} → {share(change.candidate.value)}", moved),
            verdict_cell(verdict),
        ]
        return Dot(row, change.difference, verdict, cells)

    shown, rest = first_of(rows, "row", _MOST_ROWS)
    header = ["", "difference", "old → new", "finding"]
    caption = f"{words.pair_name(contrast)}. {_KEY}{rest}"
    return Dots(name, title, header, [dot(*row) for row in shown], 0, caption)


def _systems(result: Comparison) -> Iterator[Table]:
    metrics = [*PLAIN_NAMES, "false_alarm_rate"]
    if result.runs[0].overall.person_recall is not None:
        metrics.append("person_recall")
    rows = [
        [Cell(run.name), *(figure_cell(run.overall[metric], metric) for metric in metrics)]
        for run in result.runs
    ]
    for system, ranges in result.seed_ranges.items():
        ends = (ranges.get(metric) for metric in metrics)
        cells = [Cell(words.mean_and_range(one) if one else "") for one in ends]
        rows.append(
            [
                Cell(
                    system,
                    f"mean and range of its {words.range_noun(result, system)}, not an interval",
                ),
                *cells,
            ]
        )
    yield Table("", ["detector", *metrics], rows)
    costs = [
        [
            Cell(run.name, "timed in turns" if cost.get("interleaved") else "timed alone"),
            *map(Cell, words.cost_cells(cost)),
        ]
        for run in result.runs
        if isinstance(cost := run.inputs.get("cost"), dict)
    ]
    if costs:
        yield Table("Cost of running", ["detector", *words.COST_COLUMNS], costs)
