"""Write results as tables to publish: Markdown for a model card, and CSV for a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from leakbound.analysis.compare.contrasts import Change, Comparison, Contrast
from leakbound.analysis.evaluate import Evaluation
from leakbound.analysis.shared.figures import Estimate, Metrics
from leakbound.analysis.shared.signature import ANYTIME
from leakbound.core.storage.spreadsheets import as_text_cell
from leakbound.reports.content import comparison as words
from leakbound.reports.content.doubts import doubt_sentences
from leakbound.reports.content.numbers import interval, places_for, share, signed, signed_interval
from leakbound.reports.content.sentences import interval_note, slice_name, target_sentence, warnings
from leakbound.reports.files.markup import markdown_table, markdown_text

_COLUMNS = (
    *("recall", "masked_recall", "entity_recall", "person_recall", "precision", "f1", "f_beta"),
    *("false_alarm_rate", "over_masking"),
)


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    cells = ([as_text_cell(x) if isinstance(x, str) else x for x in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows([header, *cells])
    return text.getvalue()


def leaves(value: object, path: str = "") -> Iterator[tuple[str, object]]:
    """Yield (path, value) for everything in decoded JSON, with `/` between the keys."""
    if not isinstance(value, dict | list):
        yield path, value
        return
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield from leaves(item, f"{path}/{key}" if path else str(key))


def screen_markdown(screen: str, notices: Sequence[str]) -> str:
    """Put a screen in a code block, with a fence that nothing in it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", screen))])
    return _page([f"{fence}text\n{screen}\n{fence}", _bullets(notices)])


def evaluation_markdown(result: Evaluation) -> str:
    metrics = _metrics_of(result.overall)

    def table(heading: str, rows: Iterable[tuple[str, Metrics]]) -> str:
        cells = [
            [name, f"{row.recall.total or 0:,}", *(_figure(row[one], one) for one in metrics)]
            for name, row in rows
        ]
        return markdown_table([heading, "gold spans", *metrics], cells)

    targets = [f"{one.verdict}: {target_sentence(result, one)}" for one in result.targets]
    return _page(
        [
            f"## Evaluation: {result.verdict}" if result.verdict else "## Evaluation",
            _bullets([*targets, *doubt_sentences(result.doubts)]),
            table("label", [("overall", result.overall), *result.labels.items()]),
            table("slice", ((slice_name(one.where), one.overall) for one in result.slices)),
            *_footer(result, "Brackets hold the intervals."),
        ]
    )


def comparison_markdown(result: Comparison) -> str:
    metrics = _metrics_of(result.runs[0].overall)
    systems = []
    for system, run in {run.system: run for run in result.runs}.items():
        if ranges := result.seed_ranges.get(system):
            cells = [words.mean_and_range(ranges.get(one), places_for(one)) for one in metrics]
            systems.append([words.seeds_name(result, system), *cells])
        else:
            systems.append([system, *(_figure(run.overall[one], one) for one in metrics)])
    differences = [
        [words.mean_name(mean), *(_difference(mean.overall[one], one) for one in metrics)]
        for mean in result.mean_differences
    ]
    pairs = words.leading_pairs(result)
    differences += [
        [words.pair_name(pair), *(_change(pair.overall[one], one) for one in metrics)]
        for pair in pairs
    ]
    key = "Brackets hold the intervals."
    if result.settings.interval not in ("guarded", ANYTIME):
        key += " Those of differences do not depend on --interval."
    if result.seed_ranges:
        key += " Parentheses hold the range over seeds or runs, which is not an interval."
    return _page(
        [
            "## Comparison",
            markdown_table(["system", *metrics], systems),
            "### Differences",
            markdown_table(["difference", *metrics], differences),
            markdown_text(" ".join([words.LEGEND, *words.seed_sentences(result)])),
            *_regressions(pairs),
            *_footer(result, key),
        ]
    )


def _regressions(pairs: Sequence[Contrast]) -> list[str]:
    rows = [
        [
            *(words.pair_name(pair), name, metric),
            *(share(side.value, places_for(metric)) for side in (one.baseline, one.candidate)),
            _difference(one.difference, metric),
        ]
        for pair in pairs
        for name, metric, one in words.regressions(pair)
    ]
    header = ["pair", "where", "metric", "old", "new", "difference"]
    return ["### Regressions", markdown_table(header, rows)] if rows else []


def _metrics_of(figures: Metrics) -> list[str]:
    measured = dict(figures.items())
    return [metric for metric in _COLUMNS if metric in measured]


def _figure(figure: Estimate, metric: str) -> str:
    places = places_for(metric)
    return _bracketed(share(figure.value, places), interval(figure.low, figure.high, places))


def _difference(difference: Estimate, metric: str) -> str:
    places = places_for(metric)
    return _bracketed(signed(difference.value, places), signed_interval(difference, places))


def _change(change: Change, metric: str) -> str:
    return f"{_difference(change.difference, metric)} {words.verdict_word(change)}".rstrip()


def _bracketed(value: str, bounds: str) -> str:
    return f"{value} [{bounds}]" if bounds else value


def _footer(result: Evaluation | Comparison, key: str) -> list[str]:
    said = [f"Documents: {result.documents:,}.", key, interval_note(result.settings)]
    said += warnings(result.settings, result.synthetic)
    return [
        markdown_text(" ".join(said)),
        _bullets(result.notices),
        markdown_text(result.signature),
    ]


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {markdown_text(item)}" for item in items)


def _page(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
