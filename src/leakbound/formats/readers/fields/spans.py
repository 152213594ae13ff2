"""Find the spans of each text field: beside the text, or in one list for the whole record."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from leakbound.core.wording import listing, quoted
from leakbound.formats import key_names
from leakbound.formats.parsing.fields import Fields, as_list, as_offset
from leakbound.formats.parsing.lookalikes import unpacked
from leakbound.formats.parsing.span_shapes import marks_in, marks_of
from leakbound.formats.parsing.text_fields import Location, TextField
from leakbound.formats.readers.fields.selection import Selection
from leakbound.formats.records import MalformedError, RawSpan, Reading, UnplacedValue

_FIELD, _MESSAGE = ("field", "path", "column"), ("message", "message_index", "message_idx", "turn")
_SPAN_ROLES = ("start", "end", "length", "label", "score", "value", "entity_id")


class FieldSpans:
    """The spans of one record, by their field's path. Nobody labelled a field that has no entry."""

    def __init__(
        self, row: Mapping[Any, Any], fields: Mapping[str, TextField | None], reading: Reading
    ) -> None:
        """In `fields`, None stands for a field of the gold that predictions do not repeat."""
        self.by_path: dict[str, list[RawSpan]] = {}
        self.used: set[Location] = set()
        self._fields, self._reading = fields, reading
        named = key_names.renames(reading.options.columns)
        self._names = [name for name, role in named.items() if role == "spans"] or key_names.SPANS
        texts = [one for one in fields.values() if one is not None]
        self._chosen = {one.location for one in texts}
        sharing = Counter(one.location[:-1] for one in texts)
        for one in texts:
            if isinstance(one.holder, Mapping):
                self._add_beside(
                    one, is_alone=one.holder is not row and sharing[one.location[:-1]] == 1
                )
        self._refuse_spans_without_text(row, texts)
        if (key := self._key_in(row, (), self._names)) is not None:
            self._add_shared(unpacked(row[key]), quoted(key))

    def _refuse_spans_without_text(self, row: Mapping[Any, Any], texts: list[TextField]) -> None:
        """A message that has lost its content must not lose its spans unnoticed."""
        for column, key in {
            (one.location[0], one.location[-1]) for one in texts if len(one.location) == 3
        }:
            items = unpacked(row[column])
            for item in items if isinstance(items, list) else ():
                if isinstance(item, Mapping) and key not in item and unpacked(item.get("spans")):
                    cause = f'an item of {quoted(column)} has "spans" and no {quoted(key)}'
                    raise MalformedError(cause, "Give it the text that they count in.")

    def _key_in(self, holder: Mapping[Any, Any], place: Location, names: Iterable[str]) -> Any:
        """Return the key for spans, if there is one. Two would leave the choice to chance."""
        keys = [
            key
            for key, value in holder.items()
            if key_names.folded(key) in names
            and (*place, key) not in self._chosen
            and (self._is_empty_cell(value) or isinstance(unpacked(value), list | tuple | Mapping))
        ]
        self._reading.tracker(Selection).has_spans |= bool(keys)
        if len(keys) > 1 and self._reading.role != "corpus":
            ways = " or ".join(self._reading.with_columns(spans=key) for key in keys[:2])
            cause = f"both {quoted(keys[0])} and {quoted(keys[1])} could hold the spans"
            raise MalformedError(cause, f"Say which to read, with {ways}.")
        self.used.update((*place, key) for key in keys)
        return keys[0] if keys else None

    def _is_empty_cell(self, value: object) -> bool:
        return value is None and bool(self._reading.source.cache.get("tabular"))

    def _add_beside(self, one: TextField, *, is_alone: bool) -> None:
        """Read `body_spans` beside `body`, or `spans` in an object that has only this text."""
        own = key_names.folded(one.location[-1])
        names = [f"{own}_spans", f"{own}_entities", *(self._names if is_alone else ())]
        if (key := self._key_in(one.holder, one.location[:-1], names)) is not None:
            listed = unpacked(one.holder[key]) or []
            self.by_path[one.path] = marks_in(listed, quoted(key), self._reading)

    def _add_shared(self, spans: Any, name: str) -> None:
        for path in self._fields:
            self.by_path.setdefault(path, [])
        if isinstance(spans, Mapping) and any(map(self._path_named, spans)):
            for field, own in spans.items():
                self._spans_of(field).extend(marks_in(own or [], name, self._reading))
        elif isinstance(spans, Mapping):
            self._place(marks_in(spans, name, self._reading))
        else:
            for span in as_list(spans or [], name):
                marks = marks_of(span, self._reading)
                given = Fields(span if isinstance(span, Mapping) else {}, "a span")
                if (field := given.get(*_FIELD)) is not None:
                    self._spans_of(field).extend(marks)
                elif (message := given.get(*_MESSAGE)) is not None:
                    index = as_offset(message, "a span's message")
                    self._spans_of(f"messages[{index}].content").extend(marks)
                else:
                    self._place(marks)

    def _path_named(self, field: object) -> str | None:
        name = str(field).strip().removeprefix("$.")
        if name in self._fields:
            return name
        same = (path for path in self._fields if key_names.folded(path) == key_names.folded(name))
        return next(same, None)

    def _spans_of(self, field: object) -> list[RawSpan]:
        if (path := self._path_named(field)) is None:
            known = listing(map(quoted, self._fields)) or "none"
            remedy = f"Those read of this record are {known}; --fields names others."
            raise MalformedError("a span is in a field that was not read", remedy)
        return self.by_path[path]

    def _place(self, marks: list[RawSpan]) -> None:
        """Place spans that name no field. A value without offsets goes wherever it stands."""
        texts = {path: one.text for path, one in self._fields.items() if one and one.text}
        paths = list(self._fields if self._reading.holds_results else texts)
        for mark in marks:
            if isinstance(mark, UnplacedValue) and len(texts) == len(paths) > 0:
                holding = [path for path, text in texts.items() if (mark.text or "") in text]
                for path in holding or paths[:1]:
                    self.by_path[path].append(mark)
            elif len(paths) == 1:
                self.by_path[paths[0]].append(mark)
            else:
                example = f'"field": {quoted(paths[0])}' if paths else 'a "field"'
                cause = "a span does not say which of the record's texts it is in"
                raise MalformedError(cause, f'Give it {example}, or put "spans" beside each text.')


