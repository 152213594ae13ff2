"""The function `leakbound.lock`: record hashes of a policy's gold, label mapping and rules."""

import contextlib
from typing import TYPE_CHECKING

from msgspec.structs import replace

from leakbound.api.result import Result
from leakbound.core.errors import Fault, InputError
from leakbound.core.files import StrPath
from leakbound.core.wording import listing, quoted
from leakbound.gates import lock as gate
from leakbound.gates.check import open_suites
from leakbound.gates.policy import Policy, read_policy
from leakbound.gates.suite import SuiteRun
from leakbound.reports.terminal.layout import paragraph

if TYPE_CHECKING:
    from rich.text import Text


class Lock(Result, gate.Lock, frozen=True):
    """The hashes of a policy's gold, label mapping and rules, and when they were taken."""

    def _lines(self) -> "list[Text]":
        suites = listing(map(quoted, self.suites))
        return paragraph(
            f"Locked at {self.locked_at}: the rules, and the gold and labels of {suites}."
        )


def lock(policy: StrPath, *, force: bool = False) -> Lock:
    """Write `POLICY.lock`, so that `check` and `audit` report any later change.

    No detector is run. A lock that still holds is kept, with its date; one that does not is
    replaced only with `force`, and the new one counts that.
    """
    read = read_policy(policy)
    now = gate.lock_of(read, suites_of(read))
    try:
        earlier = gate.read_lock(read)
    except InputError:
        if not force:
            raise
        earlier, now = None, replace(now, relocked=1)
    if earlier is not None:
        changes = gate.changes_between(earlier, now)
        if not changes and earlier.required == now.required:
            return Lock._of(earlier)
        if changes and not force:
            cause = f"changed since the lock of {earlier.locked_at}: {listing(changes, most=10)}"
            raise InputError(Fault(cause, "Undo that, or lock again with --force.", read.file))
        # Beginning to require the lock breaks nothing, so the lock keeps its date.
        relocked = replace(now, relocked=earlier.relocked + 1)
        now = relocked if changes else replace(earlier, required=True)
    result = Lock._of(now)
    result.save(gate.lock_path(read))
    return result


def suites_of(policy: Policy) -> list[SuiteRun]:
    with contextlib.chdir(policy.folder):
        return open_suites(policy)
