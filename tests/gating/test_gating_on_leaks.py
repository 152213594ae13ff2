"""A pass says what still leaks, and a broken run leaves no pass behind."""

import os
import subprocess
import sys

import pytest
from support import document, run, write_jsonl

import leakbound

POLICY = """
[[suite]]
name = "notes"
gold = "gold.jsonl"
predictions = "found.jsonl"

[[rule]]
metric = "recall"
at_least = 0.9
"""
FILES = {"-o": "gate.json", "--markdown": "gate.md", "--junit": "gate.xml", "--html": "gate.html"}
OUTPUTS = [word for pair in FILES.items() for word in pair]
EVALUATE = "evaluate", "gold.jsonl", "found.jsonl"


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    """Every name is found, and 60 of the 100 only in part."""
    monkeypatch.chdir(tmp_path)
    gold = [document(n, f"Ana Roe rang about {n}.", (0, 7, "PERSON")) for n in range(100)]
    found = [document(n, None, (0, 3 if n < 60 else 7, "PERSON", 0.9)) for n in range(100)]
    write_jsonl(tmp_path / "gold.jsonl", gold)
    write_jsonl(tmp_path / "found.jsonl", found)
    (tmp_path / "policy.toml").write_text(POLICY)


def said(output):
    return " ".join(output.split())


@pytest.mark.parametrize("command", ["evaluate", "curve", "threshold"])
@pytest.mark.parametrize(("floor", "warns"), [(0.9, True), (0.2, False)])
def test_a_pass_on_recall_says_what_leaks_and_warns_if_that_would_fail(command, floor, warns):
    done = run(command, "gold.jsonl", "found.jsonl", "--floor", f"recall={floor}")
    assert done.status == 0
    assert "60 of 100 gold spans still leak" in said(done.out)
    assert ("would fail on masked_recall" in done.err) == warns


def test_every_output_of_a_check_opens_with_what_leaks(tmp_path):
    done = run("check", *OUTPUTS)
    assert done.status == 0
    assert done.out.startswith("60 of 100 gold spans leak")
    files = [(tmp_path / name).read_text() for name in ("gate.md", "gate.xml", "gate.html")]
    for output in map(said, [done.out, *files]):
        assert output.index("60 expose PII") < output.index("60 of 100 gold spans still leak")
    assert all("would fail on masked_recall" in said(output) for output in (done.err, *files))
    assert "<h1>60 of 100 gold spans leak" in files[2]


@pytest.mark.parametrize(
    ("file", "flags"), [("policy.toml", []), ("found.jsonl", []), (None, ["--no-such-flag"])]
)
def test_a_check_that_ends_in_an_error_sets_its_earlier_results_aside(tmp_path, file, flags):
    assert run("check", *OUTPUTS).status == 0
    earlier = {name: (tmp_path / name).read_bytes() for name in FILES.values()}
    if file:
        (tmp_path / file).write_text("{broken")
    done = run("check", *flags, *OUTPUTS)
    assert done.status == 2
    for name, content in earlier.items():
        assert not (tmp_path / name).exists()
        assert (tmp_path / f"{name}.stale").read_bytes() == content
        assert f"{name}.stale" in done.err


def test_a_check_that_is_killed_leaves_no_earlier_pass(tmp_path):
    assert run("check", "-o", "gate.json").status == 0
    (tmp_path / "dies.py").write_text("import os\ndef find(text):\n    os._exit(9)\n")
    policy = POLICY.replace('predictions = "found.jsonl"', 'detector = "python:dies.py:find"')
    (tmp_path / "policy.toml").write_text(policy)
    assert in_a_shell("leakbound check -o gate.json").returncode != 0
    assert [path.name for path in tmp_path.glob("gate.*")] == ["gate.json.stale"]


def test_nothing_is_set_aside_by_a_good_run_and_never_an_input(tmp_path):
    assert [run("check", *OUTPUTS).status for _ in range(2)] == [0, 0]
    assert run("check", "-o", "gold.jsonl").status == 2
    assert not list(tmp_path.glob("*.stale"))


def test_a_macro_figure_names_the_labels_that_it_leaves_out():
    gold = [document(0, "a b", (0, 1, "FIRST_NAME"), (2, 3, "CITY"))]
    gold += [document(1, "a b", (0, 1, "LAST_NAME"))]
    found = [document(0, None, (0, 1, "PERSON")), document(1, None, (0, 1, "PERSON"))]
    result = leakbound.evaluate(gold, found)
    assert sorted(result.macro_left_out["f1"]) == ["FIRST_NAME", "LAST_NAME"]
    assert "recall" not in result.macro_left_out
    assert "averages 1 of 3 gold labels. It leaves out" in said(str(result))


def test_a_flag_given_twice_says_that_the_last_is_used():
    done = run(*EVALUATE, "--match", "exact", "--match=overlap", "--by", "label", "--by", "shape")
    assert done.status == 0
    assert [line for line in done.err.splitlines() if "only the last" in line] == [
        "note: --match is given 2 times; only the last one is used."
    ]


@pytest.mark.parametrize("command", ["evaluate", "detect", "probe"])
def test_two_detectors_are_an_error_that_points_to_a_union(command):
    done = run(command, "gold.jsonl", "-d", "patterns", "--detector", "presidio")
    assert done.status == 2
    assert "union:A+B" in done.err


@pytest.mark.parametrize("flag", ["--columns", "--predictions-columns"])
def test_a_role_in_two_columns_flags_is_an_error(flag):
    done = run(*EVALUATE, flag, "id=key", f"{flag}=ID=id")
    assert done.status == 2
    assert 'the role "id" twice' in done.err


def in_a_shell(line):
    line = line.replace("leakbound ", f'"{sys.executable}" -m leakbound ')
    threads = {"OPENBLAS_NUM_THREADS": "1"}  # each would reserve memory of its own
    return subprocess.run(
        ["bash", "-c", line], capture_output=True, text=True, env=os.environ | threads
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit -v")
def test_a_memory_limit_gives_a_page_or_a_message(tmp_path):
    limited = "ulimit -v 4000000; leakbound " + " ".join(EVALUATE)
    assert in_a_shell(f"{limited} --html page.html").returncode == 0
    assert "60 of 100 gold spans leak" in (tmp_path / "page.html").read_text()
    done = in_a_shell(f"{limited} --save-charts charts")
    assert done.returncode == 0 or (done.returncode == 2 and "ulimit -v" in done.stderr)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("where", ["> /dev/full", "-o /dev/full"])
def test_a_full_disk_is_a_message(where):
    done = in_a_shell(f"leakbound {' '.join(EVALUATE)} {where}")
    assert done.returncode == 2
    assert done.stderr.count("no space left") == 1
    assert not any(word in done.stderr for word in ("report", "Traceback", "Exception"))
