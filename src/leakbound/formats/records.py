"""Define what a format's reader is given (`Reading`) and what it yields (`Record`)."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, TypeVar, cast

import msgspec

from leakbound.core.arrays import Ints
from leakbound.core.corpus import Corpus
from leakbound.core.errors import Fault, Faults
from leakbound.core.storage import encodings
from leakbound.core.wording import counted, quoted
from leakbound.formats.files.source import Source

# Gold needs texts and spans; predictions need spans; a corpus to run a detector on needs texts.
Role: TypeAlias = Literal["gold", "predictions", "corpus", "any"]


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How to read one input."""

    format: str | None = None
    encoding: str | None = None
    offsets: str | None = None  # keys of `offsets.WORDS`, separated by commas
    annotator: str | None = None
    columns: str | dict[str, str] | None = None
    fields: str | tuple[str, ...] | None = None
    tag_names: str | tuple[str, ...] | None = None
    meta: str | None = None  # the path of a table
    entity_rule: str | None = None
    repair: str = "conlleval"
    missing: str = "error"
    extra: str | None = None  # by default "ignore" for gold that `sample` drew, or else "error"
    pair_by: str = "id"


class RawSpan(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    """A span as a file gives it. `text` is its surface, where the format repeats that."""

    start: int
    end: int
    label: str
    score: float | None = None
    text: str | None = None
    entity_id: str | None = None  # shared by the mentions of one entity in a document
    identifier_type: Literal["DIRECT", "QUASI"] | None = None


class UnplacedValue(RawSpan, gc=False):
    """A value given without offsets. If the text does not hold it, it stays empty, at 0."""


class RebuiltSpan(RawSpan, gc=False):
    """A span whose surface was rebuilt from a model's tokens, and only resembles the text."""


class Record(msgspec.Struct, gc=False):
    """A document as a file gives it. Without an `id` it gets its position."""

    id: str | None
    text: str | None
    spans: list[RawSpan]
    meta: Mapping[str, Any]
    file: str
    line: int | None
    span_lines: list[int] | None = None  # where each span has a line of its own
    tokens: Ints | None = None  # from token formats: a (start, end) row a token
    annotator: str | None = None  # "" where the format has annotators and this one has no name
    annotated: bool = True  # false where nobody looked, which is not "no PII"
    has_values: bool = False  # some spans are `UnplacedValue`s
    # How the format counts offsets, unless in code points; of several, the surfaces decide.
    countings: tuple[str, ...] = ()
    derived: bool = False  # the reader worked the offsets out, so --offsets has no say
    given: list[RawSpan] | None = None  # the spans before their offsets were converted
    unread: list[tuple[int, int]] | None = None  # stretches of the text that nobody annotated
    # The seconds spent on pre-labels, if none was added, changed or deleted. NaN if not recorded.
    prelabel_seconds: float | None = None


class Tracker(Protocol):
    """Something that follows every file of an input, and reports at the end."""

    def __init__(self, reading: "Reading") -> None: ...

    def finish(self, reading: "Reading") -> None: ...


_Tracker = TypeVar("_Tracker", bound=Tracker)


@dataclass
class Reading:
    """One pass over one source, and what it has to report."""

    source: Source
    role: Role
    options: ReadOptions
    faults: Faults = field(default_factory=Faults)
    notices: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)  # stored in results: no names or ids
    gold_facts: Mapping[str, Any] = field(default_factory=dict)
    texts_only: bool = False  # the spans will not be used, so nothing about them is a fault
    is_only_input: bool = False  # so its flags need no `--predictions-` before them
    every_annotator: bool = False  # none is preferred, not even one marked as the truth
    keeps_first_mention: bool = False  # a NO_MASK one makes its entity QUASI, as TAB scores it
    left_out: dict[str, int] = field(default_factory=dict)  # unannotated: by id, the position
    annotators: Counter[str] = field(default_factory=Counter)  # documents by annotator
    tallies: Counter[tuple[str, str]] = field(default_factory=Counter)
    gold: Corpus | None = None  # for predictions and redacted texts, where it is known
    renamed: set[str] = field(default_factory=set)  # the roles that --columns gave to a key
    trackers: dict[type, Tracker] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.source.encoding_flag = flag = self.option("encoding")
        if self.options.encoding is not None:
            self.source.encoding = encodings.codec_name(self.options.encoding, flag)

    def fault(self, cause: str, remedy: str, line: int | None = None) -> None:
        self.faults.add(Fault(cause, remedy, self.source.name, line))

    def tally(self, notice: str, noun: str, number: int = 1) -> None:
        """Add to a counted notice, whose `{}` becomes a phrase such as "3 documents"."""
        if number:
            self.tallies[notice, noun] += number

    def tracker(self, kind: type[_Tracker]) -> _Tracker:
        """Return this input's one tracker of a kind, which is made when first asked for."""
        if kind not in self.trackers:
            self.trackers[kind] = kind(self)
        return cast(_Tracker, self.trackers[kind])

    def finish(self) -> None:
        for tracker in list(self.trackers.values()):
            tracker.finish(self)
        for name in sorted(self.source.guessed):
            self.notices.append(
                f"The {self.subject} was not UTF-8 and was read as {encodings.LEGACY[name]}; "
                f"{self.option('encoding')} names another encoding."
            )
        for (notice, noun), number in self.tallies.items():
            self.notices.append(notice.replace("{}", counted(number, noun), 1))
        self.notices[:] = dict.fromkeys(self.notices)

    @property
    def subject(self) -> str:
        """What a notice calls this input."""
        return "input" if self.role == "any" else self.role

    @property
    def needs_text(self) -> bool:
        return self.role in ("gold", "corpus")

    @property
    def holds_results(self) -> bool:
        """Whether this is a detector's or a redactor's output."""
        return self.role == "predictions" or self.gold is not None

    def with_columns(self, **roles: object) -> str:
        """Return the option that gives columns these roles, and keeps those already given."""
        given = self.options.columns or {}
        if isinstance(given, str):
            given = dict(
                pair.strip().partition("=")[::2] for pair in given.split(",") if pair.strip()
            )
        pairs = ",".join(f"{role}={name}" for role, name in {**given, **roles}.items())
        flag = self.option("columns") if self.holds_results else "--columns"
        return f"{flag} {shlex.quote(pairs)}"

    def option(self, name: str) -> str:
        """The flag that sets `name` for this input, such as `--gold-format`."""
        is_plain = self.role in ("corpus", "any") or (self.role, name) == ("gold", "annotator")
        return f"--{name}" if is_plain or self.is_only_input else f"--{self.role}-{name}"


class Format(NamedTuple):
    recognises: Callable[[Reading], bool]
    read: Callable[[Reading], Iterator[Record]]


class MalformedError(Exception):
    """One record cannot be read. The caller knows the file and line."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause, self.remedy = cause, remedy


def shown_id(name: str | None) -> str:
    """Quote an id for a message, unless it looks like text from a shifted cell."""
    name = name or ""
    if len(name) > (80 if name.isascii() else 12) or any(map(str.isspace, name)):
        return f"(an id of {counted(len(name), 'character')})"
    return quoted(name)
