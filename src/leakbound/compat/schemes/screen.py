"""Render the comparison of counting schemes for the terminal."""

from rich.text import Text

from leakbound.compat.schemes.figures import Comparison, Share
from leakbound.core.wording import counted
from leakbound.reports.content.numbers import share
from leakbound.reports.terminal.layout import Cell, paragraph, paragraphs, styled, table

KEY = "* Labels are ignored. Token rows count tokens; the rest count spans."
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
_PAPER_TITLES = {
    "i2b2_token": "i2b2 token",
    "i2b2_strict": "i2b2 strict",
    "i2b2_relaxed": "i2b2 relaxed",
    "i2b2_binary_token": "i2b2 binary token*",
    "i2b2_binary_strict": "i2b2 binary strict*",
    "i2b2_hipaa_token": "HIPAA token",
    "i2b2_hipaa_strict": "HIPAA strict",
    "i2b2_hipaa_relaxed": "HIPAA relaxed",
    "i2b2_hipaa_binary_token": "HIPAA binary token*",
    "i2b2_hipaa_binary_strict": "HIPAA binary strict*",
    "meddocan_ner": "MEDDOCAN 1, NER",
    "meddocan_spans_strict": "MEDDOCAN 2, strict*",
    "meddocan_spans_merged": "MEDDOCAN 2, merged*",
    "tab_all": "TAB entities*",
    "tab_direct": "TAB direct*",
    "tab_quasi": "TAB quasi*",
}


def scheme_lines(result: Comparison) -> list[Text]:
    titles = titles_of(result)
    counts = [[name, *(f"{n:,}" for n in row.values())] for name, row in result.semeval.items()]
    return [
        *_headline(result, titles),
        *_table(result, "scheme", {name: titles[name] for name in _TITLES}),
        *paragraph(KEY, "dim"),
        Text(),
        *_table(result, "as in papers", _PAPER_TITLES),
        *paragraphs([leak_sentence(result)]),
        *paragraphs(departures(result), "dim"),
        Text(),
        *table(["SemEval", *result.semeval["strict"]], counts, "<>>>>>"),
        Text(),
        *paragraph(result.signature, "dim"),
    ]


def titles_of(result: Comparison) -> dict[str, str]:
    return {name: one.format(iou=result.iou) for name, one in (_TITLES | _PAPER_TITLES).items()}


def leak_sentence(result: Comparison) -> str:
    leak = result.meddocan_leak
    if leak is None or leak.value is None or leak.sentences is None:
        return "MEDDOCAN leak: n/a. It needs the gold's number of sentences, as --sentences N."
    misses, sentences = counted(leak.false_negatives, "span"), counted(leak.sentences, "sentence")
    return f"MEDDOCAN leak: {share(leak.value, _PLACES)}, from {misses} missed in {sentences}."


def departures(result: Comparison) -> list[str]:
    """Say where the papers' rows differ from the tasks' own scorers, and which are absent."""
    said = ["All are micro averages over every gold document."]
    if "i2b2_hipaa_strict" in result.schemes:
        said.append("HIPAA is i2b2's subset of its types, and not the Safe Harbor list.")
    else:
        said.append("i2b2's HIPAA rows need a gold that has only i2b2's types.")
    if "tab_all" in result.schemes:
        said.append(
            "TAB's rows count entities, pooled over annotators. They excuse a fixed list of "
            "English function words, where TAB's scorer asks a spaCy model."
        )
    else:
        said.append("TAB's rows need a gold file with entity ids.")
    return [" ".join(said)]


def _table(result: Comparison, heading: str, titles: dict[str, str]) -> list[Text]:
    return table(*score_table(result, heading, titles), "<>>>>>")


def score_table(
    result: Comparison, heading: str, titles: dict[str, str]
) -> tuple[list[str], list[list[Cell]]]:
    """Return the header and the rows of the schemes that have these titles."""
    rows = [
        [
            titles[name],
            *_cells(one.precision),
            *_cells(one.recall),
            share(one.f_beta if result.beta else one.f1, _PLACES) if one.precision else "",
        ]
        for name, one in result.schemes.items()
        if name in titles
    ]
    header = [heading, "precision", "of predicted", "recall", "of gold", f"F{result.beta or 1:g}"]
    return header, rows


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
