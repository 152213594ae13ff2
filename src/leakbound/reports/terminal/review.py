"""Print a review: what leaks, the adjusted bound, the labels, the reviewers and the claims."""

from rich.text import Text

from leakbound.reports.content import review as words
from leakbound.reports.content.numbers import interval, level, places_for, share
from leakbound.reports.terminal.detection import describe
from leakbound.reports.terminal.layout import (
    Cell,
    doubt_lines,
    figure_cell,
    join_sections,
    paragraph,
    paragraphs,
    styled,
    table,
    verdict,
)
from leakbound.reviewing.result import ReviewResult


def review_lines(result: ReviewResult) -> list[Text]:
    identity = result.inputs["predictions"]["identity"]
    detector = [f"Detector: {describe(identity)}"] if "detector" in identity else []
    sections = [
        _headline(result),
        _figures(result),
        _labels(result),
        [*_reviewers(result), *paragraph(words.effort(result))],
        [
            *paragraphs((f"You may claim: {claim}" for claim in result.may_claim), hang=2),
            *paragraphs((f"You may not claim: {claim}" for claim in result.may_not_claim), hang=2),
        ],
        [
            *paragraphs(detector, hang=2),
            *paragraphs([words.method_note(result), result.signature], "dim"),
        ],
    ]
    return join_sections(sections)


def _headline(result: ReviewResult) -> list[Text]:
    lines = paragraphs(words.what_leaks(result), "bold")
    if result.verdict is not None:
        said = Text.assemble(verdict(result.verdict), ": ", words.verdict_words(result))
        lines += paragraph(said, hang=2)
    return lines + doubt_lines(result.doubts)


def _figures(result: ReviewResult) -> list[Text]:
    rows: list[list[Cell]] = []
    for name, figure, note in words.figure_rows(result):
        places = places_for(name)
        bounds = styled(interval(figure.low, figure.high, places), "dim")
        rows.append([name, share(figure.value, places), bounds, note])
    header = ["figure", "value", f"{level(result.settings.confidence)} interval", ""]
    return table(header, rows, "<<<<")


def _labels(result: ReviewResult) -> list[Text]:
    judged = result.targets[0].labels if result.targets else {}
    rows: list[list[Cell]] = [
        [
            name,
            styled(f"{row.leaks:,}/{row.masked_recall.total:,}", "red" if row.leaks else ""),
            figure_cell(row.masked_recall),
            f"{row.catch_rate.hits:,}/{row.catch_rate.total:,}",
            verdict(judged[name].verdict) if judged else "",
        ]
        for name, row in result.labels.items()
    ]
    header = ["label, worst first", "leaks", "masked_recall", "caught", "verdict" if judged else ""]
    return table(header, rows, "<><><") if rows else []


def _reviewers(result: ReviewResult) -> list[Text]:
    rows: list[list[Cell]] = [
        [
            one.name,
            f"{one.passages:,}",
            f"{one.leaks:,}",
            f"{one.caught:,}/{one.planted:,}",
            f"{one.kept:,}/{one.shown:,}",
            figure_cell(one.catch_rate),
        ]
        for one in result.reviewers
    ]
    header = ["reviewer", "passages", "leaks", "caught", "masks kept", "catch rate"]
    return table(header, rows, "<>>>><") if len(rows) > 1 else []
