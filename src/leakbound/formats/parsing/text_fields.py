"""Find the texts that `--fields` names in a record, such as a ticket or a chat."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeAlias

from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import quoted
from leakbound.formats import key_names, limits
from leakbound.formats.parsing.fields import as_name
from leakbound.formats.parsing.python_literals import parsed
from leakbound.formats.records import MalformedError

Location: TypeAlias = tuple[Any, ...]  # the keys and indexes that lead from a record to a value

CHAT_FIELDS = (
    "messages[*].content",
    "messages[*].tool_calls[*].function.arguments",
    "messages[*].function_call.arguments",
)
_ONE_FIELD = re.compile(r"""(?:\[(?:'[^']*'|"[^"]*"|\[[^\]]*\]|[^\]])*+\]|[^,])+""")
_PLAIN_KEY = re.compile(r"[^.\[\]#*]+")
_INDEX = re.compile(r"\[\d+\]")
# A message's content may be a list of typed parts. Their other keys hold ids, images and sounds.
_TEXT_IN_PART = ("text", "refusal", "thinking", "content", "input")
_SPEAKERS = ("human", "gpt", "system", "user", "assistant", "tool")  # ShareGPT's "from"


@dataclass(repr=False)
class TextField:
    """One text of a record."""

    record_id: str
    location: Location
    text: str
    role: str | None  # that of the message that it belongs to
    holder: Any  # the object or list that holds the text
    _record: Any
    _cell: Any  # if the record has it as JSON in a string, as a table does: that JSON, parsed

    @property
    def path(self) -> str:
        """Its place in the record, such as `messages[2].content`."""
        return path_of(self.location)

    @property
    def id(self) -> str:
        """Its id as a document, such as `chat-7#messages[2].content`."""
        return f"{self.record_id}#{self.path}"

    @property
    def field(self) -> str:
        """Its value for `--by field`, such as `messages[*].content`."""
        return _INDEX.sub("[*]", self.path)

    def replace(self, text: str) -> None:
        """Write another text in its place, in the record that it was found in."""
        self.holder[self.location[-1]] = self.text = text
        if self._cell is not None:
            self._record[self.location[0]] = json.dumps(self._cell, ensure_ascii=False)


class FieldSelector:
    """The parsed value of `--fields`: column names and JSONPath expressions."""

    def __init__(self, fields: str | Sequence[str]) -> None:
        self.names = field_names(fields)
        self.matched: set[str] = set()  # those that some record has had so far
        self._paths: dict[str, Any] = {}
        self._keys: dict[Any, str] = {}

    def texts(self, record: Mapping[Any, Any], record_id: str) -> list[TextField]:
        """Return the record's texts, blank ones included, in the order that they are written.

        A field that names an object or a list stands for every string and number in it. A bad
        record raises `MalformedError`.
        """
        columns: dict[str, list[Any]] = {}  # a record may have both "text" and "Text"
        for key in record:
            columns.setdefault(self._folded(key), []).append(key)
        found: dict[Location, Any] = {}
        cells: dict[Any, Any] = {}
        for name in self.names:
            if keys := columns.get(self._folded(name)):
                cells |= {key: record[key].tolist() for key in keys if _is_array(record[key])}
                matches = [((key,), cells.get(key, record[key])) for key in keys]
            else:
                cells = _parsed_cells(record, name) | cells
                matches = self._matches(name, {**record, **cells})
            if matches:
                self.matched.add(name)
            for location, value in matches:
                found.update(_leaves(location, value))
        root = {**record, **cells} if cells else record
        texts = [_text_field(record, root, record_id, *one) for one in found.items()]
        order = {key: at for at, key in enumerate(record)}
        return sorted(texts, key=lambda one: (order[one.location[0]], _indexes(one.location)))

    def _folded(self, key: object) -> str:
        if key not in self._keys:
            self._keys[key] = key_names.folded(key)
        return self._keys[key]

    def _matches(self, name: str, record: dict[Any, Any]) -> list[tuple[Location, Any]]:
        if _PLAIN_KEY.fullmatch(name) and name != "$":
            return []
        import jsonpath

        try:
            if name not in self._paths:
                self._paths[name] = jsonpath.compile(name)
            return [(tuple(one.parts), one.obj) for one in self._paths[name].finditer(record)]
        except (jsonpath.JSONPathError, RecursionError):
            if name in self._paths:
                cause = f"--fields {quoted(name)} cannot be applied to the record"
                raise MalformedError(cause, "Name its fields with a simpler path.") from None
            cause = f"--fields {quoted(name)} is neither a column nor a JSONPath"
            raise InputError(Fault(cause, "Write a path such as messages[*].content.")) from None


def field_names(fields: str | Sequence[str]) -> list[str]:
    """Split `subject,body` at the commas that are not inside brackets."""
    names = _ONE_FIELD.findall(fields) if isinstance(fields, str) else fields
    if not (names := list(dict.fromkeys(filter(None, map(str.strip, names))))):
        raise InputError(Fault("--fields names no field", "Write it as subject,body."))
    return names


def is_chat(record: object) -> bool:
    """Whether a record has OpenAI-style `messages`, and no text of its own beside them."""
    if not isinstance(record, Mapping) or "messages" not in record:
        return False
    if any(key_names.folded(key) in key_names.SURE_TEXT for key in record):
        return False
    messages = _parsed_cells(record, "messages").get("messages", record["messages"])
    first = messages[0] if isinstance(messages, list | tuple) and messages else None
    return isinstance(first, Mapping) and "role" in first


def path_of(location: Location) -> str:
    steps = (
        f"[{step}]"
        if isinstance(step, int)
        else f".{step}"
        if _PLAIN_KEY.fullmatch(str(step))
        else f"[{json.dumps(str(step), ensure_ascii=False)}]"
        for step in location
    )
    return "".join(steps).removeprefix(".")


def _is_array(value: object) -> bool:
    return bool(getattr(value, "ndim", 0))


def _parsed_cells(record: Mapping[Any, Any], path: str) -> dict[Any, Any]:
    """Parse the cells that the path leads into, where a table holds a list as a string or array."""
    cells = {}
    for key, value in record.items():
        if str(key) in path and _is_array(value):
            cells[key] = value.tolist()
        elif isinstance(value, str) and value.lstrip()[:1] in ("[", "{") and _begins(path, key):
            cells[key] = parsed(value, quoted(key))
    return cells


def _begins(path: str, key: object) -> bool:
    return bool(re.match(rf"""[$.\['"]*{re.escape(str(key))}['"\]]*([.\[]|$)""", path))


def _leaves(location: Location, value: Any) -> Iterator[tuple[Location, Any]]:
    if len(location) > limits.JSON_DEPTH:
        cause = f"a field has more than the limit of {limits.JSON_DEPTH} levels of nesting"
        raise MalformedError(cause, "Simplify it.")
    if isinstance(value, Mapping):
        is_part = location[-2:-1] == ("content",) and isinstance(value.get("type"), str)
        for key, item in value.items():
            if not is_part or key in _TEXT_IN_PART:
                yield from _leaves((*location, key), item)
    elif isinstance(value, list | tuple) or _is_array(value):
        for at, item in enumerate(value):
            yield from _leaves((*location, at), item)
    elif not isinstance(value, bool):
        yield location, value


def _text_field(record: Any, root: Any, record_id: str, location: Location, leaf: Any) -> TextField:
    holder, role = root, _role(root)
    for step in location[:-1]:
        holder = holder[step]
        role = _role(holder) or role
    top = location[0]
    cell = None if root[top] is record[top] else root[top]
    if leaf is None or leaf != leaf:
        text = ""
    elif isinstance(leaf, Decimal):
        text = as_name(float(leaf), "a field") if leaf == Decimal(repr(float(leaf))) else str(leaf)
    else:  # a number or a date may be personal data too
        text = str(leaf) if hasattr(leaf, "isoformat") else as_name(leaf, "a field")
    holder = holder if len(location) > 1 else record
    return TextField(record_id, location, text, role, holder, record, cell)


def _role(holder: object) -> str | None:
    if not isinstance(holder, Mapping):
        return None
    if isinstance(role := holder.get("role"), str):
        return role
    return str(holder["from"]) if holder.get("from") in _SPEAKERS else None


def _indexes(location: Location) -> list[int]:
    return [step for step in location if isinstance(step, int)][:1]
