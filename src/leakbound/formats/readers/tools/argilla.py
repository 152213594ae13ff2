"""Read Argilla's exports: records of version 2, nested or flat, and both kinds of version 1."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

from leakbound.formats import key_names
from leakbound.formats.parsing.fields import Fields, as_list, as_meta, as_name, as_score
from leakbound.formats.parsing.rows import converted, objects_in, rows_of, sample_fields
from leakbound.formats.parsing.span_shapes import is_brief, marks_in
from leakbound.formats.readers.choosing import choose_one, named, with_columns
from leakbound.formats.readers.tagged.listed_tokens import listed
from leakbound.formats.records import Format, MalformedError, RawSpan, Reading, Record

_DONE = ("submitted", "completed", "validated")
_BOOKKEEPING = (
    *("id", "external_id", "_server_id", "status", "inserted_at", "updated_at", "event_timestamp"),
    *("annotation_agent", "prediction_agent", "annotation", "prediction", "metadata", "tokens"),
)
_SUGGESTION = (".suggestion", "-suggestion")


class _Answer(NamedTuple):
    """A person's response to one question, or a model's suggestion."""

    who: str
    spans: list[RawSpan]
    is_done: bool


@dataclass(repr=False)
class _Row:
    line: int
    id: str | None
    texts: dict[str, str]
    meta: dict[str, Any]
    responses: dict[str, list[_Answer]] = field(default_factory=lambda: defaultdict(list))
    suggestions: dict[str, list[_Answer]] = field(default_factory=lambda: defaultdict(list))


def _recognises(reading: Reading) -> bool:
    return any(
        ("fields" in one and one.key("responses", "suggestions") in one)
        or one.key("annotation_agent", "prediction_agent") in one
        or any(key.endswith((".responses", *_SUGGESTION)) for key in one.others())
        for one in sample_fields(reading)
    )


def read(reading: Reading) -> Iterator[Record]:
    rows: list[_Row] = []

    def add(fields: Fields, reading: Reading, line: int) -> list[Record]:
        rows.append(_row(fields, reading, line))
        return []

    list(converted(rows_of(with_columns(reading, None)), reading, add))
    has_responses = any(
        one.spans for row in rows for some in row.responses.values() for one in some
    )
    has_suggestions = any(row.suggestions for row in rows)
    is_suggested = has_suggestions and (
        reading.role == "predictions" or (reading.role == "any" and not has_responses)
    )
    answers = [row.suggestions if is_suggested else row.responses for row in rows]
    try:
        question = _question(answers, reading)
        text = _text_field(rows, [some.get(question, []) for some in answers], reading)
    except MalformedError as error:
        reading.fault(error.cause, error.remedy)
        return
    for row, some in zip(rows, answers, strict=True):
        meta = {k: v for k, v in row.texts.items() if k != text and is_brief(v)} | row.meta
        done = [one for one in some.get(question, []) if one.is_done]
        notice = f"Passed over {{}} in the {reading.subject} that were not submitted and complete."
        reading.tally(notice, "response", len(some.get(question, [])) - len(done))
        for answer in done or [_Answer("", [], False)]:
            record = Record(
                row.id, row.texts.get(text), answer.spans, meta, reading.source.name, row.line
            )
            record.annotator, record.annotated = answer.who, answer.is_done
            yield record


def _row(fields: Fields, reading: Reading, line: int) -> _Row:
    name = fields.get("id", "external_id")
    is_nested = fields.get("fields") is not None
    given = as_meta(fields.get("fields"), '"fields"') if is_nested else fields.others(*_BOOKKEEPING)
    plain = {key: one for key, one in given.items() if not _is_about_question(key, fields)}
    texts = {key_names.folded(key): one for key, one in plain.items() if isinstance(one, str)}
    meta = {key: one for key, one in plain.items() if is_brief(one) and not isinstance(one, str)}
    meta |= as_meta(fields.get("metadata") or None, '"metadata"')
    row = _Row(line, None if name is None else as_name(name, '"id"'), texts, meta)
    for question, who, value, status in _responses(fields):
        if (spans := _spans(value, reading)) is not None:
            status = status or fields.get("status") or _DONE[0]
            row.responses[question].append(_Answer(_who(who), spans, str(status).lower() in _DONE))
    for question, who, value, scores in _suggestions(fields):
        if (spans := _spans(value, reading)) is not None:
            for span, score in zip(spans, listed(scores), strict=False):
                span.score = as_score(score)
            row.suggestions[question].append(_Answer(_who(who), spans, True))
    return row


def _is_about_question(key: str, fields: Fields) -> bool:
    is_marked = any(part in key for part in (".responses", *_SUGGESTION))
    return is_marked or f"{key.lower()}-suggestion" in fields


def _responses(fields: Fields) -> Iterator[tuple[str, Any, Any, Any]]:
    """Yield each response's question, user, value and status, from any of the layouts."""
    yield "annotation", fields.get("annotation_agent"), fields.get("annotation"), None
    by_question = _by_question(fields.get("responses"))
    for key, value in fields.others().items():
        lower = key.strip().lower()
        if f"{lower}-suggestion" in fields:
            by_question[key] = value
        elif lower.endswith(".responses"):
            users, states = (listed(fields.get(f"{lower}.{part}")) for part in ("users", "status"))
            for one, user, status in zip_longest(as_list(value or [], "responses"), users, states):
                yield key.rpartition(".")[0], user, one, status
    for question, given in by_question.items():
        for one in (Fields(one, "a response") for one in as_list(given or [], "responses")):
            yield question, one.get("user_id"), one.get("value"), one.get("status")


