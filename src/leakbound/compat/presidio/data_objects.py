"""Presidio Evaluator's `Span` and `InputSample`, and reading and writing its JSON datasets."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import msgspec

from leakbound.compat.presidio.span_to_tag import (
    DEFAULT_MODEL,
    ScoredSpan,
    io_to_scheme,
    offsets_of,
    tag_tokens,
    tokenize,
)
from leakbound.compat.sentences import Sentence
from leakbound.core.errors import DetectorError, Fault, Faults, InputError
from leakbound.core.files import StrPath, read_bytes, write_atomically
from leakbound.core.wording import counted, quoted


@dataclass(unsafe_hash=True)
class Span:
    """The text `full_text[start_position:end_position]`, with its label."""

    entity_type: str
    entity_value: str
    start_position: int
    end_position: int

    def intersect(self, other: "Span", ignore_entity_type: bool) -> int:
        """Count the characters that the two spans share."""
        if not ignore_entity_type and self.entity_type != other.entity_type:
            return 0
        start = max(self.start_position, other.start_position)
        return max(0, min(self.end_position, other.end_position) - start)

    def union(self, other: "Span", ignore_entity_type: bool) -> int:
        """Return the length from the earlier start to the later end."""
        if not ignore_entity_type and self.entity_type != other.entity_type:
            return 0
        start = min(self.start_position, other.start_position)
        return max(self.end_position, other.end_position) - start

    def iou(self, other: "Span", ignore_entity_type: bool) -> float:
        shared = self.intersect(other, ignore_entity_type)
        return shared / self.union(other, ignore_entity_type) if shared else 0.0

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return msgspec.convert(data, cls)


class _Record(msgspec.Struct):
    full_text: str
    spans: list[Span] | None = None
    masked: str | None = None
    metadata: dict[str, Any] | None = None
    sample_id: Any = None
    template_id: Any = None


class InputSample:
    """A text with its gold spans and, once it is tokenised, one tag a token."""

    def __init__(
        self,
        full_text: str,
        spans: list[Span] | None = None,
        masked: str | None = None,
        tokens: Any = None,
        tags: list[str] | None = None,
        create_tags_from_span: bool = False,
        token_model_version: str = DEFAULT_MODEL,
        scheme: str = "IO",
        metadata: dict[str, Any] | None = None,
        sample_id: Any = None,
        template_id: Any = None,
        start_indices: list[int] | None = None,
    ) -> None:
        self.full_text = full_text
        self.spans = spans or []
        self.masked = masked
        self.metadata = metadata
        self.sample_id = sample_id
        self.template_id = template_id
        if template_id is None and metadata:
            self.template_id = metadata.get("template_id")
        self.tokens = [] if tokens is None else tokens
        self.tags = tags or []
        self.start_indices = start_indices or []
        self._token_model = token_model_version
        if create_tags_from_span:
            self.tokens, self.tags, self.start_indices = self.get_tags(scheme, token_model_version)

    def __repr__(self) -> str:
        return f"InputSample(full_text={self.full_text!r}, spans={self.spans!r})"

    def get_tags(
        self, scheme: str = "IOB", model_version: str = DEFAULT_MODEL
    ) -> tuple[Any, list[str], list[int]]:
        """Return the tokens, their tags and their offsets."""
        _check_spans(self.spans, self.full_text)
        tokens = self.tokens if len(self.tokens) else tokenize(self.full_text, model_version)
        starts = self.start_indices or offsets_of(tokens, self.full_text)
        spans = [ScoredSpan(s.start_position, s.end_position, s.entity_type) for s in self.spans]
        return tokens, io_to_scheme(tag_tokens(tokens, starts, spans), scheme), starts

    def complete(self) -> None:
        """Fill in the tokens, tags and offsets that were not given."""
        if not self.tags:
            self.tokens, self.tags, self.start_indices = self.get_tags("IO", self._token_model)
        if not len(self.tokens):
            self.tokens = tokenize(self.full_text, self._token_model)
        self.start_indices = self.start_indices or offsets_of(self.tokens, self.full_text)

    def with_prediction(self, predicted: Sequence[str], position: int | None = None) -> Sentence:
        """Pair the gold tags with predicted ones. `position` stands in for a missing id."""
        name = position if self.sample_id is None else self.sample_id
        tokens = [str(token) for token in self.tokens]
        size = f"sample {quoted(name)} has {counted(len(tokens), 'token')}"
        if not len(tokens) == len(self.tags) == len(self.start_indices):
            cause = f"{size}, {len(self.tags)} tags and {len(self.start_indices)} start_indices"
            raise InputError(Fault(cause, "Give one of each for every token."))
        if len(predicted) != len(tokens):
            raise DetectorError(f"{size}, but the model gave {counted(len(predicted), 'tag')}.")
        return Sentence(name, tokens, self.start_indices, self.tags, predicted)

    def to_dict(self) -> dict[str, Any]:
        return {
            "full_text": self.full_text,
            "masked": self.masked,
            "spans": [asdict(span) for span in self.spans],
            "template_id": self.template_id,
            "metadata": self.metadata,
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any], **kwargs: Any) -> Self:
        """Build a tokenised sample from a JSON object. `kwargs` go to the constructor."""
        fields = msgspec.structs.asdict(_validated(data))
        return cls(**{**fields, "create_tags_from_span": True, **kwargs})

    @classmethod
    def read_dataset_json(
        cls, filepath: StrPath, length: int | None = None, **kwargs: Any
    ) -> list[Self]:
        """Read and tokenise the first `length` samples of a JSON list."""
        records = _json_list(filepath)[: length or None]
        faults = Faults()
        for position, record in enumerate(records):
            try:
                _validated(record)
            except InputError as error:
                fault = error.faults[0]
                faults.add(Fault(f"sample {position}: {fault.cause}", fault.remedy, str(filepath)))
        faults.raise_any()
        return [cls.from_json(record, **kwargs) for record in records]

    @staticmethod
    def to_json(dataset: Iterable["InputSample"], output_file: StrPath) -> None:
        records = [sample.to_dict() for sample in dataset]
        write_atomically(output_file, msgspec.json.format(msgspec.json.encode(records), indent=4))

    @staticmethod
    def extract_entity_types(dataset: Iterable["InputSample"]) -> set[str]:
        return {span.entity_type for sample in dataset for span in sample.spans}

    @staticmethod
    def count_entities(input_samples: Iterable["InputSample"]) -> list[tuple[str, int]]:
        """Count the gold spans by label, commonest first."""
        labels = (span.entity_type for sample in input_samples for span in sample.spans)
        return Counter(labels).most_common()


def _validated(data: object) -> _Record:
    try:
        record = msgspec.convert(data, _Record)
    except msgspec.ValidationError as error:
        # These messages name keys and types, never values.
        remedy = "A sample has full_text, and spans with the four keys of Span."
        raise InputError(Fault(str(error), remedy)) from None
    _check_spans(record.spans or (), record.full_text)
    return record


def _check_spans(spans: Iterable[Span], text: str) -> None:
    length = len(text)
    for span in spans:
        if not 0 <= span.start_position < span.end_position <= length:
            cause = (
                f"span {span.start_position}-{span.end_position} is empty or outside "
                f"its text ({length} characters)"
            )
            raise InputError(Fault(cause, "Offsets count Unicode code points, end excluded."))


def _json_list(path: StrPath) -> list[Any]:
    remedy = "Give a JSON list of samples, in UTF-8."
    try:
        records = json.loads(read_bytes(path))
    except json.JSONDecodeError as error:
        raise InputError(Fault("invalid JSON", remedy, str(path), error.lineno)) from None
    except (UnicodeDecodeError, RecursionError):
        raise InputError(Fault("invalid JSON", remedy, str(path))) from None
    if not isinstance(records, list):
        raise InputError(Fault("not a list", remedy, str(path)))
    return records
