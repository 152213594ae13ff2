"""Write the comparison of counting schemes as Markdown, or as a data frame."""

from typing import TYPE_CHECKING

from leakbound.compat.schemes import screen
from leakbound.compat.schemes.figures import Comparison
from leakbound.reports.files.markup import markdown_table, markdown_text

if TYPE_CHECKING:
    import polars


def scheme_markdown(result: Comparison) -> str:
    header, rows = screen.score_table(result, "scheme", screen.titles_of(result))
    notes = [screen.KEY, screen.leak_sentence(result), *screen.departures(result), *result.notices]
    table = markdown_table(header, [list(map(str, row)) for row in rows])
    return "\n\n".join([table, *map(markdown_text, [*notes, result.signature])]) + "\n"


def scheme_frame(result: Comparison) -> "polars.DataFrame":
    import polars

    rows: list[tuple[object, ...]] = []
    for name, one in result.schemes.items():
        for metric, share in (("precision", one.precision), ("recall", one.recall)):
            if share is not None:
                rows.append((name, one.unit, metric, share.value, share.hits, share.total))
        scores = {"f1": one.f1} | ({"f_beta": one.f_beta} if result.beta else {})
        if one.precision is not None:
            rows += [(name, one.unit, metric, f, None, None) for metric, f in scores.items()]
    if leak := result.meddocan_leak:
        rows.append(
            ("meddocan_ner", "sentences", "leak", leak.value, leak.false_negatives, leak.sentences)
        )
    schema = {
        "scheme": str,
        "unit": str,
        "metric": str,
        "value": float,
        "hits": float,
        "total": int,
    }
    return polars.DataFrame(rows, schema=schema, orient="row")
