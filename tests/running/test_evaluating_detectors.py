import json
import subprocess
import sys

import pytest
from support import CANARY, write_jsonl
from toy_detectors import long_only, moody, names, spec

import leakbound
from leakbound import DetectorError, InputError

GOLD = [
    {"id": "a", "text": "Ana Roe and Bo Li", "spans": [[0, 7, "PERSON"], [12, 17, "PERSON"]]},
    {"id": "b", "text": f"raise {CANARY} Ana Roe", "spans": [[18, 25, "PERSON"]]},
]


@pytest.fixture
def gold(tmp_path):
    return write_jsonl(tmp_path / "gold.jsonl", GOLD)


def command(*arguments):
    words = [sys.executable, "-m", "leakbound", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def test_every_route_from_a_detector_gives_the_same_figures_and_identity(gold, tmp_path):
    detection = leakbound.detect(gold, names, output=tmp_path / "p.jsonl")
    results = [
        leakbound.evaluate(gold, names),
        leakbound.evaluate(gold, detector=names),
        leakbound.evaluate(gold, detection),
        leakbound.evaluate(gold, tmp_path / "p.jsonl"),
    ]
    for result in results:
        assert (result.overall.recall.hits, result.signature) == (3, results[0].signature)
        made = result.inputs["predictions"]
        assert made["identity"] == detection.identity
        assert made["sha256"] == detection.record.predictions_sha256
        assert made["cost"]["latency_documents"] == 1


def test_filtering_saved_predictions_equals_filtering_in_the_run(gold, tmp_path):
    leakbound.detect(gold, names, output=tmp_path / "p.jsonl")
    later = leakbound.evaluate(gold, tmp_path / "p.jsonl", filter=long_only)
    during = leakbound.evaluate(gold, names, filter=long_only)
    assert later.overall == during.overall
    assert later.overall.recall.hits == 2
    assert later.inputs["predictions"]["identity"] == during.inputs["predictions"]["identity"]
    assert later.signature == during.signature
    assert " filter=python:" in later.signature


def test_the_signature_follows_an_allow_lists_content(gold, tmp_path):
    def signature(values):
        (tmp_path / "allow").write_text(values)
        found = [{"id": "a", "spans": [[0, 7, "PERSON"]]}]
        allow = f"allow-list:{tmp_path / 'allow'}"
        return leakbound.evaluate(gold, found, filter=allow, missing="empty").signature

    assert signature("x\ny") == signature("y\nx") != signature("x")


def test_truncation_is_carried_from_saved_predictions_into_the_result(gold, tmp_path):
    leakbound.detect(gold, names, output=tmp_path / "p.jsonl", window=20, truncate=True)
    result = leakbound.evaluate(gold, tmp_path / "p.jsonl")
    assert result.inputs["predictions"]["unread"]["documents"] == 1
    assert any(notice.startswith("Truncation kept") for notice in result.notices)


def test_edited_predictions_lose_their_identity_with_a_notice(gold, tmp_path):
    path = tmp_path / "p.jsonl"
    leakbound.detect(gold, names, output=path)
    path.write_text(path.read_text().replace("0.9", "0.8"))
    result = leakbound.evaluate(gold, path)
    assert "identity" not in result.inputs["predictions"]
    assert any("was ignored" in notice for notice in result.notices)


def test_predictions_made_on_other_texts_are_refused_but_order_does_not_matter(gold, tmp_path):
    leakbound.detect(gold, names, output=tmp_path / "p.jsonl")
    assert leakbound.evaluate(GOLD[::-1], tmp_path / "p.jsonl").overall.recall.hits == 3
    with pytest.raises(InputError, match="texts that differ"):
        leakbound.evaluate(
            [GOLD[0] | {"text": " " + GOLD[0]["text"]}, GOLD[1]], tmp_path / "p.jsonl"
        )


def test_a_failed_document_is_not_scored_unless_asked(gold):
    with pytest.raises(DetectorError, match='"b": raised ValueError'):
        leakbound.evaluate(gold, moody)
    result = leakbound.evaluate(gold, moody, on_failure="empty")
    assert (result.overall.recall.hits, result.overall.recall.total) == (2, 3)
    assert result.inputs["predictions"]["failed_documents"] == 1
    assert leakbound.evaluate(gold, moody, missing="empty").overall == result.overall


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "nothing to score"),
        ({"predictions": GOLD, "detector": "patterns"}, "two things"),
        ({"predictions": GOLD, "retries": 2}, "`retries` would do nothing"),
        ({"predictions": "patterns"}, "with `detector`"),
        ({"detector": "patterns", "redacted": True}, "one of the two"),
        ({"detector": "patterns", "wokers": 2}, 'Did you mean "workers"'),
    ],
)
def test_an_unclear_request_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        leakbound.evaluate(GOLD, **given)


def test_the_command_line_runs_a_detector_in_one_step_or_two(gold, tmp_path):
    piped = command("detect", gold, "-d", spec("names"))
    assert [json.loads(line)["id"] for line in piped.stdout.splitlines()] == ["a", "b"]
    scored = command("evaluate", gold, "-d", spec("names"), "--filter", spec("long_only"), "--json")
    assert json.loads(scored.stdout)["overall"]["recall"]["hits"] == 2
    assert str(tmp_path) not in scored.stdout


def test_a_failure_exits_with_4_names_the_document_and_keeps_the_rest(gold, tmp_path):
    output = tmp_path / "p.jsonl"
    ran = command("detect", gold, "-d", spec("moody"), "-o", output, "--json")
    assert ran.returncode == 4
    assert '"b": raised ValueError' in ran.stderr
    assert json.loads(ran.stdout)["failed_documents"] == 1
    assert CANARY not in ran.stdout + ran.stderr
    with pytest.raises(InputError, match='missing="empty"'):
        leakbound.evaluate(gold, output)
    assert leakbound.evaluate(gold, output, missing="empty").overall.recall.hits == 2
