"""Whatever a file may hold as spans, a callable, program, service or filter may answer."""

import json
import shlex
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import CANARY

import leakbound
from leakbound import Span

TEXT = "Call Ana Roe or Bo, then Bo again."
GOLD = [(5, 12, "PERSON"), (16, 18, "PERSON"), (25, 27, "PERSON")]
ANA = {"start": 5, "end": 12}
FINDING = {"infoType": {"name": "PERSON"}, "location": {"codepointRange": ANA}}
AZURE = {"offset": 5, "length": 7, "category": "PERSON", "text": "Ana Roe"}
LISTS = [
    [{"start_offset": 5, "end_offset": 12, "label": "PERSON"}],
    [{"Begin": "5", "Stop": 12.0, "Category": "PERSON", "Probability": "90%"}],
    [{**ANA, "label": "PERSON", "probability": 0.1}, [16, 18, "PERSON"]],
    [{"span": [5, 12], "labels": ["PERSON", "NAME"], "mention": "Ana Roe"}],
    [{**ANA, "entity": "Ana Roe", "types": ["PERSON"]}],
    [{**ANA, "label": "PERSON", "identifier_type": "NO_MASK"}, [16, 18, "PERSON"]],
    [[5, 12], ["PERSON", 16, 18], [25, 27, "PERSON", "Bo"]],
    [
        {"start": 5, "end": 8, "entity": "B-PER", "index": 2},
        {"start": 9, "end": 12, "entity": "I-PER", "index": 3},
    ],
    [
        {"start": 5, "end": 8, "entity": "B-PER", "word": "Ana"},
        {"start": 9, "end": 12, "entity": "I-PER", "word": "Roe"},
    ],
    [{"label": "PERSON", "value": "Bo"}],
    [["PERSON", "Ana Roe"], ["PERSON", CANARY], ["PERSON", "Cy"], ["PERSON", "Cy", 0.9]],
    [["PERSON", "Ana Roe", 0.9], ["PERSON", "Cy", 0.1], ["EMAIL", "cy@example.com", 0.9]],
    {"PERSON": ["Ana Roe", "Cy"], "city": ["Bo"]},
    '[{"type": "PERSON", "text": "Ana Roe"}]',
    {"start": [5, 16], "end": [12, 18], "label": ["PERSON", "PERSON"]},
]
ENVELOPES = [
    {"entities": [AZURE]},
    {"Entities": [{"BeginOffset": 5, "EndOffset": 12, "Type": "PERSON"}], "status": 200},
    {"pii": [["PERSON", "Bo"], ["PERSON", "Cy"]]},
    {"response": {"entities": [[5, 12, "PERSON"]]}},
    {"result": {"findings": [FINDING]}},
    {"results": {"documents": [{"id": "1", "entities": [AZURE]}], "errors": []}},
]
RECORDS = [{"spans": spans} for spans in LISTS] + ENVELOPES
ANSWERS = LISTS + ENVELOPES
# Trailing spaces tell the documents apart, so that one run tries every shape.
TEXTS = [TEXT + " " * number for number in range(len(RECORDS))]
PROGRAM = """
import json, sys
records = json.loads(sys.argv[1])
for line in sys.stdin:
    request = json.loads(line)
    print(json.dumps({"id": request["id"], **records[len(request["text"]) - int(sys.argv[2])]}))
"""


COMPLETION = {"message": {"content": '[["PERSON", "Ana Roe"]]'}, "finish_reason": "stop"}


def answer_to(text):
    return ANSWERS[len(text) - len(TEXT)]


def gold_of(texts):
    return [{"id": str(n), "text": text, "spans": GOLD} for n, text in enumerate(texts)]


def figures(gold, predictions=None, **options):
    result = leakbound.evaluate(gold, predictions, threshold=0.5, **options).to_dict()
    return {key: result[key] for key in ("overall", "labels", "confusion")}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        text = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"]
        answer = answer_to(text)
        body = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(params=["callable", "worker", "program", "service", "filter"])
def detector(request, monkeypatch):
    if request.param == "service":
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            yield {"detector": f"http://127.0.0.1:{server.server_port}"}
            server.shutdown()
        return
    words = [sys.executable, "-c", PROGRAM, json.dumps(RECORDS), str(len(TEXT))]
    answers = dict(zip(TEXTS, ANSWERS, strict=True))
    yield {
        "callable": {"detector": answer_to},
        "worker": {"detector": lambda text: answers[text], "timeout": 60},
        "program": {"detector": f"command:{shlex.join(words)}"},
        "filter": {"detector": lambda _: [], "filter": lambda text, _: answer_to(text)},
    }[request.param]


