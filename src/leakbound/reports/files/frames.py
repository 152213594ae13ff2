"""Flatten results into data frames, and into dicts for experiment trackers."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from leakbound.analysis.evaluate import Evaluation, Slice
from leakbound.analysis.shared.figures import Estimate, Metrics
from leakbound.analysis.shared.slicing import Where

if TYPE_CHECKING:
    import polars

    from leakbound.analysis.probe.findings import Probing
    from leakbound.analysis.threshold.result import Sweep

_FIGURE = ("value", "low", "high", "hits", "total")
_TEXT_COLUMNS = ("by", "slice", "probe", "label", "metric")
_COUNT_COLUMNS = ("hits", "total", "gained", "lost")  # all other columns are floats


def flat_dict(result: Evaluation) -> dict[str, float]:
    """Return every figure under a flat key. Trackers take only numbers, so None is left out."""
    flat: dict[str, float] = {"documents": result.documents}
    for where, label, row in [*_rows(result), ({}, None, result.macro)]:
        path = ["macro"] if row is result.macro else []
        path += [part for field, value in where.items() for part in (field, value or "none")]
        path += [] if label is None or "label" in where else ["label", label]
        for metric, figure in row.items():
            name = "/".join([*path, metric])
            for part, value in msgspec.structs.asdict(figure).items():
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


def sweep_frame(result: "Sweep") -> "polars.DataFrame":
    rows = [
        (label, point.threshold, metric, *msgspec.structs.astuple(figure)[:5])
        for label, points in [(None, result.curve), *result.labels.items()]
        for point in points
        for metric, figure in msgspec.structs.asdict(point).items()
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
