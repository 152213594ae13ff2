"""The example release gate, run as its reader would run it."""

import runpy
import sys

import pytest
from support import ROOT

DETECTORS = """
def nothing(text):
    return []

def all_but_one_digit_of_the_ssn(text):
    return [(0, len(text) - ("SSN" in text), "PII")]

def only_the_critical(text):
    return [(0, len(text), "PII")] if "SSN" in text or "card" in text else []
"""


@pytest.mark.parametrize(
    ("detector", "status", "counts"),
    [
        ("patterns", 0, "62/70 graphemes masked, 0 critical leaks"),
        ("python:release_rules:nothing", 1, "0/70 graphemes masked, 2 critical leaks"),
        (
            "python:release_rules:all_but_one_digit_of_the_ssn",
            1,
            "69/70 graphemes masked, 1 critical leaks",
        ),
        ("python:release_rules:only_the_critical", 1, "38/70 graphemes masked, 0 critical leaks"),
    ],
)
def test_the_gate_needs_both_the_floor_and_no_critical_leak(
    tmp_path, monkeypatch, capsys, detector, status, counts
):
    (tmp_path / "release_rules.py").write_text(DETECTORS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "argv", ["release_benchmark.py", detector])
    with pytest.raises(SystemExit) as stopped:
        runpy.run_path(str(ROOT / "examples" / "release_benchmark.py"))
    assert (stopped.value.code, *capsys.readouterr()) == (status, counts + "\n", "")
