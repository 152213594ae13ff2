"""Decide which passage each reviewer gets next."""

import time
from collections.abc import Callable, Container, Iterable
from itertools import chain

# Someone who was not heard from for so long has left. Longer pauses are not counted as work.
IDLE_SECONDS = 300
_ANSWERS_BEFORE_RETURN = 10


class Dealer:
    """Deals open passages in the drawn order. No reviewer can choose one by its content."""

    def __init__(self, passages: int, answered: Container[int]) -> None:
        self._passages, self._answered = passages, answered
        self._first_open = 0
        self._held: dict[str, int] = {}
        self._skipped: dict[str, dict[int, int]] = {}  # by position: answers until it returns
        self._seen_at: dict[str, float] = {}
        self.furthest = -1

    def deal(self, reviewer: str, to_read_again: Callable[[], Iterable[int]]) -> int | None:
        """Return the reviewer's passage, which stays the same until they answer or skip it."""
        taken = {at for name, at in self._held.items() if name != reviewer and self.is_here(name)}
        again = list(to_read_again())
        held = self._held.pop(reviewer, None)
        self._seen_at[reviewer] = time.monotonic()
        skipped = self._skipped.get(reviewer, {})
        while self._first_open in self._answered:
            self._first_open += 1
        wanted = chain(
            [] if held is None else [held],
            (
                at
                for at in chain(again, range(self._first_open, self._passages))
                if at not in skipped
            ),
            skipped,
        )
        for position in wanted:
            if position not in taken and (position not in self._answered or position in again):
                self._held[reviewer] = position
                self.furthest = max(self.furthest, position)
                return position
        return None

    def holds(self, reviewer: str, position: int) -> bool:
        return self._held.get(reviewer) == position

    def is_in_hand(self, position: int) -> bool:
        return any(at == position and self.is_here(name) for name, at in self._held.items())

    def is_here(self, reviewer: str) -> bool:
        return reviewer in self._seen_at and self._idle_seconds(reviewer) < IDLE_SECONDS

    def skip(self, reviewer: str, position: int) -> None:
        if self.holds(reviewer, position):
            del self._held[reviewer]
            skipped = self._skipped.setdefault(reviewer, {})
            skipped.pop(position, None)
            skipped[position] = _ANSWERS_BEFORE_RETURN

    def answered(self, reviewer: str, position: int) -> None:
        if self.holds(reviewer, position):
            del self._held[reviewer]
        waits = self._skipped.get(reviewer, {}).items()
        self._skipped[reviewer] = {at: wait - 1 for at, wait in waits if wait > 1}

    def seconds_since_last(self, reviewer: str) -> float:
        """Return the time that the reviewer has worked since the last call of this."""
        seconds = (
            min(self._idle_seconds(reviewer), IDLE_SECONDS) if reviewer in self._seen_at else 0
        )
        self._seen_at[reviewer] = time.monotonic()
        return round(seconds, 3)

    def _idle_seconds(self, reviewer: str) -> float:
        return time.monotonic() - self._seen_at[reviewer]
