"""What the HTTP clients share: retrying with back-off, and showing a URL without its secrets."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import TypeVar
from urllib.parse import urlsplit

from leakbound.core.errors import Fault, InputError

TRANSIENT_STATUSES = frozenset({408, 425, 429, 500, 502, 503, 504})

Answer = TypeVar("Answer")


class TransientError(Exception):
    """A failure that another try may mend. `wait` is the server's Retry-After, in seconds."""

    def __init__(
        self, cause: str, status: int | None = None, retry_after: str | None = None, said: str = ""
    ) -> None:
        super().__init__(cause)
        self.cause, self.status, self.said = cause, status, said
        self.wait = seconds_to_wait(retry_after)
        self.tries = 1


def with_retries(
    request: Callable[[], Answer],
    *,
    retries: int,
    longest_wait: float,
    gives_up: Callable[[TransientError], bool] = lambda _: False,
) -> Answer:
    """Repeat `request` while it raises `TransientError`, and raise the last one.

    The pause is what the server asks for, up to `longest_wait`, or else 0.25 s, doubling to 30 s.
    """
    tries = 0
    while True:
        try:
            return request()
        except TransientError as error:
            error.tries = tries = tries + 1
            if tries > retries or gives_up(error):
                raise
            back_off = min(0.25 * 2 ** min(tries - 1, 8), 30)
            time.sleep(back_off if error.wait is None else min(error.wait, longest_wait))


def public_name(url: str) -> str:
    """Return the URL without its password and query, which may be secrets."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.hostname and parts.port != 0 and url.isprintable() and " " not in url:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    remedy = "Write it as http://HOST:PORT/analyze."
    raise InputError(Fault("the detector's URL is not valid", remedy))


def seconds_to_wait(retry_after: str | None) -> float | None:
    """Read a Retry-After header, which holds either seconds or a date."""
    if retry_after is None:
        return None
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after.strip()):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(retry_after)
        return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
    return None
