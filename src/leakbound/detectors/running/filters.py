"""Post-filters: rules that drop, change or add to a detector's spans after it has answered."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from leakbound.core.absent_values import number_absent_values
from leakbound.core.documents import Document, Span
from leakbound.core.errors import DetectorError, Fault, InputError, unknown_name
from leakbound.core.files import read_settings
from leakbound.core.wording import counted, quoted
from leakbound.detectors.adapting.answers import checked_spans, in_order, safe_cause
from leakbound.detectors.adapting.code_hash import describe, name_of
from leakbound.detectors.adapting.everywhere import other_occurrences
from leakbound.detectors.kinds.callables import imported, require_arguments

Rule = Callable[[str, list[Span]], object]
FilterSource = str | Rule


@dataclass(frozen=True)
class Filter:
    name: str
    sha256: str  # of all that decides what it keeps
    rule: Rule

    def identity(self) -> dict[str, Any]:
        return {"name": self.name, "sha256": self.sha256}

    def signature(self) -> str:
        return f"{self.name.partition(':')[0]}:{self.sha256[:8]}"


class FilterError(DetectorError):
    def __init__(self, message: str, failure: str = "") -> None:
        super().__init__(message)
        self.failure = failure  # without the document's id


def load_filters(sources: FilterSource | Iterable[FilterSource] | None) -> list[Filter]:
    if sources is None:
        return []
    several = isinstance(sources, Iterable) and not isinstance(sources, str)
    return [_load(source) for source in (sources if several else [sources])]  # type: ignore[union-attr]


def apply_filters(
    filters: Sequence[Filter], documents: Sequence[Document]
) -> tuple[list[Document], list[str]]:
    """Apply the filters in order to documents with texts, with a notice of what each one did."""
    notices = []
    for each in filters:
        before = documents
        documents = [_filtered(each, document) for document in before]
        total = sum(span.end > 0 for document in before for span in document.spans)
        lost = ({*a.spans} - {*b.spans} for a, b in zip(before, documents, strict=True))
        gone = sum(span.end > 0 for spans in lost for span in spans)
        added = sum(span.end > 0 for one in documents for span in one.spans) - (total - gone)
        did = f"added {added:,} to" if added > 0 and not gone else f"removed or changed {gone:,} of"
        notices.append(f"The filter {quoted(each.name)} {did} {counted(total, 'span')}.")
    return list(documents), notices


def _filtered(each: Filter, document: Document) -> Document:
    text = document.text or ""
    # A value that the text does not hold gives a filter nothing to judge, and stays a false alarm.
    absent = [span for span in document.spans if not span.end]
    try:
        spans = checked_spans(each.rule(text, [s for s in document.spans if s.end]), text)
    except (Exception, SystemExit) as error:
        cause = safe_cause(error)
    else:
        spans = number_absent_values(in_order([*absent, *spans])) if absent else spans
        return Document(document.id, document.text, spans, document.meta)
    failure = f"the filter {quoted(each.name)} {cause}"
    raise FilterError(
        f"on document {quoted(document.id)}, {failure}. "
        "A filter is given the text and a list of its spans, and returns the spans to keep.",
        failure,
    )


def _load(source: object) -> Filter:
    if isinstance(source, Filter):
        return source
    if callable(source):
        return _of_callable(name_of(source), source)
    if not isinstance(source, str):
        cause = f"a {type(source).__name__} is not a filter"
        raise InputError(Fault(cause, 'Give a name, such as "allow-list:FILE", or a callable.'))
    kind, _, argument = source.partition(":")
    if kind not in _KINDS:
        raise InputError(unknown_name("filter", kind, _KINDS))
    return _KINDS[kind](argument)


def _python(argument: str) -> Filter:
    return _of_callable(f"python:{PurePath(argument).name}", imported(argument))


def _of_callable(name: str, rule: Rule) -> Filter:
    require_arguments(rule, "filter", "text", "spans")
    described = describe(rule)
    parts = [described["artifact_sha256"], described["state_sha256"], described.get("declared")]
    return Filter(name, _sha256(map(str, parts)), rule)


def _sha256(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode(errors="surrogatepass")).hexdigest()


# Values that name nobody wherever they stand.
_HARMLESS = (
    *("localhost", "127.0.0.1", "::1", "0.0.0.0", "255.255.255.0", "255.255.255.255"),
    *("example.com", "example.net", "example.org", "www.example.com"),
    *("n/a", "unknown", "anonymous", "redacted", "[redacted]"),
)


def _allow_list(path: str) -> Filter:
    allowed = {_folded(line) for line in (_lines(path) if path else _HARMLESS)} - {""}
    if not allowed:
        raise InputError(Fault("the allow-list is empty", "Write one value a line.", path))

    def rule(text: str, spans: list[Span]) -> list[Span]:
        return [span for span in spans if _folded(text[span.start : span.end]) not in allowed]

    name = f"allow-list:{PurePath(path).name}" if path else "allow-list"
    return Filter(name, _sha256(sorted(allowed)), rule)


def _lines(path: str) -> list[str]:
    text = read_settings(os.path.expanduser(path))  # noqa: PTH111 (Path raises on "~nobody")
    if "\0" in text:
        raise InputError(Fault("is not UTF-8 text", "Save it as UTF-8, one value a line.", path))
    return text.splitlines()


def _everywhere(argument: str) -> Filter:
    if argument:
        raise InputError(Fault("the filter everywhere takes no argument", "Leave it out."))

    def rule(text: str, spans: list[Span]) -> list[Span]:
        return [*spans, *other_occurrences(text, spans)]

    return Filter("everywhere", _sha256(["whole words, any width and spacing"]), rule)


def _folded(value: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split())


_ADDRESS_LABELS = ("address", "street_address", "地址")
_BARE_NUMBER = re.compile(r"[\d\s.,，．%°]+号?")
_SENTENCE_END = re.compile(r"[。！？!?\n]")
_CUE_BEFORE = re.compile(
    "住|地址|门牌|房间|房号|室号|寝室|宿舍|公寓|搬到|搬去|搬进|寄到|寄至|送到|送至|收货|收件"
    "|楼号|单元|栋|幢|号楼|小区|村|路|街|巷|弄|胡同"
)
_CUE_AFTER = re.compile(r"\s*(号楼|号院|号门|号房|楼|栋|幢|座|单元|室|弄|房)")


def _bare_number_address(argument: str) -> Filter:
    """Drop an address that is only a number, unless a Chinese address word stands beside it."""
    labels = {_label_key(label) for label in (argument.split(",") if argument else _ADDRESS_LABELS)}

    def rule(text: str, spans: list[Span]) -> list[Span]:
        return [s for s in spans if _label_key(s.label) not in labels or not _is_bare(text, s)]

    name = f"bare-number-address:{argument}" if argument else "bare-number-address"
    patterns = [each.pattern for each in (_BARE_NUMBER, _SENTENCE_END, _CUE_BEFORE, _CUE_AFTER)]
    return Filter(name, _sha256([*sorted(labels), *patterns]), rule)


def _is_bare(text: str, span: Span) -> bool:
    if not _BARE_NUMBER.fullmatch(text, span.start, span.end):
        return False
    before = _SENTENCE_END.split(text[max(0, span.start - 8) : span.start])[-1]
    after = _SENTENCE_END.split(text[span.end : span.end + 3])[0]
    return not (_CUE_BEFORE.search(before) or _CUE_AFTER.match(after))


def _label_key(label: str) -> str:
    return re.sub(r"[-_\s]", "", label).casefold()


_KINDS: dict[str, Callable[[str], Filter]] = {
    "allow-list": _allow_list,
    "bare-number-address": _bare_number_address,
    "everywhere": _everywhere,
    "python": _python,
}
