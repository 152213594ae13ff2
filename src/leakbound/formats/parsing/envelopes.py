"""Unwrap records from the JSON objects that scripts and services save them in."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from leakbound.formats import key_names
from leakbound.formats.parsing.failures import points_to_next_page
from leakbound.formats.parsing.fields import Fields
from leakbound.formats.records import Reading

_REPLIES = ("response", "reply", "output", "result", "results")
_LIST_KEYS = ("documents", "docs", "data", "examples", "records", "items", "samples")
_COLLECTIONS = (*_LIST_KEYS, *key_names.SPANS)
_FAILURES = ("error", "errors")
_CONTENT = {*key_names.SPANS, *key_names.TEXT, *_REPLIES, *_FAILURES}
# A record with one of these is not a wrapper. Label Studio has "task" beside "result".
_OWN_SPANS = (*key_names.SPANS, *key_names.TAGS, "label", "task")
_NEVER_IN_A_WRAPPER = {*key_names.ID, *key_names.TEXT, *_FAILURES, "modelversion", "status"}
_STRUCTURE = ("paragraphs", "sentences", "task", "tasks", "meta", "resultlist", "responses")
_NEVER_IDS = {*key_names.ROLE_OF, *_CONTENT, *_COLLECTIONS, *_STRUCTURE}
_PAGED = "A list of documents points to a next page. Check that every page was saved."


def opened(rows: Iterable[tuple[int, Any]], reading: Reading) -> Iterator[tuple[int, Any]]:
    """Unwrap `{"documents": [...]}`, `{"d1": ..., "d2": ...}` or `{"id": ..., "response": ...}`."""
    for line, row in rows:
        if not isinstance(row, Mapping) or "spans" in row or "start" in row:
            yield line, row
            continue
        keys = _keys(row)
        listed = None if reading.options.format == "by-id" else _collection(row, keys)
        if listed is not None:
            fields = Fields({name: row[key] for name, key in keys.items()}, "the record")
            if points_to_next_page(fields) and _PAGED not in reading.notices:
                reading.notices.append(_PAGED)
            yield from ((line, _unwrap_reply(one)) for one in listed)
        elif reading.options.format == "by-id" or _is_by_id(row, keys, reading):
            reading.source.cache["by id"] = True
            for name, value in row.items():
                inner = {"response": value} if isinstance(value, Mapping) else {"spans": value}
                yield line, _unwrap_reply({"id": name, **inner})
        else:
            yield line, row if keys.keys().isdisjoint(_REPLIES) else _unwrap_reply(row)


def _keys(value: object) -> dict[str, Any]:
    """Map each key of an object, in lower case, to the key as written."""
    return {str(key).strip().lower(): key for key in value} if isinstance(value, Mapping) else {}


def _is_by_id(row: Mapping[Any, Any], keys: dict[str, Any], reading: Reading) -> bool:
    if not row or not _NEVER_IDS.isdisjoint(keys):
        return False
    if key_names.renames(reading.options.columns).keys() & map(key_names.folded, keys):
        return False
    return all(
        isinstance(value, list | tuple) or not _CONTENT.isdisjoint(_keys(value))
        for value in row.values()
    )


def _collection(row: Mapping[Any, Any], keys: dict[str, Any]) -> list[Any] | None:
    if not _NEVER_IN_A_WRAPPER.isdisjoint(keys):
        return None
    lists = {
        name: row[key] for name, key in keys.items() if isinstance(row[key], list) and row[key]
    }
    found = [one for name, one in lists.items() if name in _COLLECTIONS and _is_document(one[0])]
    found = found or [one for one in lists.values() if _is_labelled_document(one[0])]
    return found[0] if len(found) == 1 else None


def _is_labelled_document(value: object) -> bool:
    """Such a list is the documents, whatever its key. A chat's messages have a role."""
    keys = _keys(value).keys()
    has_both = not keys.isdisjoint(key_names.SURE_TEXT) and not keys.isdisjoint(key_names.SPANS)
    return has_both and keys.isdisjoint(("role", *key_names.START))


def _is_document(value: object) -> bool:
    """Tell a document from a span, which may also have a "text" key."""
    if isinstance(value, list) and len(value) == 2:  # spaCy's (text, entities)
        return "entities" in _keys(value[1])
    keys = _keys(value).keys()
    if keys >= {"fields", "responses"}:  # a record from Argilla's server
        return True
    is_span = not keys.isdisjoint((*key_names.START, *key_names.LABEL, "entity"))
    return not keys.isdisjoint(key_names.SPANS) or not (is_span or keys.isdisjoint(key_names.TEXT))


def _unwrap_reply(row: Any) -> Any:
    keys = _keys(row)
    name = next((name for name in _REPLIES if name in keys), None)
    if name is None or any(one in keys for one in _OWN_SPANS if one != name):
        return row
    reply, outer = row[keys[name]], {k: v for k, v in row.items() if k != keys[name]}
    if isinstance(reply, list):
        is_findings = name not in key_names.SPANS and not any(isinstance(v, str) for v in reply[:1])
        return {**outer, "results": reply} if is_findings else row
    inner = _keys(reply)
    # Google's own reply is a "result" of findings, and Azure's "results" of documents.
    marks = ("entities", "spans", "result", "results")
    if not isinstance(reply, Mapping) or (name in marks and inner.keys().isdisjoint(marks)):
        return row
    taken = {*keys, *(key_names.ID if not keys.keys().isdisjoint(key_names.ID) else ())} - {name}
    kept = {k: reply[k] for one, k in inner.items() if one not in taken or outer.get(k, 1) is None}
    return outer | kept
