"""The client of an OpenAI-compatible service, shared by the `llm:` detector and the judge."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from leakbound.core.errors import Fault, InputError
from leakbound.detectors.adapting.connection import Connection, Response, UnreachableError
from leakbound.detectors.adapting.http import (
    TRANSIENT_STATUSES,
    TransientError,
    public_name,
    with_retries,
)
from leakbound.detectors.adapting.rate_limit import LONGEST_WAIT, RateLimit, RateLimitError
from leakbound.detectors.base import RefusedError, UnavailableError

_RETRIES = 3
_RATE_LIMIT_RETRIES = 8  # their pauses add up to just over the minute that limits are counted in
_TOO_LONG = re.compile(r"context.(length|size|window)|too (long|large)|maximum context", re.I)
_SYNONYMS = {"response_format": ("json_schema", "json_object", "schema", "grammar")}

# For each optional field of a request, its values from the best down. None leaves the field out.
Fallbacks = Mapping[str, Sequence[Any]]


class ChatClient:
    """Sends chat completions, from any number of threads.

    `RefusedError` is a failure of one request, and `UnavailableError` one that all would share.
    """

    def __init__(
        self,
        url: str,
        fields: Mapping[str, Any],
        fallbacks: Fallbacks,
        *,
        headers: Mapping[str, str],
        timeout: float,
        retries: int | None = None,
    ) -> None:
        self._connection = Connection(url, headers, timeout)
        self.name = self._connection.describe(public_name(url))
        self._fields, self._fallbacks = fields, fallbacks
        self._retries = _RETRIES if retries is None else retries
        self._rate_limit = RateLimit(_RATE_LIMIT_RETRIES if retries is None else retries)
        self.steps_down = dict.fromkeys(fallbacks, 0)  # which of its values each field now has
        self._has_answered = False

    def complete(self, messages: Sequence[Mapping[str, str]]) -> Response:
        """Return the service's successful reply, trying without the fields that it refuses."""
        steps = dict(self.steps_down)
        while True:
            optional = {name: self._fallbacks[name][step] for name, step in steps.items()}
            fields = {**optional, **self._fields, "messages": messages}
            body = json.dumps({name: one for name, one in fields.items() if one is not None})
            response = self._send(body.encode(), steps)
            if response.status == 200:
                # Only a success shows that the field was the cause, and not this one text.
                self.steps_down = {n: max(step, self.steps_down[n]) for n, step in steps.items()}
                self._has_answered = True
                return response
            refused = self._named_field(response, steps) or self._suspected_field(response, steps)
            if refused is None:
                raise self._failure(response)
            steps[refused] += 1

    def notices(self) -> list[str]:
        return self._connection.notices()

    def close(self) -> None:
        self._connection.close()

    def _send(self, body: bytes, steps: dict[str, int]) -> Response:
        def attempt() -> Response:
            response = self._rate_limit.send(lambda: self._connection.post(body), _is_out_of_quota)
            status, wait = response.status, response.headers.get("Retry-After")
            if status in TRANSIENT_STATUSES - {429} and not self._named_field(response, steps):
                raise TransientError(f"answered with HTTP {status}", status, wait, response.said)
            return response

        try:
            return with_retries(attempt, retries=self._retries, longest_wait=LONGEST_WAIT)
        except RateLimitError as error:
            raise UnavailableError(f"{self.name} {error}. Run again later.") from None
        except UnreachableError as error:
            said = f"{self.name} gave no answer: it {error.cause}. Check the URL and the service."
            raise UnavailableError(said) from None
        except TransientError as error:
            tries = f" ({error.tries} tries)" if error.tries > 1 else ""
            raise RefusedError(error.cause + tries, error.said) from None

    def _can_step_down(self, steps: dict[str, int]) -> list[str]:
        names = (name for name in steps if name not in self._fields)
        return [name for name in names if steps[name] + 1 < len(self._fallbacks[name])]

    def _named_field(self, response: Response, steps: dict[str, int]) -> str | None:
        """Return the optional field that an error message names."""
        if response.status not in (400, 422, 500, 501) or self._has_answered_with(steps):
            return None
        names = self._can_step_down(steps)
        words = ((name, word) for name in names for word in (name, *_SYNONYMS.get(name, ())))
        return next((name for name, word in words if word in response.said.lower()), None)

    def _suspected_field(self, response: Response, steps: dict[str, int]) -> str | None:
        """Until a first success, any bad request may be due to an optional field."""
        if response.status not in (400, 422) or _TOO_LONG.search(response.said):
            return None
        names = [] if self._has_answered_with(steps) else self._can_step_down(steps)
        return names[0] if names else None

    def _has_answered_with(self, steps: dict[str, int]) -> bool:
        return self._has_answered and steps == self.steps_down

    def _failure(self, response: Response) -> Exception:
        status, cause = response.status, f"answered with HTTP {response.status}"
        is_new = not self._has_answered
        if status in (402, 429):
            return UnavailableError(f"{self.name} {cause}: the account's quota is used up.")
        if status in (401, 407) or (status == 403 and is_new):
            return UnavailableError(f"{self.name} {cause}. Check its key.")
        if (status in (404, 405) or 300 <= status < 400) and is_new:
            return UnavailableError(f"{self.name} {cause}. Check the URL and the model's name.")
        if status == 413 or _TOO_LONG.search(response.said):
            cause += ": the text is too long for the model (try a smaller --window)"
        return RefusedError(cause, response.said)


def chat_url(url: str, whose: str) -> str:
    """Return the URL to post to, given the service's base URL or the whole one."""
    with suppress(ValueError, InputError):
        parts = urlsplit(url)
        path = (parts.path.rstrip("/") or "/v1").removesuffix("/chat/completions")
        whole = parts._replace(path=f"{path}/chat/completions").geturl()
        if parts.scheme in ("http", "https") and public_name(whole):
            return whole
    raise InputError(Fault(f"{whose} URL is not valid", "Write it as http://HOST:PORT/v1."))


def _is_out_of_quota(response: Response) -> bool:
    return b"insufficient_quota" in response.content
