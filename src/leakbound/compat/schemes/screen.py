"""Render the comparison of counting schemes for the terminal."""

from rich.text import Text

from leakbound.compat.schemes.figures import Comparison, Share
from leakbound.reports.content.numbers import share
from leakbound.reports.terminal.layout import Cell, paragraph, styled, table

_PLACES = 4  # as the other tools' figures are usually quoted
_TITLES = {
    "leakbound_overlap": "leakbound overlap",
    "leakbound_iou": "leakbound iou {iou:g}",
    "leakbound_exact": "leakbound exact",
    "leakbound_masked": "leakbound masked*",
    "conlleval": "conlleval",
    "semeval_strict": "SemEval strict",
    "semeval_exact": "SemEval exact*",
    "semeval_partial": "SemEval partial*",
    "semeval_type": "SemEval type",
    "presidio_spans": "Presidio spans {iou:g}",
    "presidio_spans_pii": "Presidio spans PII*",
    "presidio_tokens": "Presidio tokens",
    "presidio_tokens_pii": "Presidio tokens PII*",
}


def scheme_lines(result: Comparison) -> list[Text]:
    titles = {name: title.format(iou=result.iou) for name, title in _TITLES.items()}
    rows = [
        [
            titles[name],
            *_cells(one.precision),
            *_cells(one.recall),
            share(one.f_beta if result.beta else one.f1, _PLACES) if one.precision else "",
        ]
        for name, one in result.schemes.items()
    ]
    header = ["scheme", "precision", "of predicted", "recall", "of gold", f"F{result.beta or 1:g}"]
    counts = [[name, *(f"{n:,}" for n in row.values())] for name, row in result.semeval.items()]
    return [
        *_headline(result, titles),
        *table(header, rows, "<>>>>>"),
        *paragraph("* Labels are ignored. Token rows count tokens; the rest count spans.", "dim"),
        Text(),
        *table(["SemEval", *result.semeval["strict"]], counts, "<>>>>>"),
        Text(),
        *paragraph(result.signature, "dim"),
    ]


def _headline(result: Comparison, titles: dict[str, str]) -> list[Text]:
    recalls = {
        titles[name].rstrip("*"): one.recall.value
        for name, one in result.schemes.items()
        if one.recall.value is not None
    }
    if not recalls:
        return []
    low, high = (pick(recalls, key=recalls.__getitem__) for pick in (min, max))
    least, most = share(recalls[low], _PLACES), share(recalls[high], _PLACES)
    words = f"The same predictions have a recall from {least} ({low}) to {most} ({high})."
    if least == most:
        words = f"Every scheme gives these predictions a recall of {least}."
    return [*paragraph(words, "bold"), Text()]


def _cells(figure: Share | None) -> list[Cell]:
    if figure is None:
        return ["", ""]
    return [share(figure.value, _PLACES), styled(f"{figure.hits:,}/{figure.total:,}", "dim")]
