"""From results to a page. A fresh evaluation still has its corpus, so it can fill more of one."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from leakbound.analysis.errors.marked import marked_documents
from leakbound.analysis.errors.result import Errors
from leakbound.analysis.evaluate import Evaluation, evaluation_of
from leakbound.analysis.planning.curve import curve
from leakbound.analysis.threshold.costs import Stakes
from leakbound.analysis.threshold.curves import FALLING
from leakbound.analysis.threshold.sweep import sweep
from leakbound.core.errors import Fault, InputError
from leakbound.core.files import StrPath, write_atomically
from leakbound.inputs.options import Options
from leakbound.reports.html import page
from leakbound.reports.html.blocks import Part, Section, Words
from leakbound.reports.html.curve import curve_part
from leakbound.reports.html.documents import View
from leakbound.reports.html.errors import errors_part
from leakbound.reports.html.matrices import MOST_COLUMNS, matrix_section
from leakbound.reports.html.parts import PARTS, rank_of, screen_part
from leakbound.reports.html.threshold import sweep_part
from leakbound.scoring.judged import JudgedScorer
from leakbound.scoring.outcomes import Scorer

if TYPE_CHECKING:
    from leakbound.api.result import Result
    from leakbound.reports.charts.chart import Chart

MOST_RESULTS = 12
# Above these, the further passes over the corpus are left to `curve` and `threshold`.
_MOST_SPANS, _MOST_CHARACTERS = 200_000, 20_000_000
_TOO_LARGE = Words(
    "For a corpus this large the curves are not worked out unasked. Save them with leakbound "
    "curve and leakbound threshold, and join the results with leakbound report.",
    "note",
)
_MATRIX_FIELDS = ("domain", "language")


def part_of(result: "Result") -> Part:
    rank = rank_of(result)
    if isinstance(result, Errors):
        return errors_part(result)
    if rank is None:
        return screen_part(type(result).__name__, result._lines(), getattr(result, "notices", ()))
    return list(PARTS.values())[rank](result)


class Report:
    """`names` tell results of one kind apart."""

    def __init__(self, results: Sequence["Result"], names: Sequence[str] = ()) -> None:
        if len(results) > MOST_RESULTS:
            raise InputError(Fault(f"a page holds at most {MOST_RESULTS} results", "Give fewer."))
        if any(isinstance(result, Errors) for result in results):
            cause = "a list of errors names documents, so it has no place in a report"
            raise InputError(Fault(cause, "Use evaluate --html with --show-text."))
        kinds = Counter(map(type, results))
        named = zip(results, names or map(str, range(1, len(results) + 1)), strict=True)
        ranked = sorted(named, key=lambda pair: _place(pair[0]))
        self._results = [result for result, _ in ranked]
        self._parts = [
            page.Named(part_of(result), name if kinds[type(result)] > 1 else "")
            for result, name in ranked
        ]
        # What was given outright is not worked out again.
        given = {section.kind for part, _ in self._parts for section in part.sections}
        self._extras = list(_extras(self._results[0], given))

    def html(self, *, show_text: bool = False, maker: str = "report") -> bytes:
        view = self._view() if show_text else None
        return page.page(self._parts, self._extras, view, maker=maker).encode()

    def charts(self) -> "dict[str, Chart]":
        from leakbound.reports.charts.drawing import drawn

        return {name: drawn(*one) for name, one in page.shapes(self._parts, self._extras).items()}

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

    def _view(self) -> View:
        for result in self._results:
            if source := result._source():
                scorer, about = source
                return View(marked_documents(scorer), len(scorer.gold), about)
        cause = "this result holds aggregates only, so it has no text to show"
        raise InputError(
            Fault(cause, "Ask a fresh result of evaluate, compare, curve or threshold.")
        )


def _place(result: "Result") -> int:
    rank = rank_of(result)
    return len(PARTS) if rank is None else rank


def _extras(result: "Result", given: set[str]) -> Iterator[Part]:
    counted = getattr(result, "_counted", None)
    if counted is None or not isinstance(result, Evaluation):
        return
    if not _is_small(counted.scorer):
        if not given & {"curve", "threshold"}:
            yield Part(title="", headline="", sections=[Section("curve", "Curves", [_TOO_LARGE])])
        return
    makers: dict[str, Callable[[Evaluation, Scorer, Options], Part | None]] = {"matrix": _matrix}
    # Curves are counted afresh, which a judge would have to be asked for.
    if not isinstance(counted.scorer, JudgedScorer) and counted.options.interval != "bootstrap":
        makers |= {"curve": _curve, "threshold": _sweep}
    for kind in (kind for kind in makers if kind not in given):
        # One that these inputs cannot give, such as a sweep without scores, is left out.
        with suppress(InputError):
            if part := makers[kind](result, counted.scorer, replace(counted.options, by=())):
                yield part


def _is_small(scorer: Scorer) -> bool:
    spans = max(len(scorer.predictions.spans), sum(len(one.spans) for one in scorer.gold.blocks))
    return spans <= _MOST_SPANS and int(scorer.gold.lengths.sum()) <= _MOST_CHARACTERS


def _matrix(result: Evaluation, scorer: Scorer, options: Options) -> Part | None:
    meta = scorer.gold.meta
    for field in _MATRIX_FIELDS:
        if field in meta.fields and 1 < len(meta.column(field)[1]) <= MOST_COLUMNS:
            sliced = evaluation_of(scorer, replace(options, by=((field,),)), {})
            section = matrix_section(replace(sliced, targets=result.targets))
            return Part(title=section.title, headline="", sections=[section])
    return None


def _curve(result: Evaluation, scorer: Scorer, options: Options) -> Part | None:
    """With the target drawn but not judged: the anytime verdict answers another question."""
    target = result.targets[0] if result.targets else None
    metric = target.metric if target else "masked_recall"
    found = curve(scorer.gold, scorer.predictions, options, metric, None, {})
    if target:
        found = replace(found, at_least=target.at_least, at_most=target.at_most)
    return (
        curve_part(found) if len(found.points) > 1 and found.points[-1].value is not None else None
    )


def _sweep(result: Evaluation, scorer: Scorer, options: Options) -> Part | None:
    if isinstance(options.threshold, dict):
        return None
    floors = {t.metric: t.at_least for t in result.targets if t.metric in FALLING and t.at_least}
    found = sweep(scorer.gold, scorer.predictions, replace(options, beta=None), floors, Stakes())
    return sweep_part(replace(found, labels={})) if len(found.curve) > 2 else None
