"""`leakbound synth`, and what scoring makes of its output."""

import json
import re
import shlex

import pytest
from support import CANARY, ROOT

import leakbound
from leakbound.cli.main import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(list(arguments))
        return (stopped.value.code, *capsys.readouterr())

    return run


def test_standard_output_holds_the_documents_and_nothing_else(run, tmp_path):
    status, out, err = run(
        "synth", "-n", "30", "--locale", "en,ja", "--locale", "zh", "--seed", "1"
    )
    leakbound.synth(30, locale=["en", "ja", "zh"], seed=1, output="api.jsonl")
    assert (status, out) == (0, (tmp_path / "api.jsonl").read_text(encoding="utf-8"))
    assert "30 documents" in err
    assert "diagnostic" in err


def test_a_refused_run_leaves_the_old_output_and_quotes_no_passage(run, tmp_path):
    (tmp_path / "old.jsonl").write_text("old")
    (tmp_path / "passages.jsonl").write_text(f'{{"text": "fine"}}\n{{"text": "{CANARY}\n')
    status, out, err = run("synth", "--into", "passages.jsonl", "-o", "old.jsonl")
    assert (status, out, (tmp_path / "old.jsonl").read_text()) == (2, "", "old")
    assert "passages.jsonl:2" in err
    assert CANARY not in err


def test_how_plain_text_was_read_is_reported(run, tmp_path):
    (tmp_path / "passages.txt").write_bytes(
        "弁を閉じます。\r\nポンプを動かします。".encode("cp932")
    )
    status, out, err = run("synth", "--into", "passages.txt")
    assert (status, "ポンプを動かします" in out) == (0, True)
    assert "Read 2 lines" in err
    assert "Shift-JIS" in err


def test_the_commands_and_the_template_in_the_docs_work(run, tmp_path):
    page = (ROOT / "docs" / "fixtures.md").read_text(encoding="utf-8")
    (tmp_path / "hr.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.S)[1])
    (tmp_path / "passages.txt").write_text("Close the valve.\nStart the pump.\n")
    for command in re.findall(r"^leakbound (.*)$", page, re.M):
        assert run(*shlex.split(command))[0] == 0, command
    lines = (tmp_path / "fixtures.jsonl").read_bytes().splitlines()
    assert {"hr", "log"} <= {json.loads(line)["meta"]["domain"] for line in lines}


def test_repeating_templates_does_not_narrow_an_interval():
    def recall_width(n):
        gold = leakbound.synth(n)
        result = leakbound.evaluate(gold, leakbound.detect(gold, "patterns"))
        assert result.synthetic
        assert any("diagnostic" in notice for notice in result.notices)
        return result.overall.recall.high - result.overall.recall.low

    once, twenty_times = recall_width(70), recall_width(1400)
    assert twenty_times > 0.9 * once
    assert once < 0.2
