import json
import socket
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from support import CANARY, document, run, write_jsonl
from toy_detectors import names

import leakbound
from leakbound import DetectorError, InputError, Span
from leakbound.detectors.adapting import http
from leakbound.detectors.base import DetectorOptions
from leakbound.detectors.kinds import service


class Analyze(BaseHTTPRequestHandler):
    """Plays the server's scripted answers, then behaves like Presidio."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, request))
        text = request["text"]
        if "hang" in text:
            self.server.finished.wait()
        elif self.server.script:
            self.answer(*self.server.script.pop(0))
        elif len(text) > self.server.limit:
            self.answer(413, {"error": text})
        else:
            keys = ("start", "end", "entity_type", "score")
            self.answer(200, [dict(zip(keys, span, strict=True)) for span in names(text)])

    def answer(self, status, body, headers=None):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Analyze) as running:
        running.requests, running.script, running.limit = [], [], 10**6
        running.finished = threading.Event()
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.finished.set()
        running.shutdown()


@pytest.fixture
def waits(monkeypatch):
    """The detector's pauses, noted and skipped."""
    slept = []
    clock = SimpleNamespace(sleep=slept.append, monotonic=time.monotonic, time=lambda: 1e9)
    monkeypatch.setattr(http, "time", clock)
    return slept


def detect_here(url, texts, **options):
    """In this process, so that `waits` applies."""
    detector = service.load(url, DetectorOptions(**options))
    try:
        return leakbound.detect(texts, detector)
    finally:
        detector.close()


def test_it_speaks_presidios_protocol_and_stores_no_secret(server, tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", f"X-Api-Key: {CANARY}")
    detection = leakbound.detect(
        ["😀 Ana Roe"],
        f"{server.url}?token={CANARY}",
        output=tmp_path / "p",
        header_env="KEY",
        language="es",
        entities="PERSON,NRP",
        threshold=0.3,
    )
    assert detection[0].spans == [Span(2, 9, "PERSON", 0.9)]
    [(path, headers, request)] = server.requests
    assert (path, headers["X-Api-Key"]) == (f"/analyze?token={CANARY}", CANARY)
    assert request == {
        "text": "😀 Ana Roe",
        "language": "es",
        "entities": ["PERSON", "NRP"],
        "score_threshold": 0.3,
    }
    assert CANARY not in "".join(path.read_text() for path in tmp_path.iterdir())


def test_retries_honour_retry_after_as_seconds_or_a_date(server, waits):
    server.script += [
        (429, {}, {"Retry-After": "7"}),
        (503, {}, {"Retry-After": formatdate(1e9 + 20, usegmt=True)}),
        (502, {}, {"Retry-After": "soon"}),
    ]
    assert len(detect_here(server.url, ["Ana Roe"])[0].spans) == 1
    assert waits == [7, 20, 1]


def test_retries_are_bounded_and_the_other_documents_are_kept(server, waits):
    server.script += [(500, {"error": CANARY})] * 3
    with pytest.raises(DetectorError, match=r'"0": answered with HTTP 500 \(3 tries\)') as caught:
        detect_here(server.url, ["Ana Roe", "Bo Li"], retries=2)
    assert [document.id for document in caught.value.detection] == ["1"]
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((200, {"error": CANARY}), "reported an error"),
        ((200, {"detail": CANARY}), 'has no "spans"'),
        ((200, f"<html>{CANARY}".encode()), "other than a JSON array"),
        ((200, [{"start": 0, "end": 99, "entity_type": "X"}]), "outside the text"),
        ((400, {"error": CANARY}), "HTTP 400"),
        ((401, {}), "header_env"),
        ((404, {}), "exact URL"),
        ((307, {}, {"Location": "/elsewhere"}), "exact URL"),
        ((429, {}, {"Retry-After": "3600"}), "wait of 3,600 s"),
    ],
)
def test_an_error_is_never_nothing_found_and_is_not_retried_in_vain(server, answer, message):
    server.script.append(answer)
    with pytest.raises(DetectorError, match=message) as caught:
        detect_here(server.url, ["Ana Roe"])
    assert CANARY not in str(caught.value)
    assert len(server.requests) == 1


def test_a_request_that_hangs_times_out(server):
    with pytest.raises(DetectorError, match=r'"1": gave no answer in 1 s') as caught:
        leakbound.detect(["Bo Li", "hang", "Ana Roe"], server.url, timeout=1, retries=0)
    assert len(caught.value.detection) == 2


