"""Read the values and labels in a language model's reply, as an OpenAI-compatible API gives it.

A reply that is cut off, refused or not understood is an error, never "found nothing". No message
here quotes the reply, which holds personal data.
"""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import msgspec

from leakbound.formats import key_names
from leakbound.formats.parsing.fields import Fields
from leakbound.formats.parsing.rows import refuse_failure
from leakbound.formats.parsing.span_shapes import UNTYPED, marks_in
from leakbound.formats.parsing.value_search import ValueSearch
from leakbound.formats.records import MalformedError, RawSpan, Reading, UnplacedValue
from leakbound.labels.taxonomy import concept_of, fold

_AGAIN = "Run the model again on this document."
_FINISHED = (None, "", "stop", "eos", "eos_token", "end_turn", "stop_sequence", "tool_calls")
_CUT_OFF = ("length", "max_tokens", "model_length", "incomplete")
_OFFSET_KEYS = {*key_names.START, *key_names.END, "span", "offsets", "length"}
_VALUE_KEYS = (*key_names.VALUE, "text", "word")
_LABEL = re.compile(r"[^\W\d][\w ./&-]{0,49}")


class NamedValue(UnplacedValue, gc=False):
    """A value that a language model named. The text may spell it a little differently."""


def values_in_completion(completion: object, reading: Reading) -> list[RawSpan]:
    """Return what a chat completion, or a reply of the Responses API, has found."""
    fields = Fields(completion, "the reply")
    refuse_failure(fields)
    content = _response_text(fields) if "choices" not in fields else _chat_text(fields)
    found, is_alone = _json_in(content)
    try:
        marks = marks_in(_findings(found), "the reply", reading)
    except MalformedError:
        raise _unusable("the reply is JSON, but not a list of values with labels") from None
    if not marks and not is_alone:  # the words around it may be a refusal
        raise _unusable("the reply has an empty list among other words")
    return [
        NamedValue(*msgspec.structs.astuple(mark)) if isinstance(mark, UnplacedValue) else mark
        for mark in marks
    ]


def tokens_used(completion: object) -> tuple[int, int] | None:
    """Return the input and output tokens that a reply reports."""
    usage = completion.get("usage") if isinstance(completion, Mapping) else None
    if not isinstance(usage, Mapping):
        return None
    read = usage.get("prompt_tokens", usage.get("input_tokens"))
    written = usage.get("completion_tokens", usage.get("output_tokens"))
    return (read, written) if type(read) is int and type(written) is int else None


def as_spelt_in(text: str, marks: Sequence[RawSpan], asked: Collection[str] = ()) -> list[RawSpan]:
    """Replace each `NamedValue` by a value for each way in which the text spells it.

    `asked` holds the labels that the model was told to use.
    """
    values = {mark.text or "" for mark in marks if isinstance(mark, NamedValue)}
    if not values:
        return list(marks)
    search = ValueSearch(text)
    spellings = {value: search.spellings(value) or [value.strip()] for value in values}
    named = {mark.label for mark in marks}
    labels = {name: _safe_label(name, text, values, asked) for name in named}
    # A label that is in the text, beside a value that is not, is a pair the wrong way round.
    if any(labels[one.label] != one.label and _is_swapped(one, text, asked) for one in marks):
        raise _unusable("the reply gives a value in place of its label")
    return [
        UnplacedValue(0, 0, labels[mark.label], mark.score, spelling)
        if isinstance(mark, NamedValue)
        else msgspec.structs.replace(mark, label=labels[mark.label])
        for mark in marks
        for spelling in (spellings[mark.text or ""] if isinstance(mark, NamedValue) else [""])
    ]


def _safe_label(label: str, text: str, values: Collection[str], asked: Collection[str]) -> str:
    """Labels are stored and shown, so one that a model may have copied from the text is not."""
    if known := next((name for name in asked if fold(name) == fold(label)), None):
        return known
    if concept_of(label):
        return label
    words = _as_words(label)
    is_copied = label.casefold() in text.casefold() or any(_as_words(v) in words for v in values)
    return UNTYPED if is_copied or not _LABEL.fullmatch(label) else label


def _as_words(name: str) -> str:
    """Spell `NAME_OF_ANA_ROE` and `Ana Roe` alike, with a space on both sides of each word."""
    return " " + re.sub(r"[\W_]+", " ", name.casefold()).strip() + " "


def _is_swapped(mark: RawSpan, text: str, asked: Collection[str]) -> bool:
    value = mark.text or ""
    return mark.label in text and value not in text and bool(value in asked or concept_of(value))


