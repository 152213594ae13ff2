"""`llm:MODEL`, against a mock on loopback, and the same replies saved to a file."""

import json
import threading
import time

import pytest
from chat_server import completion, error, from_gold, serving
from support import CANARY, document, run, shared, write_jsonl

import leakbound
from leakbound import DetectorError, InputError

NAMES = ("Ana Roe", "Bo", CANARY)


def names(text, _=None):
    return completion([("PERSON", name) for name in NAMES if name in text])


@pytest.fixture
def server():
    with serving(names) as running:
        yield running


def detect(server, texts, **options):
    return leakbound.detect(texts, "llm:tiny", endpoint=server.url, **options)


def values(text, found):
    return [(text[span.start : span.end], span.label) for span in found.spans]


def test_it_asks_with_a_schema_and_records_model_prompt_settings_and_tokens(server, monkeypatch):
    monkeypatch.setenv("KEY", CANARY)
    detection = detect(server, ["Bo met Bo.", "", "  "], key_env="KEY", entities="PERSON,CITY")
    [(path, headers, request)] = server.requests
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {CANARY}")
    assert (request["model"], request["temperature"]) == ("tiny", 0)
    assert [one["role"] for one in request["messages"]] == ["system", "user"]
    assert "CITY" in request["messages"][0]["content"]
    entity = request["response_format"]["json_schema"]["schema"]["properties"]["entities"]["items"]
    assert entity["properties"]["label"]["enum"] == ["PERSON", "CITY"]
    assert [[(s.start, s.end) for s in one.spans] for one in detection] == [
        [(0, 2), (7, 9)],
        [],
        [],
    ]
    assert (detection.cost.input_tokens, detection.cost.output_tokens) == (10, 3)
    assert (detection.identity["model"], detection.identity["window"]) == ("tiny", 4000)
    assert CANARY not in json.dumps(detection.to_dict())


def test_nothing_is_sent_without_an_endpoint_and_no_key_unless_it_is_named(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", CANARY)
    with pytest.raises(InputError, match="endpoint"):
        leakbound.detect(["Bo"], "llm:tiny")
    assert not server.requests
    detect(server, ["Bo"])
    assert "Authorization" not in server.requests[0][1]


def test_whatever_changes_the_request_changes_the_identity(server, tmp_path):
    (tmp_path / "a").write_text("Find the patients.")
    (tmp_path / "b").write_text("Find {entities} in: {text}")
    choices = [{}, {"entities": "PERSON"}, {"window": 900}, {"request": {"temperature": 1}}]
    choices += [{"prompt": tmp_path / "a"}, {"prompt": tmp_path / "b"}, {"filter": "everywhere"}]
    identities = [json.dumps(detect(server, ["Bo"], **one).identity) for one in choices]
    assert len(set(identities)) == len(choices)
    assert json.dumps(detect(server, ["Bo"], workers=2, retries=1).identity) == identities[0]
    warm, own, templated = (server.requests[at][2] for at in (3, 4, 5))
    assert warm["temperature"] == 1
    assert own["messages"][0]["content"].startswith("Find the patients.\n\nReply with one JSON")
    [message] = templated["messages"]
    assert "PERSON: " in message["content"]
    assert " in: Bo" in message["content"]


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("Bo, Bob and Bo.", "Bo", ["Bo", "Bo"]),
        ("山田さんと山田先生", "山田", ["山田", "山田"]),
        ("Ana Roe, ANA ROE, Ana\n Roe", "Ana Roe", ["Ana Roe", "ANA ROE", "Ana\n Roe"]),
        ("May may come", "May", ["May"]),
        ("Ask ROE", "Roe", ["ROE"]),
        ("電話は０３－１２３４です", "03-1234", ["０３－１２３４"]),
        ("山田　太郎です", "山田太郎", ["山田　太郎"]),
        ("Jose\u0301 O\u2019Hara", "José O'Hara", ["Jose\u0301 O\u2019Hara"]),
        ("Call 555 0199, not 555 01990", "5550199", ["555 0199"]),
        ("ﾔﾏﾀﾞさん", "ヤマダ", ["ﾔﾏﾀﾞ"]),
        ("ref:AB12x", " AB12 ", ["AB12"]),
        ("\ud800 Bo", "Bo", ["Bo"]),
    ],
)
def test_every_occurrence_of_a_value_is_found_as_the_text_spells_it(server, text, value, expected):
    server.answer = lambda *_: completion([("PERSON", value)])
    [found] = detect(server, [text])
    assert values(text, found) == [(one, "PERSON") for one in expected]


