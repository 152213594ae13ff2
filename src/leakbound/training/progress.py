"""Show on standard error what a training run is doing, its loss so far, and the time left."""

import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from leakbound.core.wording import printable
from leakbound.training.result import LossPoint

Report = Callable[[int, int, Sequence[LossPoint]], None]  # steps done, steps in all, the curve

_BLOCKS = "▁▂▃▄▅▆▇█"


def sparkline(curve: Sequence[LossPoint]) -> str:
    """Draw the training loss as one line of blocks, on a logarithmic scale."""
    logs = [math.log(max(point.training, 1e-6)) for point in curve]
    low, high = min(logs, default=0), max(logs, default=0)
    shares = ((one - low) / (high - low) if high > low else 1 for one in logs)
    return "".join(_BLOCKS[round(share * (len(_BLOCKS) - 1))] for share in shares)


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.1f} min"


class Progress:
    def __init__(self, *, shown: bool) -> None:
        self.shown = shown

    def say(self, line: str) -> None:
        if self.shown:
            print(printable(line), file=sys.stderr, flush=True)

    def notices(self, notices: Iterable[str]) -> None:
        for notice in notices:
            self.say(f"note: {notice}")

    @contextmanager
    def seed(self, seed: int, seeds_after: int) -> Iterator[Report]:
        """Yield a function to call after each step. A terminal gets a bar; a log gets lines."""
        status = _Status(seeds_after)
        if not self.shown or not sys.stderr.isatty():

            def log(step: int, steps: int, curve: Sequence[LossPoint]) -> None:
                words = status.words(step, steps, curve)
                if curve and curve[-1].step == step:
                    self.say(f"seed {seed}: step {step:,} of {steps:,}, {words}")

            yield log
            return
        from rich import progress as bars
        from rich.console import Console

        columns = (
            f"seed {seed}",
            bars.BarColumn(12),
            "{task.percentage:3.0f}%",
            "{task.description}",
        )
        with bars.Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
            task = bar.add_task("")
            yield lambda step, steps, curve: bar.update(
                task, completed=step, total=steps, description=status.words(step, steps, curve)
            )


class _Status:
    def __init__(self, seeds_after: int) -> None:
        self._seeds_after = seeds_after
        self._start: tuple[int, float] | None = None  # a resumed run starts at a later step

    def words(self, step: int, steps: int, curve: Sequence[LossPoint]) -> str:
        first, began = self._start = self._start or (step, time.monotonic())
        parts = [f"loss {curve[-1].training:.4f} {sparkline(curve)}"] if curve else []
        if step > first and (left := steps * (1 + self._seeds_after) - step):
            parts.append(f"{duration(left * (time.monotonic() - began) / (step - first))} left")
        return ", ".join(parts)