def _chat_text(completion: Fields) -> str:
    choices = completion.get("choices")
    if not isinstance(choices, list) or len(choices) != 1:
        raise _unusable("the reply does not hold exactly one choice")
    choice = Fields(choices[0], "the reply's choice")
    refuse_failure(choice)
    _check_finish(choice.get("finish_reason"))
    message = Fields(choice.get("message"), "the reply's message")
    if message.get("refusal"):
        raise _unusable("the model refused to answer")
    content, calls = message.get("content"), message.get("tool_calls")
    if isinstance(calls, list) and calls:
        if len(calls) > 1:
            raise _unusable("the reply calls several tools")
        function = Fields(calls[0], "the reply's call").get("function")
        content = Fields(function, "the reply's call").get("arguments")
    return _text_of(content)


def _response_text(response: Fields) -> str:
    output = response.get("output")
    if not isinstance(output, list):
        raise _unusable("the reply is not a chat completion")
    _check_finish(None if response.get("status") == "completed" else response.get("status"))
    items = (Fields(item, "the reply's output") for item in output)
    return "".join(_text_of(one.get("content")) for one in items if one.get("type") == "message")


def _check_finish(reason: object) -> None:
    reason = reason.lower() if isinstance(reason, str) else reason
    if reason in _CUT_OFF:
        remedy = "Allow the model more tokens, or give it less text at once."
        raise MalformedError("the reply was cut off at the model's limit of tokens", remedy)
    if reason in ("content_filter", "refusal"):
        raise _unusable("the service's content filter refused to answer")
    if reason not in _FINISHED:
        raise _unusable("the reply did not finish")


def _text_of(content: object) -> str:
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    parts = [Fields(part, "a part of the reply") for part in content]
    if any(part.get("refusal") for part in parts):
        raise _unusable("the model refused to answer")
    return "".join(_text_of(part.get("text")) for part in parts)


def _json_in(content: str) -> tuple[Any, bool]:
    """Return the reply's JSON, and whether only reasoning and a code fence stand around it."""
    answer = content.strip()
    if not answer.startswith(("{", "[", "```")):
        answer = answer.partition("</think>")[2].strip() if "</think>" in answer else answer
    if answer.startswith("<think>"):
        raise _unusable("the reply ends in the middle of its reasoning")
    if not answer:
        raise _unusable("the reply is empty")
    start = min((at for at in map(answer.find, "{[") if at >= 0), default=0)
    end = max(map(answer.rfind, "}]")) + 1
    around = answer[:start] + answer[end:]
    try:
        if "{" not in around and "[" not in around:  # or a second list was begun and cut off
            found = json.loads(answer[start:end], object_pairs_hook=_unique_keys, strict=False)
            return found, around.strip("` \r\n").lower() in ("", "json")
    except (ValueError, RecursionError):
        pass
    raise _unusable("the reply is not valid JSON")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise _unusable("the reply has the same key twice")
    return dict(pairs)


def _findings(found: Any) -> Any:
    """Take the list of findings, or the values by label, out of the reply's JSON."""
    if isinstance(found, Mapping):
        fields = Fields(found, "the reply")
        refuse_failure(fields)
        if fields.get("refusal", "refused"):
            raise _unusable("the model refused to answer")
        lists = [key for key in key_names.SPANS if key in fields]
        if len(lists) > 1 or not found:
            raise _unusable("the reply holds no single list")
        if lists:
            found = fields.need(*lists)
        elif fields.get(*_VALUE_KEYS) is not None and fields.get(*key_names.LABEL) is not None:
            found = [found]
        elif not all(isinstance(one, list) or concept_of(key) for key, one in found.items()):
            raise _unusable("the reply is a message")
        elif len(found) == 1 and any(
            isinstance(one, Mapping) for one in next(iter(found.values()))
        ):
            [found] = found.values()  # a list under a name of the model's own
    return list(map(_finding, found)) if isinstance(found, list) else found


def _finding(item: object) -> object:
    if isinstance(item, str):
        return {"label": UNTYPED, "value": item}
    if (
        isinstance(item, Mapping)
        and Fields(item, "a value").get(*_VALUE_KEYS, "entity") is not None
    ):
        # Models cannot count characters, so the value is searched for even beside offsets.
        return {key: one for key, one in item.items() if key.lower() not in _OFFSET_KEYS}
    return item


def _unusable(cause: str) -> MalformedError:
    return MalformedError(cause, _AGAIN)