def gathered(
    rows: Iterable[tuple[int, Any]],
    id_of: Callable[[Mapping[Any, Any]], str | None],
    reading: Reading,
) -> Iterator[tuple[int, Any]]:
    """Join the rows of a table that has a span a row, with a column `field`, into records."""
    records: dict[object, tuple[int, dict[Any, Any]]] = {}
    named = key_names.renames(reading.options.columns)
    for line, row in rows:
        if not isinstance(row, Mapping) or not any(
            key in row for key in ("field", "Field", "FIELD")
        ):
            yield line, row
            continue
        names = {key: named.get(name := key_names.folded(key), name) for key in row}
        of_span = {
            key: name
            for key, name in names.items()
            if key_names.ROLE_OF.get(name) in _SPAN_ROLES or name == "field"
        }
        if not {"start", "label"} <= {key_names.ROLE_OF.get(name) for name in of_span.values()}:
            yield line, row
            continue
        own = {key: value for key, value in row.items() if key not in of_span}
        span = {name: row[key] for key, name in of_span.items()}
        try:
            record = records.setdefault(id_of(own) or repr(own), (line, {"spans": []}))[1]
            for key, value in own.items():
                if record.get(key) is None:
                    record[key] = value
                elif value not in (None, record[key]):
                    cause = f"the column {quoted(key)} differs from an earlier row of its record"
                    raise MalformedError(cause, "Give it once, or the same in every row.")
        except MalformedError as error:
            reading.fault(error.cause, error.remedy, line)
            continue
        if any(value is not None for name, value in span.items() if name != "field"):
            record["spans"].append(span)
    yield from records.values()