def _by_question(responses: Any) -> dict[str, Any]:
    """The server, and version 1, list responses by user, each with `values` for its questions."""
    if not isinstance(responses, list | tuple):
        return as_meta(responses, '"responses"')
    found = defaultdict(list)
    for response in (Fields(one, "a response") for one in responses):
        for question, answer in as_meta(response.get("values"), '"values"').items():
            found[question].append(response.others("values") | as_meta(answer, "an answer"))
    return dict(found)


def _suggestions(fields: Fields) -> Iterator[tuple[str, Any, Any, Any]]:
    """Yield each suggestion's question, agent, value and scores."""
    yield "prediction", fields.get("prediction_agent"), fields.get("prediction"), None
    suggestions = fields.get("suggestions")
    if isinstance(suggestions, list | tuple):
        each = (Fields(one, "a suggestion") for one in suggestions)
        suggestions = {str(one.need("question_name", "question_id")): one.given for one in each}
    for question, given in as_meta(suggestions, '"suggestions"').items():
        for one in objects_in([given]):
            yield question, one.get("agent"), one.get("value"), one.get("score")
    for key, value in fields.others().items():
        if (lower := key.strip().lower()).endswith(_SUGGESTION):
            agent, scores = fields.get(f"{lower}.agent"), fields.get(f"{lower}.score")
            yield key[: -len(_SUGGESTION[0])], agent, value, scores


def _who(name: object) -> str:
    return "" if name is None else as_name(name, "the annotator")


def _spans(value: Any, reading: Reading) -> list[RawSpan] | None:
    """Return None for the answer to another kind of question, such as a rating."""
    if isinstance(value, Mapping) and "start" in value:  # `datasets` keeps a list for each key
        columns = [listed(one) for one in value.values()]
        value = [dict(zip(value, one, strict=True)) for one in zip(*columns, strict=False)]
    if isinstance(value, str) and value.startswith(("[{", "[(", "[[", "[]")):
        value = as_list(value, "the spans")
    if not isinstance(value, list | tuple) and not hasattr(value, "tolist"):
        return None
    items = [
        dict(zip(("label", "start", "end", "score"), one, strict=False))
        if isinstance(one, list | tuple) and len(one) > 2 and isinstance(one[0], str)
        else one
        for one in listed(value)
    ]
    if items and not (isinstance(items[0], Mapping) and "start" in items[0]):
        return None
    return marks_in(items, "the spans", reading)


def _question(answers: Sequence[Mapping[str, list[_Answer]]], reading: Reading) -> str:
    every = sorted({name for some in answers for name in some})
    found = [q for q in every if any(one.spans for some in answers for one in some.get(q, []))]
    if (wanted := named(reading, "spans")) is not None:
        found = [name for name in every if key_names.folded(name) == wanted]
        if not found and every:
            raise choose_one(reading, "it has no such question, only", "spans", every)
    if len(found) > 1 and not reading.texts_only:
        raise choose_one(reading, "several questions hold spans", "spans", found)
    return next(iter(found or every), "")


def _text_field(rows: list[_Row], answers: list[list[_Answer]], reading: Reading) -> str:
    """The export does not say which field a question is about, so the spans have to show it."""
    names = list(dict.fromkeys(name for row in rows for name in row.texts))
    if (wanted := named(reading, "text")) in names:
        return str(wanted)
    fitting = [
        name
        for name in names
        if all(
            span.end <= len(text := row.texts.get(name, "")) and (span.text or "") in text
            for row, some in zip(rows, answers, strict=True)
            for answer in some
            for span in answer.spans
        )
    ]
    if not any(answer.spans for some in answers for answer in some) or not fitting:
        fitting = [name for name in names if name == "text"] or names
    if names and (len(fitting) > 1 or wanted):
        raise choose_one(reading, "the spans could lie on several fields", "text", fitting)
    return next(iter(fitting), "text")


FORMAT = Format(_recognises, read)
