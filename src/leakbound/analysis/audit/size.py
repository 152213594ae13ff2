"""Audit check: the sample is large enough for a narrow recall interval in every label and slice."""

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
_MAX_NAMED = 6

Sizes = dict[str, Any]


def size(subject: Subject, max_width: float) -> Check:
    options, scorer = subject.options, subject.scorer
    by = options.by or ((("domain",),) if "domain" in subject.gold.meta.fields else ())
    unsliced, *by_fields = measure(scorer, [(), *dict.fromkeys(by)], subject.units, options)

    def row(measured: Measurement, cell: int) -> Sizes:
        return _sizes_of(subject, measured, cell, max_width)

    overall = row(unsliced, 0)
    if not overall["spans"]:
        return Check("not_met", "The gold has no spans.", "Annotate documents that hold PII.")
    labels = {name: row(unsliced, cell) for cell, name in enumerate(scorer.gold_rows, 1)}
    slices = [
        {"where": measured.slicing.where(cell), **row(measured, cell)}
        for measured in by_fields
        for cell, _ in measured.tally.slices()
    ]
    named = {"overall": overall} | labels | {_slice_name(one["where"]): one for one in slices}
    too_wide = [name for name, one in named.items() if (one["width"] or 0) > max_width]
    too_wide.sort(key=lambda name: (name != "overall", -named[name]["width"]))
    assumed = _ASSUMED_RECALL if subject.predictions is None else None
    figures = {
        "max_width": max_width,
        "assumed_recall": assumed,
        "overall": overall,
        "labels": labels,
        "slices": slices,
        "rare_labels": [name for name in too_wide if name in labels],
    }
    finding = f"At an assumed recall of {assumed}, its" if assumed else "Recall's"
    finding += f" interval is {overall['width']:.3f} wide overall"
    if not too_wide and (empty := _unmeasured(by_fields)):
        finding += f", but there is no span to measure in {listing(empty, most=_MAX_NAMED)}."
        step = "Annotate documents with PII there; or claim nothing about recall there."
        return Check("unknown", finding, step, figures)
    if not too_wide:
        scope = "label and slice" if slices else "label"
        finding += f", and at most {max_width:g} for every {scope}."
        return Check("met", finding, None, figures)
    needs = listing((f"{name} ({_shortfall(named[name])})" for name in too_wide), most=_MAX_NAMED)
    finding += f". It is wider than {max_width:g} for {needs}."
    step = "Annotate more, oversampling where these occur; or claim nothing about them."
    if len(too_wide) > _MAX_NAMED:
        step += " --json lists them all."
    return Check("not_met", finding, step, figures)


def _sizes_of(subject: Subject, measured: Measurement, cell: int, max_width: float) -> Sizes:
    """Return a cell's spans, its interval's width, and how much more data `max_width` needs."""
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


def _unmeasured(by_fields: list[Measurement]) -> list[str]:
    """Return the names of the slices of whole documents that have no gold span."""
    return [
        _slice_name(measured.slicing.where(cell))
        for measured in by_fields
        if not measured.slicing.traits and "label" not in measured.slicing.fields
        for cell, _ in measured.tally.slices()
        if not measured.estimate("recall", cell).total
    ]


def _slice_name(where: Where) -> str:
    return ", ".join(f"{field}={value or '(none)'}" for field, value in where.items())


def _shortfall(row: Sizes) -> str:
    spans, more = counted(row["spans"], "span"), row["more_documents"]
    if more is None:
        return spans
    return f"{spans}, needs {row['more_spans']:,} more: about {counted(more, 'document')}"