GOOD = [
    '{"entities": [{"value": "Bo", "label": "PERSON"}]}',
    '```json\n[{"text": "Bo", "type": "PERSON", "start": 9, "end": 11}]\n```',
    '<think>Is it {Bo}?</think>\n{"PERSON": ["Bo"]}',
    'Here you are: {"people": [{"value": "Bo", "label": "PERSON"}]}. Anything else?',
    '{"value": "Bo", "label": "PERSON"}',
]
BAD = [
    completion(f'{{"entities": [{{"value": "{CANARY}", "label": "PERSON"}}]}}', "length"),
    completion('{"entities": []}', "content_filter"),
    completion(None, refusal=f"I will not list {CANARY}"),
    completion(f"I cannot help with {CANARY}."),
    completion("I cannot help with that. []"),
    completion(f'{{"entities": [{{"value": "{CANARY}", "label": "PERSON"}}, {{"value": "B'),
    completion(f'[["PERSON", "{CANARY}"]] [["PERSON", "B'),
    completion('<think>It might be {"entities": []}'),
    completion(f'{{"PERSON": "{CANARY}", "PERSON": "Bo"}}'),
    completion('{"entities": [], "error": "too long"}'),
    completion('{"entities": [], "refusal": "I cannot help"}'),
    {"choices": [completion([])["choices"][0] | {"error": {"message": CANARY}}]},
    completion(f'{{"message": "No {CANARY}"}}'),
    completion(f'{{"entities": [{{"value": "PERSON", "label": "{CANARY}"}}]}}'),
    completion(f'{{"entities": [{{"{CANARY}": 1}}]}}'),
    *map(completion, ("", None, "{}", "null", '{"entities": null}', "[[]]", "[" * 5000)),
    {**completion([]), "choices": []},
    {"error": {"message": CANARY}},
]
TEXT = f"Ask Bo about {CANARY}."
GOLD = [document("d", TEXT, (4, 6, "PERSON"))]


def as_batch_line(name, body, status=200):
    response = {"status_code": status, "request_id": "r", "body": body}
    return {"id": "batch_req_1", "custom_id": name, "response": response, "error": None}


@pytest.mark.parametrize("content", GOOD)
def test_the_usual_ways_to_answer_are_read_live_and_saved(server, content):
    server.answer = lambda *_: completion(content)
    [found] = detect(server, [TEXT])
    assert values(TEXT, found) == [("Bo", "PERSON")]
    saved = leakbound.evaluate(GOLD, [as_batch_line("d", completion(content))])
    assert saved.overall == leakbound.evaluate(GOLD, GOLD).overall


@pytest.mark.parametrize("reply", BAD, ids=range(len(BAD)))
def test_a_cut_off_refused_or_unparsable_reply_fails_live_and_saved(server, reply):
    server.answer = lambda text, _: reply if CANARY in text else names(text)
    with pytest.raises(DetectorError) as live:
        detect(server, [TEXT, "Bo"])
    assert list(live.value.detection.failures) == ["0"]
    assert len(server.requests) == 2
    with pytest.raises(InputError) as saved:
        leakbound.evaluate(GOLD, [as_batch_line("d", reply)], missing="empty")
    assert CANARY.lower() not in f"{live.value} {saved.value}".lower()


def test_a_label_that_spells_out_its_value_is_not_stored(server):
    server.answer = lambda *_: completion([("NAME_OF_ANA_ROE", "Ana Roe"), ("NICKNAME_2", "Bo")])
    assert [span.label for span in detect(server, ["Ana Roe, Bo"])[0].spans] == [
        "PII",
        "NICKNAME_2",
    ]


def test_an_invented_value_is_a_false_alarm_and_a_copied_label_is_not_shown(server):
    server.answer = lambda *_: completion([(CANARY, "Bo"), ("PERSON", "Cy"), ("PERSON", "Di")])
    live = leakbound.evaluate(GOLD, detector="llm:tiny", endpoint=server.url)
    saved = leakbound.evaluate(GOLD, [{"id": "d", "response": server.answer()}])
    assert (live.overall.precision.hits, live.overall.precision.total) == (1, 3)
    assert live.overall == saved.overall
    assert CANARY not in live.to_json() + saved.to_json()


