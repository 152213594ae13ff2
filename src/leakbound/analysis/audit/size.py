"""Is every label and domain measured closely enough, and if not, how much more would do?"""

import math
from typing import Any

from leakbound.analysis.audit.result import Check
from leakbound.analysis.audit.subject import Subject
from leakbound.analysis.planning.plan import CORRELATION
from leakbound.analysis.shared.measurement import Measurement, measure
from leakbound.analysis.shared.slicing import Where
from leakbound.core.arrays import Flags, Floats
from leakbound.core.wording import counted, listing
from leakbound.stats.intervals import bounds
from leakbound.stats.sums import Sums
from leakbound.stats.verdicts import fewest_documents

MAX_WIDTH = 0.2
_ASSUMED_RECALL = 0.9
_MOST_NAMED = 6

Row = dict[str, Any]


def size(subject: Subject, max_width: float) -> Check:
    options, scorer = subject.options, subject.scorer
    by = options.by or ((("domain",),) if "domain" in subject.gold.meta.fields else ())
    whole, *cuts = measure(scorer, [(), *dict.fromkeys(by)], subject.units, options)

    def row(measured: Measurement, cell: int) -> Row:
        return _row(subject, measured, cell, max_width)

    overall = row(whole, 0)
    if not overall["spans"]:
        return Check("not_met", "The gold has no spans.", "Annotate documents that hold PII.")
    labels = {name: row(whole, cell) for cell, name in enumerate(scorer.gold_rows, 1)}
    slices = [
        {"where": cut.slicing.where(cell), **row(cut, cell)}
        for cut in cuts
        for cell, _ in cut.tally.slices()
    ]
    named = {"overall": overall} | labels | {_name(one["where"]): one for one in slices}
    wide = [name for name, one in named.items() if (one["width"] or 0) > max_width]
    wide.sort(key=lambda name: (name != "overall", -named[name]["width"]))
    assumed = _ASSUMED_RECALL if subject.predictions is None else None
    figures = {
        "max_width": max_width,
        "assumed_recall": assumed,
        "overall": overall,
        "labels": labels,
        "slices": slices,
        "rare_labels": [name for name in wide if name in labels],
    }
    finding = f"At an assumed recall of {assumed}, its" if assumed else "Recall's"
    finding += f" interval is {overall['width']:.3f} wide overall"
    if not wide and (empty := _unmeasured(cuts)):
        finding += f", but there is no span to measure in {listing(empty, most=_MOST_NAMED)}."
        step = "Annotate documents with PII there; or claim nothing about recall there."
        return Check("unknown", finding, step, figures)
    if not wide:
        finding += f", and at most {max_width:g} for every label{' and slice' * bool(slices)}."
        return Check("met", finding, None, figures)
    needs = listing((f"{name} ({_need(named[name])})" for name in wide), most=_MOST_NAMED)
    finding += f". It is wider than {max_width:g} for {needs}."
    step = "Annotate more, oversampling where these occur; or claim nothing about them."
    step += " --json lists them all." * (len(wide) > _MOST_NAMED)
    return Check("not_met", finding, step, figures)


def _row(subject: Subject, measured: Measurement, cell: int, max_width: float) -> Row:
    options, sums = subject.options, measured.sums["recall"][cell]
    spans, documents = measured.estimate("recall", cell).total, measured.tally.sample_size(cell)
    if not spans:
        return {"spans": 0, "width": None, "more_documents": None, "more_spans": None}
    if subject.predictions is None:
        sums = Sums.expected(_ASSUMED_RECALL, sums.m, sums.mm, CORRELATION)

    def width(factor: float | Floats) -> Floats:
        _, low, high = bounds(sums.times(factor), options.interval, options.confidence)
        return high - low

    def enough(factor: Floats) -> Flags:
        return width(factor) <= max_width

    needed = documents if width(1) <= max_width else fewest_documents(enough, documents)
    more = None if needed is None else needed - documents
    return {
        "spans": spans,
        "width": float(width(1)),
        "more_documents": more,
        "more_spans": None if more is None else math.ceil(more * spans / documents),
    }


def _unmeasured(cuts: list[Measurement]) -> list[str]:
    """The slices of whole documents that have no gold span."""
    return [
        _name(cut.slicing.where(cell))
        for cut in cuts
        if not cut.slicing.traits and "label" not in cut.slicing.fields
        for cell, _ in cut.tally.slices()
        if not cut.estimate("recall", cell).total
    ]


def _name(where: Where) -> str:
    return ", ".join(f"{field}={value or '(none)'}" for field, value in where.items())


def _need(row: Row) -> str:
    if row["more_documents"] is None:
        return counted(row["spans"], "span")
    return (
        f"{counted(row['spans'], 'span')}, needs {row['more_spans']:,} more: "
        f"about {counted(row['more_documents'], 'document')}"
    )
