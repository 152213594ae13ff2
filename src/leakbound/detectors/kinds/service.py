"""Use an HTTP service as a detector, through Presidio's `/analyze` protocol."""

import hashlib
import json
import os
import re
import time
from typing import Any
from urllib.parse import urlsplit

import msgspec

from leakbound.core.errors import DetectorError, Fault, InputError
from leakbound.core.wording import quoted
from leakbound.detectors.adapting.answers import read_answer
from leakbound.detectors.adapting.extras import require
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
_SHOWN_BYTES = 500
# Presidio answers 500 to every text in a language that it lacks; waiting does not mend that.
_RETRY_500_TEXTS = 3
_LARGEST_ANSWER = 64 * 2**20
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):[ \t]*([!-~][ -~]*)", re.ASCII)


class _TooLargeError(DetectorError):
    pass


class _UnreachableError(TransientError):
    pass


class Service(SingleText):
    loads_here = False

    def __init__(self, url: str, options: DetectorOptions) -> None:
        super().__init__(options, _WINDOW)
        self._httpx = require("httpx", "http")
        self._name = public_name(url)
        parts = urlsplit(url)
        self._url = parts._replace(path="/analyze").geturl() if parts.path in ("", "/") else url
        self._timeout = min(options.timeout or 30.0, 86_400)
        self._retries = 3 if options.retries is None else options.retries
        self._fields: dict[str, Any] = {"language": options.language or "en"}
        if options.entities:
            self._fields["entities"] = list(options.entities)
        if options.threshold is not None:
            self._fields["score_threshold"] = options.threshold
        self._has_answered = False
        self._texts = 0
        self._client = self._httpx.Client(
            headers={"Content-Type": "application/json", **_header(options.header_env)},
            timeout=self._timeout,
            follow_redirects=False,  # the text goes where the user said, and nowhere else
        )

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
            if isinstance(error, _UnreachableError):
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

    def close(self) -> None:
        self._client.close()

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
        body = json.dumps({"text": text, **self._fields}).encode()
        httpx = self._httpx
        late = TransientError(f"gave no answer in {self._timeout:g} s")
        deadline = time.monotonic() + self._timeout
        content = bytearray()
        try:
            with self._client.stream("POST", self._url, content=body) as response:
                for piece in response.iter_bytes():
                    content += piece
                    if len(content) > _LARGEST_ANSWER:
                        raise DetectorError("answered with more than 64 MiB")
                    if time.monotonic() > deadline:
                        raise late
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            why = " (its certificate is not trusted)" if "CERTIFICATE" in str(error) else ""
            raise _UnreachableError(f"could not be reached{why}") from None
        except httpx.TimeoutException:
            raise late from None
        except httpx.RequestError as error:
            raise TransientError(f"broke off its answer ({type(error).__name__})") from None
        said = content[:_SHOWN_BYTES].decode(errors="replace").strip()
        self._check_status(response.status_code, response.headers.get("Retry-After"), said)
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


def _header(variable: str | None) -> dict[str, str]:
    if variable is None:
        return {}
    # The name is not quoted either: a user may have given the secret itself in its place.
    if variable not in os.environ:
        cause = "--header-env does not name an environment variable that is set"
    elif match := _HEADER.fullmatch(os.environ[variable].strip()):
        return {match[1]: match[2]}
    else:
        cause = "the variable that --header-env names does not hold a header"
    remedy = 'Run export KEY="Authorization: Bearer ...", and give --header-env KEY.'
    raise InputError(Fault(cause, remedy))
