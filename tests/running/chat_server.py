"""A chat-completions service on loopback, written to the shape of OpenAI's API."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, finish_reason="stop", **message):
    if not isinstance(content, str | None):
        content = json.dumps({"entities": [{"value": v, "label": k} for k, v in content]})
    message = {"role": "assistant", "content": content, "refusal": None, **message}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": "tiny",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 10, "completion_tokens": 3, "total_tokens": 13},
    }


def error(status, message, code=None, **headers):
    body = {"message": message, "type": "invalid_request_error", "param": None, "code": code}
    return status, {"error": body}, {k.replace("_", "-"): v for k, v in headers.items()}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, request))
        text = request["messages"][-1]["content"] if "messages" in request else request["text"]
        reply = self.server.answer(text, request)
        status, body, headers = reply if isinstance(reply, tuple) else (200, reply, {})
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def serving(answer):
    """`answer(text, request)` returns a completion, or (status, body, headers)."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answer, server.requests = answer, []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.texts = lambda: [one["messages"][-1]["content"] for *_, one in server.requests]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def from_gold(documents):
    """Answer as a flawless model would: each gold value that lies whole in the text, once."""

    def answer(text, _):
        own = next(one for one in documents if text in one.text)
        start = own.text.index(text)
        inside = (s for s in own.spans if start <= s.start and s.end <= start + len(text))
        return completion(dict.fromkeys((s.label, own.text[s.start : s.end]) for s in inside))

    return answer
