"""The command `leakbound review` and the guards of its server, without a browser."""

import re
import signal
import socket
from urllib.parse import urlsplit

import httpx
import pytest
from served_reviews import served
from support import CANARY, document, run, write_jsonl

import leakbound

TEXTS = [f"{CANARY} wrote from a{n:02}@example.com today." for n in range(40)]
MASK = 23, 38, "EMAIL_ADDRESS"


def inputs(folder, spans=lambda n: [MASK]):
    corpus = [document(str(n), text) for n, text in enumerate(TEXTS)]
    found = [document(str(n), None, *spans(n)) for n in range(len(TEXTS))]
    paths = write_jsonl(folder / "notes.jsonl", corpus), write_jsonl(folder / "found.jsonl", found)
    return *paths, "-o", folder / "review"


def client_of(server):
    return httpx.Client(base_url=server.address, trust_env=False)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with served(*inputs(tmp_path_factory.mktemp("guards"))) as running:
        yield running


@pytest.fixture(scope="module")
def client(server):
    with client_of(server) as opened:
        yield opened


def test_the_page_is_on_loopback_and_behind_a_long_secret(server, client):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", server.address)
    assert client.get(server.address.removesuffix("/"), follow_redirects=True).status_code == 200
    origin = server.address.rsplit("/", 2)[0]
    for wrong in ("", "/" + "0" * 32, "/é", urlsplit(server.address).path[:-2]):
        for method, path in (("GET", "/"), ("GET", "/report"), ("POST", "/api/open")):
            reply = client.request(method, origin + wrong + path, json={"reviewer": "Ana"})
            assert (reply.status_code, CANARY in reply.text) == (403, False)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),  # an SSH tunnel
    ],
)
def test_host_and_origin_are_checked(client, headers, status):
    reply = client.post("api/open", json={"reviewer": "Ana"}, headers=headers)
    assert (reply.status_code, CANARY in reply.text) == (status, status == 200)


def test_every_reply_forbids_caching_and_other_sources(server, client):
    paths = "", "scripts/main.js", "report", "missing", "api/open", server.address[:-2]
    for reply in [*map(client.get, paths), client.post("api/open", json={"reviewer": "Ana"})]:
        assert reply.headers["cache-control"] == "no-store"
        policy = reply.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'")
        assert "frame-ancestors 'none'" in policy
        assert ("unsafe" in policy) == reply.url.path.endswith("/report")  # its own style sheet


def test_only_the_pages_own_files_are_served(client):
    for path in ("%2e%2e/app.py", "scripts/%2e%2e/%2e%2e/guard.py", "scripts/"):
        assert client.get(path).status_code == 404


def test_a_bad_request_is_refused_without_being_quoted(client):
    answer = {"reviewer": "Ana", "position": 0, "spans": [{"start": 0, "end": 999, "label": "X"}]}
    for reply in (
        client.post("api/answer", content=CANARY),
        client.post("api/answer", content=b'{"reviewer": "\xff"}'),
        client.post("api/answer", json=answer | {"position": CANARY}),
        client.post("api/answer", json=answer | {"position": -1}),
        client.post("api/answer", json=answer),
        client.post("api/join", json={"name": CANARY * 9}),
    ):
        assert (reply.status_code, CANARY in reply.text) == (400, False)
    assert client.post("api/join", content=iter([b"{}"])).status_code == 413


def test_a_planted_leak_looks_like_a_value_that_the_detector_never_found(tmp_path):
    def replies(folder, spans):
        """All that the browser receives, up to and with the first passage that shows no mask."""
        folder.mkdir()
        with served(*inputs(folder, spans)) as server, client_of(server) as client:
            who = {"reviewer": "Ana"}
            received = [client.post("api/setup", json={}), client.post("api/open", json=who)]
            while (passage := received[-1].json()["passage"])["masks"]:
                answer = who | {"position": passage["position"], "spans": passage["masks"]}
                received.append(client.post("api/answer", json=answer))
            received.append(client.post("api/progress", json=who))
        bodies = [re.sub(r'"seconds_left": [^,]*', "", reply.text) for reply in received]
        return int(passage["document"]), bodies

    planted, with_plant = replies(tmp_path / "a", lambda n: [MASK])
    assert replies(tmp_path / "b", lambda n: [] if n == planted else [MASK])[1] == with_plant


def test_stopping_prints_the_result_and_no_text_reaches_the_terminal_or_the_folder(tmp_path):
    arguments = *inputs(tmp_path), "--floor", "masked_recall=0.9"
    with served(*arguments) as server, client_of(server) as client:
        passage = client.post("api/open", json={"reviewer": "Ana"}).json()["passage"]
        answer = {"reviewer": "Ana", "position": passage["position"]}
        client.post("api/answer", json=answer | {"spans": [{"start": 0, "end": 11, "label": "X"}]})
        # A second window that still shows the passage does not wipe that mark out.
        assert "already" in client.post("api/answer", json=answer | {"spans": []}).json()["note"]
        client.post("api/answer", content=CANARY)
        assert server.stop(signal.SIGTERM) == 3
    assert "1 of 1 marked span leaks" in server.printed
    assert CANARY not in server.printed
    assert not any(CANARY.encode() in one.read_bytes() for one in (tmp_path / "review").iterdir())


def test_json_and_html_report_without_serving(tmp_path):
    corpus, found, *_ = arguments = inputs(tmp_path)
    assert "holds no review" in run("review", *arguments, "--json").err
    folder = tmp_path / "review"
    with leakbound.review(corpus, found, output=folder, floor={"masked_recall": 0.9}) as review:
        while review.progress().verdict != "fail":
            review.answer(review.next(), [leakbound.Span(0, 11, "PERSON")])
    alone, again = run("review", folder, "--json"), run("review", *arguments, "--json")
    assert (alone.status, again.status, alone.json) == (1, 1, again.json)
    assert run("review", folder, "--html", tmp_path / "report.html").status == 1
    assert "PERSON" in (tmp_path / "report.html").read_text("utf-8")
    assert "fail" in run("review", folder).out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("notes.jsonl", "there is no detector"),
        ("-d patterns", "there is no corpus"),
        ("--language fr", "unknown demo language"),
        ("notes.jsonl -d patterns --port 70000", "--port must be"),
        ("notes.jsonl -d patterns --guidelines rules.txt", "rules.txt: cannot be read"),
        ("notes.jsonl -d patterns --floor recall=0.9", "masked_recall"),
        ("notes.jsonl --json", "holds no review"),
    ],
)
def test_bad_usage_is_explained_and_writes_nothing(words, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    inputs(tmp_path)
    done = run("review", *words.split(), *([] if "port" in words else ["--port", 0]))
    assert (done.status, done.out, cause in done.err) == (2, "", True)
    assert sorted(one.name for one in tmp_path.iterdir()) == ["found.jsonl", "notes.jsonl"]


def test_a_port_that_is_taken_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = run("review", *inputs(tmp_path), "--port", port)
    assert (done.status, f"port {port} cannot be used" in done.err) == (2, True)
