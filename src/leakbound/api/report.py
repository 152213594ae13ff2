"""Assemble one or more results into an HTML report and its chart files."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from msgspec.structs import StructConfig

from leakbound.analysis.errors.marked import marked_documents
from leakbound.analysis.errors.result import Errors
from leakbound.analysis.evaluate import Evaluation
from leakbound.analysis.extras import extras_of
from leakbound.api.kinds import KINDS
from leakbound.api.origin import Origin
from leakbound.core.errors import Fault, InputError
from leakbound.core.files import StrPath, write_atomically
from leakbound.core.release import oldest_first
from leakbound.gates.evidence import Check
from leakbound.reports.html import page
from leakbound.reports.html.blocks import Part, Screen, Section, Words
from leakbound.reports.html.curve import curve_part
from leakbound.reports.html.documents import View
from leakbound.reports.html.matrices import matrix_section
from leakbound.reports.html.releases import as_earlier, with_history
from leakbound.reports.html.threshold import sweep_part
from leakbound.reports.terminal.layout import plain

if TYPE_CHECKING:
    from rich.text import Text

    from leakbound.reports.charts.chart import Chart

MOST_RESULTS = 12
_HTML_PARTS: dict[object, Callable[[Any], Part]] = {
    name: kind.html_part for name, kind in KINDS.items() if kind.html_part
}
_TOO_LARGE = Words(
    "For a corpus this large the curves are not worked out unasked. Save them with leakbound "
    "curve and leakbound threshold, and join the results with leakbound report.",
    "note",
)


class Reportable(Protocol):
    """What a report needs of a `Result`."""

    __struct_config__: ClassVar[StructConfig]

    @property
    def _origin(self) -> Origin | None: ...
    def _lines(self) -> "list[Text]": ...


def part_of(result: Reportable) -> Part:
    """Return the result's part of the page; for a kind that has none, its terminal text."""
    if html_part := _HTML_PARTS.get(result.__struct_config__.tag):
        return html_part(result)
    title, notices = type(result).__name__, getattr(result, "notices", ())
    section = Section("other", title, [Screen(plain(result._lines()))])
    return Part(title=title, headline="", notices=notices, sections=[section])


class Report:
    """One page of results. `names` tell apart the results that are of the same kind."""

    def __init__(self, results: Sequence[Reportable], names: Sequence[str] = ()) -> None:
        if len(results) > MOST_RESULTS:
            raise InputError(Fault(f"a page holds at most {MOST_RESULTS} results", "Give fewer."))
        if any(isinstance(result, Errors) for result in results):
            cause = "a list of errors names documents, so it has no place in a report"
            raise InputError(Fault(cause, "Use evaluate --html with --show-text."))
        by_kind: dict[object, list[tuple[Any, str]]] = {}
        named = zip(results, names or map(str, range(1, len(results) + 1)), strict=True)
        for result, name in sorted(named, key=lambda pair: _rank(pair[0])):
            by_kind.setdefault(type(result), []).append((result, name))
        shown = [pair for same in by_kind.values() for pair in _newest_first(same)]
        self._results: list[Reportable] = [result for result, _ in shown]
        self._parts = [part for _, part in shown]
        given = {section.kind for part, _ in self._parts for section in part.sections}
        self._extras = list(_extra_parts(self._results[0], given))

    def html(self, *, show_text: bool = False, maker: str = "report") -> bytes:
        view = self._document_view() if show_text else None
        return page.page(self._parts, self._extras, view, maker=maker).encode()

    def charts(self) -> "dict[str, Chart]":
        from leakbound.reports.charts.drawing import drawn

        specs = page.chart_specs(self._parts, self._extras)
        return {name: drawn(spec, footnotes) for name, (spec, footnotes) in specs.items()}

    def save_charts(self, folder: StrPath) -> list[Path]:
        files = {
            Path(folder, f"{name}.{ending}"): content
            for name, chart in self.charts().items()
            for ending, content in (("svg", chart.to_svg().encode()), ("png", chart.to_png()))
        }
        try:
            Path(folder).mkdir(exist_ok=True)
        except OSError as error:
            cause = f"cannot be made a folder ({(error.strerror or 'system error').lower()})"
            raise InputError(Fault(cause, "Name another.", str(folder))) from None
        for path, content in files.items():
            write_atomically(path, content)
        return list(files)

    def _document_view(self) -> View:
        for result in self._results:
            if origin := result._origin:
                scorer = origin.scorer()
                return View(marked_documents(scorer), len(scorer.gold), origin.note)
        cause = "this result holds aggregates only, so it has no text to show"
        raise InputError(
            Fault(cause, "Ask a fresh result of evaluate, compare, curve or threshold.")
        )


def _newest_first(same_kind: Sequence[tuple[Any, str]]) -> list[tuple[Any, page.Named]]:
    """Return each result with its part. Several evaluations, or several checks, are releases."""
    order = oldest_first([getattr(result, "release", None) for result, _ in same_kind])
    results = [same_kind[at][0] for at in order]
    parts = list(map(part_of, results))
    fallbacks = [same_kind[at][1] if len(order) > 1 else "" for at in order]
    own = [part.release.name if part.release else "" for part in parts]
    names = [
        (name if own.count(name) == 1 else f"{name} ({fallback})") if name else fallback
        for name, fallback in zip(own, fallbacks, strict=True)
    ]
    if len(results) > 1 and isinstance(results[0], Evaluation | Check):
        newest = with_history(parts[-1], list(zip(results, names, strict=True)))
        parts = [*map(as_earlier, parts[:-1]), newest]
    return list(zip(results, map(page.Named, parts, names), strict=True))[::-1]


def _rank(result: Reportable) -> int:
    order, kind = list(_HTML_PARTS), result.__struct_config__.tag
    return order.index(kind) if kind in order else len(order)


def _extra_parts(result: Reportable, given: set[str]) -> Iterator[Part]:
    """A fresh evaluation still has its corpus, so it can add the sections that were not given."""
    origin = result._origin
    if origin is None or not isinstance(result, Evaluation):
        return
    extras = extras_of(result, origin.scorer(), origin.options, skip=given)
    if extras.too_large:
        yield Part(title="", headline="", sections=[Section("curve", "Curves", [_TOO_LARGE])])
    if extras.matrix:
        yield Part(title="", headline="", sections=[matrix_section(extras.matrix)])
    if extras.curve:
        yield curve_part(extras.curve)
    if extras.sweep:
        yield sweep_part(extras.sweep)
