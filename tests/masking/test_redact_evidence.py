"""`redact --policy` runs what a suite measured, and `--evidence` nothing else."""

import contextlib
import json

import pytest
from support import document, run, write_jsonl

POLICY = """
[[suite]]
name = "notes"
gold = "gold.jsonl"
{}

[[rule]]
metric = "masked_recall"
at_least = {}
"""
LIVE = 'detector = "python:finder:find"\nthreshold = 0.5\nfilter = ["allow-list:allowed.txt"]'
FINDER = """
def find(text):
    return [(0, 3, 'PERSON', 0.9), (4, 7, 'PERSON', 0.3), (8, 10, 'PERSON', 0.9)]
"""


@pytest.fixture
def checked(tmp_path, monkeypatch):
    """Writes and checks a policy in `release/`, from the folder above it."""
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "release"
    folder.mkdir()
    texts = [f"Ana saw Bo at the desk in room {n} today" for n in range(60)]
    write_jsonl(
        folder / "gold.jsonl", [document(str(n), t, (0, 3, "PERSON")) for n, t in enumerate(texts)]
    )
    (folder / "finder.py").write_text(FINDER)
    (folder / "allowed.txt").write_text("Bo\n")
    (tmp_path / "note.txt").write_text("Ana saw Bo")

    def check(suite=LIVE, floor=0.9):
        (folder / "policy.toml").write_text(POLICY.format(suite, floor))
        return run("check", "release/policy.toml", "-o", "check.json").status

    return check


def redact(*options):
    return run("redact", "note.txt", "--evidence", "check.json", *options)


def test_the_policy_gives_the_detector_its_threshold_and_its_filters(checked):
    assert checked() == 0
    done = redact("--policy", "release/policy.toml")
    assert (done.status, done.out) == (0, "[PERSON] saw Bo")


def test_a_check_that_did_not_pass_certifies_nothing(checked):
    assert checked(floor=0.999) == 3
    done = redact("--policy", "release/policy.toml")
    assert (done.status, done.out) == (2, "")
    assert "insufficient" in done.err


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("finder.py", "0.3", "0.35"), ("allowed.txt", "Bo", "Ana"), ("policy.toml", "0.5", "0.95")],
)
def test_any_change_since_the_check_is_refused(checked, tmp_path, file, old, new):
    checked()
    path = tmp_path / "release" / file
    path.write_text(path.read_text().replace(old, new))
    done = redact("--policy", "release/policy.toml")
    assert (done.status, done.out) == (2, "")
    assert "another detector" in done.err


def test_another_python_only_warns(checked, tmp_path):
    checked()
    evidence = json.loads((tmp_path / "check.json").read_text())
    evidence["suites"][0]["inputs"]["predictions"]["identity"]["python"] = "3.0.0"
    (tmp_path / "check.json").write_text(json.dumps(evidence))
    done = redact("--policy", "release/policy.toml")
    assert done.status == 0
    assert "another python" in done.err


def test_a_flag_cannot_change_what_the_policy_masks(checked):
    checked()
    assert redact("--policy", "release/policy.toml", "--threshold", "0.99").status == 2
    assert redact("--policy", "release/policy.toml", "--workers", "2").status == 0


def test_saved_predictions_certify_their_detector_at_the_suites_threshold(checked, tmp_path):
    (tmp_path / "finder.py").write_text(FINDER)
    detector = "-d", "python:finder:find"
    run("detect", "release/gold.jsonl", *detector, "-o", "release/found.jsonl")
    assert checked('predictions = "found.jsonl"\nthreshold = 0.5') == 0
    assert redact(*detector).status == 2
    assert redact(*detector, "--threshold", "0.5").out == "[PERSON] saw [PERSON]"
    (tmp_path / "release/found.jsonl.identity.json").unlink()
    checked('predictions = "found.jsonl"\nthreshold = 0.5')
    assert "no record" in redact(*detector, "--threshold", "0.5").err


def test_a_union_of_saved_predictions_certifies_the_same_union_from_any_folder(checked, tmp_path):
    with contextlib.chdir("release"):
        for name, detector in {"a": "python:finder.py:find", "b": "patterns"}.items():
            run("detect", "gold.jsonl", "-d", detector, "-o", f"{name}.jsonl")
    assert checked('predictions = "union:a.jsonl+b.jsonl"\nthreshold = 0.5') == 0
    union = "-d", "union:python:release/finder.py:find+patterns"
    assert redact(*union, "--threshold", "0.5").out == "[PERSON] saw [PERSON]"
    assert redact(*union, "--threshold", "0.95").status == 2
    (tmp_path / "release/finder.py").write_text(FINDER.replace("(0, 3", "(0, 1"))
    assert redact(*union, "--threshold", "0.5").status == 2


def test_a_threshold_after_a_saved_filter_does_not_certify_one_before_it(checked, tmp_path):
    (tmp_path / "sure.py").write_text(
        "def keep(text, spans):\n    return [(s.start, s.end, s.label, 1.0) for s in spans]\n"
    )
    pipeline = "-d", "python:release/finder.py:find", "--filter", "python:sure.py:keep"
    run("detect", "release/gold.jsonl", *pipeline, "-o", "release/found.jsonl")
    assert checked('predictions = "found.jsonl"\nthreshold = 0.95') == 0
    done = redact(*pipeline, "--threshold", "0.95")  # this would mask nothing
    assert (done.status, done.out) == (2, "")
