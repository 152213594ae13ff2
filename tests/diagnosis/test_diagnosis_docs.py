"""The examples in the pages on errors and thresholds run as written."""

import re
import shlex

import pytest
from support import ROOT, document, run, write_jsonl

import leakbound


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = [[(0, 3, "PERSON")] * (n % 4 > 0) for n in range(120)]
    gold = [
        document(str(n), f"Ana Lima, room {n}", *some, domain="legal")
        for n, some in enumerate(names)
    ]
    found = [document(str(n), None, *[(0, 3, "PER", n / 120)] * (n > 1)) for n in range(120)]
    write_jsonl(tmp_path / "gold.jsonl", gold)
    write_jsonl(tmp_path / "baseline.jsonl", gold)
    write_jsonl(tmp_path / "predictions.jsonl", found)


@pytest.mark.parametrize("page", ["errors.md", "threshold.md"])
def test_the_examples_run(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    commands = re.findall(r"^leakbound (.+)$", text, re.MULTILINE)
    assert len(commands) >= 4
    for command in commands:
        done = run(*shlex.split(command))
        assert done.status == 0, (command, done.err)
    (code,) = re.findall(r"```python\n(.+?)```", text, re.DOTALL)
    exec(code, {"leakbound": leakbound})


def test_a_policy_takes_the_saved_thresholds(tmp_path):
    files = "gold.jsonl", "predictions.jsonl"
    leakbound.threshold(*files, floor={"recall": 0.6}).save_thresholds("thresholds.json")
    suite = 'name = "s"\ngold = "gold.jsonl"\npredictions = "predictions.jsonl"'

    def status(floor):
        rule = f'metric = "recall"\nat_least = {floor}'
        policy = f'[[suite]]\n{suite}\nthreshold = "thresholds.json"\n[[rule]]\n{rule}\n'
        (tmp_path / "policy.toml").write_text(policy)
        return run("check", "policy.toml").status

    assert (status(0.6), status(0.85)) == (0, 1)
