"""Keep concurrent requests within a service's rate limit, as its replies reveal it."""

import re
import threading
import time
from collections.abc import Callable, Mapping

from leakbound.detectors.adapting.connection import Response
from leakbound.detectors.adapting.http import seconds_to_wait

LONGEST_WAIT = 120
_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?)(ms|s|m|h)")


class RateLimitError(Exception):
    """The service keeps refusing, or asks for too long a wait."""


class RateLimit:
    """A 429 pauses every thread and halves the requests at once. Each success allows a few more."""

    def __init__(self, retries: int) -> None:
        self._retries = retries
        self._changed = threading.Condition()
        self._allowed = float("inf")
        self._running = 0
        self._resume_at = 0.0
        self._pauses = 0  # in all, so that requests refused together cause one pause
        self._refusals = 0  # pauses since the last success
        self._hopeless = ""

    def send(self, post: Callable[[], Response], is_final: Callable[[Response], bool]) -> Response:
        """Post when the limit allows it, and again after each 429 that is not final."""
        while True:
            pauses = self._take_turn()
            response = None
            try:
                response = post()
            finally:
                with self._changed:
                    if response is not None and (response.status == 200 or pauses == self._pauses):
                        self._adjust(response)
                    self._running -= 1
                    self._changed.notify_all()
            if response.status != 429 or is_final(response):
                return response

    def _take_turn(self) -> int:
        with self._changed:
            while not self._hopeless:
                wait = self._resume_at - time.monotonic()
                if wait <= 0 and self._running + 1 <= self._allowed:
                    self._running += 1
                    return self._pauses
                self._changed.wait(wait if wait > 0 else None)
            cause = self._hopeless
            if time.monotonic() >= self._resume_at:  # a long-lived caller may try again later
                self._hopeless, self._refusals = "", 0
            raise RateLimitError(cause)

    def _adjust(self, response: Response) -> None:
        wait = _wait_asked_for(response.headers)
        if response.status == 429:
            wait = min(0.25 * 2 ** min(self._refusals, 8), 30) if wait is None else wait
            self._allowed = max(1, self._running // 2)
            self._pauses += 1
            self._refusals += 1
            if wait > LONGEST_WAIT:
                self._hopeless = f"answered with HTTP 429 and asks for a wait of {wait:,.0f} s"
            elif self._refusals > self._retries:
                tries = f" ({self._refusals} tries)" if self._refusals > 1 else ""
                self._hopeless = f"answered with HTTP 429{tries}"
                wait = max(wait, 1)
        elif response.status == 200:
            self._allowed += 1 / self._allowed
            self._refusals = 0
            wait = min(wait or 0, LONGEST_WAIT)
        else:
            return
        self._resume_at = max(self._resume_at, time.monotonic() + wait)


def _wait_asked_for(headers: Mapping[str, str]) -> float | None:
    """Read Retry-After, or else when OpenAI's headers say that a used-up allowance returns."""
    if (milliseconds := seconds_to_wait(headers.get("retry-after-ms"))) is not None:
        return milliseconds / 1000
    if (seconds := seconds_to_wait(headers.get("retry-after"))) is not None:
        return seconds
    resets = [
        _DURATION.findall(headers.get(f"x-ratelimit-reset-{unit}", ""))
        for unit in ("requests", "tokens")
        if headers.get(f"x-ratelimit-remaining-{unit}") == "0"
    ]
    waits = [sum(float(size) * _UNIT_SECONDS[unit] for size, unit in one) for one in resets if one]
    return max(waits, default=None)
