"""Find the text that a Label Studio span lies on. Each project names its own fields."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from leakbound.formats import key_names
from leakbound.formats.parsing.fields import Fields
from leakbound.formats.parsing.rows import objects_in
from leakbound.formats.parsing.span_shapes import record_of
from leakbound.formats.records import MalformedError, RawSpan, Reading, Record

_LINKS = ("http://", "https://", "s3://", "gs://", "azure-blob://", "/data/")


def each_object(values: object) -> Iterator[Fields]:
    """Every object of a list, whatever else is wrong with it."""
    for value in values if isinstance(values, list | tuple) else ():
        yield from objects_in([value])


def span_results(annotation: Fields) -> Iterator[Fields]:
    """The results that are spans, as against a choice or a comment on the whole text."""
    for result in each_object(annotation.get("result")):
        if any("start" in value for value in objects_in([result.get("value")])):
            yield result


def text_keys(tasks: Sequence[Mapping[Any, Any]], kinds: Sequence[str]) -> dict[str, str | None]:
    """For each `to_name` that has spans, the key of `data` with its text, if that is clear.

    `to_name` names a `<Text>` tag. Most projects name the key alike; otherwise it is the one key
    that holds the text of all those spans.
    """
    fitting: dict[str, list[set[str]]] = defaultdict(list)
    for task in each_object(tasks):
        owner = next(iter(objects_in([task.get("task")])), task)
        data = next(iter(objects_in([owner.get("data")])), owner).others()
        strings = {key: value for key, value in data.items() if isinstance(value, str)}
        work = [task, *(one for kind in kinds for one in each_object(task.get(kind)))]
        for result in (one for annotation in work for one in span_results(annotation)):
            word = "".join(str(result.get("value").get("text") or "").split()[:1])[:3]
            keys = {key for key, text in strings.items() if word in text}
            fitting[str(result.get("to_name") or "")].append(keys)
    found: dict[str, str | None] = {}
    for name in sorted(fitting.keys() - {""}):
        keys = set.intersection(*fitting[name])
        is_alike = name.lower() in set.union(*fitting[name])
        found[name] = name.lower() if is_alike else (keys.pop() if len(keys) == 1 else None)
    return found


def with_text(data: Fields, key: str, *others: str) -> Fields:
    """The task's data with `key` as its text, and without the `others`."""
    return Fields({**data.others(key, "text", *others), "text": data.get(key) or ""}, data.what)


def text_record(
    data: Fields, spans: list[RawSpan], reading: Reading, line: int, *used: str
) -> Record:
    """Build the record, finding its text by the usual names or by the spans' own texts."""
    key = data.key(*key_names.TEXT)
    # A project may keep a remark under "note", and the text under a name of its own.
    is_remark = key not in key_names.SURE_TEXT and reading.source.cache.get("text_key") is not None
    is_remark |= key not in key_names.SURE_TEXT and not holds(str(data.get(key)), spans)
    if key not in data or is_remark:  # each project names its own
        others = data.others(*key_names.ID, "meta", "annotator", *used)
        strings = {name: value for name, value in others.items() if isinstance(value, str)}
        vouched = any(span.text for span in spans[:9])
        holding = [name for name, value in strings.items() if vouched and holds(value, spans)]
        known = reading.source.cache.get("text_key")
        found = (
            [known] if known in strings else holding or ([key] if key in data else list(strings))
        )
        if len(found) != 1:
            cause = "it is not clear which field of the task holds the text"
            raise MalformedError(cause, "Name it with --columns text=FIELD.")
        reading.source.cache["text_key"] = found[0]
        name = found[0].strip().lower()
        data = Fields({**data.others(name), "text": data.get(name)}, data.what)
    text = data.get(*key_names.TEXT)
    is_link = isinstance(text, str) and text.startswith(_LINKS) and not any(map(str.isspace, text))
    # Only a span's own text can show that the link itself is what was labelled.
    if is_link and not (spans and spans[0].text and holds(text, spans)):
        if spans or text.startswith("/data/"):
            cause = "the task holds a path or a link, not the text"
            raise MalformedError(cause, "Import the texts themselves.")
        reading.tally("{} held only a link, which was read as the text.", "task")
    return record_of(data, spans, reading, line, *used)


def holds(text: str, spans: list[RawSpan]) -> bool:
    return all((span.text or "") in text for span in spans[:9])
