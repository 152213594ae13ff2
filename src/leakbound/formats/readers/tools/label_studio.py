"""Read Label Studio's exports: JSON (a task a record), JSON-MIN and CSV (an annotation a row)."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from leakbound.formats import key_names
from leakbound.formats.parsing.fields import Fields, as_list, as_meta, as_name
from leakbound.formats.parsing.rows import converted, objects_in, rows_of, sample_fields, with_keys
from leakbound.formats.parsing.span_shapes import marks_of, record_of
from leakbound.formats.readers.tools.label_studio_prelabels import unchanged_seconds
from leakbound.formats.records import Format, MalformedError, RawSpan, Reading, Record

_BOOKKEEPING = ("annotation_id", "created_at", "updated_at", "lead_time", "agreement")
_HTML_REMEDY = "Offsets in a HyperText or Paragraphs project do not index the text: use <Text>."


def _recognises(reading: Reading) -> bool:
    for fields in sample_fields(reading):
        holds_data = any(isinstance(fields.get(key), Mapping) for key in ("data", "task"))
        if holds_data and fields.get("spans", "label", "entities") is None:
            return True
    if with_keys("start")(reading):
        return False
    if with_keys("annotation_id", "annotator", "id")(reading):
        return True
    lists = (v for one in sample_fields(reading) if "annotator" in one for v in one.given.values())
    return any("start" in one and "labels" in one for v in lists for one in objects_in(v))


def read(reading: Reading) -> Iterator[Record]:
    rows = list(rows_of(reading))
    tasks = [value for _, value in rows if isinstance(value, Mapping)]
    if not any(isinstance(one.get("data", "task"), Mapping) for one in objects_in(tasks)):
        return converted(rows, reading, partial(_flat_record, _span_columns(tasks)))
    kinds = _kinds(tasks, reading)
    return converted(rows, reading, partial(_task, kinds))


def _kinds(tasks: Sequence[Mapping[Any, Any]], reading: Reading) -> tuple[str, ...]:
    """Choose the keys to read: annotations for gold, and else the predictions if there are any."""
    human = ("annotations", "completions")
    filled = {str(key).lower() for task in tasks for key, value in task.items() if value}
    if reading.role in ("gold", "corpus") or "predictions" not in filled:
        return human
    if reading.options.annotator not in (None, "first"):
        return (*human, "predictions")
    return human if reading.role == "any" and filled & set(human) else ("predictions",)


def _task(kinds: tuple[str, ...], fields: Fields, reading: Reading, line: int) -> Iterator[Record]:
    if isinstance(fields.get("task"), Mapping):  # cloud storage keeps a file an annotation
        work, fields = [fields], Fields(fields.get("task"), "the task")
    else:
        listed = (one for kind in kinds for one in as_list(fields.get(kind) or [], f'"{kind}"'))
        work = list(map(_annotation, listed))
    work = [one for one in work if not _is_true(one.get("was_cancelled", "skipped"))]
    truths = [one for one in work if _is_true(one.get("ground_truth"))]
    if truths and reading.options.annotator is None and not reading.every_annotator:
        notice = "Where several annotated a task ({}), the one marked as ground truth was used."
        reading.tally(notice, "document", len(work) > len(truths))
        work = truths
    data = Fields(_with_columns(fields.need("data"), reading), '"data"')
    met: Counter[str] = Counter()
    annotations: list[Fields | None] = [*work] or [None]
    for annotation in annotations:
        results = as_list(annotation.get("result") or [], '"result"') if annotation else []
        spans = [mark for result in results for mark in _spans(Fields(result, "a result"), reading)]
        record = _record(data, spans, reading, line)
        if record.id is None and fields.get("id") is not None:
            record.id = as_name(fields.get("id"), '"id"')
        name = _annotator(annotation) if annotation else ""
        met[name] += 1
        record.annotator = name if met[name] == 1 else f"{name}#{met[name]}"
        record.annotated = annotation is not None
        if annotation and reading.role == "gold":
            spans_of = partial(_annotation_spans, reading=reading)
            record.prelabel_seconds = unchanged_seconds(fields, annotation, spans_of)
        yield record


def _annotation_spans(annotation: Fields, reading: Reading) -> list[RawSpan]:
    results = as_list(annotation.get("result") or [], '"result"')
    return [span for result in results for span in _spans(Fields(result, "a result"), reading)]


def _annotation(value: object) -> Fields:
    if isinstance(value, int):
        remedy = "Export the tasks with their predictions in full."
        raise MalformedError("the task lists only the ids of its predictions", remedy)
    return Fields(value, "an annotation")


def _with_columns(data: object, reading: Reading) -> object:
    renames = key_names.renames(reading.options.columns)
    if not renames or not isinstance(data, Mapping):
        return data
    renamed = {
        renames[key_names.folded(k)]: v for k, v in data.items() if key_names.folded(k) in renames
    }
    return {
        k: v for k, v in data.items() if key_names.folded(k) not in (*renames, *renamed)
    } | renamed


def _record(data: Fields, spans: list[RawSpan], reading: Reading, line: int, *used: str) -> Record:
    key = data.key(*key_names.TEXT)
    # A project may keep a remark under "note", and the text under a name of its own.
    is_remark = key not in key_names.SURE_TEXT and reading.source.cache.get("text_key") is not None
    is_remark |= key not in key_names.SURE_TEXT and not _holds(str(data.get(key)), spans)
    if key not in data or is_remark:  # each project names its own
        others = data.others(*key_names.ID, "meta", "annotator", *used)
        strings = {name: value for name, value in others.items() if isinstance(value, str)}
        vouched = any(mark.text for mark in spans[:9])
        holding = [name for name, value in strings.items() if vouched and _holds(value, spans)]
        known = reading.source.cache.get("text_key")
        found = [known] if known in strings else holding or [key] * (key in data) or list(strings)
        if len(found) != 1:
            cause = "it is not clear which field of the task holds the text"
            raise MalformedError(cause, "Name it with --columns text=FIELD.")
        reading.source.cache["text_key"] = found[0]
        name = found[0].strip().lower()
        data = Fields({**data.others(name), "text": data.get(name)}, data.what)
    text = data.get(*key_names.TEXT)
    is_link = isinstance(text, str) and text.startswith(
        ("http://", "https://", "s3://", "gs://", "/data/")
    )
    if is_link and not any(map(str.isspace, text)) and (not spans or spans[0].end > len(text)):
        reading.tally("{} held only a link, which was read as the text.", "task", not spans)
        if spans:
            raise MalformedError(
                "the task holds a link, not the text", "Import the texts themselves."
            )
    return record_of(data, spans, reading, line, *used)


def _holds(text: str, spans: list[RawSpan]) -> bool:
    return all((mark.text or "") in text for mark in spans[:9])


def _spans(result: Fields, reading: Reading) -> list[RawSpan]:
    value = Fields(as_meta(result.get("value"), '"value"'), "a result's value")
    if "hypertextlabels" in value or "paragraphlabels" in value or "startoffset" in value:
        raise MalformedError("a span lies in HTML or a dialogue", _HTML_REMEDY)
    if "labels" not in value and "taxonomy" not in value:
        if str(result.get("type")).lower() == "labels":
            value.need("labels")
        return []  # a relation, a choice or a comment
    labels = value.get("labels")
    if labels is None:
        if "start" not in value:
            return []
        paths = as_list(value.need("taxonomy"), '"taxonomy"')
        labels = [name for path in paths for name in as_list(path, '"taxonomy"')[-1:]]
    score = value.get("score") if result.get("score") is None else result.get("score")
    span = {"start": value.need("start"), "end": value.need("end"), "labels": labels}
    spans = marks_of({**span, "score": score, "text": value.get("text")}, reading)
    for mark in spans:
        # The editor writes a line break in a surface as a backslash and an n.
        if mark.text and "\\n" in mark.text and len(mark.text) > mark.end - mark.start:
            mark.text = mark.text.replace("\\n", "\n")
    return spans


def _annotator(annotation: Fields) -> str:
    who = annotation.get("completed_by", "annotator", "model_version")
    if isinstance(who, Mapping):
        who = Fields(who, '"completed_by"').get("email", "id")
    return "" if who is None else as_name(who, '"completed_by"')


def _is_true(value: object) -> bool:
    return str(value).lower() in ("true", "1")


def _span_columns(rows: Sequence[Mapping[Any, Any]]) -> set[str]:
    """Find the columns with spans, which are named after the project's `<Labels>` control."""

    def holds_spans(value: object) -> bool:
        if isinstance(value, str):
            return value.startswith("[{") and '"start"' in value
        return any("start" in one for one in objects_in(value))

    return {str(k).strip().lower() for row in rows for k, v in row.items() if holds_spans(v)}


def _flat_record(columns: set[str], fields: Fields, reading: Reading, line: int) -> Record:
    spans = []
    for value in (
        one for key in sorted(columns) for one in as_list(fields.get(key) or [], "spans")
    ):
        spans += _spans(Fields({"value": value}, "a result"), reading)
    # "id" is the task's here; an id that came with the data is the user's own.
    has_own_id = fields.get(*key_names.ID[1:]) is not None
    data = Fields(fields.others(*["id"] * has_own_id), fields.what)
    record = _record(data, spans, reading, line, *columns, *_BOOKKEEPING)
    record.annotator = _annotator(fields)
    record.annotated = fields.get("annotation_id", "annotator") not in (None, "")
    return record


FORMAT = Format(_recognises, read)