@pytest.mark.parametrize("limit", [5_000, 1_500])
def test_a_long_text_is_read_in_windows_that_the_service_accepts(server, limit):
    server.limit = limit
    text = ("x" * 4_997 + "Ana Roe") * 20
    [found] = detect_here(server.url, [text])
    assert [(span.start, span.end) for span in found.spans] == [span[:2] for span in names(text)]


def test_a_service_that_is_down_stops_the_run_at_once(waits, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://me:{CANARY}@127.0.0.1:{deaf.getsockname()[1]}/analyze"
        with pytest.raises(DetectorError, match="could not be reached") as caught:
            detect_here(url, ["a"] * 100)
    assert len(waits) == 3
    assert CANARY not in str(caught.value)


@pytest.mark.parametrize("variable", ["KEY", f"Bearer {CANARY}"])
def test_a_header_that_cannot_be_used_is_refused_without_showing_it(server, variable, monkeypatch):
    monkeypatch.setenv("KEY", CANARY)
    with pytest.raises(InputError, match="header_env") as caught:
        detect_here(server.url, ["a"], header_env=variable)
    assert CANARY not in str(caught.value)


def test_a_service_that_refuses_every_text_fails_soon_and_hints_at_the_language(server, waits):
    server.script += [(500, {"error": CANARY})] * 100
    with pytest.raises(DetectorError, match='may lack the language "ja"') as caught:
        detect_here(server.url, [f"text {n}" for n in range(60)], language="ja")
    assert waits == [0.25, 0.5, 1] * 3
    assert CANARY not in str(caught.value)


@pytest.mark.parametrize("status", [200, 400, 500])
@pytest.mark.parametrize("show_text", [False, True])
def test_an_error_reply_is_shown_only_when_text_is_asked_for(server, capfd, status, show_text):
    server.script.append((status, f"\x1b[2J{CANARY}".encode()))
    with pytest.raises(DetectorError) as caught:
        leakbound.detect(["Ana Roe"], server.url, retries=0, show_text=show_text)
    said = capfd.readouterr().err
    assert (CANARY in said) == show_text
    assert "\x1b" not in said
    assert CANARY not in str(caught.value)


def test_an_entity_that_is_never_found_gets_a_notice(server):
    (notice,) = leakbound.detect(["Ana Roe"], server.url, entities="PERSON,EMAIL").notices
    assert "found no EMAIL at all" in notice


def test_an_option_goes_to_the_detector_that_takes_it(server, tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", "X-Api-Key: open")
    monkeypatch.setenv("URL", server.url)
    gold = write_jsonl(tmp_path / "gold.jsonl", [document("a", "Ana Roe", (0, 7, "PERSON"))])
    asked = {"header_env": "KEY", "retries": 1}
    recall = leakbound.compare(gold, "patterns", server.url, **asked).contrasts[0].overall["recall"]
    assert recall.gained == 1
    lost = leakbound.errors(gold, detector="patterns", baseline=server.url, **asked)
    assert [error.kind for error in lost] == ["missed"]
    policy = tmp_path / "policy.toml"
    options = "--gold", gold, "-d", "${URL}", "--baseline", "patterns", "--header-env", "KEY"
    assert run("init", policy, *options).status == 0
    assert leakbound.check(policy).verdict == "insufficient"
    assert {headers["X-Api-Key"] for _, headers, _ in server.requests} == {"open"}
    with pytest.raises(InputError, match="`decoder` does not apply"):
        leakbound.compare(gold, "patterns", server.url, decoder="viterbi")


@pytest.mark.parametrize("flag", ["--detector", "--baseline"])
def test_init_keeps_a_password_out_of_the_policy_and_warns_of_a_query(server, tmp_path, flag):
    policy = tmp_path / "policy.toml"
    done = run("init", policy, flag, server.url.replace("//", f"//me:{CANARY}@"))
    assert (done.status, policy.exists(), CANARY in done.err) == (2, False, False)
    done = run("init", policy, flag, f"{server.url}/analyze?key={CANARY}")
    assert (done.status, CANARY in done.err) == (0, False)
    assert "stores the query" in done.err
    assert run("init", tmp_path / "other.toml", flag, f"{server.url}?for=a@b.cc").status == 0
