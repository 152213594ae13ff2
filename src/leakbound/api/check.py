"""The function `leakbound.check`: run a release policy and give its verdict."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from leakbound.api.verdicts import FalseUnlessPassed
from leakbound.core.doubts import accepted_codes
from leakbound.core.files import StrPath
from leakbound.core.release import release_named
from leakbound.gates import check as gate
from leakbound.gates import evidence
from leakbound.gates.policy import read_policy
from leakbound.reports.files.junit import junit
from leakbound.reports.files.markdown import markdown
from leakbound.reports.terminal.check import check_lines

if TYPE_CHECKING:
    from rich.text import Text


class Check(FalseUnlessPassed, evidence.Check, frozen=True):
    """The evidence of a policy. It is true only if its `verdict` is a pass."""

    def _lines(self) -> "list[Text]":
        return check_lines(self)

    def to_markdown(self) -> str:
        return markdown(self)

    def to_junit(self) -> str:
        return junit(self).decode()


def check(
    policy: StrPath,
    *,
    accept: str | Sequence[str] | None = None,
    require_lock: bool = False,
    name: str | None = None,
    progress: bool = False,
) -> Check:
    """Run every suite and rule of a policy file.

    `accept` adds to the doubts that the policy accepts, and `require_lock` withholds a pass unless
    the policy's lock holds. `name` is recorded with the date as the result's `release`. While it
    runs, the working directory is the policy's folder.
    """
    release = release_named(name)
    read = read_policy(policy).with_flags(accepted_codes(accept), bool(require_lock))
    return Check._of(replace(gate.check(read, progress=progress), release=release))
