"""Format figures and intervals, so that rounding never makes a result look better."""

from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal

from leakbound.analysis.shared.figures import Estimate
from leakbound.core.metrics import METRIC_TABLE

NOT_MEASURED = "n/a"


def places_for(metric: str) -> int:
    return METRIC_TABLE[metric].places if metric in METRIC_TABLE else 3


def share(value: float | None, places: int = 3) -> str:
    """Format a proportion. Only exactly 1 reads 1.000, and only exactly 0 reads 0.000."""
    if value is None:
        return NOT_MEASURED
    rounded, step = _round(value, places, ROUND_HALF_EVEN), Decimal(1).scaleb(-places)
    if 0 < value < 1:
        rounded = min(max(rounded, step), 1 - step)
    return f"{rounded:f}"


def interval(low: float | None, high: float | None, places: int = 3) -> str:
    """Format an interval with its ends rounded outwards."""
    if low is None or high is None:
        return ""
    return f"{_round(low, places, ROUND_FLOOR):f}-{_round(high, places, ROUND_CEILING):f}"


def with_interval(figure: Estimate, places: int = 3) -> str:
    return f"{share(figure.value, places)} {interval(figure.low, figure.high, places)}".rstrip()


def signed(value: float | None, places: int = 3) -> str:
    return NOT_MEASURED if value is None else f"{_round(value, places, ROUND_HALF_EVEN):+f}"


def signed_interval(difference: Estimate, places: int = 3) -> str:
    """Format an interval with its ends rounded outwards."""
    if difference.low is None or difference.high is None:
        return ""
    low, high = (
        _round(difference.low, places, ROUND_FLOOR),
        _round(difference.high, places, ROUND_CEILING),
    )
    return f"{low:+f}..{high:+f}"


def percent(value: float) -> str:
    return f"{Decimal(share(value)).scaleb(2):f}%"


def percent_range(low: float, high: float) -> str:
    ends = (_round(low, 3, ROUND_FLOOR), _round(high, 3, ROUND_CEILING))
    return " to ".join(f"{end.scaleb(2):f}%" for end in ends)


def level(confidence: float) -> str:
    return f"{round(100 * confidence, 8):.10g}%"


def score(threshold: float, digits: int = 17) -> str:
    """Format a threshold, rounding down: a higher one would drop predictions that this keeps."""
    rounded = Context(digits, ROUND_FLOOR).create_decimal(repr(threshold))
    return repr(float(rounded)).removesuffix(".0")


def amount(value: float | None) -> str:
    if value is None:
        return NOT_MEASURED
    if value >= 100 or value == round(value):
        return f"{value:,.0f}"
    return f"{value:,.2f}" if value >= 0.1 else f"{value:.2g}"


def amount_range(figure: Estimate) -> str:
    return "" if figure.low is None else f"{amount(figure.low)} to {amount(figure.high)}"


def _round(value: float, places: int, how: str) -> Decimal:
    # Twelve places first, so that 1 - 0.9 does not round down to 0.099.
    return Decimal(f"{value:.12f}").quantize(Decimal(1).scaleb(-places), how)
