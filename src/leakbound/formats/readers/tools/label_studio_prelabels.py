"""Tell whether a Label Studio annotation is a model's pre-labels that nobody changed."""

import math
from collections.abc import Callable
from contextlib import suppress

from leakbound.formats.parsing.fields import Fields, as_score
from leakbound.formats.parsing.rows import objects_in
from leakbound.formats.readers.tools.label_studio_texts import span_results
from leakbound.formats.records import MalformedError, RawSpan


def unchanged_seconds(
    task: Fields, annotation: Fields, spans_of: Callable[[Fields], list[RawSpan]]
) -> float | None:
    """The time spent on unchanged pre-labels, or NaN if it is not known.

    Return None if the annotation did not start from pre-labels, or if a span was added, changed
    or deleted. Only a task that carries its predictions can show a deletion.
    """
    origins = {str(one.get("origin")) for one in span_results(annotation) if one.get("origin")}
    parent = annotation.get("parent_prediction")
    embedded = [one for one in objects_in([annotation.get("prediction")]) if "result" in one]
    if parent is None and not embedded and "prediction" not in origins:
        return None
    listed = objects_in(task.get("predictions"))
    sources = embedded or [one for one in listed if one.get("id") == parent] or listed
    is_unchanged = origins <= {"prediction"}
    # The spans outrank the origins: dragging an edge away and back changes nothing.
    with suppress(MalformedError):
        if sources:
            own = _places(spans_of(annotation))
            is_unchanged = any(own == _places(spans_of(one)) for one in sources)
    if not is_unchanged:
        return None
    with suppress(MalformedError):
        if (seconds := as_score(annotation.get("lead_time"))) is not None:
            return seconds
    return math.nan


def _places(spans: list[RawSpan]) -> set[tuple[int, int, str]]:
    return {(span.start, span.end, span.label) for span in spans}
