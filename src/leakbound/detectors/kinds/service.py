"""An HTTP service that speaks Presidio's `/analyze`."""

import hashlib
import json
import os
import re
import time
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec

from leakbound.core.errors import DetectorError, Fault, InputError
from leakbound.core.wording import quoted
from leakbound.detectors.adapting.extras import require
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
_PATIENT_TEXTS = 3
_LARGEST_ANSWER = 64 * 2**20
PASSING = frozenset({408, 425, 429, 500, 502, 503, 504})
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):[ \t]*([!-~][ -~]*)", re.ASCII)


class _TooLargeError(DetectorError):
    pass


class _Setback(NamedTuple):
    """A failure that another try may mend."""

    cause: str
    retry_after: float | None = None
    unreachable: bool = False
    status: int | None = None
    said: str = ""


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
        self._asked: dict[str, Any] = {"language": options.language or "en"}
        if options.entities:
            self._asked["entities"] = list(options.entities)
        if options.threshold is not None:
            self._asked["score_threshold"] = options.threshold
        self._has_answered = False
        self._texts = 0
        self._client = self._httpx.Client(
            headers={"Content-Type": "application/json", **_header(options.header_env)},
            timeout=self._timeout,
            follow_redirects=False,  # the text goes where the user said, and nowhere else
        )

    def ask(self, text: str) -> object:
        body = json.dumps({"text": text, **self._asked}).encode()
        tries = 1
        self._texts += 1
        while isinstance(answer := self._try(body), _Setback):
            wait = answer.retry_after
            if wait is not None and wait > _LONGEST_WAIT:
                said = f"{self._name} {answer.cause} and asks for a wait of {wait:,.0f} s"
                raise UnavailableError(f"{said}. Run again then.")
            is_futile = answer.status == 500 and wait is None and not self._has_answered
            if tries > self._retries or (is_futile and self._texts > _PATIENT_TEXTS):
                cause = answer.cause + (f" ({tries} tries)" if tries > 1 else "")
                if answer.unreachable:
                    raise UnavailableError(f"{self._name} {cause}. Check the URL and the service.")
                raise self._refusal(cause, answer.status, answer.said)
            time.sleep(min(0.25 * 2 ** min(tries - 1, 8), 30) if wait is None else wait)
            tries += 1
        return answer

    def identity(self) -> dict[str, Any]:
        asked = {name: value for name, value in self._asked.items() if name != "score_threshold"}
        if query := urlsplit(self._url).query:
            asked["query_sha256"] = hashlib.sha256(query.encode()).hexdigest()
        return asked | super().identity()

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

    def _try(self, body: bytes) -> list[Any] | _Setback:
        httpx = self._httpx
        late = _Setback(f"gave no answer in {self._timeout:g} s")
        deadline = time.monotonic() + self._timeout
        content = bytearray()
        try:
            with self._client.stream("POST", self._url, content=body) as response:
                for piece in response.iter_bytes():
                    content += piece
                    if len(content) > _LARGEST_ANSWER:
                        raise DetectorError("answered with more than 64 MiB")
                    if time.monotonic() > deadline:
                        return late
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            why = " (its certificate is not trusted)" if "CERTIFICATE" in str(error) else ""
            return _Setback(f"could not be reached{why}", unreachable=True)
        except httpx.TimeoutException:
            return late
        except httpx.RequestError as error:
            return _Setback(f"broke off its answer ({type(error).__name__})")
        return self._read(response.status_code, response.headers.get("Retry-After"), content)

    def _read(self, status: int, retry_after: str | None, body: bytearray) -> list[Any] | _Setback:
        cause = f"answered with HTTP {status}"
        said = body[:_SHOWN_BYTES].decode(errors="replace").strip()
        if status in PASSING:
            return _Setback(cause, seconds_to_wait(retry_after), status=status, said=said)
        if status == 413:
            raise _TooLargeError(f"{cause}: too large (try a smaller --window)")
        if status in (401, 407) or (status == 403 and not self._has_answered):
            raise UnavailableError(f"{self._name} {cause}. Give its key with --header-env.")
        if (status in (404, 405) or 300 <= status < 400) and not self._has_answered:
            raise UnavailableError(f"{self._name} {cause}. Give the exact URL of its /analyze.")
        if status != 200:
            raise self._refusal(cause, status, said)
        with suppress(ValueError, RecursionError, msgspec.DecodeError):
            spans = msgspec.json.decode(body, type=list[Any])
            self._has_answered = True
            return spans
        raise RefusedError("answered with something other than a JSON array of spans", said)

    def _refusal(self, cause: str, status: int | None, said: str) -> RefusedError:
        if status in (400, 422, 500) and not self._has_answered:
            cause += f"; it may lack the language {quoted(self._asked['language'])}"
            cause += " or the --entities" if "entities" in self._asked else ""
        return RefusedError(cause, said)


def load(argument: str | None, options: DetectorOptions) -> Detector:
    return Service(argument or "", options)


def public_name(url: str) -> str:
    """Without the password and the query, which may be secrets."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.hostname and parts.port != 0 and url.isprintable() and " " not in url:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    remedy = "Write it as http://HOST:PORT/analyze."
    raise InputError(Fault("the detector's URL is not valid", remedy))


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


def seconds_to_wait(retry_after: str | None) -> float | None:
    """Retry-After holds either seconds or a date."""
    if retry_after is None:
        return None
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after.strip()):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(retry_after)
        return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
    return None
