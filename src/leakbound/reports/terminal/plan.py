"""Print how many documents must be annotated to certify a target, and on what assumption."""

from rich.text import Text

from leakbound.analysis.planning.plan import Plan
from leakbound.core.wording import counted
from leakbound.reports.content.curve import subject
from leakbound.reports.content.numbers import interval, level, places_for, share
from leakbound.reports.content.sentences import inequality
from leakbound.reports.terminal.layout import (
    paragraph,
    paragraphs,
)

_NOTE = (
    "Draw the documents at random (leakbound sample) and fix their number beforehand. To look as "
    "you go and stop early, use the verdict of leakbound curve, which takes more documents."
)


def plan_lines(result: Plan) -> list[Text]:
    return [
        *paragraph(_advice(result), "bold"),
        *paragraphs(filter(None, [_basis(result), _if_worse(result)])),
        Text(),
        *paragraphs([_NOTE, result.signature], "dim"),
    ]


def _advice(result: Plan) -> str:
    name = subject(result.metric, result.where)
    target = f"{name} {inequality(result.at_least, result.at_most)}"
    pilot, needed = result.pilot, result.documents_needed
    if pilot and pilot.estimate.value is None:
        return f"The pilot has nothing to count for {target}: use a larger one, or --assume."
    if needed is None:
        return f"No practical number of documents will certify {target}: {_obstacle(result)}."
    documents = counted(needed, "document")
    odds = f"at {level(result.confidence)} confidence with {level(result.power)} power"
    if pilot and pilot.verdict == "pass":
        return (
            f"The pilot already certifies {target}. A fresh set needs {documents} to do so {odds}."
        )
    more = (
        f" in all ({needed - pilot.documents:,} more)" if pilot and needed > pilot.documents else ""
    )
    return f"Annotate {documents}{more} to certify {target} {odds}."


def _obstacle(result: Plan) -> str:
    value = result.assumed.value if result.assumed else result.pilot and result.pilot.estimate.value
    assert isinstance(value, float)
    if result.at_least is not None:
        misses = value < result.at_least
    else:
        misses = value > (result.at_most or 0)
    return "the detector itself must improve" if misses else "the figure is too near the target"


def _basis(result: Plan) -> str:
    if result.assumed:
        value, spans = result.assumed.value, result.assumed.spans_per_document
        sizes = "one span a document"
        if spans is not None:
            together = f"{result.assumed.correlation:g}"
            sizes = f"{spans:g} spans a document on average, failing with correlation {together}"
        return f"Assumed: a true {result.metric} of {value:g}; {sizes}."
    if result.pilot is None or result.pilot.estimate.value is None:
        return ""
    figure, places = result.pilot.estimate, places_for(result.metric)
    return (
        f"Assumed: the pilot's {share(figure.value, places)} "
        f"({interval(figure.low, figure.high, places)}, on "
        f"{counted(result.pilot.documents, 'document')}) is the true figure."
    )


def _if_worse(result: Plan) -> str:
    if result.if_worse is None:
        return ""
    needed = result.if_worse.documents_needed
    outcome = "no practical number will do" if needed is None else f"it takes {needed:,}"
    chance = " (one pilot in five is that lucky)" if result.pilot else ""
    value = share(result.if_worse.value, places_for(result.metric))
    return f"If the true figure is {value}{chance}, {outcome}."
