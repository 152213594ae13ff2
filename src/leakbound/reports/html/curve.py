"""Build a curve's part of the page: how a metric settled as documents were added."""

from leakbound.analysis.planning.curve import Curve
from leakbound.analysis.shared.figures import Estimate
from leakbound.reports.charts.specs import Cell, Lines, Series, axis_over
from leakbound.reports.content.curve import curve_note, curve_sentences, nearest_point, subject
from leakbound.reports.content.numbers import interval, level, places_for, share
from leakbound.reports.content.sentences import inequality
from leakbound.reports.html import basis
from leakbound.reports.html.blocks import Block, Panels, Part, Section, Table, Words, limit_of

_ROWS = 6


def curve_part(result: Curve) -> Part:
    headline, *rest = curve_sentences(result)
    name = subject(result.metric, result.where)
    goal = f"{name} {inequality(result.at_least, result.at_most)}" if result.verdict else ""
    blocks: list[Block] = [
        Words(" ".join([headline, *rest]), "summary"),
        Panels([_chart(result), _table(result)]),
    ]
    return Part(
        title="Evaluation curve",
        verdict=result.verdict,
        target=goal,
        headline=headline,
        sentences=rest,
        may_claim=[f"{goal}, however often you looked."] if result.verdict == "pass" else [],
        may_not_claim=[f"That {goal}."] if goal and result.verdict != "pass" else [],
        sections=[
            Section("curve", "As documents are added", [*blocks, Words(curve_note(result), "note")])
        ],
        **basis.common(result),
    )


def _chart(result: Curve) -> Lines:
    target = limit_of(result)
    fixed = [(p.documents, Estimate(p.value, p.low, p.high)) for p in result.points]
    anytime = [
        (p.documents, Estimate(p.value, p.anytime_low, p.anytime_high)) for p in result.points
    ]
    # The first few intervals are so wide that they would flatten the rest.
    later = [figure for at, figure in anytime if at >= result.documents / 5]
    marks = {"crosses": result.crosses_at, "settled": result.settled_at}
    return Lines(
        "curve",
        subject(result.metric, result.where),
        "documents",
        [Series(fixed), Series(anytime, "bounds")],
        f"The band is the {level(result.settings.confidence)} interval, and the dotted lines are "
        f"the anytime interval.{'' if target is None else ' The dashed line is the target.'}",
        target=target,
        marks=[(at, name) for name, at in marks.items() if at is not None],
        y_axis=axis_over([target, *(end for one in later for end in (one.low, one.high))]),
    )


def _table(result: Curve) -> Table:
    places = places_for(result.metric)
    sizes = (result.documents * step / _ROWS for step in range(1, _ROWS + 1))
    points = (nearest_point(result, size) for size in sizes)
    rows = [
        [
            Cell(f"{point.documents:,}"),
            Cell(share(point.value, places)),
            Cell(interval(point.low, point.high, places)),
            Cell(interval(point.anytime_low, point.anytime_high, places)),
        ]
        for point in dict.fromkeys(points)
    ]
    return Table("", ["documents", result.metric, "interval", "anytime"], rows)
