"""The function `leakbound.check`: run a release policy and give its verdict."""

from typing import TYPE_CHECKING

from leakbound.api.result import Result
from leakbound.core.files import StrPath
from leakbound.gates import check as gate
from leakbound.gates import evidence
from leakbound.gates.policy import read_policy
from leakbound.reports.files.junit import junit
from leakbound.reports.files.markdown import markdown
from leakbound.reports.terminal.check import check_lines

if TYPE_CHECKING:
    from rich.text import Text


class Check(Result, evidence.Check, frozen=True):
    """The evidence of a policy. It is true only if its `verdict` is a pass."""

    def _lines(self) -> "list[Text]":
        return check_lines(self)

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def assert_passed(self) -> None:
        """For a test: fail with the whole report, on too little evidence as on a failure."""
        __tracebackhide__ = True
        if not self:
            raise AssertionError(f"\n{self}")

    def to_markdown(self) -> str:
        return markdown(self)

    def to_junit(self) -> str:
        return junit(self).decode()


def check(policy: StrPath, *, progress: bool = False) -> Check:
    """Run every suite and rule of a policy file.

    While it runs, the working directory is the policy's folder.
    """
    return Check._of(gate.check(read_policy(policy), progress=progress))
