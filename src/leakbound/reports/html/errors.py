"""Show a list of errors in a notebook. It names documents, so a saved report never holds it."""

from leakbound.analysis.errors.result import Errors, Mistake
from leakbound.core.wording import counted
from leakbound.reports.charts.specs import Cell
from leakbound.reports.content.errors import LIMIT, hints
from leakbound.reports.content.sentences import spaced
from leakbound.reports.html.blocks import Block, Folded, Part, Section, Table, Words
from leakbound.reports.html.matrices import confusion_section


def errors_part(result: Errors) -> Part:
    counts = [
        [Cell(spaced(kind)), *(Cell(f"{n:,}") for n in (one.gold, one.leaks, one.predictions))]
        for kind, one in result.counts.items()
    ]
    listed = Table(
        "",
        ["document and offsets", "kind", "label"],
        [_row(one) for one in result.errors[:LIMIT]],
        f"The first {LIMIT}; to_frame() has them all." if len(result.errors) > LIMIT else "",
        prose=True,
    )
    blocks: list[Block] = [
        Table("", ["kind", "gold spans", "leaks", "predictions"], counts),
        *([listed] if result.errors else []),
        Folded("Confusion of labels", confusion_section(result.confusion).blocks),
        Words(result.signature, "note"),
    ]
    errors = counted(len(result.errors), "new error" if result.newly_lost else "error")
    return Part(
        title="Errors",
        headline=f"{errors} in {counted(result.gold_spans, 'gold span')} and "
        f"{counted(result.predictions, 'prediction')}.",
        sentences=hints(result.causes),
        notices=result.notices,
        sections=[Section("other", "Errors", blocks)],
    )


def _row(one: Mistake) -> list[Cell]:
    other = f" (against {one.other_label})" if one.other_label not in (None, one.label) else ""
    return [
        Cell(one.document, f"{one.start}-{one.end}"),
        Cell(spaced(one.kind), "leaks" if one.leaks else ""),
        Cell(one.label + other, one.context or ""),
    ]
