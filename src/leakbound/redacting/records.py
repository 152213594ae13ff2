"""Choose the texts of each record, mask them, and keep account of the record's other fields."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import counted, listing, quoted
from leakbound.formats import key_names
from leakbound.formats.parsing.lookalikes import free_texts
from leakbound.formats.parsing.text_fields import CHAT_FIELDS, FieldSelector, TextField, is_chat
from leakbound.formats.records import MalformedError
from leakbound.redacting.masked_values import MaskedValues
from leakbound.redacting.masks import Mask, Style, masked
from leakbound.redacting.repeats import Repeats

_MAX_NAMED_PATHS = 100


class RecordMasker:
    def __init__(self, fields: str | Sequence[str] | None, style: Style) -> None:
        self._chosen = None if fields is None else FieldSelector(fields)
        self._chat, self._style = FieldSelector(CHAT_FIELDS), style
        self._usual = {name: FieldSelector(name) for name in key_names.TEXT}
        self._dropped: Counter[str] = Counter()
        self._free_text: dict[str, None] = {}
        self._records = self._without_text = self._telling_names = self.masks = 0

    def texts_of(self, record: object, *, is_plain_text: bool) -> list[TextField]:
        if not isinstance(record, dict):
            raise MalformedError("the record is not an object", 'Write it as {"text": "..."}.')
        self._records += 1
        if self._chosen is not None and not is_plain_text:
            return self._chosen.texts(record, "")
        if is_chat(record):
            return self._chat.texts(record, "")
        keys = set(map(key_names.folded, record))
        if (name := next((name for name in key_names.TEXT if name in keys), None)) is None:
            remedy = "Name the fields to mask with --fields, such as subject,body."
            raise MalformedError('the record has no "text"', remedy)
        return self._usual[name].texts(record, "")

    def mask(
        self,
        record: dict[Any, Any],
        texts: Sequence[TextField],
        masks: Sequence[list[Mask]],
        file_name: str | None = None,
    ) -> None:
        """Change the record in place. `file_name` is that of a file which is just this record."""
        originals, replace = [one.text for one in texts], self._style()
        values: set[tuple[str, str]] = set()
        self._without_text += not texts
        for field, own in zip(texts, masks, strict=True):
            if own:
                values |= {(mask.label, field.text[mask.start : mask.end]) for mask in own}
                self.masks += len(own)
                field.replace(masked(field.text, own, replace))
        if file_name is not None:
            self._telling_names += MaskedValues(values).stand_in(file_name)
        chosen = [one.location for one in texts]
        if len(record) == 1 and chosen == [tuple(record)]:
            return
        repeats = Repeats(originals, MaskedValues(values), chosen)
        repeats.drop_from(record)
        self._dropped.update({repeats.path_of(place) for place in repeats.dropped})
        if len(self._free_text) < _MAX_NAMED_PATHS:
            self._free_text |= {path: None for path, _ in free_texts(record, skip=set(chosen))}

    def require_every_field(self, file: str) -> None:
        """A misspelt field would leave the text that was meant unmasked."""
        if self._chosen is not None and self._records:
            absent = [name for name in self._chosen.names if name not in self._chosen.matched]
            if absent:
                cause = f"no record has {listing(map(quoted, absent))}, which --fields names"
                raise InputError(Fault(cause, "Check the spelling, or leave it out.", file))

    def notices(self) -> list[str]:
        said = []
        if self._without_text:
            records = counted(self._without_text, "record")
            said.append(f"Warning: nothing was masked in {records} without any chosen field.")
        if self._telling_names:
            files = counted(self._telling_names, "file")
            said.append(f"Warning: a masked value is still in the name of {files}.")
        if self._free_text:
            unchosen = listing(self._free_text, _MAX_NAMED_PATHS)
            said.append(
                f"Warning: free text was copied unmasked from {unchosen}. "
                "To mask it, name every field of text with --fields."
            )
        if self._dropped:
            paths = (f"{path} ({counted(n, 'record')})" for path, n in self._dropped.most_common())
            dropped = listing(paths, _MAX_NAMED_PATHS)
            said.append(f"Dropped, as it repeats the text or a masked value: {dropped}.")
        return said