def test_saved_replies_pair_in_each_of_their_forms(tmp_path):
    gold = [document("a", "Hi Bo", (3, 5, "PERSON")), document("b", "Hi")]
    a, b = names("Bo"), names("")
    text = {"type": "output_text", "text": a["choices"][0]["message"]["content"]}
    output = [{"type": "reasoning"}, {"type": "message", "content": [text]}]
    response = {"object": "response", "status": "completed", "output": output, "error": None}
    (tmp_path / "each").mkdir()
    for name, content in {
        "each/a.json": a,
        "each/b.json": b,
        "by-id.json": {"b": b, "a": a},
    }.items():
        (tmp_path / name).write_text(json.dumps(content, indent=1))
    forms = [
        write_jsonl(tmp_path / "batch.jsonl", [as_batch_line("b", b), as_batch_line("a", a)]),
        [as_batch_line("b", b), as_batch_line("a", response)],
        [{"id": "b", "response": b}, {"id": "a", "completion": a}],
        [{**b, "id": "b"}, {**a, "doc_id": "a"}],
        tmp_path / "each",
        tmp_path / "by-id.json",
    ]
    expected = leakbound.evaluate(gold, gold).overall
    for form in forms:
        assert leakbound.evaluate(gold, form).overall == expected, form
    result = leakbound.evaluate(gold, [a, b], pair_by="position")
    assert result.overall == expected
    assert any("read 20 tokens" in notice for notice in result.notices)
    expired = {"id": "r", "custom_id": "b", "response": None, "error": {"code": "batch_expired"}}
    for failed in (expired, as_batch_line("b", b, 500)):
        with pytest.raises(InputError, match="reported an error"):
            leakbound.evaluate(gold, [as_batch_line("a", a), failed])


def test_a_value_named_in_one_window_is_marked_in_all_and_cut_values_are_not_spread(server):
    text = "Bo began. " + "And so on. " * 30 + "Ana Roe met Bo. " + "And so on. " * 30 + "Bo."
    server.answer = lambda piece, _: names(piece if "began" in piece else piece.replace("Bo", ""))
    for window in range(60, 130, 7):
        [found] = detect(server, [text], window=window)
        assert [value for value, _ in values(text, found)] == ["Bo", "Ana Roe", "Bo", "Bo"]
    assert max(map(len, server.texts())) < 130
    server.answer = lambda piece, _: completion([("PERSON", "山")] * piece.endswith("山"))
    [found] = detect(server, ["あ" * 39 + "山田" + "あ" * 70 + "山に行く"], window=40)
    assert [span.start for span in found.spans] == [39]
    server.answer = names
    cut = detect(server, [text], window=100, truncate=True)
    assert (len(cut[0].spans), cut.record.unread.documents) == (1, 1)


def test_a_resumed_run_pays_only_for_the_windows_that_failed(server, tmp_path):
    texts = ["".join(f"Line {n} of {m} is Bo's. " for n in range(40)) for m in range(3)]
    whole = detect(server, texts, window=200)
    requests, output = len(server.requests), tmp_path / "out.jsonl"
    server.answer = lambda text, _: (
        completion("{", "length") if "Line 20 of 1" in text else names(text)
    )
    with pytest.raises(DetectorError, match="1 of 3 documents"):
        detect(server, texts, window=200, output=output)
    assert "Line" not in (tmp_path / "out.jsonl.resume").read_text()
    server.answer, server.requests[:] = names, []
    resumed = detect(server, texts, window=200, output=output, workers=2)
    assert 1 <= len(server.requests) <= 2
    assert all("Line 20 of 1" in text for text in server.texts())
    assert list(resumed) == list(whole)
    assert resumed.cost.input_tokens == 10 * requests


def test_answers_on_their_way_are_kept_when_the_quota_runs_out(server, tmp_path):
    def answer(text, _):
        if text == "Bo 2":
            return error(429, "You exceeded your current quota", "insufficient_quota")
        time.sleep(0.1)
        return names(text)

    texts, server.answer = [f"Bo {n}" for n in range(12)], answer
    with pytest.raises(DetectorError, match="quota is used up"):
        detect(server, texts, output=tmp_path / "out.jsonl")
    server.answer = names
    detect(server, texts, output=tmp_path / "out.jsonl")
    assert sorted(server.texts()) == sorted([*texts, "Bo 2"])


