"""Hold back the passes that a review's gold cannot support, because they ignore its checks."""

from collections.abc import Iterable

from leakbound.analysis.shared.figures import Estimate
from leakbound.analysis.shared.review_bounds import ReviewedPart
from leakbound.core.metrics import LOWER_IS_BETTER
from leakbound.gates.evidence import Requirement
from leakbound.stats.verdicts import judge


def supports_pass(
    review: ReviewedPart, requirement: Requirement, figure: Estimate, limit: float
) -> bool:
    """A count or a value is only what the reviewers saw, and is flawless if they read nothing."""
    if requirement.kind == "no_leaks":
        return bool(review.allowance.shows_every_leak)
    at_least = requirement.metric not in LOWER_IS_BETTER
    return judge(figure.low, figure.high, limit, at_least=at_least) == "pass"


def review_notices(requirements: Iterable[Requirement]) -> list[str]:
    """Say how these rules are judged on a review's gold, where that differs from other gold."""
    notices = []
    for requirement in requirements:
        if requirement.kind == "no_leaks":
            notices.append(
                "On a review's gold, no_leaks passes only for a label whose own planted checks "
                "show that the reviewers would have seen a leak."
            )
        elif requirement.judge == "point":
            notices.append(
                'On a review\'s gold, a rule with judge = "point" passes only if the adjusted '
                "interval does, since the value leaves out what the reviewers missed."
            )
    return list(dict.fromkeys(notices))
