import asyncio
import enum
import functools
import json
import re
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import CANARY
from toy_detectors import names, neighbourly, spec

import leakbound
from leakbound import DetectorError, InputError, Span

TEXT = "😀 Ana Roe"


class Label(enum.StrEnum):
    PERSON = "PERSON"


@pytest.mark.parametrize(
    "span",
    [
        Span(2, 9, "PERSON", 0.5),
        (2, 9, "PERSON", 0.5),
        [np.int64(2), np.int64(9), Label.PERSON, np.float32(0.5)],
        {"start": 2, "end": 9, "entity_group": "PERSON", "score": 0.5, "word": "ana roe"},
        SimpleNamespace(start=2, end=9, entity_type="PERSON", score=0.5),
        SimpleNamespace(start=1, end=3, start_char=2, end_char=9, label_="PERSON", confidence=0.5),
        SimpleNamespace(start_position=2, end_position=9, tag="PERSON", score=0.5),
        {"BeginOffset": 2, "EndOffset": 9, "Type": "PERSON", "Score": 0.5},
        {"start": 2, "end": 9, "entity": "PERSON", "score": 0.5},
    ],
)
def test_a_callable_may_return_spans_in_any_usual_shape(span, tmp_path):
    [found] = leakbound.detect([TEXT], lambda text: iter([span]), output=tmp_path / "p")
    assert found.spans == [Span(2, 9, "PERSON", 0.5)]
    assert json.loads((tmp_path / "p").read_text()) == {
        "id": "0",
        "spans": [{"start": 2, "end": 9, "label": "PERSON", "score": 0.5}],
    }


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (None, "returned None"),
        (CANARY, "the answer is a string"),
        ({"error": CANARY}, "reported an error"),
        ({"errors": [CANARY]}, "reported an error"),
        ({"spans": [], "truncated": True}, "truncated"),
        ({"message": CANARY}, 'has no "spans"'),
        ({"text": TEXT}, 'has no "spans"'),
        (f"[{CANARY}", "cannot be used"),
        ({"spans": [], "entities": [(0, 1, "X")]}, "returned both"),
        ({"error": CANARY, "spans": []}, 'returned an "error"'),
        ([CANARY], "a span is a string"),
        ([(CANARY, 9, "X", 1)], "order of a span"),
        ([(2.5, 9, "X")], "not a whole number"),
        ([(2,)], "list of 1 item"),
        ([Span(0, 0, "X")], "empty"),
        ([("Ana Roe", "PERSON")], "value before its label"),
        ([(3, 10, "X")], "outside the text"),
        ([(-1, 3, "X")], "outside the text"),
        ([(4, 4, "X")], "empty"),
        ([(4, 2, "X")], "reversed"),
        ([(2, 9, None)], "null for .label"),
        ([(2, 9, "X", float("nan"))], "finite"),
        ([{"start": 1, "end": 8, "label": "X", "text": CANARY}], "does not hold the text given"),
        ([{"start": 1, "end": 8, "label": "X", "value": "Ana Roe"}], "does not hold the text"),
        ([{"start_offset": 2, "end_offset": 12, "label": "X"}], "ends past"),
    ],
)
def test_a_bad_answer_is_a_failure_and_never_nothing_found(answer, cause):
    with pytest.raises(DetectorError, match=cause) as caught:
        leakbound.detect([{"id": "d1", "text": TEXT}], lambda text: answer)
    assert '"d1"' in str(caught.value)
    assert CANARY not in str(caught.value)
    assert list(caught.value.detection) == []


def test_windows_find_a_name_once_and_whole_wherever_it_stands():
    def short_sighted(text):
        assert len(text) <= 100
        return names(text)

    texts = ["x" * before + "Ana Roe" + "y" * 150 for before in [*range(60, 130), 100_000]]
    for text, found in zip(texts, leakbound.detect(texts, short_sighted, window=100), strict=True):
        assert [(s.start, s.end) for s in found.spans] == [(text.index("A"), text.index("A") + 7)]


def test_truncation_is_counted_and_said():
    detection = leakbound.detect(["x" * 150 + "Ana Roe", "Bo Li"], names, window=100, truncate=True)
    assert [len(document.spans) for document in detection] == [0, 1]
    assert "Truncation kept 57 characters of 1 document from the detector." in detection.notices


def test_threshold_keeps_scores_at_or_above_it_and_spans_without_one():
    spans = [(0, 1, "A", 0.4), (1, 2, "B", 0.5), (2, 3, "C")]
    detection = leakbound.detect(["abc"], lambda text: spans, threshold=0.5)
    assert [span.label for span in detection[0].spans] == ["B", "C"]
    assert detection.identity["threshold"] == 0.5


def test_an_empty_text_is_not_sent_to_the_detector():
    assert leakbound.detect([""], lambda text: 1 / 0)[0].spans == []


