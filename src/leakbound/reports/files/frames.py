"""An evaluation as one row a figure, for data frames and experiment trackers."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import msgspec

from leakbound.analysis.evaluate import Evaluation, Slice
from leakbound.analysis.shared.figures import Metrics
from leakbound.analysis.shared.slicing import Where

if TYPE_CHECKING:
    import polars


def flat_dict(result: Evaluation) -> dict[str, float]:
    """Trackers take numbers only, so what was not measured is left out."""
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
    import polars

    schema: dict[str, Any] = dict.fromkeys(("by", "slice", "label", "metric"), polars.String)
    schema |= dict.fromkeys(("value", "low", "high"), polars.Float64)
    schema |= dict.fromkeys(("hits", "total"), polars.Int64)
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
    return polars.DataFrame(rows, schema=schema, orient="row")


def _rows(result: Evaluation) -> Iterator[tuple[Where, str | None, Metrics]]:
    for one in [Slice({}, result.documents, result.overall, result.labels), *result.slices]:
        if "label" not in one.where:
            yield one.where, None, one.overall
        yield from ((one.where, label, row) for label, row in one.labels.items())