def test_requests_run_at_once_and_slow_down_to_the_services_limit(server):
    together = threading.Barrier(4, timeout=20)
    server.answer = lambda text, _: [together.wait(), names(text)][1]
    detect(server, ["Bo"] * 4)
    slots = threading.Semaphore(2)

    def limited(text, _):
        if not slots.acquire(blocking=False):
            return error(429, "Rate limit reached", retry_after_ms="20")
        time.sleep(0.02)
        slots.release()
        return names(text)

    server.answer, server.requests[:] = limited, []
    assert len(detect(server, ["Bo"] * 40, workers=16)) == 40
    assert len(server.requests) < 90


def test_it_waits_when_the_headers_say_that_the_allowance_is_used_up(server):
    headers = {"x-ratelimit-remaining-requests": "0", "x-ratelimit-reset-requests": "0m0.3s"}
    moments = []
    server.answer = lambda text, _: [moments.append(time.monotonic()), (200, names(text), headers)][
        1
    ]
    detect(server, ["Bo", "Bo"], workers=1)
    assert moments[1] - moments[0] >= 0.3


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (error(401, CANARY), "Check its key"),
        (error(404, CANARY, "model_not_found"), "the model's name"),
        (error(429, CANARY, retry_after="3600"), "a wait of 3,600 s"),
        (error(429, CANARY, retry_after="0"), "Run again later"),
        ((307, b"", {"Location": "/elsewhere"}), "Check the URL"),
    ],
)
def test_a_fault_of_the_whole_service_stops_the_run(server, reply, message):
    server.answer = lambda *_: reply
    with pytest.raises(DetectorError, match=message) as caught:
        detect(server, [CANARY] * 100)
    assert len(server.requests) < 20
    assert CANARY not in str(caught.value)


@pytest.mark.parametrize("is_named", [True, False])
def test_fields_that_the_service_refuses_are_dropped_with_a_notice(server, is_named):
    def answer(text, request):
        if request.get("response_format", {}).get("type") == "json_schema":
            return error(400, "'response_format' is not supported" if is_named else "Bad request")
        if "temperature" in request and is_named:
            return error(400, "Unsupported value: 'temperature'")
        return names(text)

    server.answer = answer
    detection = detect(server, ["Bo"] * 5, workers=1)
    assert len(server.requests) == 5 + 1 + is_named
    assert server.requests[-1][2]["response_format"] == {"type": "json_object"}
    assert len(detection.notices) == 1 + is_named


def test_one_text_that_is_refused_costs_the_others_no_schema(server):
    server.answer = lambda text, _: error(400, "Filtered") if text == "no" else names(text)
    detection = detect(server, ["no", "Bo"], workers=1, on_failure="empty")
    assert list(detection.failures) == ["0"]
    assert server.requests[-1][2]["response_format"]["type"] == "json_schema"


def test_the_command_line_shows_tokens_and_compare_makes_no_call_to_time_it(server, tmp_path):
    gold = write_jsonl(
        tmp_path / "gold.jsonl", [document(str(n), TEXT, (4, 6, "PERSON")) for n in range(3)]
    )
    flags = ["--endpoint", server.url, "--request", '{"max_tokens": 99}']
    shown = run("detect", gold, "-d", "llm:tiny", "-o", tmp_path / "out.jsonl", *flags)
    assert "30 in, 9 out" in shown.out
    assert server.requests[0][2]["max_tokens"] == 99
    compared = run("compare", gold, "patterns", "union:patterns+llm:tiny", *flags)
    assert "stops 3 of patterns's 3 leaks" in " ".join(compared.out.split())
    assert len(server.requests) == 6
    assert run("detect", gold, "-d", "llm:tiny", *flags[:3], "[1]").status == 2


@pytest.mark.parametrize("corpus", ["meddocan/test", "stockmark/gold.json"])
def test_a_model_that_answers_from_the_gold_leaks_nothing_much(corpus):
    gold = list(leakbound.read(shared(corpus)))
    with serving(from_gold(gold)) as server:
        result = leakbound.evaluate(gold, detector="llm:gold", endpoint=server.url)
    assert result.overall.masked_recall.value >= 0.99
    assert result.overall.over_masking.value < 0.02


def test_a_redactor_works_again_after_a_run_has_been_stopped():
    replies = iter([error(429, "Slow down"), completion([("PERSON", "Bo")])])
    with (
        serving(lambda *_: next(replies)) as server,
        leakbound.redactor("llm:tiny", endpoint=server.url, retries=0) as mask,
    ):
        with pytest.raises(leakbound.DetectorError, match="429"):
            mask("Bo called")
        assert mask("Bo called") == "[PERSON] called"
