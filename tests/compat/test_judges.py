"""A user's function, or a model behind a URL, decides the overlaps that are not exact."""

import json
import random
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import CANARY, run, write_jsonl

import leakbound
from leakbound import Document, Span

TEXT = f"Dr Ann Lee met Bo Ray and Cy in Rome. {CANARY}"
GOLD = [
    Document(
        "d",
        TEXT,
        [
            Span(3, 10, "PERSON"),
            Span(15, 21, "PERSON"),
            Span(26, 28, "PERSON"),
            Span(32, 36, "CITY"),
        ],
    )
]
FOUND = [
    Document(
        "d",
        spans=[
            Span(0, 10, "PER", 0.5),
            Span(15, 17, "PER"),
            Span(26, 28, "PER"),
            Span(29, 36, "PER"),
        ],
    )
]


def covers(text, gold, predicted):
    return predicted.start <= gold.start and gold.end <= predicted.end


class Chat(BaseHTTPRequestHandler):
    """Says yes when the prediction holds the gold span, unless its script says otherwise."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers.get("Authorization"), body))
        pair = json.loads(body["messages"][-1]["content"])
        answer = "Yes." if pair["gold"]["text"] in pair["predicted"]["text"] else "no"
        answer = self.server.script.pop(0) if self.server.script else answer
        status = answer if isinstance(answer, int) else 200
        if not isinstance(answer, bytes):
            message = {"content": answer if status == 200 else TEXT}
            answer = json.dumps({"choices": [{"message": message}]}).encode()
        self.send_response(status)
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Chat) as server:
        server.seen, server.script = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def judged(server, **options):
    return leakbound.evaluate(
        GOLD, FOUND, **{"judge": server.url, "judge_model": "tiny", **options}
    )


def test_a_judge_sees_only_compatible_overlaps_that_are_not_exact():
    seen = []
    result = leakbound.evaluate(GOLD, FOUND, judge=lambda *pair: seen.append(pair) or covers(*pair))
    assert seen == [(TEXT, GOLD[0].spans[at], FOUND[0].spans[at]) for at in (0, 1)]
    overall = result.overall
    assert (overall.recall.hits, overall.precision.hits, overall.boundary_agreement.hits) == (
        2,
        2,
        1,
    )
    assert overall.masked_recall == leakbound.evaluate(GOLD, FOUND).overall.masked_recall
    assert "match=judged" in result.signature
    assert (
        leakbound.evaluate(GOLD, FOUND, judge=covers, ignore_labels=True).overall.recall.hits == 3
    )


def random_documents(rng, labels):
    def span():
        start = rng.randrange(10)
        return Span(start, start + rng.randint(1, 3), rng.choice(labels))

    return [
        Document(str(n), "abcdefghijklm", [span() for _ in range(rng.randrange(6))])
        for n in range(80)
    ]


@pytest.mark.parametrize(
    "options",
    [{}, {"ignore_labels": True}, {"only": "CITY"}, {"ignore_labels": True, "only": "CITY"}],
)
@pytest.mark.parametrize(("answer", "match"), [(True, "overlap"), (False, "exact")])
def test_a_constant_judge_is_overlap_or_exact_matching(answer, match, options):
    rng = random.Random(9)
    gold = random_documents(rng, ["CITY", "STREET", "PERSON"])
    found = random_documents(rng, ["LOCATION", "CITY", "PER", "MISC"])
    result = leakbound.evaluate(gold, found, judge=lambda *_: answer, by="span_length", **options)
    wanted = leakbound.evaluate(gold, found, match=match, by="span_length", **options)
    assert (result.overall, result.labels, result.slices) == (
        wanted.overall,
        wanted.labels,
        wanted.slices,
    )


def test_a_model_is_asked_once_and_the_result_says_so(server, tmp_path):
    result = judged(server)
    assert result.overall == leakbound.evaluate(GOLD, FOUND, judge=covers).overall
    assert [(path, key, body["model"]) for path, key, body in server.seen] == [
        ("/v1/chat/completions", None, "tiny")
    ] * 2
    assert "match=model-judged" in result.signature
    assert "Model-judged" in repr(result)
    assert judged(server) == result
    assert len(server.seen) == 2
    cache = (tmp_path / "leakbound" / "judge-answers").read_text()
    assert not any(word in cache + result.to_json() for word in (CANARY, "Ann"))
    judged(server, judge_model="other")
    assert len(server.seen) == 4


@pytest.mark.parametrize("answer", [f"yes and no {CANARY}", "", None, b"<html>", b"[]"])
def test_an_unreadable_answer_is_reported_is_no_match_and_is_asked_again(server, answer):
    server.script.append(answer)
    result = judged(server)
    assert result.overall.recall.hits == 1
    assert any("could not be parsed" in notice and "1 pair" in notice for notice in result.notices)
    assert CANARY not in result.to_json()
    assert (judged(server).overall.recall.hits, len(server.seen)) == (2, 3)


def test_passing_failures_are_retried_and_reasoning_is_skipped(server):
    server.script += [429, 400, "<think>no?</think>\n**YES**"]
    assert judged(server).overall.recall.hits == 2
    assert "temperature" not in server.seen[-1][2]


def test_a_failure_stops_the_run_without_text_and_keeps_the_answers(server):
    server.script += ["yes", 401]
    with pytest.raises(leakbound.DetectorError, match="HTTP 401") as caught:
        judged(server)
    assert CANARY not in str(caught.value)
    judged(server)
    assert len(server.seen) == 3


def test_a_judge_that_cannot_be_reached_is_an_error(server, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(leakbound.DetectorError, match="no answer"):
            judged(server, judge=f"http://127.0.0.1:{deaf.getsockname()[1]}")


def test_a_cache_cut_short_still_serves_and_another_file_is_left_alone(server, tmp_path):
    cache = tmp_path / "answers"
    judged(server, judge_cache=cache)
    cache.write_bytes(cache.read_bytes()[:-2])
    judged(server, judge_cache=cache)
    judged(server, judge_cache=cache)
    assert len(server.seen) == 3
    cache.write_text("mine")
    with pytest.raises(leakbound.InputError, match="not a judge's cache"):
        judged(server, judge_cache=cache)
    assert cache.read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"judge_model": None}, "needs judge_model="),
        ({"judge": None}, 'need judge="URL"'),
        ({"judge": "not a URL"}, "URL is not valid"),
        ({"match": "exact"}, "do not apply"),
        ({"judge_key_env": CANARY}, "environment variable"),
        ({"judge": lambda *_: "no", "judge_model": None}, "type str"),
    ],
)
def test_a_judge_that_is_set_up_wrongly_is_refused(server, options, message):
    with pytest.raises(leakbound.InputError, match=message) as caught:
        judged(server, **options)
    assert CANARY not in str(caught.value)
    assert not server.seen


def test_the_command_line_sends_the_key_that_it_is_told_to(server, tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", "made-up")
    files = [
        write_jsonl(
            tmp_path / name,
            [{"text": TEXT, "spans": [{"start": start, "end": 10, "label": "PERSON"}]}],
        )
        for name, start in (("gold.jsonl", 3), ("found.jsonl", 0))
    ]
    flags = ["--judge", server.url, "--judge-model", "tiny", "--judge-key-env", "KEY", "--json"]
    result = run("evaluate", *files, *flags).json
    assert (result["settings"]["match"], result["overall"]["recall"]["hits"]) == ("model-judged", 1)
    assert server.seen[0][1] == "Bearer made-up"
