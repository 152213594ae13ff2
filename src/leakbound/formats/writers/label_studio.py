"""Write tasks for Label Studio to import, and the labelling interface that goes with them."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import Any

from leakbound.core.documents import Document, Span
from leakbound.formats.parsing.json_values import encoded

_CONTROL, _OBJECT = "label", "text"
_NOT_IN_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def tasks(documents: Iterable[Document], spans_as: str | None = None) -> Iterator[bytes]:
    """A JSON array in pieces. `spans_as` is "annotations", "predictions", or None for no spans.

    The id and meta travel in `data`, which every export gives back; the task's own id does not.
    """
    yield b"["
    for number, document in enumerate(documents):
        yield (b",\n" if number else b"\n") + encoded(_task(document, spans_as))
    yield b"\n]\n"


def labelling_config(labels: Iterable[str]) -> str:
    """The XML for a project's Settings, Labeling Interface."""
    lines = [
        "<View>",
        f'  <Labels name="{_CONTROL}" toName="{_OBJECT}">',
        *(f'    <Label value="{html.escape(_label(label))}"/>' for label in sorted(set(labels))),
        "  </Labels>",
        f'  <Text name="{_OBJECT}" value="${_OBJECT}"/>',
        "</View>",
    ]
    return "\n".join(lines) + "\n"


def _label(label: str) -> str:
    """Escape what an XML attribute cannot hold. Tasks must spell a label as the interface does."""
    return _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], label)


def _task(document: Document, spans_as: str | None) -> dict[str, Any]:
    data = {"text": document.text, "document_id": document.id, "meta": document.meta}
    if spans_as is None:
        return {"data": data}
    results = [_result(span, at, document.text or "") for at, span in enumerate(document.spans)]
    by = {"model_version": "leakbound"} if spans_as == "predictions" else {}
    return {"data": data, spans_as: [{**by, "result": results}]}


def _result(span: Span, number: int, text: str) -> dict[str, Any]:
    value = {"start": span.start, "end": span.end, "text": text[span.start : span.end]}
    return {
        "id": f"s{number}",
        "from_name": _CONTROL,
        "to_name": _OBJECT,
        "type": "labels",
        "value": {**value, "labels": [_label(span.label)]},
        **({} if span.score is None else {"score": span.score}),
    }
