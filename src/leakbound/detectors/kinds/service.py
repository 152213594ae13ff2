"""Use an HTTP service as a detector, through Presidio's `/analyze` protocol."""

import hashlib
import json
from typing import Any
from urllib.parse import urlsplit

import msgspec

from leakbound.core.errors import DetectorError
from leakbound.core.wording import quoted
from leakbound.detectors.adapting.answers import read_answer
from leakbound.detectors.adapting.connection import Connection, UnreachableError, header_from
from leakbound.detectors.adapting.http import (
    TRANSIENT_STATUSES,
    TransientError,
    public_name,
    with_retries,
)
from leakbound.detectors.adapting.one_text import WINDOW_OPTIONS, SingleText
from leakbound.detectors.base import (
    Detector,
    DetectorOptions,
    Found,
    RefusedError,
    UnavailableError,
)

OPTIONS = WINDOW_OPTIONS | {"language", "entities", "threshold", "timeout", "retries", "header_env"}

_WINDOW = 5_000
_SMALLEST_WINDOW = 200
_LONGEST_WAIT = 120
# Presidio answers 500 to every text in a language that it lacks; waiting does not mend that.
_RETRY_500_TEXTS = 3


class _TooLargeError(DetectorError):
    pass


class Service(SingleText):
    loads_here = False

    def __init__(self, url: str, options: DetectorOptions) -> None:
        super().__init__(options, _WINDOW)
        name = public_name(url)
        parts = urlsplit(url)
        self._url = parts._replace(path="/analyze").geturl() if parts.path in ("", "/") else url
        self._retries = 3 if options.retries is None else options.retries
        self._fields: dict[str, Any] = {"language": options.language or "en"}
        if options.entities:
            self._fields["entities"] = list(options.entities)
        if options.threshold is not None:
            self._fields["score_threshold"] = options.threshold
        self._has_answered = False
        self._texts = 0
        headers = header_from(options.header_env)
        self._connection = Connection(self._url, headers, options.timeout or 30.0)
        self._name = self._connection.describe(name)

    def ask(self, text: str) -> object:
        self._texts += 1
        try:
            return with_retries(
                lambda: self._post(text),
                retries=self._retries,
                longest_wait=_LONGEST_WAIT,
                gives_up=self._is_futile,
            )
        except TransientError as error:
            if (error.wait or 0) > _LONGEST_WAIT:
                said = f"{self._name} {error.cause} and asks for a wait of {error.wait:,.0f} s"
                raise UnavailableError(f"{said}. Run again then.") from None
            cause = error.cause + (f" ({error.tries} tries)" if error.tries > 1 else "")
            if isinstance(error, UnreachableError):
                said = f"{self._name} {cause}. Check the URL and the service."
                raise UnavailableError(said) from None
            raise self._refusal(cause, error.status, error.said) from None

    def identity(self) -> dict[str, Any]:
        fields = {name: value for name, value in self._fields.items() if name != "score_threshold"}
        if query := urlsplit(self._url).query:
            fields["query_sha256"] = hashlib.sha256(query.encode()).hexdigest()
        return fields | super().identity()

    def peak_memory_bytes(self) -> None:
        return None

    def notices(self) -> list[str]:
        return self._connection.notices()

    def close(self) -> None:
        self._connection.close()

    def _found(self, text: str, window: int | None) -> Found:
        assert window is not None
        try:
            return super()._found(text, window)
        except _TooLargeError:
            # Each text starts from the full window, so its answer does not depend on the others.
            smaller = min(window, len(text)) // 2
            if smaller < _SMALLEST_WINDOW:
                raise
        return self._found(text, smaller)

    def _is_futile(self, error: TransientError) -> bool:
        if error.wait is not None:
            return error.wait > _LONGEST_WAIT
        return error.status == 500 and not self._has_answered and self._texts > _RETRY_500_TEXTS

    def _post(self, text: str) -> object:
        response = self._connection.post(json.dumps({"text": text, **self._fields}).encode())
        content, said = response.content, response.said
        self._check_status(response.status, response.headers.get("Retry-After"), said)
        try:
            answer = msgspec.json.decode(content, type=list[Any] | dict[str, Any])
            if isinstance(answer, dict):  # it may be an error message, which --show-text shows
                read_answer(answer, text)
        except DetectorError as error:
            raise RefusedError(str(error), said) from None
        except (ValueError, RecursionError, msgspec.DecodeError):
            cause = "answered with something other than a JSON array of spans"
            raise RefusedError(cause, said) from None
        self._has_answered = True
        return answer

    def _check_status(self, status: int, retry_after: str | None, said: str) -> None:
        cause = f"answered with HTTP {status}"
        if status in TRANSIENT_STATUSES:
            raise TransientError(cause, status, retry_after, said)
        if status == 413:
            raise _TooLargeError(f"{cause}: too large (try a smaller --window)")
        if status in (401, 407) or (status == 403 and not self._has_answered):
            raise UnavailableError(f"{self._name} {cause}. Give its key with --header-env.")
        if (status in (404, 405) or 300 <= status < 400) and not self._has_answered:
            raise UnavailableError(f"{self._name} {cause}. Give the exact URL of its /analyze.")
        if status != 200:
            raise self._refusal(cause, status, said)

    def _refusal(self, cause: str, status: int | None, said: str) -> RefusedError:
        if status in (400, 422, 500) and not self._has_answered:
            cause += f"; it may lack the language {quoted(self._fields['language'])}"
            cause += " or the --entities" if "entities" in self._fields else ""
        return RefusedError(cause, said)


def load(argument: str | None, options: DetectorOptions) -> Detector:
    return Service(argument or "", options)
