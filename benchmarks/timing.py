"""Time jobs in turn, and compare them by the median of their ratios within a round.

A busy spell on the machine slows the jobs of one round alike, so it leaves their ratio alone. The
best of several runs would compare two different moments.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from statistics import median
from typing import Any, NamedTuple

ROUNDS = 5


class Cost(NamedTuple):
    seconds: float  # of CPU
    elapsed: float
    megabytes: float  # the peak of the largest process
    output: Any


Job = Callable[[], Cost]


def cost_of(*command: object, statuses: Sequence[int] = (0,)) -> Cost:
    """Run Python with these arguments, and measure the whole process."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        arguments = [sys.executable, *map(str, command)]
        process = subprocess.Popen(arguments, stdout=output, stderr=subprocess.DEVNULL, cwd=folder)
        _, status, usage = os.wait4(process.pid, 0)
        elapsed = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in statuses:
            sys.exit(f"{command} ended with status {process.returncode}")
        output.seek(0)
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Cost(usage.ru_utime + usage.ru_stime, elapsed, megabytes, output.read())


def cost_of_call(function: Callable[..., Any], *arguments: object) -> Cost:
    """Measure one call in this process. Its memory is not measured."""
    cpu, wall = time.process_time(), time.perf_counter()
    output = function(*arguments)
    return Cost(time.process_time() - cpu, time.perf_counter() - wall, float("nan"), output)


def alternating(jobs: Mapping[str, Job], rounds: int = ROUNDS) -> dict[str, list[Cost]]:
    """Run every job once a round, in reverse order in every second round."""
    costs: dict[str, list[Cost]] = {name: [] for name in jobs}
    for number in range(rounds):
        for name in list(jobs)[:: -1 if number % 2 else 1]:
            costs[name].append(jobs[name]())
    return costs


def ratios(costs: Sequence[Cost], against: Sequence[Cost], clock: str = "seconds") -> list[float]:
    """Return the ratio in each round, of CPU time or, with `elapsed`, of wall time."""
    pairs = zip(costs, against, strict=True)
    return [getattr(one, clock) / getattr(other, clock) for one, other in pairs]


def spread(values: Sequence[float]) -> str:
    """Show the median, with the least and the greatest value."""
    return f"{median(values):.2f} ({min(values):.2f}-{max(values):.2f})"


def table(costs: Mapping[str, Sequence[Cost]]) -> None:
    """Print each job's median times, and its ratios to the first job."""
    first, against = next(iter(costs.items()))
    print(f"\n| run | CPU s | wall s | peak MB | CPU against {first} | wall against it |")
    print("|---|---|---|---|---|---|")
    for name, runs in costs.items():
        cells = (
            name,
            f"{median(run.seconds for run in runs):.2f}",
            f"{median(run.elapsed for run in runs):.2f}",
            f"{max(run.megabytes for run in runs):.0f}",
            spread(ratios(runs, against)),
            spread(ratios(runs, against, "elapsed")),
        )
        print(f"| {' | '.join(cells)} |", flush=True)
