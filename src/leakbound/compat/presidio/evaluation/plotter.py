"""`Plotter`, which shows or saves plots of scores, common errors and the confusion matrix."""

import html
import importlib
import logging
import re
import sys
from collections.abc import Sequence
from math import isnan, nan
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from leakbound.compat.presidio.evaluation.evaluation_result import (
    EvaluationResult,
    PIIEvaluationMetrics,
)
from leakbound.compat.presidio.evaluation.model_error import ErrorType
from leakbound.core.errors import Fault, InputError, require_choice
from leakbound.core.files import StrPath, write_atomically

if TYPE_CHECKING:
    from leakbound.reports.charts.chart import Chart

_log = logging.getLogger(__name__)

# An iframe keeps the plot's scripts out of the notebook's page.
_IFRAME = (
    '<iframe sandbox="allow-scripts" style="width:100%;height:{}px;border:0" srcdoc="{}"></iframe>'
)


class Plotter:
    """Shows plots in a notebook, and saves them where a method is given an `output_folder`."""

    def __init__(
        self,
        results: EvaluationResult,
        model_name: str = "PresidioAnalyzerWrapper",
        beta: float = 2,
        save_as: str | None = None,
        display_mode: str = "interactive",
    ) -> None:
        require_choice("display_mode", display_mode, ("interactive", "static", "none"))
        require_choice("save_as", save_as or "html", ("html", "png", "svg"))
        self.results = results
        self.model_name = model_name
        self.beta = beta
        self.save_as = save_as
        self.display_mode = display_mode

    def plot_scores(
        self,
        output_folder: StrPath | None = None,
        include_pii_aggregate: bool = True,
        annotation_entities_only: bool = False,
    ) -> None:
        """Plot F-beta, recall and precision by label, worst first, with their denominators."""
        results = self.results
        rows = [
            (label, row)
            for label, row in results.per_type.items()
            if row.num_annotated or not annotation_entities_only
        ]
        overall = []
        if include_pii_aggregate and results.pii_recall is not None:
            given = results.pii_precision, results.pii_recall, results.pii_f
            precision, recall, f = (nan if score is None else score for score in given)
            counts = results.pii_predicted, results.pii_annotated
            overall = [("any PII", PIIEvaluationMetrics(precision, recall, f, *counts))]
        titles = {"f_beta": f"F{self.beta:g}", "recall": "Recall", "precision": "Precision"}
        charts = {}
        for score, title in titles.items():
            total = "num_predicted" if score == "precision" else "num_annotated"
            bars = [(name, getattr(row, score), getattr(row, total)) for name, row in rows]
            bars.sort(key=lambda bar: (-1 if isnan(bar[1]) else bar[1], bar[0]))
            bars += [(name, getattr(row, score), getattr(row, total)) for name, row in overall]
            charts[f"scores-{score}"] = _plots().score_bars(title, self.model_name, bars)
        self._save_and_show(charts, output_folder)

    def plot_most_common_tokens(self, output_folder: StrPath | None = None) -> None:
        """Plot the commonest false positives and misses. These plots show corpus text."""
        errors = self.results.model_errors
        labels = set(self.results.per_type)
        # The PII pass of `SpanEvaluator` records each stray prediction again, as "PII".
        errors = [e for e in errors if e.prediction != "PII" or not labels or "PII" in labels]
        # A span with the wrong label has an FP and an FN record too; a token has only this one.
        misses = {(e.sample_id, e.start, e.token) for e in errors if e.error_type is ErrorType.FN}
        errors = [
            error
            for error in errors
            if error.error_type is not ErrorType.WrongEntity
            or (error.sample_id, error.start, error.token) not in misses
        ]
        false = [(str(e.token), e.prediction) for e in errors if e.error_type is not ErrorType.FN]
        missed = [(str(e.token), e.annotation) for e in errors if e.error_type is not ErrorType.FP]
        bars = _plots().token_bars
        charts = {
            "common-errors-fp": bars("Most common false positives", self.model_name, false),
            "common-errors-fn": bars("Most common false negatives", self.model_name, missed),
        }
        self._save_and_show(charts, output_folder)

    def plot_confusion_matrix(
        self,
        entities: Sequence[str],
        confmatrix: Sequence[Sequence[int]],
        output_folder: StrPath | None = None,
    ) -> None:
        if {len(confmatrix), *map(len, confmatrix)} != {len(entities)}:
            cause = "the matrix does not have a row and a column for each entity"
            raise InputError(Fault(cause, "Pass what to_confusion_matrix returns."))
        chart = _plots().confusion_grid(self.model_name, entities, confmatrix)
        self._save_and_show({"confusion-matrix": chart}, output_folder)

    def _save_and_show(self, charts: dict[str, "Chart"], folder: StrPath | None) -> None:
        if folder is not None:
            for name, chart in charts.items():
                self._save(chart, Path(folder), name)
        if self.display_mode == "none":
            return
        if (notebook := sys.modules.get("IPython")) and notebook.get_ipython():
            for chart in charts.values():
                importlib.import_module("IPython.display").display(self._media(chart), raw=True)
        elif folder is None:
            _log.warning("Plots are shown in notebooks. Elsewhere, give output_folder.")

    def _media(self, chart: "Chart") -> dict[str, str]:
        """Return the chart by media type. The SVG is for viewers that run no scripts."""
        shown = {"image/svg+xml": chart.to_svg()}
        if self.display_mode == "interactive":
            height = re.search(r'height="(\d+)', chart.to_svg())
            page = html.escape(_plots().interactive_page(chart))
            shown["text/html"] = _IFRAME.format(int(height[1]) + 40 if height else 600, page)
        return shown

    def _save(self, chart: "Chart", folder: Path, name: str) -> None:
        model = re.sub(r"[^\w. ]", "-", self.model_name).lstrip(".")
        path = folder / f"{model}-{name}.{self.save_as or 'html'}"
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError:
            remedy = "Name a folder that you may write to."
            raise InputError(Fault("this folder cannot be made", remedy, str(folder))) from None
        if path.suffix == ".html":
            write_atomically(path, _plots().interactive_page(chart).encode())
        else:
            chart.save(path)


def _plots() -> ModuleType:
    """Import the charts lazily: Altair is slow to load, and most users never plot."""
    return importlib.import_module("leakbound.compat.presidio.evaluation.plots")
