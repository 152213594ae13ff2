"""Read the replies of Azure AI Language, for documents and for conversations."""

from collections.abc import Iterable, Iterator
from functools import partial

from leakbound.core.wording import quoted
from leakbound.formats import key_names
from leakbound.formats.parsing.failures import refuse_failure
from leakbound.formats.parsing.fields import Fields, as_list, as_name
from leakbound.formats.parsing.rows import objects_in, records_of, sample_fields
from leakbound.formats.parsing.span_shapes import marks_in
from leakbound.formats.readers.services.pages import (
    NEXT_PAGE,
    has_next_page,
    reply_record,
    report_unfinished,
    unfinished,
)
from leakbound.formats.records import Format, MalformedError, Reading, Record

_UNFINISHED = ("notstarted", "running", "cancelled", "cancelling")
# The request chooses the unit, and the reply does not repeat it.
_COUNTINGS = ("graphemes", "codepoints", "utf16")


def _recognises(reading: Reading) -> bool:
    for reply in sample_fields(reading):
        bodies = [reply, *objects_in([reply.get("results")])]
        if any(
            "documents" in body and ("errors" in body or "modelversion" in body) for body in bodies
        ):
            return True
        documents = [reply, *(one for body in bodies for one in objects_in(body.get("documents")))]
        entities = (one for document in documents for one in objects_in(document.get("entities")))
        if any("category" in one and "offset" in one for one in entities):
            return True
        chats = (one for body in bodies for one in objects_in(body.get("conversations")))
        if any("conversationitems" in one for one in chats):
            return True
        if any(
            "items" in tasks or _older_tasks(tasks) for tasks in objects_in([reply.get("tasks")])
        ):
            return True
    return False


def _records(reply: Fields, reading: Reading, line: int) -> list[Record]:
    records = list(_documents(reply, reading, line))
    if has_next_page(reply):
        if not records:
            raise unfinished()
        records[-1].meta = {NEXT_PAGE: True}
    return records


def whole_replies(records: Iterable[Record], reading: Reading) -> Iterator[Record]:
    """A job's pages hold different documents, so all that matters is that the last page came."""
    last = None
    for record in records:
        last = record if NEXT_PAGE in record.meta else None
        if last is not None:
            record.meta = {}
        yield record
    if last is not None:
        report_unfinished(last, reading)


def _documents(reply: Fields, reading: Reading, line: int) -> Iterator[Record]:
    refuse_failure(reply)
    if str(reply.get("status")).lower() in _UNFINISHED:
        raise MalformedError("the job had not finished", "Save its reply once it has succeeded.")
    if "tasks" in reply:  # a long-running job
        tasks = Fields(reply.need("tasks"), '"tasks"')
        items = _older_tasks(tasks) or as_list(tasks.need("items"), '"items"')
        for task in _chosen_tasks([Fields(one, "a task") for one in items], reading):
            yield from _documents(task, reading, line)
        return
    body = reply if "results" not in reply else Fields(reply.need("results"), '"results"')
    for error in as_list(body.get("errors") or [], '"errors"'):
        name = quoted(as_name(Fields(error, "an error").need("id"), '"id"'))
        raise MalformedError(f"the service failed on document {name}", "Send that one again.")
    if "conversations" in body:
        for conversation in as_list(body.need("conversations"), '"conversations"'):
            yield from _messages(Fields(conversation, "a conversation"), reading, line)
        return
    documents = (
        [body.given] if "entities" in body else as_list(body.need("documents"), '"documents"')
    )
    for document in (Fields(one, "a document") for one in documents):
        has_own_id = len(documents) == 1 and reply.get(*key_names.ID) is not None
        yield _record(document, reply if has_own_id else document, reading, line)


def _older_tasks(tasks: Fields) -> list[dict[str, object]]:
    """Version 3.1 has a list for each kind of task, and calls a task's status its state."""
    return [
        {**task.given, "kind": kind, "status": task.get("state")}
        for kind in ("entityrecognitionpiitasks", "entityrecognitiontasks")
        for task in objects_in(tasks.get(kind))
    ]


def _chosen_tasks(tasks: list[Fields], reading: Reading) -> list[Fields]:
    """A job may run several kinds of task on the same documents. Take the one that finds PII."""
    kinds = [str(task.get("kind")).lower() for task in tasks]
    if len(set(kinds)) < 2:
        return tasks
    for word, purpose in (("pii", "PII"), ("entityrecognition", "entities")):
        chosen = [task for task, kind in zip(tasks, kinds, strict=True) if word in kind]
        if len(chosen) == 1:
            notice = f"Passed over {{}} in the {reading.subject}, and read the one for {purpose}."
            reading.tally(notice, "other task", len(tasks) - 1)
            return chosen
        if chosen:
            break
    cause = "the job has several tasks, and it is not clear which is the detector"
    raise MalformedError(cause, 'Keep one of the "items" under "tasks".')


def _messages(conversation: Fields, reading: Reading, line: int) -> Iterator[Record]:
    """Offsets count within each message, so each is a document, with the id `CONVERSATION#ITEM`."""
    _refuse_truncation(conversation)
    owner = as_name(conversation.need("id"), '"id"')
    for item in as_list(conversation.need("conversationitems"), '"conversationItems"'):
        message = Fields(item, "a message")
        record = _record(message, message, reading, line)
        record.id = f"{owner}#{as_name(message.need('id'), 'the id of a message')}"
        yield record


def _record(document: Fields, named_by: Fields, reading: Reading, line: int) -> Record:
    _refuse_truncation(document)
    spans = marks_in(document.need("entities"), '"entities"', reading)
    record = reply_record(named_by, spans, reading, line)
    record.countings = _COUNTINGS
    return record


def _refuse_truncation(document: Fields) -> None:
    """LongWordsInDocument also speaks of truncating, but the whole document was read."""
    warnings = document.get("warnings")
    for warning in map(str, warnings if isinstance(warnings, list) else [warnings]):
        folded = warning.lower().replace("_", "")
        if "truncat" in folded and "longwordsindocument" not in folded:
            raise MalformedError("the service truncated a document", "Send it in smaller pieces.")


FORMAT = Format(_recognises, partial(records_of, convert=_records))
