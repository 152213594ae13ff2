"""Read Label Studio's exports: JSON (a task a record), JSON-MIN and CSV (an annotation a row)."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

from leakbound.core.wording import listing
from leakbound.formats import key_names
from leakbound.formats.parsing.fields import Fields, as_list, as_meta, as_name
from leakbound.formats.parsing.rows import converted, objects_in, rows_of, sample_fields, with_keys
from leakbound.formats.parsing.span_shapes import marks_of
from leakbound.formats.readers.choosing import named
from leakbound.formats.readers.tools.label_studio_prelabels import unchanged_seconds
from leakbound.formats.readers.tools.label_studio_texts import (
    holds,
    text_keys,
    text_record,
    with_text,
)
from leakbound.formats.records import Format, MalformedError, RawSpan, Reading, Record

_Texts: TypeAlias = Mapping[str, str | None]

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
    return converted(rows, reading, partial(_task, kinds, text_keys(tasks, kinds)))


def _kinds(tasks: Sequence[Mapping[Any, Any]], reading: Reading) -> tuple[str, ...]:
    """Choose the keys to read: annotations for gold, and else the predictions if there are any."""
    human = ("annotations", "completions")
    filled = {str(key).lower() for task in tasks for key, value in task.items() if value}
    if reading.role in ("gold", "corpus") or "predictions" not in filled:
        return human
    if reading.options.annotator not in (None, "first"):
        return (*human, "predictions")
    return human if reading.role == "any" and filled & set(human) else ("predictions",)


def _task(
    kinds: tuple[str, ...], texts: _Texts, fields: Fields, reading: Reading, line: int
) -> Iterator[Record]:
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
    met: Counter[str] = Counter()
    annotations: list[Fields | None] = [*work] or [None]
    for annotation in annotations:
        name, seconds = _annotator(annotation) if annotation else "", None
        met[name] += 1
        if annotation and reading.role in ("gold", "any"):
            seconds = unchanged_seconds(fields, annotation, partial(_spans_on, reading=reading))
        for record in _task_records(fields, annotation, texts, reading, line):
            record.annotator = name if met[name] == 1 else f"{name}#{met[name]}"
            record.annotated, record.prelabel_seconds = annotation is not None, seconds
            yield record


def _task_records(
    task: Fields, annotation: Fields | None, texts: _Texts, reading: Reading, line: int
) -> Iterator[Record]:
    """A project that labels several texts gives a document for each, as `--fields` does."""
    data = Fields(task.need("data"), '"data"')
    task_id = None if task.get("id") is None else as_name(task.get("id"), '"id"')
    wanted = named(reading, "text")
    chosen = [name for name, key in texts.items() if key and key_names.folded(key) == wanted]
    if len(texts) < 2 or chosen:
        spans = _spans_on(annotation, reading, chosen[0] if len(texts) > 1 else None)
        key = next(iter(texts.values()), None)
        if key and not wanted and isinstance(data.get(key), str) and holds(data.get(key), spans):
            data = with_text(data, key)
        data = Fields(_with_columns(data.given, reading), data.what)
        record = text_record(data, spans, reading, line)
        record.id = task_id if record.id is None else record.id
        yield record
        return
    keys = {name: key for name, key in texts.items() if key}
    if len(set(keys.values())) < len(texts):
        cause = f"spans lie on several texts ({listing(texts)}), and it is not clear which is which"
        raise MalformedError(cause, 'Name the keys of "data" after their <Text> tags.')
    for name, key in keys.items():
        spans = _spans_on(annotation, reading, name)
        record = text_record(with_text(data, key, *keys.values()), spans, reading, line)
        owner = record.id or task_id or str(line)
        record.id, record.meta = f"{owner}#{key}", {**record.meta, "record": owner, "field": key}
        yield record


def _spans_on(
    annotation: Fields | None, reading: Reading, text: str | None = None
) -> list[RawSpan]:
    """The spans of an annotation, or those on one of its texts."""
    given = as_list(annotation.get("result") or [], '"result"') if annotation else []
    results = [Fields(one, "a result") for one in given]
    # A Taxonomy on a region that has Labels says more about that span, and is not another.
    labelled = {str(one.get("id")) for one in results if _has_labels(one)} - {"None"}
    return [
        span
        for result in results
        if text in (None, result.get("to_name"))
        and (_has_labels(result) or str(result.get("id")) not in labelled)
        for span in _spans(result, reading)
    ]


def _has_labels(result: Fields) -> bool:
    return any("labels" in value for value in objects_in([result.get("value")]))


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
    spans, values = [], []
    for value in (
        one for key in sorted(columns) for one in as_list(fields.get(key) or [], "spans")
    ):
        values.append(Fields(value, "a span"))
    labelled = {_place(one) for one in values if "labels" in one}
    for one in values:
        if "labels" in one or _place(one) not in labelled:
            spans += _spans(Fields({"value": one.given}, "a result"), reading)
    # "id" is the task's here; an id that came with the data is the user's own.
    has_own_id = fields.get(*key_names.ID[1:]) is not None
    data = Fields(fields.others(*["id"] * has_own_id), fields.what)
    record = text_record(data, spans, reading, line, *columns, *_BOOKKEEPING)
    record.annotator = _annotator(fields)
    record.annotated = fields.get("annotation_id", "annotator") not in (None, "")
    return record


def _place(value: Fields) -> tuple[str, str]:
    return str(value.get("start")), str(value.get("end"))


FORMAT = Format(_recognises, read)
