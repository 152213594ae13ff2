"""Flatten results into data frames, and into dicts for experiment trackers."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import asdict

from leakbound.analysis.evaluate import Evaluation, Slice
from leakbound.analysis.shared.figures import Estimate, Metrics
from leakbound.analysis.shared.slicing import Where

if TYPE_CHECKING:
    import polars

    from leakbound.analysis.compare.contrasts import Comparison
    from leakbound.analysis.probe.findings import Probing
    from leakbound.analysis.threshold.result import Sweep

_FIGURE = ("value", "low", "high", "hits", "total")
_TEXT_COLUMNS = ("by", "slice", "probe", "label", "metric", "row", "system", "baseline", "verdict")
_COUNT_COLUMNS = ("runs", "hits", "total", "gained", "lost")  # all other columns are floats


def flat_dict(result: Evaluation) -> dict[str, float]:
    """Return every figure under a flat key. Trackers take only numbers, so None is left out."""
    flat: dict[str, float] = {"documents": result.documents}
    for where, label, row in [*_rows(result), ({}, None, result.macro)]:
        path = ["macro"] if row is result.macro else []
        path += [part for field, value in where.items() for part in (field, value or "none")]
        path += [] if label is None or "label" in where else ["label", label]
        for metric, figure in row.items():
            name = "/".join([*path, metric])
            for part, value in asdict(figure).items():
                if value is not None:
                    flat[name if part == "value" else f"{name}_{part}"] = value
    return flat


def frame(result: Evaluation) -> "polars.DataFrame":
    rows = [
        (
            ",".join(where) or None,
            ",".join(value or "" for value in where.values()) if where else None,
            label,
            metric,
            *(figure.value, figure.low, figure.high, figure.hits, figure.total),
        )
        for where, label, row in _rows(result)
        for metric, figure in row.items()
    ]
    return _data_frame(rows, ("by", "slice", "label", "metric", *_FIGURE))


def comparison_frame(result: "Comparison") -> "polars.DataFrame":
    columns = (
        *("row", "system", "baseline", "by", "slice", "label", "metric", "value", "low", "high"),
        *("min", "max", "runs", "hits", "total", "old", "new", "gained", "lost", "verdict"),
    )
    rows = [*_system_rows(result), *_difference_rows(result)]
    return _data_frame([list(map(row.get, columns)) for row in rows], columns)


def _system_rows(result: "Comparison") -> Iterator[dict[str, object]]:
    for system, ranges in result.seed_ranges.items():
        for metric, one in ranges.items():
            figures = {"value": one.mean, "min": one.min, "max": one.max, "runs": one.seeds}
            yield {"row": "mean", "system": system, "metric": metric, **figures}
    for run in result.runs:
        for metric, figure in run.overall.items():
            yield {"row": "run", "system": run.name, "metric": metric} | asdict(figure)


def _difference_rows(result: "Comparison") -> Iterator[dict[str, object]]:
    for mean in result.mean_differences:
        names = {"row": "mean difference", "system": mean.candidate, "baseline": mean.baseline}
        for metric, figure in mean.overall.items():
            yield names | asdict(figure) | {"metric": metric, "runs": mean.pairs}
    for pair in (one for one in result.contrasts if not one.crosses_seeds):
        names = {"row": "difference", "system": pair.candidate, "baseline": pair.baseline}
        for where, metric, change in pair.changes():
            fields = {name: value for name, value in where.items() if name != "label"}
            yield {
                **names,
                **asdict(change.difference),
                "by": ",".join(fields) or None,
                "slice": ",".join(value or "" for value in fields.values()) if fields else None,
                "label": where.get("label"),
                "metric": metric,
                "old": change.baseline.value,
                "new": change.candidate.value,
                "gained": change.gained,
                "lost": change.lost,
                "verdict": None if change.difference.value is None else change.verdict,
            }


def sweep_frame(result: "Sweep") -> "polars.DataFrame":
    rows = [
        (label, point.threshold, metric, *msgspec.structs.astuple(figure)[:5])
        for label, points in [(None, result.curve), *result.labels.items()]
        for point in points
        for metric, figure in asdict(point).items()
        if isinstance(figure, Estimate)
    ]
    return _data_frame(rows, ("label", "threshold", "metric", *_FIGURE))


def probe_frame(result: "Probing") -> "polars.DataFrame":
    rows = [
        (
            *(name, label, one.before.value, one.after.value),
            *(one.difference.value, one.difference.low, one.difference.high),
            *(one.gained, one.lost, one.before.total),
        )
        for name, finding in result.probes.items()
        for label, one in [(None, finding.overall), *finding.labels.items()]
    ]
    change = ("before", "after", "difference", "low", "high", "gained", "lost", "total")
    return _data_frame(rows, ("probe", "label", *change))


def _data_frame(rows: Sequence[Sequence[object]], columns: Sequence[str]) -> "polars.DataFrame":
    import polars

    types: dict[str, Any] = dict.fromkeys(_TEXT_COLUMNS, polars.String)
    types |= dict.fromkeys(_COUNT_COLUMNS, polars.Int64)
    schema = {name: types.get(name, polars.Float64) for name in columns}
    return polars.DataFrame(rows, schema=schema, orient="row")


def _rows(result: Evaluation) -> Iterator[tuple[Where, str | None, Metrics]]:
    for one in [Slice({}, result.documents, result.overall, result.labels), *result.slices]:
        if "label" not in one.where:
            yield one.where, None, one.overall
        yield from ((one.where, label, row) for label, row in one.labels.items())
