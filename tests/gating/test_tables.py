"""Seeds are paired, and results are saved as the tables that their file names ask for."""

import csv
import json
import re

import pytest
from support import CANARY, document, run, write_jsonl

import leakbound

SIZE = 120
FOUND = {"fp32": (110, 100, 40), "int8": (109, 100, 40)}


def finding(hits):
    return [document(str(at), None, *[(0, 4, "PERSON")][: at < hits]) for at in range(SIZE)]


GOLD = [
    document(str(at), f"Anna {CANARY} {at}", (0, 4, "PERSON"), site="=A1|b" if at % 2 else "c")
    for at in range(SIZE)
]


@pytest.fixture
def files(tmp_path):
    systems = [
        f"{name}="
        + ",".join(str(write_jsonl(tmp_path / f"{name}-{n}.jsonl", finding(n))) for n in found)
        for name, found in FOUND.items()
    ]
    return write_jsonl(tmp_path / "gold.jsonl", GOLD), *systems


def seeded(**found):
    return ({name: [finding(n) for n in each]} for name, each in found.items())


def test_the_screen_leads_with_paired_seeds_and_the_json_keeps_the_rest(files, tmp_path):
    done = run("compare", *files, "-o", tmp_path / "r.json", "--html", tmp_path / "r.html")
    named = re.findall(r"int8 seed (\d) against fp32 seed (\d)", done.out)
    assert named == [("1", "1"), ("2", "2"), ("3", "3")]
    assert "regressions" not in done.out
    assert "int8 seed 3 against fp32 seed 2" not in (tmp_path / "r.html").read_text("utf-8")
    stored = leakbound.load(tmp_path / "r.json")
    assert [one.crosses_seeds for one in stored.contrasts] == [at % 4 > 0 for at in range(9)]
    assert stored.contrasts[5].overall["recall"].verdict == "worse"
    assert stored.seed_ranges["fp32"]["recall"].mean == pytest.approx(250 / 360)
    (mean,) = stored.mean_differences
    assert (mean.pairs, mean.overall["recall"].value) == (3, pytest.approx(-1 / 360))
    assert mean.overall["recall"].low < -1 / 360 < mean.overall["recall"].high


def test_a_regression_within_a_pair_still_leads():
    result = leakbound.compare(GOLD, *seeded(old=(100, 100), new=(100, 30)))
    assert re.search(r"new seed 2 against old seed 2: [1-9]\d* rows worse", repr(result))
    assert "| new seed 2 against old seed 2 | overall | recall | 0.833 |" in result.to_markdown()


def test_a_filtered_seed_is_paired_with_itself_and_its_partner():
    result = leakbound.compare(GOLD, *seeded(a=(9, 8), b=(7, 6)), filter="everywhere")
    crossed = [(one.baseline, one.candidate) for one in result.contrasts if one.crosses_seeds]
    assert crossed == [
        (f"a seed {old}{suffix}", f"b seed {new}{suffix}")
        for suffix in ("", "+filter")
        for old, new in ((1, 2), (2, 1))
    ]
    assert [one.pairs for one in result.mean_differences] == [2] * 4


def test_unequal_numbers_of_seeds_are_not_paired():
    result = leakbound.compare(GOLD, *seeded(old=(100, 100), new=(100, 100, 30)))
    assert not any(one.crosses_seeds for one in result.contrasts)
    assert "new seed 3 against old seed 1" in repr(result)


def test_markdown_has_means_ranges_and_intervals(files, tmp_path):
    assert run("compare", *files, "-o", tmp_path / "r.MD").status == 0
    text = (tmp_path / "r.MD").read_text("utf-8")
    assert "| fp32, mean of 3 seeds | 0.694 (0.333 to 0.917) |" in text
    assert re.search(r"\| int8 against fp32, mean of 3 pairs \| -0\.003 \\\[-0\.\d+\.\.\+0\.", text)
    assert "leakbound=" in text
    assert CANARY not in text


def test_an_evaluations_markdown_states_its_target():
    text = leakbound.evaluate(GOLD, finding(40), floor={"recall": 0.9}).to_markdown()
    assert re.search(r"^- fail: .*recall.*0\.9", text, re.MULTILINE)


def test_csv_is_the_frame_and_keeps_a_formula_as_text(files, tmp_path):
    run("compare", *files, "--by", "site", "-o", tmp_path / "r.csv")
    rows = list(csv.DictReader((tmp_path / "r.csv").read_text("utf-8").splitlines()))
    frame = leakbound.compare(*files, by="site").to_frame()
    assert list(rows[0]) == [*frame.columns, "signature"]
    assert [float(one["value"]) if one["value"] else None for one in rows] == list(frame["value"])
    assert {one["slice"] for one in rows} == {"", "c", "'=A1|b"}
    (mean,) = frame.filter(row="mean", system="int8", metric="recall").to_dicts()
    assert (mean["min"], mean["max"], mean["runs"]) == (40 / 120, 109 / 120, 3)
    first = frame.filter(row="difference", metric="recall").row(0, named=True)
    assert (first["old"], first["new"], first["lost"]) == (110 / 120, 109 / 120, 1)


@pytest.mark.parametrize(
    ("command", "header", "opening"),
    [
        ("evaluate --by site", "by,slice,label,metric", "## Evaluation"),
        ("schemes", "scheme,unit,metric", "| scheme | precision"),
        ("audit", "key,value", "```text"),
    ],
)
def test_other_commands_write_what_the_name_says(command, header, opening, files, tmp_path):
    for name, start in (("r.csv", header), ("r.md", opening)):
        run(*command.split(), files[0], tmp_path / "fp32-100.jsonl", "-o", tmp_path / name)
        text = (tmp_path / name).read_text("utf-8")
        assert text.startswith(start)
        assert CANARY not in text
    run(*command.split(), files[0], tmp_path / "fp32-100.jsonl", "-o", tmp_path / "r.out")
    assert "kind" in json.loads((tmp_path / "r.out").read_text("utf-8"))


def test_a_broken_check_sets_its_earlier_csv_aside(files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    policy, saved = tmp_path / "policy.toml", tmp_path / "check.csv"
    assert run("init", "--gold", files[0], "--predictions", "fp32-100.jsonl").status == 0
    run("check", policy, "-o", saved)
    assert saved.exists()
    files[0].unlink()
    assert run("check", policy, "-o", saved).status == 2
    assert not saved.exists()


def test_evaluates_help_opens_with_a_dozen_options():
    panels = run("evaluate", "-h").out.split("\n\n")
    first = next(panel for panel in panels if re.search(r"^  -", panel, re.MULTILINE))
    flags = re.findall(r"^  (?:-\w, )?(--[\w-]+)", first, re.MULTILINE)
    assert len(flags) == 12
    assert {"--detector", "--by", "--only", "--floor", "--html", "--output"} <= set(flags)
