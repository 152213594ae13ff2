"""The table of result kinds: the class that each loads as, and its part of the HTML report."""

from collections.abc import Callable
from typing import Any, NamedTuple

from leakbound.reports.html.audit import audit_part
from leakbound.reports.html.blocks import Part
from leakbound.reports.html.check import check_part
from leakbound.reports.html.comparison import comparison_part
from leakbound.reports.html.curve import curve_part
from leakbound.reports.html.errors import errors_part
from leakbound.reports.html.evaluation import evaluation_part
from leakbound.reports.html.probe import probe_part
from leakbound.reports.html.review import review_part
from leakbound.reports.html.threshold import sweep_part


class Kind(NamedTuple):
    class_path: str  # under `leakbound`
    html_part: Callable[[Any], Part] | None = None  # without one, a page shows the terminal text


# The keys are the `kind` of a stored file. A report puts the results with a part in this order.
KINDS = {
    "check": Kind("api.check.Check", check_part),
    "evaluation": Kind("api.evaluate.Evaluation", evaluation_part),
    "review": Kind("api.review.ReviewResult", review_part),
    "comparison": Kind("api.compare.Comparison", comparison_part),
    "curve": Kind("api.curve.Curve", curve_part),
    "threshold": Kind("api.threshold.Sweep", sweep_part),
    "probe": Kind("api.probe.Probing", probe_part),
    "audit": Kind("api.audit.Audit", audit_part),
    "errors": Kind("api.errors.Errors", errors_part),
    "draw": Kind("api.sample.Draw"),
    "inspection": Kind("api.inspect.Inspection"),
    "lock": Kind("api.lock.Lock"),
    "plan": Kind("api.plan.Plan"),
    "rates": Kind("api.threshold.Rates"),
    "training": Kind("api.train.Training"),
}
