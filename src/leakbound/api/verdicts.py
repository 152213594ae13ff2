"""The base class of results that have a verdict, so that a test can assert on them."""

from typing import TYPE_CHECKING

from leakbound.api.result import Result

if TYPE_CHECKING:
    from leakbound.stats.verdicts import Verdict


class ResultWithVerdict(Result):
    __slots__ = ()

    if TYPE_CHECKING:

        @property
        def verdict(self) -> Verdict | None: ...

    def assert_passed(self) -> None:
        """For a test: fail with the whole report, on too little evidence as on a failure."""
        __tracebackhide__ = True
        if self.verdict is None:
            raise AssertionError("no target was set, so nothing has passed")
        if self.verdict != "pass":
            raise AssertionError(f"\n{self}")


class FalseUnlessPassed(ResultWithVerdict):
    """For a result that is mainly its verdict. A curve, a sweep or a probing is always true."""

    __slots__ = ()

    def __bool__(self) -> bool:
        """False if a target did not pass, so that `assert evaluate(..., floor=...)` can fail."""
        return self.verdict in (None, "pass")