def test_every_shape_scores_from_a_detector_as_from_a_file(detector, tmp_path):
    gold, saved, output = gold_of(TEXTS), tmp_path / "file.jsonl", tmp_path / "output.jsonl"
    detection = leakbound.detect(gold, **detector, output=output)
    assert CANARY not in output.read_text()
    lines = output.read_text().splitlines()
    for document, record, found, line in zip(gold, RECORDS, detection, lines, strict=True):
        saved.write_text(json.dumps({"id": document["id"], **record}))
        expected = figures([document], saved)
        assert figures([document], [found]) == expected, record
        assert figures([document], [json.loads(line)]) == expected, record


@pytest.mark.parametrize("options", [{}, {"window": 60}, {"filter": lambda _, spans: spans[1:]}])
def test_a_value_that_the_text_lacks_is_one_false_alarm(options):
    gold = gold_of([TEXT + " and so on" * 30 + " Cy."])
    values = {"PERSON": ["Ana Roe", "Bo", "Cy", "Di", "Ed"]}
    from_file = {key: value for key, value in options.items() if key != "window"}
    expected = figures(gold, [{"id": "0", "spans": values}], **from_file)
    assert figures(gold, detector=lambda _: values, **options) == expected
    assert figures(gold, [{"id": "0", "spans": {"PERSON": values["PERSON"][:4]}}]) != expected


def test_a_value_is_not_found_in_text_that_truncation_left_unread():
    [found] = leakbound.detect([TEXT], lambda _: [("PERSON", "Bo")], window=22, truncate=True)
    assert found.spans == [Span(16, 18, "PERSON")]


def test_a_resumed_run_keeps_its_false_alarms_and_stores_no_value(tmp_path):
    def find(text):
        return None if text == "later" else [("PERSON", CANARY), ("PERSON", "Cy")]

    output = tmp_path / "output.jsonl"
    first = leakbound.detect([TEXT, "later"], find, output=output, on_failure="empty")
    assert all(CANARY not in path.read_text() for path in tmp_path.iterdir())
    second = leakbound.detect([TEXT, "later"], find, output=output, on_failure="empty")
    assert "Resumed: 1 document already done." in second.notices
    assert list(second.lines()) == list(first.lines())
    assert len(second[0].spans) == 2


def test_a_value_that_the_text_lacks_adds_nothing_to_a_probes_recall():
    def probed(values):
        return leakbound.probe(gold_of(TEXTS[:3]), lambda _: {"PERSON": values}).to_dict()

    assert probed(["Bo", "Cy"])["baseline"] == probed(["Bo"])["baseline"]


def test_an_object_may_use_the_names_of_a_file():
    @dataclass
    class Finding:
        category: str
        value: str

    [found] = leakbound.detect([TEXT], lambda _: [Finding("PERSON", "Ana Roe")])
    assert found.spans == [Span(5, 12, "PERSON")]


def test_a_normalised_value_beside_offsets_is_not_a_surface():
    [found] = leakbound.detect([TEXT], lambda _: [{**ANA, "label": "PERSON", "value": "ROE, A."}])
    assert found.spans == [Span(5, 12, "PERSON")]


@pytest.mark.parametrize(
    "span", [(5, 12, "Ana Roe"), Span(5, 12, "Ana Roe"), Span(5, 99.0, "PERSON"), Span(5, 12, None)]
)
def test_a_bad_span_is_refused_in_whichever_shape_it_comes(span):
    with pytest.raises(leakbound.DetectorError) as caught:
        leakbound.detect([TEXT], lambda _: [span])
    assert "Ana" not in str(caught.value)


@pytest.mark.parametrize(
    "answer",
    [{"PERSON": [[5, 12]]}, {"spans": {"PERSON: Ana Roe": [[5, 12]]}}, {"choices": [COMPLETION]}],
)
def test_an_answer_may_be_in_a_format_that_has_to_be_recognised(answer):
    gold = gold_of([TEXT])
    assert figures(gold, lambda text: answer) == figures(gold, [{"id": 0, "spans": GOLD[:1]}])
