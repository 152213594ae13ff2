"""Build a review's part of the page: the adjusted bound, the labels and the reviewers."""

from leakbound.core.wording import listing
from leakbound.reports.charts.specs import Cell, Dot, Dots
from leakbound.reports.content import review as words
from leakbound.reports.content.doubts import doubt_sentences
from leakbound.reports.content.numbers import interval, share
from leakbound.reports.html import basis
from leakbound.reports.html.blocks import (
    Part,
    Section,
    Table,
    Tile,
    counts_cell,
    figure_cell,
    first_of,
)
from leakbound.reviewing.result import ReviewResult


def review_part(result: ReviewResult) -> Part:
    headline, *rest = words.what_leaks(result)
    if result.verdict is not None:
        rest.append(f"{result.verdict.capitalize()}: {words.verdict_words(result)}")
    sections = [
        Section("metrics", "The bound and the reviewers", [_figures(result), _reviewers(result)])
    ]
    if result.labels:
        sections.insert(0, Section("labels", "Leaks by label", [_labels(result)]))
    return Part(
        title="Review",
        verdict=result.verdict,
        target=words.goal(result),
        headline=headline,
        sentences=rest,
        warnings=doubt_sentences(result.doubts),
        tiles=_tiles(result),
        may_claim=result.may_claim,
        may_not_claim=result.may_not_claim,
        basis=_basis(result),
        notices=result.notices,
        sections=sections,
        identity=basis.identity(result.signature, result.inputs),
    )


def _tiles(result: ReviewResult) -> list[Tile]:
    overall = result.overall
    recall, caught, leaks = (
        overall.masked_recall,
        overall.catch_rate,
        overall.leaks_per_1000_documents,
    )
    return [
        Tile(
            "Masked recall",
            share(recall.value),
            interval(recall.low, recall.high),
            "the lower bound allows for missed leaks",
        ),
        Tile(
            "Leaks per 1,000 documents",
            words.amount(leaks.value),
            words.amount_range(leaks),
            f"from {overall.leaks:,} seen",
        ),
        Tile(
            "Catch rate",
            share(caught.value),
            interval(caught.low, caught.high),
            words.checks(result),
        ),
        Tile("Time spent", words.duration(result.seconds), "", f"on {result.passages:,} passages"),
    ]


def _basis(result: ReviewResult) -> list[tuple[str, str]]:
    counting = (
        "A span that a reviewer marked as PII is masked when the detector's spans, of any label, "
        "cover all its letters and digits; otherwise it leaks."
    )
    if only := result.settings.options.get("only"):
        counting += f" Only these labels count as PII: {listing(only, 12)}."
    name = basis.detector_name(result.inputs.get("predictions"))
    return [
        ("Passages", f"Each had the same chance to be drawn. {words.effort(result)}"),
        *([("Detector", name)] if name else []),
        ("Counting", counting),
        ("Certainty", words.method_note(result)),
    ]


def _labels(result: ReviewResult) -> Dots:
    judged = result.targets[0].labels if result.targets else {}
    shown, more = first_of(list(result.labels.items()), "label")
    rows = []
    for name, row in shown:
        leaks = row.leaks_per_1000_documents
        cells = [
            figure_cell(row.masked_recall),
            Cell(f"{row.leaks:,} / {row.masked_recall.total:,}"),
            Cell(words.amount(leaks.value), words.amount_range(leaks)),
            counts_cell(row.catch_rate),
        ]
        status = judged[name].verdict if judged else None
        cells += [Cell(status=status)] if judged else []
        rows.append(Dot(Cell(name), row.masked_recall, status, cells))
    header = ["label", "masked recall", "leaks", "per 1,000 documents", "plants caught"]
    return Dots(
        "review-labels",
        "Masked recall by label",
        [*header, "verdict"] if judged else header,
        rows,
        result.targets[0].at_least if result.targets else None,
        f"A label's lower bound rests on its own planted leaks, and is 0 if none was caught.{more}",
    )


def _figures(result: ReviewResult) -> Table:
    rows = [
        [Cell(name.strip()), figure_cell(figure, name), Cell(note)]
        for name, figure, note in words.figure_rows(result)
    ]
    return Table("", ["figure", "value", ""], rows)


def _reviewers(result: ReviewResult) -> Table:
    rows = [
        [
            Cell(one.name),
            Cell(f"{one.passages:,}"),
            Cell(words.duration(one.seconds)),
            Cell(f"{one.leaks:,}"),
            Cell(f"{one.removed_leaks:,}"),
            Cell(f"{one.caught:,} / {one.planted:,}"),
            Cell(f"{one.kept:,} / {one.shown:,}"),
            figure_cell(one.catch_rate),
        ]
        for one in result.reviewers
    ]
    header = ["reviewer", "passages", "time", "leaks", "leaks taken off later"]
    header += ["plants caught", "masks kept", "catch rate"]
    caption = "The catch rate is the share of plants caught, over the share of masks kept."
    return Table("Reviewers", header, rows, caption)
