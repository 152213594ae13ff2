"""Use a language model behind an OpenAI-compatible URL as a detector (`llm:MODEL`).

The runner cuts long texts into the windows that the identity states (`running/pieces.py`).
"""

import hashlib
import json
import threading
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any
from urllib.parse import urlsplit

from leakbound.core.absent_values import number_absent_values
from leakbound.core.documents import Span
from leakbound.core.errors import DetectorError, Fault, InputError, require
from leakbound.detectors.adapting.chat import ChatClient, Fallbacks, chat_url
from leakbound.detectors.adapting.connection import bearer_from, header_from
from leakbound.detectors.adapting.file_shapes import spans_in_completion
from leakbound.detectors.adapting.http import public_name as public_url
from leakbound.detectors.adapting.one_text import WINDOW_OPTIONS, window_settings
from leakbound.detectors.base import Detector, DetectorOptions, Found, RefusedError, Tokens
from leakbound.detectors.kinds.llm.prompt import Prompt
from leakbound.formats.parsing.chat_replies import tokens_used

OPTIONS = WINDOW_OPTIONS | {
    *("endpoint", "key_env", "header_env", "timeout", "retries"),
    *("prompt", "entities", "request"),
}

_WINDOW = 4_000  # characters: with the prompt and the reply, it fits a context of 8,000 tokens
_TIMEOUT = 300.0
_OWN_FIELDS = ("model", "messages", "stream", "n")
_WITHOUT = {
    ("response_format", 1): "a JSON schema, so it was asked only for JSON",
    ("response_format", 2): "a JSON schema or JSON mode, so only the prompt asks for JSON",
    ("temperature", 1): "a temperature of 0, so its answers may vary: measure that with --repeats",
}


class LanguageModel(Detector):
    loads_here = False

    def __init__(self, model: str, endpoint: str, options: DetectorOptions) -> None:
        self._model, self._url = model, chat_url(endpoint, "the endpoint's")
        self._windows = window_settings(options, _WINDOW)
        self._prompt = Prompt(options.prompt, options.entities)
        self._request = options.request or {}
        self._this_thread = threading.local()
        fallbacks: Fallbacks = {
            "response_format": [self._prompt.response_format(), {"type": "json_object"}, None],
            "temperature": [0, None],
        }
        self._client = ChatClient(
            self._url,
            {"model": model, **self._request},
            fallbacks,
            headers=bearer_from(options.key_env, "--key-env") | header_from(options.header_env),
            timeout=options.timeout or _TIMEOUT,
            retries=options.retries,
        )

    def find(self, texts: Sequence[str]) -> list[Found]:
        self._this_thread.tokens = None
        return [Found(self._spans(text) if text.strip() else []) for text in texts]

    def identity(self) -> dict[str, Any]:
        is_path = PurePath(self._model).is_absolute()  # as a local server may name its model
        identity = {
            "model": PurePath(self._model).name if is_path else self._model,
            "endpoint": public_url(self._url),
            "prompt_sha256": self._prompt.sha256(),
            "entities": list(self._prompt.labels),
            "request": {"temperature": 0, **self._request},
        }
        unshown = {"model_path": self._model if is_path else "", "query": urlsplit(self._url).query}
        for name, value in unshown.items():
            if value:
                identity[f"{name}_sha256"] = hashlib.sha256(ascii(value).encode()).hexdigest()
        return identity | self._windows

    def last_tokens(self) -> Tokens | None:
        return getattr(self._this_thread, "tokens", None)

    def notices(self) -> list[str]:
        refused = (_WITHOUT[step] for step in self._client.steps_down.items() if step in _WITHOUT)
        return [*self._client.notices(), *(f"The service does not take {one}." for one in refused)]

    def peak_memory_bytes(self) -> None:
        return None

    def close(self) -> None:
        self._client.close()

    def _spans(self, text: str) -> list[Span]:
        # Half a surrogate pair cannot be sent. Its replacement is one character too.
        text = text.encode(errors="replace").decode()
        response = self._client.complete(self._prompt.messages(text))
        try:
            completion = json.loads(response.content)
        except (ValueError, RecursionError):
            raise RefusedError("answered with something other than JSON", response.said) from None
        if used := tokens_used(completion):
            self._this_thread.tokens = Tokens(*used).plus(self.last_tokens())
        try:
            return number_absent_values(spans_in_completion(completion, text, self._prompt.labels))
        except DetectorError as error:
            raise RefusedError(str(error), response.said) from None


def load(argument: str | None, options: DetectorOptions) -> Detector:
    if not argument:
        raise InputError(Fault("llm: names no model", "Write llm:MODEL, as the service calls it."))
    if options.endpoint is None:
        cause = "llm: needs --endpoint, since no text is sent to a URL that you did not name"
        remedy = "Give the service's base URL, as in --endpoint http://localhost:8000/v1."
        raise InputError(Fault(cause, remedy))
    require({f'--request cannot set "{n}"': n not in (options.request or {}) for n in _OWN_FIELDS})
    return LanguageModel(argument, options.endpoint, options)