@pytest.mark.parametrize(
    ("detector", "options", "message"),
    [
        ("patern", {}, 'Did you mean "patterns"'),
        ("patterns", {"decoder": "viterbi"}, "`decoder` does not apply"),
        ("patterns", {"worker": 2}, 'Did you mean "workers"'),
        ("patterns", {"workers": 0}, "from 1 to 256"),
        ("patterns", {"timeout": float("nan")}, "above 0"),
        ("patterns", {"threshold": "high"}, "neither a score nor a file"),
        ("patterns", {"on_failure": "skip"}, "error, empty"),
        ("patterns", {"workers": 2, "scheduler": "tcp://127.0.0.1:1"}, "one of the two"),
        ("patterns", {"scheduler": "cluster"}, "not an address"),
        ("python:no_such_module:find", {}, "no module"),
        ("python:json", {}, "does not name a callable"),
        (spec("nmes"), {}, 'Did you mean "names"'),
        (names, {"truncate": True}, "`window`"),
        (names, {"window": 10, "window_overlap": 9}, "does not fit"),
        (functools.partial(names, threading.Lock()), {"workers": 2}, "cannot be sent"),
        (42, {}, "not a detector"),
    ],
)
def test_bad_options_are_refused_with_a_remedy(detector, options, message):
    with pytest.raises(InputError, match=message):
        leakbound.detect(["text"], detector, **options)


def test_identity_tells_callables_apart_by_code_and_by_the_values_they_use():
    def finder(pattern):
        compiled = re.compile(pattern)
        return lambda text: [(*match.span(), "X") for match in compiled.finditer(text)]

    def identity(function):
        return leakbound.detect(["a"], function).identity

    assert identity(finder("a")) == identity(finder("a"))
    assert identity(finder("a")) != identity(finder("b"))
    assert identity(lambda text: [(0, 1, "A")]) != identity(lambda text: [(0, 1, "B")])
    declaring = finder("a")
    declaring.identity = {"weights": "v2"}
    assert identity(declaring)["declared"] == {"weights": "v2"}


def test_cost_keeps_loading_and_the_first_call_out_of_the_latency(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(time, "perf_counter", lambda: clock.now)

    def ticking(text):
        clock.now += int(text) / 1000
        return []

    cost = leakbound.detect(["9000", *map(str, range(1, 101))], ticking).cost
    assert (cost.latency_median_ms, cost.latency_p95_ms, cost.latency_documents) == (50.5, 95, 100)
    assert cost.documents_per_second == pytest.approx(100 / 5.05, rel=1e-3)
    assert cost.load_seconds is None


def test_a_batching_detector_is_also_timed_one_document_at_a_time():
    cost = leakbound.detect([f"Ana Roe {n}" for n in range(200)], neighbourly).cost
    assert (cost.latency_documents, cost.model_bytes) == (50, 1234)


def test_a_plug_in_is_found_by_its_entry_point(tmp_path, monkeypatch):
    (tmp_path / "acme_plug.py").write_text(
        "OPTIONS = {'language'}\n"
        "def load(argument, options):\n"
        "    return lambda text: [(0, 1, f'{argument}-{options.language}')]\n"
    )
    info = tmp_path / "acme-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[leakbound.detectors]\nacme = acme_plug\n")
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    assert leakbound.detect(["a"], "acme:big", language="ja")[0].spans == [Span(0, 1, "big-ja")]


@pytest.mark.parametrize(
    "holder",
    [
        lambda spans: {"spans": spans, "error": None},
        lambda spans: leakbound.Document("any", spans=spans),
        lambda spans: SimpleNamespace(entities=spans),
        pd.DataFrame,
        pl.DataFrame,
    ],
)
def test_spans_may_come_in_a_record_or_table_and_outside_is_no_span(holder):
    spans = [{"start": 0, "end": 1, "label": "O"}, {"start": 2, "end": 9, "label": "PERSON"}]
    assert leakbound.detect([TEXT], lambda _: holder(spans))[0].spans == [Span(2, 9, "PERSON")]


def test_a_value_is_not_taken_for_a_label():
    with pytest.raises(DetectorError, match="without a label"):
        leakbound.detect([TEXT], lambda _: [{"start": 2, "end": 9, "entity": "Ana Roe"}])


def test_an_async_callable_keeps_one_loop_even_inside_a_running_one():
    async def find(text):
        return [(0, 1, str(id(asyncio.get_running_loop())))]

    async def notebook():
        return leakbound.detect(["a", "b"], find)

    first, second = asyncio.run(notebook())
    assert first.spans == second.spans != []


def test_a_callable_with_other_arguments_is_refused_before_the_run():
    with pytest.raises(InputError, match=r"called with \(text\).*language"):
        leakbound.detect([TEXT], lambda text, language: [])
    with pytest.raises(InputError, match=r"called with \(text, spans\)"):
        leakbound.detect([TEXT], lambda _: pytest.fail("it ran"), filter=lambda span: True)


def test_options_may_be_numpy_numbers():
    spans = [(0, 1, "A", 0.25), (2, 9, "B", 0.75)]
    found = leakbound.detect([TEXT], lambda _: spans, threshold=np.float32(0.5), window=np.int8(99))
    assert [span.label for span in found[0].spans] == ["B"]


@pytest.mark.parametrize(
    "output", ["corpus/a.txt", "finder.py", "harmless.txt", "out.csv", "out.jsonl.gz"]
)
def test_the_output_replaces_no_input_and_has_no_other_formats_name(output, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus").mkdir()
    inputs = [tmp_path / name for name in ("corpus/a.txt", "finder.py", "harmless.txt")]
    for path in inputs:
        path.write_text("find = list")
    with pytest.raises(InputError, match=r"overwrite an input|JSON Lines"):
        leakbound.detect(
            "corpus", "python:finder:find", filter="allow-list:harmless.txt", output=output
        )
    assert {path.read_text() for path in inputs} == {"find = list"}
